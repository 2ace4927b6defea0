"""Operators that read an image at places that are data, and the others that detection models need."""

import numpy as np
import pytest

from conformance import MICROSOFT, changing, check, fixed, random, refuses, weight


@pytest.mark.parametrize("aligned", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
def test_grid_sample(rng, mode, padding, aligned):
    attributes = {"mode": mode, "padding_mode": padding, "align_corners": aligned, "threads": 2, "atol": 1e-4}
    check("GridSample", random(rng, (2, 43, 5, 6)), random(rng, (2, 11, 13, 2), low=-4, high=4), **attributes)
    if mode != "cubic":
        check(
            "GridSample", random(rng, (2, 3, 4, 5, 6), "f8"), random(rng, (2, 3, 2, 4, 3), "f8"), **attributes
        )


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_grid_sample_in_microsofts_domain(rng, mode):
    inputs = random(rng, (2, 3, 5, 6)), random(rng, (2, 4, 7, 2))
    check("GridSample", *inputs, mode=mode, domain=MICROSOFT, atol=1e-4)


def test_grid_sample_far_outside(rng):
    grid = np.array([np.nan, 0, np.inf, 0, 0, -1e30], np.float32).reshape(1, 1, 3, 2)
    check("GridSample", random(rng, (1, 1, 2, 2)), grid, expected=np.zeros((1, 1, 1, 3), np.float32))


@pytest.mark.parametrize("aligned", [0, 1])
def test_affine_grid(rng, aligned):
    check("AffineGrid", random(rng, (2, 2, 3)), changing([2, 3, 4, 5], [2, 1, 7, 2]), align_corners=aligned)
    check("AffineGrid", random(rng, (2, 3, 4)), [2, 1, 3, 4, 5], align_corners=aligned)


def boxes(rng, count):
    corners = random(rng, (count, 2), low=-3, high=14)
    return np.hstack([corners, corners + random(rng, (count, 2), low=0, high=12)])


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 2])
def test_roi_align(rng, mode, ratio):
    inputs = random(rng, (2, 43, 9, 11)), fixed(boxes(rng, 12)), random(rng, (12,), "i8", 0, 2)
    attributes = {
        "mode": mode,
        "sampling_ratio": ratio,
        "output_height": 2,
        "output_width": 3,
        "spatial_scale": 0.7,
    }
    check("RoiAlign", *inputs, opset=10, **attributes)
    for mapping in ["half_pixel", "output_half_pixel"]:
        check("RoiAlign", *inputs, opset=16, coordinate_transformation_mode=mapping, threads=2, **attributes)


@pytest.mark.parametrize(("rows", "columns"), [(0, 3), (2, 0)])
def test_roi_align_without_bins(rng, rows, columns):
    inputs = random(rng, (2, 5, 9, 11)), fixed(boxes(rng, 4)), random(rng, (4,), "i8", 0, 2)
    (y,) = check("RoiAlign", *inputs, opset=16, output_height=rows, output_width=columns, sampling_ratio=2)
    assert y.shape == (4, 5, rows, columns)


def test_max_roi_pool(rng):
    regions = np.hstack([random(rng, (12, 1), "i4", 0, 2).astype("f4"), boxes(rng, 12)])
    x, attributes = random(rng, (2, 43, 9, 11)), {"pooled_shape": [2, 3], "spatial_scale": 0.7, "opset": 21}
    check("MaxRoiPool", x, fixed(regions), **attributes)
    refuses("batch index", "MaxRoiPool", x, changing(regions, regions + 2), **attributes)
    refuses("positive", "MaxRoiPool", x, fixed(regions), **attributes | {"pooled_shape": [0, 3]})


@pytest.mark.parametrize("centered", [0, 1])
def test_non_max_suppression(rng, centered):
    places, scores = random(rng, (2, 60, 4), low=0, high=5), random(rng, (2, 3, 60)).round(1)
    for limits in [(), ([5],), ([2**62], [0.3]), ([9], [0.5], [1.0]), ([9], [0.5], [9.0])]:
        check("NonMaxSuppression", places, scores, *limits, center_point_box=centered)


def test_col2im(rng):
    attributes = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
    check("Col2Im", random(rng, (2, 18, 20)), [6, 6], [3, 2], **attributes)
    check("Col2Im", random(rng, (1, 8, 24)), [3, 4, 5], [2, 2, 2])
    refuses("number of blocks", "Col2Im", random(rng, (1, 4, 5)), [3, 3], [2, 2])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("groups", "offset_groups"), [(1, 1), (2, 3), (6, 1)])
def test_deform_conv(rng, dtype, groups, offset_groups):
    shapes = [
        (2, 42, 6, 7),
        (18, 42 // groups, 3, 2),
        (2, offset_groups * 12, 3, 6),
        (18,),
        (2, offset_groups * 6, 3, 6),
    ]
    x, weights, offsets, bias, mask = (random(rng, shape, dtype) for shape in shapes)
    attributes = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1], "threads": 2, "atol": 1e-4}
    attributes |= {"group": groups, "offset_group": offset_groups}
    check("DeformConv", x, weight(weights), offsets, bias, mask, **attributes)
    check("DeformConv", x, weights, offsets, **attributes)


def test_bad_input(rng):
    x, box = random(rng, (1, 2, 4, 4)), np.array([[0, 0, 3, 3]], np.float32)
    refuses("grid's shape", "GridSample", x, random(rng, (2, 3, 3, 2)))
    refuses("theta's shape", "AffineGrid", random(rng, (1, 2, 2)), [1, 1, 3, 3])
    refuses("batch index", "RoiAlign", x, fixed(box), changing([0], [1]), opset=16)
    refuses("samples a side", "RoiAlign", x, changing(box, box * 1e9), [0], opset=16)
    refuses("boxes must be", "NonMaxSuppression", box[None], random(rng, (1, 1, 2)))
    refuses("iou_threshold", "NonMaxSuppression", box[None], random(rng, (1, 1, 1)), [1], [1.5])
    refuses("input 2 must be of shape", "DeformConv", x, random(rng, (1, 2, 2, 2)), x)
