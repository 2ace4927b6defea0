"""Reductions, scans, sorting and normalisation."""

import itertools
from collections.abc import Iterator

from .case import FLOATS, INDEXES, MICROSOFT, Case, bank, below, between, ints, numbers, weight

TYPES = (*FLOATS, *INDEXES)
# A shape, and the axis to work along.
WAYS = {"long rows": ((180, 640), 1), "short rows": ((20000, 6), 1), "columns": ((180, 640), 0)}


def reductions() -> Iterator[Case]:
    for (way, (shape, axis)), dtype in itertools.product(WAYS.items(), TYPES):
        x, rest = between(1, 9, *shape, dtype=dtype), f"of {dtype} along {way}"
        rare = ["Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"] if dtype == "float32" else []
        yield from (Case(f"Reduce{op} {rest}", x, ints(axis)) for op in ["Sum", "Mean", "Max", *rare])
        yield Case(f"ArgMax {rest}", x, axis=axis)
        yield Case(f"CumSum {rest}", x, weight(axis))
        yield Case(f"TopK {rest}", x, ints(3), axis=axis, outputs=2)
        if dtype in FLOATS:
            yield from (Case(f"{op} {rest}", x, axis=axis) for op in ("Softmax", "LogSoftmax"))
        if dtype == "float32":
            near_one = 1 + (x - 5) / 999
            yield Case(f"ReduceProd {rest}", near_one, ints(axis))
            yield Case(f"CumProd {rest}", near_one, weight(axis), opset=26)
            yield from (Case(f"{op} {rest}", x, axis=axis) for op in ("ArgMin", "Hardmax", "LpNormalization"))
    yield Case("ReduceMax of uint8", numbers(180, 640, dtype="uint8"), ints(1))
    yield Case("ReduceSum of all", between(0, 1, 180, 640))
    yield Case("TopK of a vocabulary", numbers(1, 120000), ints(40), outputs=2)
    yield Case("TopK of a thousand", numbers(1, 30000), ints(1000), outputs=2)
    yield Case("TopK of all", numbers(4, 3000), ints(3000), outputs=2)
    yield from (
        Case(f"Unique of {it}", below(900, 9000).astype(it), outputs=4) for it in ("int64", "float32")
    )


def normalizations() -> Iterator[Case]:
    for dtype, width in [*((it, 640) for it in FLOATS), ("float32", 24)]:
        x, scale = numbers(1, 115200 // width, width, dtype=dtype), bank(width, dtype=dtype)
        rest = f"of {dtype} in rows of {width}"
        yield Case(f"LayerNormalization {rest}", x, scale, scale)
        yield Case(f"RMSNormalization {rest}", x, scale, opset=23)
        yield Case(f"SimplifiedLayerNormalization {rest}", x, scale)
    x, scale = numbers(1, 180, 640), bank(640)
    yield Case("SkipLayerNormalization", x, -2 * x, scale, scale, domain=MICROSOFT)
    yield Case("SkipSimplifiedLayerNormalization", x, -2 * x, scale, domain=MICROSOFT)
    tokens, segments = below(3000, 1, 180, dtype="int32"), below(2, 1, 180, dtype="int32")
    tables = bank(3000, 640), bank(200, 640), bank(2, 640)
    yield Case(
        "EmbedLayerNormalization", tokens, segments, *tables, scale, scale, domain=MICROSOFT, outputs=2
    )
    for shape, dtype in [((1, 4, 180, 160), "float32"), *(((1, 96, 30, 40), it) for it in FLOATS)]:
        x, terms = numbers(*shape, dtype=dtype), weight(between(1, 2, shape[1], dtype=dtype))
        rest = f"of {shape[1]} channels of {dtype}"
        yield Case(f"BatchNormalization {rest}", x, terms, terms, terms, terms)
        yield Case(f"InstanceNormalization {rest}", x, terms, terms)
        yield Case(f"GroupNormalization {rest}", x, terms, terms, num_groups=2)
        yield Case(f"MeanVarianceNormalization {rest}", x)
        yield Case(f"LRN {rest}", x, size=3)


def cases() -> Iterator[Case]:
    return itertools.chain(reductions(), normalizations())
