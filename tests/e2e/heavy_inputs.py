"""Files that are small for the work that they ask for."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("own", 1)]


def _model(nodes: list[onnx.NodeProto]) -> onnx.ModelProto:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in "xy")
    return helper.make_model(helper.make_graph(nodes, "g", [x], [y]), opset_imports=OPSETS, ir_version=10)


def wide_config(path: Path, opsets: int, operators: int, domain: str = "own") -> Path:
    """One line, which names each of the operators in each of the opsets."""
    numbers, names = ",".join(map(str, range(1, opsets + 1))), ",".join(f"Op{n}" for n in range(operators))
    path.write_text(f"{domain};{numbers};{names}\n")
    return path


def nested_functions(path: Path, depth: int) -> Path:
    """Each function calls the one before it twice, so that they unfold to 2**depth nodes."""
    bodies = [[helper.make_node("Relu", ["x"], ["y"])]]
    for n in range(depth):
        bodies.append(
            [helper.make_node(f"f{n}", [a], [b], domain="own") for a, b in [("x", "t"), ("t", "y")]]
        )
    model = _model([helper.make_node(f"f{depth}", ["x"], ["y"], domain="own")])
    model.functions.extend(
        helper.make_function("own", f"f{n}", ["x"], ["y"], body, OPSETS) for n, body in enumerate(bodies)
    )
    onnx.save(model, path)
    return path


def long_chain(path: Path, nodes: int, kinds: int = 0) -> Path:
    """Relu after Relu, or custom operators of so many kinds."""
    values = ["x", *(f"{n:x}" for n in range(nodes - 1)), "y"]
    model = _model([])
    for n in range(nodes):
        op, domain = (f"Op{n % kinds}", "own") if kinds else ("Relu", "")
        model.graph.node.add(op_type=op, domain=domain, input=[values[n]], output=[values[n + 1]])
    onnx.save(model, path)
    return path
