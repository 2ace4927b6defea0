"""Einsum and Det."""

from functools import partial

import numpy as np
import pytest

from conformance import changing, channels_last, check, random, refuses, weight


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhid,bhjd->bhij", [(2, 3, 9, 17), (2, 3, 20, 17)]),
        ("bihd, bjhd -> bhji", [(2, 9, 3, 4), (2, 5, 3, 4)]),
        ("...ij,...jk", [(2, 1, 3, 4), (2, 5, 4, 6)]),
        ("ba,Bb", [(3, 4), (5, 3)]),
        ("...ii->...i", [(2, 4, 4)]),
        ("ii", [(5, 5)]),
        ("i,j", [(19,), (33,)]),
        (",i->", [(), (40,)]),
        ("ij,jk,kl->li", [(3, 4), (4, 5), (5, 6)]),
    ],
)
def test_einsum(rng, dtype, equation, shapes):
    inputs = [random(rng, shape, dtype) for shape in shapes]
    expected = partial(np.einsum, equation, dtype=dtype)
    check("Einsum", *inputs, equation=equation, expected=expected, atol=1e-4)
    check("Einsum", *inputs[:-1], weight(inputs[-1]), equation=equation, expected=expected, atol=1e-4)


def test_einsum_over_an_empty_axis_is_zero(rng):
    # NumPy is no oracle here: its einsum can multiply by whatever lies behind an empty operand.
    check(
        "Einsum",
        random(rng, (3, 0)),
        random(rng, (0, 2)),
        equation="ij,jk->ik",
        expected=np.zeros((3, 2), np.float32),
    )


def test_einsum_of_random_equations(rng):
    for _ in range(300):
        sizes = dict(zip("abcdef", rng.integers(1, 5, 6), strict=True))
        terms = ["".join(rng.choice(list(sizes), rng.integers(0, 5))) for _ in range(rng.integers(1, 4))]
        used = rng.permutation(sorted(set("".join(terms))))
        equation = ",".join(terms) + "->" + "".join(used[: rng.integers(0, len(used) + 1)])
        inputs = [random(rng, [sizes[label] for label in term]) for term in terms]
        inputs = [channels_last(x) if x.ndim == 4 else x for x in inputs]
        check("Einsum", *inputs, equation=equation, expected=partial(np.einsum, equation), atol=1e-3)


@pytest.mark.parametrize(
    ("message", "equation"),
    [
        ("too few", "ij"),
        ("too many", "ij,jk,kl"),
        ("rank", "ijk,jk"),
        ("differ in size", "ij,ij"),
        ("unexpected '1'", "i1,jk"),
        ("repeated", "ij,jk->ii"),
        ("no operand", "ij,jk->z"),
    ],
)
def test_einsum_refuses(rng, message, equation):
    refuses(message, "Einsum", random(rng, (2, 3)), random(rng, (3, 4)), equation=equation)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 2, 5, 5), (2, 19, 19), (0, 3, 3)])
def test_det(rng, shape):
    check("Det", random(rng, shape), rtol=1e-3, threads=2)
    check("Det", random(rng, shape, np.float64), expected=np.linalg.det)


def test_det_of_singular_and_oblong_matrices(rng):
    check("Det", changing([[0.0, 1.0], [0.0, 2.0]], [[0.0, 1.0], [1.0, 0.0]]))
    refuses("square", "Det", random(rng, (2, 3)))
