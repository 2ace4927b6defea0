"""Prints the operators, with their types, in the body of each ONNX operator that is a function.

A body can depend on its node's attributes and shapes, so it is built for every node of that operator in
ONNX's own test data, and for those with fewer inputs. Each type variable is first given a probe: a type that
no body mentions by itself. Wherever inference then finds the probe, the table names the variable.
"""

import itertools
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import onnx
import onnx.inliner
from onnx import TensorProto, helper

PROBES = ["float16", "bfloat16", "double", "int32"]
OUTPUT_TYPE_ATTRIBUTES = {"dtype", "output_datatype"}
PRECISION_ATTRIBUTES = {"stash_type", "softmax_precision"}  # Left at their defaults; the server varies them.

# ONNX Runtime defines these bodies in C++ and does not expose them. The tests compare them with what it runs.
RUNTIME_BODIES = {
    "body com.microsoft FastGelu 1": (
        "1 Add T T > T ; Identity T > T ; Mul T T > T ; Sum T T > T ; Tanh T > T"
    ),
    "body com.microsoft Gelu 1": "1 Add T T > T ; Erf T > T ; Mul T T > T",
    "body com.microsoft QuickGelu 1": "1 Mul T T > T ; Sigmoid T > T",
}


def node_tests() -> list[onnx.ModelProto]:
    """The package holds them as files up to 1.22, and afterwards only the code that makes them."""
    files = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("*/model.onnx"))
    if files:
        return [onnx.load(path) for path in files]
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        return [case.model for case in collect_testcases(cast(str, None)) if case.model]


def example_graphs() -> dict[str, list[onnx.GraphProto]]:
    """Graphs of one node, by operator. A subgraph that computes anything would add its own operators."""
    examples = defaultdict(list)
    for graph in (model.graph for model in node_tests()):
        if len(graph.node) == 1 and all(
            n.op_type == "Identity" for a in graph.node[0].attribute for n in a.g.node
        ):
            examples[graph.node[0].op_type].append(graph)
    return examples


def with_fewer_inputs(example: onnx.GraphProto, schema: onnx.defs.OpSchema) -> Iterator[onnx.GraphProto]:
    """The example, and then it without more and more of its last optional inputs."""
    yield example
    for count in reversed(range(schema.min_input, len(example.node[0].input))):
        if schema.inputs[min(count, len(schema.inputs) - 1)].option != schema.FormalParameterOption.Optional:
            return
        shorter = onnx.GraphProto()
        shorter.CopyFrom(example)
        del shorter.node[0].input[count:]
        yield shorter


def forms_of(
    examples: list[onnx.GraphProto], schema: onnx.defs.OpSchema, opsets: list[int]
) -> Iterator[set[str]]:
    probes = choose_probes(schema)
    variables = {probe: name for name, probe in probes.items()}
    for example, opset in itertools.product(examples, opsets):
        whole, *shorter = (
            set(signatures(expanded(probed(graph, schema, probes), schema, opset), {}, variables))
            for graph in with_fewer_inputs(example, schema)
        )
        yield whole
        # Where an attribute demands an optional input, there is no body without it, or none that has types.
        yield from (form for form in shorter if form and not any("*" in part for part in form - whole))


def choose_probes(schema: onnx.defs.OpSchema) -> dict[str, int]:
    probes: dict[str, int] = {}
    for constraint in schema.type_constraints:
        allowed = constraint.allowed_type_strs
        free = [TensorProto.DataType.Value(name.upper()) for name in PROBES if f"tensor({name})" in allowed]
        free = [probe for probe in free if probe not in probes.values()]
        if free and len(allowed) > 1:
            probes[constraint.type_param_str] = free[0]
    return probes


def probed(example: onnx.GraphProto, schema: onnx.defs.OpSchema, probes: dict[str, int]) -> onnx.GraphProto:
    """The example with probes for its types, and with its node's defaults spelt out."""
    graph = onnx.GraphProto()
    graph.CopyFrom(example)
    node = graph.node[0]
    inputs = {
        value.name: value.type.tensor_type for value in graph.input if value.type.HasField("tensor_type")
    }
    for name, formal in zip(node.input, schema.inputs, strict=False):
        if name in inputs and inputs[name].elem_type != TensorProto.BOOL:
            inputs[name].elem_type = probes.get(formal.type_str, inputs[name].elem_type)
    given = {attribute.name: attribute for attribute in example.node[0].attribute}
    del node.attribute[:]
    for name, declared in sorted(schema.attributes.items()):
        if name in OUTPUT_TYPE_ATTRIBUTES:
            node.attribute.append(helper.make_attribute(name, probes[schema.outputs[0].type_str]))
        elif name in given and name not in PRECISION_ATTRIBUTES:
            node.attribute.append(given[name])
        elif declared.default_value.type:
            node.attribute.append(declared.default_value)
    return graph


def expanded(graph: onnx.GraphProto, schema: onnx.defs.OpSchema, opset: int) -> onnx.GraphProto:
    """The graph with its node's body in the node's place, and with the types of its values inferred."""
    node = graph.node[0]
    if opset in schema.function_opset_versions:  # type: ignore[attr-defined]
        body = schema.get_function_with_opset_version(opset)  # type: ignore[attr-defined]
    else:
        types = {value.name: value.type for value in graph.input}
        inputs = [types.get(name, onnx.TypeProto()).SerializeToString() for name in node.input]
        body = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
            opset, node.SerializeToString(), inputs
        )
    function = onnx.FunctionProto.FromString(body)
    if not function.node:
        return onnx.GraphProto()
    function.domain, function.name = "local", node.op_type
    call = helper.make_node(node.op_type, node.input[: len(function.input)], node.output, domain="local")
    call.attribute.extend(node.attribute)
    imports = [*function.opset_import, helper.make_opsetid("local", 1)]
    model = helper.make_model(
        helper.make_graph([call], "call", graph.input, []), opset_imports=imports, functions=[function]
    )
    return onnx.shape_inference.infer_shapes(onnx.inliner.inline_local_functions(model)).graph


def signatures(graph: onnx.GraphProto, outer: dict[str, str], variables: dict[int, str]) -> Iterator[str]:
    """Each node with its first three inputs and first output, which is as far as types are ever tracked."""
    types = dict(outer)
    for value in [*graph.input, *graph.value_info, *graph.output]:
        if element := value.type.tensor_type.elem_type:
            types[value.name] = variables.get(element, TensorProto.DataType.Name(element).lower())
    for node in graph.node:
        if node.op_type != "Constant":
            inputs = [types.get(name, "*") if name else "-" for name in node.input[:3]]
            yield " ".join([node.op_type, *inputs, ">", types.get(node.output[0], "*")])
        for attribute in node.attribute:
            yield from signatures(attribute.g, types, variables)


def bodies() -> Iterator[tuple[str, str]]:
    examples = example_graphs()
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)):
        opsets = schema.function_opset_versions + schema.context_dependent_function_opset_versions  # type: ignore[attr-defined]
        if schema.domain or not opsets:
            continue
        forms = list(forms_of(examples[schema.name], schema, opsets))
        if not forms:
            raise RuntimeError(f"no example gives a body of {schema.name}-{schema.since_version}")
        certain = set.intersection(*forms)
        parts = " ; ".join(part if part in certain else f"?{part}" for part in sorted(set.union(*forms)))
        yield f"body ai.onnx {schema.name} {schema.since_version}", f"{min(opsets)} {parts}"
        if (schema.name, schema.since_version) == ("LayerNormalization", 17):
            # ONNX Runtime had the operator before ONNX did, with the same body.
            yield "body ai.onnx LayerNormalization 1", f"1 {parts}"


if __name__ == "__main__":
    print(json.dumps(dict(bodies()) | RUNTIME_BODIES))
