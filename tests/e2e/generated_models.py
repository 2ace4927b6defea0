"""Models to try ONNX Runtime's converter on: each operator, and random graphs."""

import random
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
FLOATS = {"float": TensorProto.FLOAT, "float16": TensorProto.FLOAT16, "double": TensorProto.DOUBLE}
BYTES = {"uint8": np.uint8, "int8": np.int8}


def examples(only=None):
    """For each operator of ONNX, or only for some, one of its test nodes, with its inputs."""
    found = {}
    for path in sorted(NODE_TESTS.glob("*/model.onnx"), key=lambda it: (len(str(it)), it)):
        graph = onnx.load(path).graph
        types = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
        if len(graph.node) != 1 or graph.node[0].domain or not all(types):
            continue
        op = graph.node[0].op_type
        if only and op not in only:
            continue
        if op not in found or (TensorProto.FLOAT in types and not found[op][2]):
            files = [path.parent / f"test_data_set_0/input_{i}.pb" for i in range(len(graph.input))]
            inputs = [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
            found[op] = graph, inputs, TensorProto.FLOAT in types
    return {op: (graph, inputs) for op, (graph, inputs, _) in found.items()}


def model_of(nodes, inputs, outputs, weights, opset):
    """`inputs` and `weights` are arrays by name. The outputs' types are left to inference."""
    graph = helper.make_graph(
        nodes,
        "generated",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
            for name, it in inputs.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(np.asarray(it), name) for name, it in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def split_inputs(graph, arrays):
    """The first input and all of floats are fed; sizes, axes and the like are constant."""
    named = dict(zip([value.name for value in graph.input], arrays, strict=True))
    fed = {
        name: it
        for i, (name, it) in enumerate(named.items())
        if i == 0 or (it.dtype == np.float32 and it.ndim > 1)
    }
    return fed, {name: it for name, it in named.items() if name not in fed}


def retyped(graph, arrays, element, opset):
    dtype = helper.tensor_dtype_to_np_dtype(element)
    fed, weights = (
        {name: it.astype(dtype) if it.dtype == np.float32 else it for name, it in part.items()}
        for part in split_inputs(graph, arrays)
    )
    return model_of(graph.node, fed, [value.name for value in graph.output], weights, opset)


def between_quantizers(graph, arrays, dtype, opset):
    fed, weights = split_inputs(graph, arrays)
    node = onnx.NodeProto()
    node.CopyFrom(graph.node[0])
    nodes, outputs = [node], []

    def requantized(name):
        nodes.append(helper.make_node("QuantizeLinear", [name, "step", "zero"], [f"{name}_q"]))
        nodes.append(helper.make_node("DequantizeLinear", [f"{name}_q", "step", "zero"], [f"{name}_d"]))
        return f"{name}_d"

    floats = {name: requantized(name) for name, it in fed.items() if it.dtype == np.float32}
    node.input[:] = [floats.get(name, name) for name in node.input]
    for value in graph.output:
        is_float = value.type.tensor_type.elem_type == TensorProto.FLOAT
        outputs.append(requantized(value.name) if is_float else value.name)
    return model_of(nodes, fed, outputs, weights | {"step": np.float32(1 / 256), "zero": dtype(0)}, opset)


def operator_models(opset):
    """Each operator in each floating type, and between QuantizeLinear and DequantizeLinear."""
    for op, (graph, arrays) in examples().items():
        has_floats = any(it.dtype == np.float32 for it in arrays)
        for name, element in FLOATS.items():
            if has_floats or name == "float":
                yield f"{op}_{name}_{opset}", retyped(graph, arrays, element, opset)
        for name, dtype in BYTES.items() if has_floats else []:
            yield f"{op}_{name}_{opset}", between_quantizers(graph, arrays, dtype, opset)


# Each turns x, and perhaps an earlier value z, into y, all of one shape. Other single letters are its own.
# Names that start with "w" are weights.
QUANTIZED = "q = QuantizeLinear(x, wstep, wzero)  y = DequantizeLinear(q, wstep, wzero)"
PIECES = [
    *[f"y = {op}(x)" for op in ("Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSwish", "Softmax")],
    *[f"y = {op}(x)" for op in ("Identity", "Dropout", "Abs", "Erf", "Mish")],
    *[f"y = {op}(x, {other})" for op in ("Add", "Mul", "Div", "Sub")
      for other in ("z", "wone", "wtwo", "wchannel")],
    *["y = Conv(x, wfilter)", "y = Conv(x, wfilter, wrow)", "y = MatMul(x, wmatrix)", "y = MatMul(x, z)"] * 2,
    *["y = Transpose <perm = [0, 3, 1, 2]> (x)", "y = Transpose <perm = [0, 2, 3, 1]> (x)"] * 2,
    "y = Transpose <perm = [0, 1, 3, 2]> (x)",
    "y = Add(x, wrow)",
    "y = Sum(x, z)",
    "y = Clip(x, wnone, wtwo)",
    "y = Expand(x, wshape)",
    "y = Reshape(x, wshape)",
    "y = MaxPool <kernel_shape = [1, 1]> (x)",
    "y = AveragePool <kernel_shape = [1, 1]> (x)",
    "y = BatchNormalization(x, wrow, wrow, wrow, wrow)",
    "y = LayerNormalization(x, wrow, wrow)",
    "y = Pad(x, wpads)",
    "a = GlobalAveragePool(x)  y = Mul(z, a)",
    "a = Sigmoid(x)  y = Mul(x, a)",
    "a = Mul(x, wtwo)  b = Sigmoid(a)  y = Mul(b, x)",
    "a = Cast <to = 6> (x)  y = CastLike(a, x)",
    "a = Greater(x, wone)  y = Where(a, x, z)",
    "a = Shape(x)  y = Reshape(z, a)",
    "a = Resize(x, , wscales)  y = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (a)",
    "a = Unsqueeze(x, wfirst)  b = Unsqueeze(a, wfirst)  c = Squeeze(b, wfirst)  y = Squeeze(c, wfirst)",
    "a = Reshape(x, wflat)  b = MatMul(a, wmatrix)  c = Add(b, wrow)  d = Relu(c)  y = Reshape(d, wshape)",
    "a = Reshape(x, wflat)  b = Gemm(a, wmatrix)  c = Tanh(b)  y = Reshape(c, wshape)",
    "a = Slice(x, wfirst, whalf, wsecond)  b = Slice(x, whalf, wend, wsecond)  y = Concat <axis = 1> (b, a)",
    "a = Div(x, wroot)  b = Erf(a)  c = Add(b, wone)  d = Mul(x, c)  y = Mul(d, wpoint5)",
    "a = ReduceMean <axes = [-1]> (x)  b = Sub(x, a)  c = Pow(b, wtwo)  d = ReduceMean <axes = [-1]> (c)  "
    "e = Add(d, wpoint5)  f = Sqrt(e)  g = Div(b, f)  h = Mul(g, wrow)  y = Add(h, wrow)",
    "c = Pow(x, wtwo)  d = ReduceMean <axes = [-1]> (c)  e = Add(d, wpoint5)  f = Sqrt(e)  "
    "g = Div(x, f)  y = Mul(g, wrow)",
]  # fmt: skip
QUANTIZED_PIECES = [
    "a = DequantizeLinear(wbytefilter, wstep, wsigned)  y = Conv(x, a)",
    "a = DequantizeLinear(wbytematrix, wstep, wsigned)  y = MatMul(x, a)",
] * 4
# What may run with its channels last on Arm.
WINDOW_PIECES = [
    *["y = Conv <pads = [1, 1, 1, 1]> (x, wwindow)", "y = Conv <pads = [1, 1, 1, 1]> (x, wwindow, wrow)"] * 3,
    "y = Conv(x, wfilter)",
    "y = Conv <group = 8, pads = [1, 1, 1, 1]> (x, wdepthwise)",
    "y = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)",
    "y = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)",
    "a = GlobalAveragePool(x)  y = Mul(z, a)",
    "q = QuantizeLinear(x, wpoint5, wzero)  a = DequantizeLinear(q, wpoint5, wzero)  "
    "y = Conv <pads = [1, 1, 1, 1]> (a, wwindow)",
    "a = Reshape(x, wlines)  b = Conv <pads = [1, 1]> (a, wline)  y = Reshape(b, wshape)",
    "a = Reshape(x, wlines)  b = MaxPool <kernel_shape = [1]> (a)  y = Reshape(b, wshape)",
]


def weights_for(dtype, byte):
    numbers = {"none": 0, "one": 1, "two": 2, "point5": 0.5, "root": 2**0.5}
    shapes = {"row": [8], "channel": [8, 1, 1], "matrix": [8, 8], "filter": [8, 8, 1, 1]}
    shapes |= {"window": [8, 8, 3, 3], "depthwise": [8, 1, 3, 3], "line": [8, 8, 3]}
    sizes = {
        "shape": [1, 8, 8, 8],
        "flat": [64, 8],
        "lines": [1, 8, 64],
        "pads": [0] * 8,
        "first": [0],
        "second": [1],
        "half": [4],
        "end": [8],
    }
    return {
        **{f"w{name}": np.array(it, dtype) for name, it in numbers.items()},
        **{f"w{name}": np.full(it, 3, dtype) for name, it in shapes.items()},
        **{f"wbyte{name}": np.full(it, 3, np.int8) for name, it in shapes.items()},
        **{f"w{name}": np.array(it, np.int64) for name, it in sizes.items()},
        "wscales": np.array([1, 1, 2, 2], np.float32),
        "wstep": np.float32(1 / 256),
        "wzero": byte(0),
        "wsigned": np.int8(0),
    }


def random_model(seed):
    """A few pieces in a row, so that what is left out of its config is not there for another reason."""
    chance = random.Random(seed)
    dtype, byte = chance.choice(
        [(np.float32, None)] * 3
        + [(np.float16, None), (np.float64, None)]
        + [(np.float32, it) for it in BYTES.values()] * 2
    )
    pieces = []
    for piece in chance.choices(PIECES + (QUANTIZED_PIECES if byte else []), k=chance.randint(2, 6)):
        pieces += [QUANTIZED, piece] if byte and chance.random() < 0.7 else [piece]
    return chain_of([*pieces, QUANTIZED] if byte else pieces, chance, dtype, byte)


def convolutional_model(seed):
    """As random_model, in float16 or float, and with a convolution or a pooling or two among the pieces."""
    chance = random.Random(seed)
    pieces = chance.choices(PIECES, k=chance.randint(1, 3))
    for window in chance.choices(WINDOW_PIECES, k=chance.randint(1, 2)):
        pieces.insert(chance.randrange(len(pieces)), window)
    return chain_of(pieces, chance, chance.choice([np.float16, np.float16, np.float32]))


def chain_of(pieces, chance, dtype, byte=None):
    nodes, values = [], ["other", "first"]
    for number, piece in enumerate(pieces):
        names = {"x": values[-1], "z": chance.choice(values), "": ""}
        for node in onnx.parser.parse_graph(f"piece () => () {{ {piece} }}").node:
            for side in (node.input, node.output):
                side[:] = [it if it.startswith("w") else names.get(it, f"{it}{number}") for it in side]
            nodes.append(node)
        values.append(f"y{number}")
    used = {name for node in nodes for name in node.input}
    weights = {name: it for name, it in weights_for(dtype, byte or np.uint8).items() if name in used}
    inputs = dict.fromkeys(values[:2], np.zeros([1, 8, 8, 8], dtype))
    # From opset 18 on, a reduction takes its axes as an input.
    opset = 17 if any(node.op_type == "ReduceMean" for node in nodes) else 19
    return model_of(nodes, inputs, values[-1:], weights, opset)
