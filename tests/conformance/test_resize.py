import numpy as np
import pytest

from conformance import changing, channels_last, check, random, refuses

MAPPINGS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


def resizings(rng, count):
    """An image in either layout, and the inputs that follow it."""
    for _ in range(count):
        shape = (int(rng.integers(1, 3)), int(rng.choice([1, 3, 43])), *rng.integers(2, 12, 2))
        x = random(rng, shape)
        yield channels_last(x) if rng.random() < 0.5 else x, None, None, [*shape[:2], *rng.integers(1, 30, 2)]


@pytest.mark.parametrize("mapping", MAPPINGS)
@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
def test_nearest(rng, mapping, rounding):
    for inputs in resizings(rng, 8):
        check("Resize", *inputs, coordinate_transformation_mode=mapping, nearest_mode=rounding)


@pytest.mark.parametrize("mapping", MAPPINGS)
@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("antialias", [0, 1])
def test_interpolation(rng, mapping, mode, antialias):
    for inputs in resizings(rng, 6):
        edges = {"exclude_outside": int(rng.integers(2)), "cubic_coeff_a": -0.5} if mode == "cubic" else {}
        check(
            "Resize", *inputs, mode=mode, coordinate_transformation_mode=mapping, antialias=antialias, **edges
        )


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_scales_crops_and_policies(rng, mode):
    x = random(rng, (1, 5, 7, 9))
    check("Resize", x, None, changing([1.0, 1, 2, 2], [1.0, 1, 0.6, 1.7], [1.0, 1, 1, 1]), mode=mode)
    check("Resize", channels_last(random(rng, (2, 20, 30, 31))), None, [1.0, 1, 2, 3], mode=mode, threads=3)
    check("Resize", x, None, [1.0, 1, 0.6, 1.7], mode=mode, coordinate_transformation_mode="align_corners")
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
    check("Resize", x, [0, 0, -0.23, 0.31, 1, 1, 0.81, 1.37], None, [1, 5, 6, 11], mode=mode, **crop)
    for policy in ["not_larger", "not_smaller"]:
        check("Resize", x, None, None, [12, 5], axes=[3, 2], keep_aspect_ratio_policy=policy, mode=mode)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_every_axis(rng, mode):
    x = channels_last(random(rng, (2, 3, 4)))
    check("Resize", x, None, [2.0, 0.7, 1.5], mode=mode, expected="reference")


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_older_forms(rng, mode):
    x = random(rng, (1, 2, 5, 6))
    check("Upsample", x, scales=[1.0, 1.0, 2.0, 1.5], mode=mode, opset=7)
    check("Upsample", x, [1.0, 1, 3, 2], mode=mode, opset=9)
    check("Resize", x, [1.0, 1, 0.6, 2.5], mode=mode, opset=10)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4"])
def test_integers(rng, dtype):
    x = random(rng, (1, 3, 6, 7), dtype, high=127)
    check("Resize", x, None, [1.0, 1, 2, 3])
    check("Resize", x, None, [1.0, 1, 2, 4], mode="linear")
    flat = np.full_like(x, 127)
    check(
        "Resize",
        flat,
        None,
        None,
        [1, 3, 11, 13],
        mode="linear",
        expected=np.full((1, 3, 11, 13), 127, dtype),
    )


def test_empty(rng):
    check("Resize", random(rng, (0, 2, 3, 3)), None, [1.0, 1, 2, 2], mode="linear")


def test_bad_input(rng):
    x = random(rng, (2, 3))
    refuses("not positive", "Resize", x, None, changing([1.0, 2], [1.0, -1]))
    refuses("too large", "Resize", x, None, [1.0, 1e30])
    refuses("negative", "Resize", x, None, None, [2, -3])
    refuses("must have 2 elements", "Resize", x, None, [2.0])
    refuses("either scales or sizes", "Resize", x, None, [1.0, 2], [2, 6])
    refuses("cannot grow", "Resize", random(rng, (2, 0)), None, None, [2, 3])
    refuses("mode=area", "Resize", x, None, [1.0, 2], mode="area")
