"""Seeded random graphs that make the runtime fuse, share memory, change layouts and cut its plan.

A graph is made for several runs at once: each size is a tuple, with an entry for each run. Its numbers are
small multiples of powers of two, so most results are exact in any order of summing, in float16 too, and a
quantiser meets the same ties as ONNX Runtime's.

Most graphs are small. Some have weights that are large enough to be let go once they are packed, and some
have images that are large enough for row bands.
"""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

RUNS = 5
FED = 3  # The bound of the whole numbers that are fed.
EXACT_STEPS = {np.float32: 2**22, np.float16: 2**10}


def always(size):
    return (size,) * RUNS


def each(function, *sizes):
    return tuple(map(function, *sizes))


def constant_size(size):
    return size[0] if len(set(size)) == 1 else None


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    bound: float = FED
    grain: float = 1  # Each element is a multiple of it; 0 once something has been rounded.
    dtype: type = np.float32

    @property
    def is_exact(self):
        return self.bound < self.grain * EXACT_STEPS[self.dtype]

    def has_elements(self, first_axis=0):
        return all(min(size) > 0 for size in self.shape[first_axis:])


@dataclass
class Graph:
    """`feeds` has an array for each run. Output "next", if there is one, comes back as input "state"."""

    nodes: list = field(default_factory=list)
    weights: dict = field(default_factory=dict)
    feeds: dict = field(default_factory=dict)
    values: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    threads: tuple = (1,)
    most_elements: float = 1e5
    widths: tuple = (1, 3, 8, 17)  # Of convolutions and products.
    moves: tuple = ()  # If it has any, only those.
    marks: dict = field(
        default_factory=dict
    )  # By run: the index of an element of "x", and its extreme value.
    failing: tuple = ()  # The runs that first fail, at the last node.
    skipped_passes: tuple = ()
    names: int = 0

    def model(self):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(runs[0].dtype), None)
            for name, runs in self.feeds.items()
        ]
        weights = [numpy_helper.from_array(array, name) for name, array in self.weights.items()]
        outputs = [helper.make_empty_tensor_value_info(value.name) for value in self.outputs]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Unfit(Exception):
    """The operator that was drawn cannot take the value that was drawn."""


def need(condition):
    if not condition:
        raise Unfit


class Builder:
    """Adds random nodes to a graph or a body. Each method in MOVES takes a value and gives a new one."""

    def __init__(self, rng, graph, values, depth=0):
        self.rng, self.graph, self.values, self.depth = rng, graph, list(values), depth
        self.nodes = []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def chance(self, probability):
        return self.rng.random() < probability

    def name(self, kind):
        self.graph.names += 1
        return f"{kind}{self.graph.names}"

    def weight(self, array):
        self.graph.weights[name := self.name("w")] = np.asarray(array)
        return name

    def fed(self, arrays):
        self.graph.feeds[name := self.name("in")] = [np.asarray(array) for array in arrays]
        return name

    def parameter(self, shape, dtype, most=2):
        """Whole numbers: mostly a weight, else fed anew in each run."""
        drawn = [self.rng.integers(-most, most + 1, shape).astype(dtype) for _ in range(RUNS)]
        return self.weight(drawn[0]) if self.chance(0.85) else self.fed(drawn)

    def node(self, op, inputs, like, **rest):
        """`rest` is attributes, and the fields in which the result differs from `like`."""
        changes = {key: rest.pop(key) for key in ("shape", "bound", "grain", "dtype") if key in rest}
        result = replace(like, name=self.name(op.lower()), **changes)
        need(result.is_exact or (result.dtype == np.float32 and result.bound < 1e6))
        elements = max(map(math.prod, zip(always(1), *result.shape, strict=True)))
        need(len(result.shape) <= 5 and elements < self.graph.most_elements)
        names = [value.name if isinstance(value, Value) else value for value in inputs]
        self.nodes.append(helper.make_node(op, names, [result.name], **rest))
        return result if result.is_exact else replace(result, grain=0)

    def grow(self, count):
        """Mostly in a chain, which can be fused, and sometimes from an earlier value, which prevents it."""
        for _ in range(count * 3):
            x = self.values[-1] if self.chance(0.65) else self.pick(*self.values)
            before = len(self.nodes)
            try:
                self.values.append(self.pick(*self.graph.moves or MOVES)(self, x))
            except Unfit:
                del self.nodes[before:]
            else:
                if (count := count - 1) == 0:
                    break

    def partner(self, x, fits):
        found = [value for value in self.values if value.dtype == x.dtype and fits(value)]
        need(found)
        return self.pick(*found)

    def window(self, x):
        need(len(x.shape) in (3, 4, 5) and x.has_elements(1))
        spatial = x.shape[2:]
        kernel, strides = ([self.pick(*sizes) for _ in spatial] for sizes in [(1, 1, 2, 3, 3), (1, 1, 1, 2)])
        pads = [size // 2 for size in kernel]
        sizes = [
            each(lambda n, k=k, s=s, p=p: (n + 2 * p - k) // s + 1, size)
            for size, k, s, p in zip(spatial, kernel, strides, pads, strict=True)
        ]
        return tuple(sizes), {"kernel_shape": kernel, "strides": strides, "pads": pads * 2}

    def convolution(self, x):
        sizes, window = self.window(x)
        need(channels := constant_size(x.shape[1]))
        group = self.pick(1, 1, channels, 2 - channels % 2)
        filters = channels if self.chance(0.5) else group * self.pick(*self.graph.widths)
        need(filters < 70 or group == channels == filters)
        shape = (filters, channels // group, *window["kernel_shape"])
        need(math.prod(shape) < 1e5)
        inputs = [x, self.parameter(shape, x.dtype, 1), self.parameter(filters, x.dtype)][: self.pick(2, 3)]
        result = {"shape": (x.shape[0], always(filters), *sizes), "bound": x.bound * math.prod(shape[1:]) + 2}
        # Winograd's transforms have thirds in them, so they round even whole numbers.
        rounds = group == 1 and shape[2:] == (3, 3) and min(shape[:2]) >= 16 and max(window["strides"]) == 1
        grain = 0 if rounds else min(x.grain, 1)
        return self.node("Conv", inputs, x, group=group, grain=grain, **result, **window)

    def transposed_convolution(self, x):
        need(len(x.shape) in (3, 4, 5) and x.has_elements() and (channels := constant_size(x.shape[1])))
        axes, group = len(x.shape) - 2, self.pick(1, 1, channels)
        kernel, stride, pad = self.pick((2, 1, 0), (2, 2, 0), (3, 2, 1), (1, 2, 0))
        filters = self.pick(1, 5, channels) if group == 1 else channels
        shape = (channels, filters // group, *[kernel] * axes)
        need(math.prod(shape) < 1e5)
        sizes = [each(lambda n: (n - 1) * stride + kernel - 2 * pad, size) for size in x.shape[2:]]
        inputs = [x, self.parameter(shape, x.dtype, 1)]
        result = {"shape": (x.shape[0], always(filters), *sizes), "bound": x.bound * channels * kernel**axes}
        window = {"strides": [stride] * axes, "pads": [pad] * 2 * axes}
        return self.node("ConvTranspose", inputs, x, group=group, **window, **result)

    def pool(self, x):
        sizes, window = self.window(x)
        return self.node("MaxPool", [x], x, shape=(*x.shape[:2], *sizes), **window)

    def product(self, x):
        need(len(x.shape) >= 2 and (depth := constant_size(x.shape[-1])))
        columns = self.pick(2, 19, depth, *self.graph.widths)
        need(depth * columns < 1e6)
        result = {"shape": (*x.shape[:-1], always(columns)), "bound": x.bound * depth + 2}
        if len(x.shape) > 2 or self.chance(0.3):
            return self.node("MatMul", [x, self.parameter((depth, columns), x.dtype, 1)], x, **result)
        inputs = [x, self.parameter((columns, depth), x.dtype, 1), self.parameter(columns, x.dtype)]
        return self.node("Gemm", inputs, x, transB=1, grain=min(x.grain, 1), **result)

    def product_of_values(self, x):
        need(len(x.shape) >= 2 and x.has_elements())
        y = self.partner(x, lambda y: y.shape == x.shape)
        order = [*range(len(x.shape) - 2), len(x.shape) - 1, len(x.shape) - 2]
        y = self.node("Transpose", [y], y, perm=order, shape=tuple(y.shape[i] for i in order))
        result = {"bound": x.bound * y.bound * max(x.shape[-1]), "grain": x.grain * y.grain}
        return self.node("MatMul", [x, y], x, shape=(*x.shape[:-1], x.shape[-2]), **result)

    def broadcast_parameter(self, x):
        """One for all, or one for each position along an axis."""
        shape = [1] * len(x.shape)
        if shape and self.chance(0.8):
            axis = self.pick(min(1, len(shape) - 1), -1, int(self.rng.integers(len(shape))))
            shape[axis] = constant_size(x.shape[axis]) or 1
        while shape and shape[0] == 1 and self.chance(0.7):
            del shape[0]
        return Value(self.parameter(shape, x.dtype), tuple(map(always, shape)), 2, dtype=x.dtype)

    def arithmetic(self, x):
        def broadcasts(y):
            pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
            return len(y.shape) <= len(x.shape) and all(b in (a, always(1)) for a, b in pairs)

        y = self.partner(x, broadcasts) if self.chance(0.5) else self.broadcast_parameter(x)
        op, inputs = self.pick("Add", "Add", "Add", "Mul", "Mul", "Sub", "Max"), self.pick([x, y], [y, x])
        if op == "Mul":
            return self.node(op, inputs, x, bound=x.bound * y.bound, grain=x.grain * y.grain)
        return self.node(op, inputs, x, bound=x.bound + y.bound, grain=min(x.grain, y.grain))

    def choice(self, x):
        y = self.partner(x, lambda y: y.shape == x.shape)
        need(x.is_exact and y.is_exact)
        inputs = [self.node("Less", [x, y], x), *self.pick([x, y], [y, x])]
        return self.node("Where", inputs, x, bound=max(x.bound, y.bound), grain=min(x.grain, y.grain))

    def activation(self, x):
        op = self.pick("Relu", "Relu", "LeakyRelu", "PRelu", "Neg")
        if op == "PRelu":
            return self.node(op, [x, self.broadcast_parameter(x)], x, bound=2 * x.bound)
        return self.node(op, [x], x, **({"alpha": 0.5, "grain": x.grain / 2} if op == "LeakyRelu" else {}))

    def clip(self, x):
        lows = [x.dtype(self.pick(-FED, -1, 0)) for _ in range(RUNS)]
        bounds = [self.weight(lows[0]) if self.chance(0.8) else self.fed(lows), self.weight(x.dtype(FED))]
        return self.node("Clip", [x, *bounds], x, bound=FED if x.is_exact else x.bound, grain=min(x.grain, 1))

    def curve(self, x):
        need(x.dtype == np.float32 and x.shape and x.has_elements() and x.bound < 100)
        if self.chance(0.5):
            return self.node("Softmax", [x], x, axis=int(self.rng.integers(len(x.shape))), grain=0)
        return self.node("Sigmoid", [x], x, grain=0)

    def batch_normalization(self, x):
        need(len(x.shape) >= 2 and x.has_elements() and (channels := constant_size(x.shape[1])))
        inputs = [x, *(self.parameter(channels, x.dtype) for _ in range(3))]
        inputs.append(self.weight(self.rng.choice([0, 3], channels).astype(x.dtype)))
        result = {"bound": 2 * x.bound + 6, "grain": min(x.grain, 1) / 2}
        return self.node("BatchNormalization", inputs, x, epsilon=1.0, **result)

    def reduction(self, x):
        need(x.shape and x.has_elements())
        axis, keeps = int(self.rng.integers(len(x.shape))), self.pick(0, 1, 1)
        shape = (*x.shape[:axis], *[always(1)] * keeps, *x.shape[axis + 1 :])
        op, bound = self.pick(("ReduceMax", x.bound), ("ReduceSum", x.bound * max(x.shape[axis])))
        return self.node(op, [x, self.weight([axis])], x, keepdims=keeps, shape=shape, bound=bound)

    def transposition(self, x):
        need(len(x.shape) >= 2)
        inner = list(range(1, len(x.shape)))
        order = self.pick([0, *inner[1:], 1], [0, inner[-1], *inner[:-1]], self.rng.permutation(len(x.shape)))
        order = list(map(int, order))
        return self.node("Transpose", [x], x, perm=order, shape=tuple(x.shape[axis] for axis in order))

    def reshaping(self, x):
        """Joins the last axes, or takes another value's shape as it is in that run."""
        count = each(math.prod, zip(always(1), *x.shape, strict=True))
        if self.chance(0.4):
            y = self.partner(x, lambda y: y.shape and each(math.prod, zip(*y.shape, strict=True)) == count)
            return self.node("Reshape", [x, self.node("Shape", [y], y)], x, shape=y.shape, allowzero=1)
        need(x.shape and x.has_elements())
        kept = int(self.rng.integers(len(x.shape)))
        shape = (*x.shape[:kept], each(math.prod, zip(*x.shape[kept:], strict=True)))
        return self.node("Reshape", [x, self.weight([0] * kept + [-1])], x, shape=shape)

    def slicing(self, x):
        need(x.shape)
        axis, start, step = int(self.rng.integers(len(x.shape))), self.pick(0, 0, 1), self.pick(1, 1, 2)
        is_fed = self.chance(0.3)
        ends = tuple(self.pick(0, 2, 3, 99, 99) for _ in range(RUNS)) if is_fed else always(self.pick(2, 99))
        size = each(lambda n, end: len(range(n)[start:end:step]), x.shape[axis], ends)
        end = self.fed([end] for end in ends) if is_fed else self.weight([ends[0]])
        inputs = [x, self.weight([start]), end, self.weight([axis]), self.weight([step])]
        return self.node("Slice", inputs, x, shape=(*x.shape[:axis], size, *x.shape[axis + 1 :]))

    def concatenation(self, x):
        need(x.shape)
        axis = self.pick(min(1, len(x.shape) - 1), int(self.rng.integers(len(x.shape))))

        def others(value):
            return len(value.shape), value.shape[:axis], value.shape[axis + 1 :]

        y = self.partner(x, lambda y: others(y) == others(x))
        shape = (*x.shape[:axis], each(int.__add__, x.shape[axis], y.shape[axis]), *x.shape[axis + 1 :])
        result = {"shape": shape, "bound": max(x.bound, y.bound), "grain": min(x.grain, y.grain)}
        return self.node("Concat", [x, y], x, axis=axis, **result)

    def scattering(self, x):
        """Into a flat view of a value, from that value itself or another."""
        y = self.partner(x, lambda y: y.shape == x.shape)
        need(x.shape and x.has_elements())
        shapes = list(zip(*x.shape, strict=True))
        flat = self.node("Reshape", [x, self.weight([-1])], x, shape=(each(math.prod, shapes),))
        places = self.fed(self.rng.permutation(math.prod(shape)).reshape(*shape, 1) for shape in shapes)
        return self.node("ScatterND", [flat, places, y], flat, bound=y.bound, grain=y.grain)

    def triangle(self, x):
        need(len(x.shape) >= 2 and x.dtype == np.float32)
        return self.node("Trilu", [x], x, upper=self.pick(0, 1))

    def conversion(self, x):
        dtype = np.float16 if x.dtype == np.float32 else np.float32
        return self.node("Cast", [x], x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), dtype=dtype)

    def quantization(self, x):
        need(x.is_exact and x.dtype == np.float32 and x.has_elements())
        scale = 2.0 ** math.ceil(math.log2(x.bound / self.pick(8, 100, 200)))
        parameters = [self.weight(np.float32(scale)), self.weight(self.pick(np.int8(-3), np.uint8(120)))]
        levels = self.node("QuantizeLinear", [x, *parameters], x)
        return self.node("DequantizeLinear", [levels, *parameters], x, bound=x.bound + scale, grain=scale)

    def as_fed(self, x):
        """Numbers like those that are fed, which can go round a loop."""
        need(x.is_exact)
        whole = self.node("Floor", [x], x, bound=x.bound + 1, grain=1)
        return self.clip(whole)

    def body(self, *inputs):
        need(self.depth < 2)
        inner = Builder(self.rng, self.graph, [*self.values, *inputs], self.depth + 1)
        inner.grow(self.pick(1, 2, 4))
        return inner

    def branches(self, x):
        conditions = [self.chance(0.5) for _ in range(RUNS)]
        arms, results = {}, []
        for arm in ("then_branch", "else_branch"):
            inner = self.body(x)
            y = [y for y in inner.values if (y.dtype, len(y.shape)) == (x.dtype, len(x.shape))][-1]
            results.append(inner.node("Identity", [y], y))
            arms[arm] = helper.make_graph(inner.nodes, arm, [], [declared(results[-1])])
        yes, no = results
        shape = tuple(
            each(lambda c, a, b: a if c else b, conditions, *pair)
            for pair in zip(yes.shape, no.shape, strict=True)
        )
        result = {"shape": shape, "bound": max(yes.bound, no.bound), "grain": min(yes.grain, no.grain)}
        return self.node("If", [self.fed(conditions)], x, **result, **arms)

    def loop(self, x):
        """Gives what it carries or collects. Without a trip, ONNX Runtime lacks the latter's shape."""
        first, collects = self.as_fed(x), self.chance(0.4)
        trips = tuple(self.pick(1, 2, 3, int(collects)) for _ in range(RUNS))
        carried, trip, go = replace(first, name=self.name("carried")), self.name("trip"), self.name("go")
        inner = self.body(carried)
        row = inner.node("Identity", [inner.values[-1]], inner.values[-1])
        last = inner.as_fed([y for y in inner.values if (y.dtype, y.shape) == (x.dtype, x.shape)][-1])
        again = inner.node("Identity", [go], first).name
        info = helper.make_tensor_value_info
        inputs = [info(trip, TensorProto.INT64, []), info(go, TensorProto.BOOL, []), declared(carried)]
        outputs = [info(again, TensorProto.BOOL, []), declared(last), declared(row)]
        body = helper.make_graph(inner.nodes, "body", inputs, outputs[: 2 + collects])
        result = replace(row, shape=(trips, *row.shape)) if collects else first
        result = self.node("Loop", [self.fed(trips), "", first], result, body=body)
        self.nodes[-1].output[:0] = [self.name("unused")] * collects
        return result


MOVES = [
    *[Builder.convolution] * 6,
    *[Builder.arithmetic] * 7,
    *[Builder.activation, Builder.product] * 3,
    *[Builder.clip, Builder.batch_normalization, Builder.transposition, Builder.reshaping, Builder.conversion]
    * 2,
    *[Builder.transposed_convolution, Builder.pool, Builder.product_of_values, Builder.choice, Builder.curve],
    *[Builder.reduction, Builder.slicing, Builder.concatenation, Builder.scattering, Builder.triangle],
    *[Builder.quantization, Builder.branches, Builder.loop],
]


# Those of a convolutional network.
IMAGE_MOVES = (
    *[Builder.convolution] * 6,
    *[Builder.arithmetic, Builder.activation, Builder.concatenation] * 2,
    *[Builder.pool, Builder.slicing, Builder.batch_normalization, Builder.transposed_convolution],
)

# These do with NaN and infinity what the arithmetic says, so that ONNX Runtime can judge them.
LINEAR_MOVES = (
    *[Builder.convolution] * 4,
    *[Builder.transposition, Builder.reshaping, Builder.slicing, Builder.concatenation, Builder.product],
)

PASSES = re.findall(
    r"^  OPKILN_RUN\((\w+)\)",
    (Path(__file__).parents[2] / "kernels/passes/pipeline.cc").read_text(),
    re.MULTILINE,
)


def declared(value):
    return helper.make_tensor_value_info(
        value.name, helper.np_dtype_to_tensor_dtype(np.dtype(value.dtype)), None
    )


def input_shape(builder):
    """Also chooses the kind of graph."""

    # The second run replays the first. The large sizes are worth several threads.
    def changing(*sizes):
        first, other = builder.pick(*sizes), builder.pick(*sizes)
        return first, first, other, builder.pick(first, other), first

    graph, kind = builder.graph, builder.rng.random()
    if kind < 0.02:
        graph.most_elements, graph.moves = 2e6, IMAGE_MOVES
        return (
            changing(1, 1, 2),
            always(builder.pick(8, 17)),
            changing(1, 130, 161),
            always(builder.pick(128, 255)),
        )
    channels = builder.pick(1, 2, 3, 8, 17)
    if kind < 0.2:
        channels, graph.widths = builder.pick(48, 65, 200), (2, 48, 65)
    if 0.1 < kind < 0.35:
        graph.moves = builder.pick(IMAGE_MOVES, LINEAR_MOVES)
    batch, heights = changing(1, 1, 1, 1, 2, 3, 0), changing(1, 2, 5, 24)
    widths = always(builder.pick(1, 4, 7, 20)) if builder.chance(0.7) else changing(1, 1, 3, 8)
    return (batch, always(channels), heights, widths, changing(1, 2, 3))[: builder.pick(2, 3, 4, 4, 4, 5)]


def random_graph(seed):
    rng = np.random.default_rng(seed)
    graph = Graph(threads=(1, int(rng.integers(2, 5))))
    builder = Builder(rng, graph, [])
    shape = input_shape(builder)
    for name in ("state", "x"):
        graph.feeds[name] = [
            rng.integers(-FED, FED + 1, sizes).astype(np.float32) for sizes in zip(*shape, strict=True)
        ]
        builder.values.append(Value(name, shape))
    builder.grow(int(rng.integers(3, 16)))

    made = graph.values = builder.values[2:]
    graph.outputs = [value for value in made if value is made[-1] or builder.chance(0.2)]
    alike = [y for y in builder.values if (y.dtype, y.shape) == (np.float32, shape) and y.is_exact]
    state = builder.pick(*alike)
    state = state if state.name in graph.feeds else builder.as_fed(state)
    builder.nodes.append(helper.make_node("Identity", [state.name], ["next"]))
    graph.outputs.append(replace(state, name="next"))

    if graph.moves == LINEAR_MOVES:
        graph.marks = {run: (rng.random(), builder.pick(np.inf, -np.inf, np.nan)) for run in (1, 3)}
    graph.failing = tuple(run for run in range(RUNS) if builder.chance(0.2))
    graph.skipped_passes = tuple(name for name in PASSES if builder.chance(0.4))
    graph.nodes = builder.nodes
    return graph
