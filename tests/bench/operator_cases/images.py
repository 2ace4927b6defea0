"""Convolutions, pools and sampling, on few channels and on many."""

import itertools
from collections.abc import Iterator

import numpy as np
from onnx import helper

from .case import BYTES, FLOATS, MICROSOFT, NCHWC, Case, bank, below, between, ints, numbers, weight

STEP, MIDDLE = weight(0.05, "float32"), weight(128, "uint8")
LEVELS = (STEP, MIDDLE)

# The input, the weights, and the stride. Groups follow from the two.
CONVOLUTIONS = {
    "as a stem": ((3, 160, 160), (32, 3, 3, 3), 2),
    "as a wide stem": ((3, 160, 160), (64, 3, 7, 7), 2),
    "pointwise": ((96, 28, 28), (192, 96, 1, 1), 1),
    "3x3": ((64, 30, 30), (64, 64, 3, 3), 1),
    "3x3 by twos": ((48, 60, 60), (96, 48, 3, 3), 2),
    "to colours": ((32, 90, 90), (3, 32, 3, 3), 1),
    "of one channel": ((1, 200, 200), (1, 1, 5, 5), 1),
    "of a signal": ((64, 800), (64, 64, 5), 1),
    "of samples": ((1, 16000), (64, 1, 10), 5),
    "of a volume": ((8, 10, 30, 30), (16, 8, 3, 3, 3), 1),
    "in groups of 2": ((64, 40, 40), (64, 2, 3, 3), 1),
    "in groups of 8": ((104, 28, 28), (104, 8, 3, 3), 1),
    "in groups of 24": ((96, 28, 28), (96, 24, 3, 3), 1),
    "with a multiplier": ((24, 50, 50), (72, 1, 3, 3), 1),
    **{f"depthwise {n}x{n}": ((96, 36, 36), (96, 1, n, n), 1) for n in (3, 5, 7, 13)},
    "depthwise 5x5 by twos": ((72, 56, 56), (72, 1, 5, 5), 2),
    "depthwise of colours": ((3, 200, 250), (3, 1, 7, 7), 1),
    "depthwise of a signal": ((192, 400), (192, 1, 15), 1),
    "depthwise of a volume": ((40, 6, 24, 24), (40, 1, 3, 3, 3), 1),
}
TRANSPOSED = {
    "2x2": ((96, 30, 30), (96, 48, 2, 2), 2),
    "3x3": ((48, 30, 30), (48, 48, 3, 3), 2),
    "to colours": ((48, 64, 64), (48, 3, 4, 4), 2),
    "of a signal": ((128, 200), (128, 64, 16), 8),
    "to samples": ((402, 120), (402, 1, 400), 160),
}


def convolutions() -> Iterator[Case]:
    for name, (shape, sizes, stride) in CONVOLUTIONS.items():
        kernel = sizes[2:]
        window = {"group": shape[0] // sizes[1], "strides": [stride] * len(kernel)}
        window["pads"] = [size // 2 for size in kernel] * 2
        x, levels = below(256, 1, *shape, dtype="uint8"), weight(between(-60, 60, *sizes, dtype="int8"))
        quantized = x, *LEVELS, levels, weight(1e-3, "float32"), weight(0, "int8"), *LEVELS
        yield Case(f"Conv {name}", numbers(1, *shape), bank(*sizes), bank(sizes[0]), **window)
        yield Case(f"QLinearConv {name}", *quantized, **window)
        if name in ("pointwise", "3x3", "depthwise 3x3"):
            yield Case(f"ConvInteger {name}", x, weight(levels.array, "uint8"), MIDDLE, MIDDLE, **window)
            yield Case(f"QLinearConv {name}", *quantized, domain=MICROSOFT, **window)
            yield Case(f"Conv {name} of float16", x.astype("e") / 99, bank(*sizes, dtype="e"), **window)
            yield Case(
                f"FusedConv {name}",
                numbers(*x.shape),
                bank(*sizes),
                domain=MICROSOFT,
                activation="Relu",
                **window,
            )
    for name, (shape, sizes, stride) in TRANSPOSED.items():
        yield Case(
            f"ConvTranspose {name}", numbers(1, *shape), bank(*sizes), strides=[stride] * len(sizes[2:])
        )
    yield Case("DeformConv", numbers(1, 48, 22, 22), bank(48, 48, 3, 3), numbers(1, 18, 20, 20))
    yield Case("Col2Im of patches", numbers(1, 8 * 9, 38 * 38), ints(40, 40), ints(3, 3))
    yield Case("Col2Im of frames", numbers(1, 400, 150), ints(1, 24240), ints(1, 400), strides=[1, 160])


def pools() -> Iterator[Case]:
    for channels, side in ((2, 240), (72, 40)):
        x, of = numbers(1, channels, side, side), f"of {channels} channels"
        for size, stride in ((2, 2), (3, 2), (3, 1), (7, 1)):
            window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [(size - 1) // 2] * 4}
            yield from (
                Case(f"{op}Pool {size}/{stride} {of}", x, **window) for op in ("Max", "Average", "Lp")
            )
        yield from (Case(f"Global{op}Pool {of}", x) for op in ("Max", "Average", "Lp"))
    window = {"kernel_shape": [3, 3], "strides": [2, 2]}
    for dtype in (*FLOATS[1:], *BYTES):
        yield Case(f"MaxPool of {dtype}", numbers(1, 72, 40, 40, dtype=dtype), **window)
    yield Case("MaxPool of a signal", numbers(1, 64, 2000), kernel_shape=[4], strides=[4])
    yield Case("MaxPool of a volume", numbers(1, 16, 8, 30, 30), kernel_shape=[2] * 3, strides=[2] * 3)
    x, levels = numbers(1, 64, 40, 40), below(256, 1, 40, 40, 64, dtype="uint8")
    yield Case("MaxPool with indexes", x, outputs=2, **window)
    yield Case("MaxUnpool", x, 4 * np.arange(x.size).reshape(x.shape), kernel_shape=[2, 2], strides=[2, 2])
    yield Case("NhwcMaxPool", levels, domain=MICROSOFT, **window)
    for op, rest in (("AveragePool", window), ("GlobalAveragePool", {})):
        yield Case(f"QLinear{op}", levels, *LEVELS, *LEVELS, domain=MICROSOFT, channels_last=1, **rest)


def in_blocks() -> Iterator[Case]:
    x = numbers(1, 64, 40, 40)
    before = [helper.make_node("ReorderInput", ["x0"], ["blocks"], domain=NCHWC)]
    after = [helper.make_node("ReorderOutput", ["y0"], ["plain"], domain=NCHWC, channels=64)]
    around = {"domain": NCHWC, "before": before, "after": after}
    yield Case("ReorderInput", x, domain=NCHWC, after=after)
    yield Case("ReorderOutput", x, domain=NCHWC, before=before, channels=64)
    yield Case("Conv", x, bank(64, 64, 3, 3), **around)
    yield Case("Upsample", x, scales=[1, 1, 2, 2], **around)
    for op in ("MaxPool", "AveragePool"):
        yield Case(op, x, kernel_shape=[2, 2], strides=[2, 2], **around)
        yield Case(f"Global{op}", x, **around)


def sampling() -> Iterator[Case]:
    features, photo = numbers(1, 48, 36, 36), numbers(1, 3, 360, 480)
    pixels, twice = below(256, 1, 360, 480, 3, dtype="uint8"), weight([1, 1, 2, 2], "float32")
    for mode in ("nearest", "linear", "cubic"):
        yield Case(f"Resize {mode} of features", features, None, twice, mode=mode)
        yield Case(f"Resize {mode} of a photo", photo, None, None, ints(1, 3, 192, 256), mode=mode)
        yield Case(f"GridSample {mode} of features", features, between(-1, 1, 1, 36, 36, 2), mode=mode)
        yield Case(f"GridSample {mode} of a photo", photo, between(-1, 1, 1, 120, 120, 2), mode=mode)
    for mode in ("nearest", "linear"):
        yield Case(f"Resize {mode} of pixels", pixels, None, None, ints(1, 192, 256, 3), mode=mode)
        yield Case(f"Resize {mode} of a signal", numbers(1, 9, 300), None, None, ints(1, 9, 18000), mode=mode)
    yield Case("Resize with antialias", photo, None, None, ints(1, 3, 192, 256), mode="cubic", antialias=1)
    yield Case("Upsample", features, twice, opset=9)
    yield Case("GridSample", features, between(-1, 1, 1, 36, 36, 2), domain=MICROSOFT)
    yield Case("AffineGrid", numbers(1, 2, 3), ints(1, 3, 200, 200))
    corners = between(0, 15, 60, 2)
    regions, images = np.hstack([corners, corners + 18]), np.zeros(60, np.int64)
    yield Case("RoiAlign", features, regions, images, output_height=7, output_width=7)
    yield Case("MaxRoiPool", features, np.insert(regions, 0, 0, 1), pooled_shape=[6, 6])
    yield Case(
        "CropAndResize", features, regions / 36, images.astype("i"), weight([7, 7], "i"), domain=MICROSOFT
    )
    corners = between(0, 300, 1, 4000, 2)
    for classes, share in ((1, 0.5), (40, 0.03)):
        scores, limits = between(0, 1, 1, classes, 4000), (weight(it, "float32") for it in (0.45, 1 - share))
        boxes = np.dstack([corners, corners + 40])
        yield Case(f"NonMaxSuppression of {classes} classes", boxes, scores, ints(200), *limits)


def cases() -> Iterator[Case]:
    return itertools.chain(convolutions(), pools(), in_blocks(), sampling())
