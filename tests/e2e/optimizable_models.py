"""Small models for which ONNX Runtime runs something else than their nodes as written."""

import numpy as np
import onnx
from onnx import numpy_helper

# Each is an opset and a graph in ONNX's text syntax. Inputs whose names start with "w" become initializers.
GRAPHS = """
17 gemm (float[2,3,4] x, float[4,4] w, float[4] wb) => (float[2,3,4] y) {
  m = MatMul(x, w)  a = Add(m, wb)  y = Relu(a)
}

11 fused_gemm (float[2,4] x, float[4,4] w, float[4] wb) => (float[2,4] y) {
  m = MatMul(x, w)  a = Add(m, wb)  y = Tanh(a)
}

17 scaled_product (float[4,4] x, float w) => (float[4,4] y) {
  t = Transpose(x)  m = MatMul(t, x)  y = Div(m, w)
}

17 convolution (float[1,16,8,8] x, float[16,16,1,1] w) => (float[1,16,1,1] y) {
  c = Conv(x, w)  h = HardSwish(c)  p = MaxPool <kernel_shape = [2, 2]> (h)  d = Conv(p, w)
  r = Relu(d)  y = GlobalAveragePool(r)
}

17 gelu (float[1,2,4] x, float[4] wb) => (float[1,2,4] y) {
  root = Constant <value_float = 1.4142135> ()  one = Constant <value_float = 1.0> ()
  half = Constant <value_float = 0.5> ()  b = Add(x, wb)  d = Div(b, root)  e = Erf(d)
  a = Add(e, one)  m = Mul(b, a)  g = Mul(m, half)  s = Sigmoid(g)  y = Mul(g, s)
}

13 layer_norm (float[1,2,4] x, float[1,2,4] skip, float[4] w, float[4] wb) => (float[1,2,4] y) {
  two = Constant <value_float = 2.0> ()  tiny = Constant <value_float = 0.00001> ()  i = Add(x, skip)
  m = ReduceMean <axes = [-1]> (i)  c = Sub(i, m)  p = Pow(c, two)  v = ReduceMean <axes = [-1]> (p)
  e = Add(v, tiny)  s = Sqrt(e)  n = Div(c, s)  g = Mul(n, w)  y = Add(g, wb)
}

17 pushed_transpose (float[2,3] x) => (int8[3,2] y) {
  t = Transpose <perm = [1, 0]> (x)  r = Relu(t)  y = Cast <to = 3> (r)
}

19 transposed_past_bytes (float[2,3] x, uint8[3,2] z, float ws, uint8 wz) => (float[2,3] y) {
  t = Transpose <perm = [1, 0]> (x)  d = DequantizeLinear(z, ws, wz)  a = Add(t, d)
  y = Transpose <perm = [1, 0]> (a)
}

17 split_gathers (double[2,3] x) => (double[3] y) {
  i = Constant <value_int = 0> ()  j = Constant <value_int = 1> ()  a = Gather(x, i)  b = Gather(x, j)
  y = Sub(a, b)
}

17 float16 (float16[2,2] x) => (float16[2,2] y) {
  m = MatMul(x, x)  t = Transpose(m)  s = Sqrt(t)  n = Softmax(s)  y = com.microsoft.Gelu(n)
}

18 float16_bodies (float16[2,2] x) => (float16[2,2] y) {
  r = LeakyRelu(x)  q = com.microsoft.QuickGelu(r)  y = com.microsoft.FastGelu(q)
}

21 functions (float[1,4,2] x, float[4] w, double[1] like) => (double[1,4,2] y) {
  g = GroupNormalization <num_groups = 2> (x, w, w)  m = Mish(g)  y = CastLike(m, like)
}

17 quantized (float[1,2,4,4] x, int8[2,2,1,1] w, float ws, int8 wz) => (float[1,2,3,3] sd) {
  xq = QuantizeLinear(x, ws, wz)  xd = DequantizeLinear(xq, ws, wz)  k = DequantizeLinear(w, ws, wz)
  c = Conv(xd, k)  cq = QuantizeLinear(c, ws, wz)  cd = DequantizeLinear(cq, ws, wz)
  p = MaxPool <kernel_shape = [2, 2]> (cd)  pq = QuantizeLinear(p, ws, wz)
  pd = DequantizeLinear(pq, ws, wz)  a = Add(pd, pd)  aq = QuantizeLinear(a, ws, wz)
  ad = DequantizeLinear(aq, ws, wz)  s = Sigmoid(ad)  sq = QuantizeLinear(s, ws, wz)
  sd = DequantizeLinear(sq, ws, wz)
}

17 dynamically_quantized (float[2,4] x, uint8[4,4] w, float ws, uint8 wz) => (float[2,4] y) {
  q, s, z = DynamicQuantizeLinear(x)  m = MatMulInteger(q, w, z, wz)  c = Cast <to = 1> (m)
  both = Mul(s, ws)  y = Mul(c, both)
}

17 scopes (float[2] x, bool pick, int64[2] i, int32 n, float[2] v) => (float[2] y, float[2,?] hot) {
  hot = OneHot(i, n, v)
  y = If(pick) <
    then_branch = a () => (float[2] p) { t = Cast <to = 11> (x)  u = Sqrt(t)  p = Cast <to = 1> (u) },
    else_branch = b () => (float[2] q) { t = Cast <to = 3> (x)  u = Abs(t)  q = Cast <to = 1> (u) }>
}
"""
MODELS = {text.split()[1]: text.strip() for text in GRAPHS.split("\n\n")}


def write(name, folder):
    opset, graph = MODELS[name].split(" ", 1)
    imports = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{imports} {graph}")
    for value in [value for value in model.graph.input if value.name.startswith("w")]:
        tensor = value.type.tensor_type
        shape = [dimension.dim_value for dimension in tensor.shape.dim]
        weights = np.full(shape, 2, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        model.graph.initializer.append(numpy_helper.from_array(weights, value.name))
        model.graph.input.remove(value)
    onnx.save(model, folder / f"{name}.onnx")
    return folder / f"{name}.onnx"
