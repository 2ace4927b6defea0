"""Prints what the onnxruntime package says of itself, as JSON. server/ort/runtime.cc describes each fact.

With --cpu it prints only what depends on the CPU.
"""

import contextlib
import itertools
import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import onnxruntime
from onnxruntime.capi import _pybind_state
from onnxruntime.tools.ort_format_model import operator_type_usage_processors as tracking
from schema_facts import domain_name, formal_text, signatures, variable_of

OPEN_ENDED = 2**31 - 1
COMPLEX64 = 14
Facts = Iterator[tuple[str, str]]
Constraints = dict[str, list[str]]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def value_info(name: bytes, element: int = 1) -> bytes:
    return field(1, name) + field(2, field(1, field(1, element)))


# Models are spelt out, since no one onnx package goes with every release.
RELU = (
    field(1, field(1, b"x") + field(2, b"y") + field(4, b"Relu"))
    + field(11, value_info(b"x"))
    + field(12, value_info(b"y"))
)


def load(
    graph: bytes = RELU, ir_version: int = 8, domain: str = "", opset: int = 17, log_level: int = 4
) -> None:
    imports = [field(1, name.encode()) + field(2, number) for name, number in {"": 17, domain: opset}.items()]
    model = field(1, ir_version) + field(7, graph) + b"".join(field(8, it) for it in imports)
    onnxruntime.set_default_logger_severity(log_level)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = log_level
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def highest(accepts: Callable[[int], None], start: int) -> str:
    accepts(start)
    with contextlib.suppress(_pybind_state.Fail, _pybind_state.InvalidArgument):
        for number in itertools.count(start + 1):
            accepts(number)
    return str(number - 1)


def limits() -> Facts:
    yield "ir", highest(lambda number: load(ir_version=number), 8)
    yield "opset ai.onnx", highest(lambda number: load(opset=number), 17)
    yield "opset ai.onnx.ml", highest(lambda number: load(domain="ai.onnx.ml", opset=number), 1)


def operator_versions() -> Facts:
    versions = defaultdict(set)
    for schema in _pybind_state.get_all_operator_schema():
        if not schema.domain:
            versions[schema.name].add(schema.since_version)
    for op, found in versions.items():
        yield f"versions {op}", " ".join(map(str, sorted(found)))


def takes_any_attribute(schema: Any) -> bool:
    """The package does not say, so a node is given one. Its inputs' type stops it soon after."""
    node = field(4, schema.name.encode()) + field(7, schema.domain.encode())
    node += field(1, b"x") * schema.min_input + field(5, field(1, b"stray") + field(3, 1) + field(20, 2))
    node += b"".join(field(2, b"y%d" % index) for index in range(max(schema.min_output, 1)))
    try:
        load(field(1, node) + field(11, value_info(b"x", COMPLEX64)), 8, schema.domain, schema.since_version)
    except Exception as error:  # The package's errors have no other base.
        return "Unrecognized attribute" not in str(error)
    return True


def arity(formals: list[Any], least: int, most: int) -> str:
    single = [str(index) for index, formal in enumerate(formals) if formal.option.name == "Single"]
    return ",".join([str(least), "*" if most == OPEN_ENDED else str(most), *single])


def node_forms() -> Facts:
    for schema in _pybind_state.get_all_operator_schema():
        key = f"form {domain_name(schema.domain)} {schema.name} {schema.since_version}"
        if schema.deprecated:
            yield key, "deprecated"
            continue
        words = [
            arity(schema.inputs, schema.min_input, schema.max_input),
            arity(schema.outputs, schema.min_output, schema.max_output),
            *(f"{name}:{int(it.type)}" + "!" * it.required for name, it in sorted(schema.attributes.items())),
        ]
        yield key, " ".join(words + ["*"] * takes_any_attribute(schema))


def optimizers() -> Facts:
    """A session logs each one that it runs."""
    standard_error = os.dup(2)
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 2)
        try:
            load(log_level=0)
        finally:
            os.dup2(standard_error, 2)
        log.seek(0)
        for name in re.findall(r"GraphTransformer (\w+) modified", log.read()):
            yield "optimizer " + re.sub(r"L\d$|_CPUExecutionProvider$", "", name), ""


def tracked_operators() -> Facts:
    yield "types", " ".join(sorted(tracking.FbsTypeInfo.tensordatatype_to_string.values()))
    naming = {
        "DefaultTypeUsageProcessor": ["i0"],
        "Input1TypedRegistrationProcessor": ["i1"],
        "Output0TypedRegistrationProcessor": ["o0"],
        "GatherPackedProcessor": ["o0", "i1"],
    }
    for processor in tracking._create_operator_type_usage_processors().values():
        key = f"tracked {processor.domain} {processor.optype}"
        if type(processor).__name__ == "OneHotProcessor":
            yield key, "triples"
            continue
        arguments = [f"i{i}" for i in processor._input_types] + [f"o{i}" for i in processor._output_types]
        named = [it for it in naming[type(processor).__name__] if it in arguments] or arguments[:1]
        kept = sorted(processor._required_input_types.get(0, []))
        yield key, " ".join([",".join(arguments), ",".join(named), *kept])


def tensor_types(names: list[str]) -> frozenset[str]:
    return frozenset(found[1] for name in names if (found := re.fullmatch(r"tensor\((\w+)\)", name)))


def naming_variables(kernels: list[Constraints], schema: Any) -> list[str]:
    """The variables whose types may name these registrations; the package does not give the names."""
    single = [
        name for name in sorted(kernels[0]) if all(len(kernel.get(name, [])) == 1 for kernel in kernels)
    ]
    if len(kernels) > 1:
        return [name for name in single if len({kernel[name][0] for kernel in kernels}) > 1]
    first = [formal_text(formal, schema).rstrip("*") for formal in schema.inputs[:1]]
    return [name for name in single if name in first]


def choices(kernels: list[Constraints], schema: Any) -> str:
    """A variable goes by its first argument, as releases rename the variables of their own operators."""
    arguments: dict[str, str] = {}
    for side, formals in [("i", schema.inputs), ("o", schema.outputs)]:
        for index, formal in enumerate(formals):
            if variable_of(formal) in kernels[0]:
                arguments.setdefault(variable_of(formal), f"{side}{index}")
    if not arguments:
        return ""
    # Registrations that differ in their first variable alone become one.
    merged: dict[tuple[frozenset[str], ...], frozenset[str]] = defaultdict(frozenset)
    for kernel in kernels:
        head, *rest = [tensor_types(kernel.get(name, ["tensor(any)"])) for name in arguments]
        merged[tuple(rest)] |= head
    naming = naming_variables(kernels, schema)
    columns = ",".join(argument + "!" * (name in naming) for name, argument in arguments.items())
    rows = [",".join("|".join(sorted(it)) or "-" for it in (head, *rest)) for rest, head in merged.items()]
    return " ".join([columns, *sorted(rows)])


def cpu_kernels() -> Facts:
    schemas = {(it.domain, it.name, it.since_version): it for it in _pybind_state.get_all_operator_schema()}
    ranges: dict[tuple[Any, ...], list[Constraints]] = defaultdict(list)
    for kernel in _pybind_state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            ranges[kernel.domain, kernel.op_name, *kernel.version_range].append(kernel.type_constraints)
    for (domain, op, first, last), kernels in ranges.items():
        schema = next(
            schemas[key] for since in range(first, 0, -1) if (key := (domain, op, since)) in schemas
        )
        name = f"kernel {domain_name(domain)} {op} {first} {0 if last == OPEN_ENDED else last}"
        yield name, choices(kernels, schema)


if __name__ == "__main__":
    facts = dict(itertools.chain(optimizers(), cpu_kernels()))
    if sys.argv[1:] != ["--cpu"]:
        facts |= itertools.chain(limits(), operator_versions(), node_forms(), tracked_operators())
    print(json.dumps({"facts": facts, "schemas": signatures(_pybind_state.get_all_operator_schema())}))
