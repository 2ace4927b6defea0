"""Type inference, against the types that ONNX's test data and ONNX Runtime give."""

import re
from pathlib import Path

import onnx
import onnxruntime
from onnx import TensorProto, helper

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"


def type_text(declared):
    kind = declared.WhichOneof("value")
    inner = getattr(declared, kind)
    if kind == "tensor_type":
        return TensorProto.DataType.Name(inner.elem_type).lower()
    return f"{'seq' if kind == 'sequence_type' else 'optional'}({type_text(inner.elem_type)})"


def inferred_outputs(server, product, models, folder):
    """Hides the models' outputs in a custom node, whose usage then tells what was inferred for them."""
    for name, model in models.items():
        model.graph.node.append(
            helper.make_node("Probe", [it.name for it in model.graph.output], [], domain="test")
        )
        del model.graph.output[:], model.graph.value_info[:]
        onnx.save(model, folder / f"{name}.onnx")
    server.upload(product, folder)
    uses = server.json("why", "test:Probe", "--product", product)["uses"]
    return {use["member"].removesuffix(".onnx"): use["inputs"] for use in uses}


def test_the_outputs_of_onnx_node_tests(own_server, tmp_path):
    models, declared, seen = {}, {}, set()
    for path in sorted(NODE_TESTS.glob("*/model.onnx")):
        model = onnx.load(path)
        types = [type_text(value.type) for value in model.graph.output]
        operators = frozenset(node.op_type for node in model.graph.node)
        # An optimiser's outputs may have any types, as far as its schema says.
        if (operators, *types) not in seen and not model.graph.node[0].domain.endswith(".training"):
            seen.add((operators, *types))
            models[path.parent.name], declared[path.parent.name] = model, types
    assert len(models) > 400
    (tmp_path / "models").mkdir()
    assert inferred_outputs(own_server, "nodes", models, tmp_path / "models") == declared


# Operators without node tests whose outputs have a rule of their own: inputs, outputs and the node.
CLASSIFIER = "ai.onnx.ml.LinearClassifier <coefficients = [1.0, 1.0], intercepts = [0.0], {}> (x)"
RULED = [
    ("float[1,2] x", "y, z", CLASSIFIER.format('classlabels_strings = ["a", "b"]')),
    ("float[1,2] x", "y, z", CLASSIFIER.format("classlabels_ints = [1, 2]")),
    ("float[1,1] x", "y", 'ai.onnx.ml.ZipMap <classlabels_strings = ["a"]> (x)'),
    ("string[1] x", "y", 'ai.onnx.ml.CategoryMapper <cats_strings = ["a"], cats_int64s = [1]> (x)'),
    ("map(int64, float) x", "y", 'ai.onnx.ml.CastMap <cast_to = "TO_STRING"> (x)'),
    ("map(string, double) x", "y", 'ai.onnx.ml.DictVectorizer <string_vocabulary = ["a"]> (x)'),
    ("int32[1] x", "y", "com.microsoft.MurmurHash3(x)"),
    ("int32[1] x", "y", "com.microsoft.MurmurHash3 <positive = 0> (x)"),
    ("int16[1,1] x", "y", "com.microsoft.MatMulInteger16(x, x)"),
    ("float[1] x, float s", "y", "com.microsoft.QuantizeLinear(x, s)"),
    ("uint8[1,1] x, float s, uint8 z", "y", "com.microsoft.QGemm(x, s, z, x, s, z)"),
    ("float[1,1,2,2] x, float[1,1,1,2] g", "y", "com.microsoft.GridSample(x, g)"),
    ("float[1,2] x", "y", "Multinomial(x)"),
    ("int8[1] x", "y", "RandomNormalLike <dtype = 11> (x)"),
    ("float16[1,2] x, float16[2] s", "y, z", "SimplifiedLayerNormalization(x, s)"),
]  # fmt: skip


def test_outputs_with_rules_of_their_own(server, product, tmp_path):
    models, expected = {}, {}
    imports = '<ir_version: 10, opset_import: ["": 17, "ai.onnx.ml": 3, "com.microsoft": 1]>'
    for number, (inputs, outputs, node) in enumerate(RULED):
        model = models[str(number)] = onnx.parser.parse_model(
            f"{imports} g ({inputs}) => ({outputs}) {{ {outputs} = {node} }}"
        )
        session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        expected[str(number)] = [
            re.sub(r"tensor\((\w+)\)", r"\1", output.type) for output in session.get_outputs()
        ]
    assert inferred_outputs(server, product, models, tmp_path) == expected
