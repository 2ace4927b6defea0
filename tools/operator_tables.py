"""Writes the server's tables of operators from the pinned onnx and onnxruntime packages.

Run it from anywhere after changing either pin, then raise kAnalyzerVersion. Each table's syntax is described
where it is parsed.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from function_bodies import body_lines
from onnxruntime.capi import _pybind_state

ROOT = Path(__file__).resolve().parent.parent
OPEN_ENDED = 2**31 - 1
ANY_TENSOR = sum(1 << number for number in onnx.TensorProto.DataType.values() if number)

SchemaKey = tuple[str, str, int]


def domain_name(domain: str) -> str:
    return domain or "ai.onnx"


def type_text(name: str) -> str:
    """Turns "seq(tensor(float))" into "seq(float)"."""
    return re.sub(r"\btensor\((\w+)\)", r"\1", name.replace(" ", "")).replace("sparse_tensor", "sparse")


def all_schemas() -> dict[SchemaKey, Any]:
    both = [*onnx.defs.get_all_schemas_with_history(), *_pybind_state.get_all_operator_schema()]
    return {(domain_name(schema.domain), schema.name, schema.since_version): schema for schema in both}


def variable_of(formal: Any) -> str:
    return str(formal.type_str if hasattr(formal, "type_str") else formal.typeStr)


def formal_text(formal: Any, schema: Any) -> str:
    allowed = {
        constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints
    }
    name = variable_of(formal)
    if name not in allowed:
        text = f"={type_text(name)}"
    elif len(allowed[name]) == 1:
        text = f"{name}={type_text(allowed[name][0])}"
    else:
        text = name
    if formal.option.name != "Variadic":
        return text
    homogeneous = formal.is_homogeneous if hasattr(formal, "is_homogeneous") else formal.isHomogeneous
    return text + ("*" if homogeneous else "+")


def schema_lines(schemas: dict[SchemaKey, Any]) -> Iterator[str]:
    versions = defaultdict(list)
    for (domain, op, since), schema in sorted(schemas.items()):
        sides = [[formal_text(formal, schema) for formal in side] for side in (schema.inputs, schema.outputs)]
        versions[domain, op, " ".join([*sides[0], ">", *sides[1]])].append(str(since))
    for (domain, op, signature), numbers in versions.items():
        yield f"{domain} {op} {','.join(numbers)} {signature}"


def tensor_bits(names: list[str]) -> int:
    elements = [found[1] for name in names if (found := re.fullmatch(r"tensor\((\w+)\)", name))]
    return sum({1 << onnx.TensorProto.DataType.Value(element.upper()) for element in elements})


def naming_variables(kernels: list[dict[str, list[str]]], schema: Any) -> list[str]:
    """The variables whose types may name these registrations; the package does not give the names."""
    single = [
        name for name in sorted(kernels[0]) if all(len(kernel.get(name, [])) == 1 for kernel in kernels)
    ]
    if len(kernels) > 1:
        return [name for name in single if len({kernel[name][0] for kernel in kernels}) > 1]
    first = [formal_text(formal, schema).rstrip("*") for formal in schema.inputs[:1]]
    return [name for name in single if name in first]


def kernel_lines(schemas: dict[SchemaKey, Any]) -> Iterator[str]:
    ranges: dict[tuple[Any, ...], list[dict[str, list[str]]]] = defaultdict(list)
    for kernel in _pybind_state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            ranges[domain_name(kernel.domain), kernel.op_name, *kernel.version_range].append(
                kernel.type_constraints
            )
    for (domain, op, first, last), kernels in sorted(ranges.items()):
        schema = next(
            schemas[key] for since in range(first, 0, -1) if (key := (domain, op, since)) in schemas
        )
        variables = sorted(
            {constraint.type_param_str for constraint in schema.type_constraints} & set(kernels[0])
        )
        # Registrations that differ in their first variable alone become one.
        merged: dict[tuple[int, ...], int] = defaultdict(int)
        for kernel in kernels:
            head, *rest = [
                tensor_bits(kernel[name]) if name in kernel else ANY_TENSOR for name in variables
            ] or [0]
            merged[tuple(rest)] |= head
        choices = " ".join(
            ",".join(f"{bits:x}" for bits in (head, *rest)) for rest, head in sorted(merged.items())
        )
        naming = naming_variables(kernels, schema)
        marked = ",".join(name + "!" * (name in naming) for name in variables)
        line = f"{domain} {op} {first} {0 if last == OPEN_ENDED else last}"
        yield f"{line} {marked} {choices}" if variables else line


def tables() -> dict[str, str]:
    schemas = all_schemas()
    supported = max(
        schema.since_version for schema in _pybind_state.get_all_operator_schema() if not schema.domain
    )
    lines = {
        "server/usage/schemas.inc": list(schema_lines(schemas)),
        "server/ort/kernels.inc": [f"{onnxruntime.__version__} {supported}", *kernel_lines(schemas)],
        "server/ort/function_bodies.inc": list(body_lines()),
    }
    packages = f"onnx {onnx.__version__} and onnxruntime {onnxruntime.__version__}"
    heading = f"// Written by tools/operator_tables.py from {packages}."
    return {path: "\n".join([heading, 'R"table(', *table, ')table"\n']) for path, table in lines.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--root", type=Path, default=ROOT, help="the folder to write below (default: the project)"
    )
    root = parser.parse_args().root
    for path, text in tables().items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


if __name__ == "__main__":
    main()
