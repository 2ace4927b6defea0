"""Operators that draw random numbers. ONNX Runtime, run as often, goes through the same ones."""

import numpy as np
import pytest
from onnx import TensorProto

from conformance import Case, check, random, refuses
from libopkiln import Session

OPSET = 21  # The last in which ONNX Runtime has these.


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT, TensorProto.DOUBLE])
@pytest.mark.parametrize(
    ("op", "parameters"),
    [("RandomUniform", {"low": -1.0, "high": 3.0}), ("RandomNormal", {"mean": 2.0, "scale": 3.0})],
)
def test_a_seed_gives_onnx_runtimes_numbers(rng, op, parameters, dtype):
    check(op, shape=[3, 5], dtype=dtype, seed=7.0, opset=OPSET, **parameters)
    check(f"{op}Like", random(rng, (2, 4)), dtype=dtype, seed=0.0, opset=OPSET)


def test_multinomial(rng):
    logits = random(rng, (3, 6))
    logits[0, 0] = -np.inf
    check("Multinomial", logits, sample_size=20, seed=3.0, opset=OPSET)
    check("Multinomial", logits, dtype=TensorProto.INT64, seed=3.0, opset=OPSET)
    refuses("no class", "Multinomial", np.full((1, 2), -np.inf, "f"))


def test_bernoulli_gives_ones_as_often_as_asked():
    case = Case.of_node(
        "Bernoulli", np.tile(np.float32([0, 0.2, 1]), (5000, 1)), dtype=TensorProto.BOOL, seed=1.0
    )
    with Session(case.model.SerializeToString()) as session:
        never, sometimes, always = session.run(case.feeds())[0].mean(0)
    assert (never, always) == (0, 1)
    assert sometimes == pytest.approx(0.2, abs=0.02)


def test_without_a_seed_no_draw_repeats():
    model, draws = Case.of_node("RandomUniform", shape=[8]).model.SerializeToString(), set()
    for _ in range(2):
        with Session(model) as session:
            draws |= {session.run({})[0].tobytes() for _ in range(2)}
    assert len(draws) == 4
