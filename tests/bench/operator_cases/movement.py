"""Operators that move elements, by shapes or by indexes; sequences and control flow."""

import itertools
from collections.abc import Iterator

import numpy as np
from onnx import GraphProto, helper, parser

from .case import MICROSOFT, RANDOM, SIZES, Case, below, ints, numbers, weight


def by_shapes(dtype: str) -> Iterator[Case]:
    x, image = numbers(180, 640, dtype=dtype), numbers(1, 32, 60, 60, dtype=dtype)
    pixels, of = numbers(200, 240, 3, dtype=dtype), f"of {dtype}"
    yield Case(f"Transpose {of}", x)
    yield Case(f"Transpose {of} to planes", pixels, perm=[2, 0, 1])
    yield Case(f"Transpose {of} to pixels", pixels.reshape(3, 200, 240), perm=[1, 2, 0])
    yield Case(f"Transpose {of} in pairs", x.reshape(2, -1))
    yield Case(f"Transpose {of} in heads", x.reshape(180, 20, 32), perm=[1, 0, 2])
    yield Case(f"Concat {of}", x, x + 1, axis=1)
    yield Case(f"Concat {of} in columns", x.reshape(-1, 1), x.reshape(-1, 1) + 1, axis=1)
    yield Case(f"Split {of}", x, axis=1, num_outputs=2, outputs=2)
    yield Case(f"Split {of} into columns", pixels, axis=2, num_outputs=3, outputs=3)
    yield Case(f"Slice {of}", image, ints(4, 4), ints(-4, -4), ints(2, 3))
    yield Case(f"Slice {of} by twos", x, ints(1), ints(640), ints(1), ints(2))
    yield Case(f"Slice {of} from RGB to BGR", pixels, ints(-1), ints(-9), ints(2), ints(-1))
    for mode in ("constant", "edge", "reflect", "wrap"):
        yield Case(f"Pad {of}, {mode}", image, ints(0, 0, 2, 2, 0, 0, 2, 2), mode=mode)
    yield Case(f"Tile {of}", x[:60, :80].copy(), ints(3, 8))
    yield Case(f"Expand {of}", x[:, :1].copy(), ints(180, 640))
    yield from (Case(f"DepthToSpace {of}, {it}", image, blocksize=2, mode=it) for it in ("DCR", "CRD"))
    yield Case(f"SpaceToDepth {of}", image, blocksize=4)
    yield Case(f"Trilu {of}", x)


def by_indexes(dtype: str) -> Iterator[Case]:
    x, of = numbers(180, 640, dtype=dtype), f"of {dtype}"
    places = RANDOM.permuted(np.tile(np.arange(640), (180, 1)), axis=1)[:, :200].copy()
    pairs = np.stack(np.divmod(RANDOM.permutation(x.size)[:9000], 640), 1)
    yield Case(f"Gather {of} in rows", weight(x), below(180, 250))
    yield Case(f"Gather {of} in columns", x, below(640, 400), axis=1)
    yield Case(f"Gather {of} from a list", weight(x[0]), below(640, 180, 200))
    yield Case(f"GatherElements {of}", x, places, axis=1)
    yield Case(f"GatherND {of}", x, pairs)
    yield Case(f"ScatterElements {of}", x, places, x[:, :200] + 1, axis=1)
    yield Case(f"ScatterND {of}", x, pairs, numbers(9000, dtype=dtype))
    yield Case(f"ScatterND {of} in rows", x, RANDOM.permutation(180)[:90, None], x[:90] + 1)
    yield Case(f"Compress {of}", x, numbers(x.size, dtype="bool"))
    yield Case(f"NonZero {of}", x * (x > 1))
    yield Case(f"ReverseSequence {of}", x.reshape(90, 2, 640), np.array([90, 50]))


def rare_ones() -> Iterator[Case]:
    x, image = numbers(180, 640), numbers(1, 3, 200, 240)
    yield Case("Scatter", x, np.tile(np.arange(0, 640, 4), (180, 1)), numbers(180, 160), axis=1, opset=10)
    yield Case("DynamicSlice", x, ints(9), ints(600), ints(1), opset=9)
    yield Case("Crop", image, border=[8, 8, 8, 8], opset=9)
    yield Case("CenterCropPad", image, ints(224, 224), axes=[2, 3])
    yield Case("OneHot", below(200, 600), weight(200), weight([0, 1], "float32"))
    yield Case("TensorScatter", numbers(1, 4, 500, 64), numbers(1, 4, 1, 64), np.array([300]), opset=24)
    yield Case("Pad", image, ints(0, 0, 2, 2, 0, 0, 2, 2), domain=MICROSOFT)
    yield Case("Trilu", x, domain=MICROSOFT)
    yield Case("GatherND", x, below(180, 9000, 2), domain=MICROSOFT)


def body(text: str) -> GraphProto:
    return parser.parse_graph(f"body {text}")


def containers() -> Iterator[Case]:
    x = numbers(60, 640)
    split = [helper.make_node("SplitToSequence", ["x0"], ["parts"])]
    join = [helper.make_node("ConcatFromSequence", ["y0"], ["whole"], axis=0)]
    wrap = [helper.make_node("Optional", ["x0"], ["optional"])]
    yield Case("SplitToSequence", x, after=join)
    yield Case("ConcatFromSequence", x, before=split, axis=1)
    yield Case("SequenceConstruct", x, -x, after=join)
    yield Case("SequenceEmpty", after=[helper.make_node("SequenceLength", ["y0"], ["length"])])
    yield Case("SequenceLength", x, before=split)
    yield Case("SequenceAt", x, weight(7), before=split)
    yield Case("SequenceInsert", x, x[:1], before=split, after=join)
    yield Case("SequenceErase", x, before=split, after=join)
    each = body("(float[1,640] a) => (float[1,640] b) { b = Neg(a) }")
    yield Case("SequenceMap", x, body=each, before=split, after=join)
    yield Case("Optional", x, after=[helper.make_node("OptionalGetElement", ["y0"], ["value"])])
    yield from (Case(f"Optional{it}Element", x, before=wrap) for it in ("Get", "Has"))

    turn = body("(int64 i, bool c, float[640] a) => (bool d, float[640] b) { d = Identity(c) b = Neg(a) }")
    yield Case("Loop", weight(200), weight(True), x[0], body=turn)
    add = body("(float[640] a, float[640] x) => (float[640] b, float[640] y) { b = Add(a, x) y = Neg(b) }")
    yield Case("Scan", x[0], x, body=add, num_scan_inputs=1, outputs=2)
    branch = body("() => (float[60,640] b) { b = Neg(x0) }")
    test = [helper.make_node("ReduceMax", ["x0"], ["most"]), helper.make_node("IsNaN", ["most"], ["is"])]
    yield Case("If", x, before=test, then_branch=branch, else_branch=branch)


def cases() -> Iterator[Case]:
    return itertools.chain(*map(by_shapes, SIZES), *map(by_indexes, SIZES), rare_ones(), containers())
