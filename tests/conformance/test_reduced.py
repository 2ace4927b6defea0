"""Seeded random models, each set on a library that the server has reduced to it."""

import numpy as np
import pytest
from onnx import helper

from conformance import Case, channels_last, node, random
from libopkiln import Refusal, Session

TYPES = [np.float32, np.float64, np.int32, np.int64]
MODELS_IN_A_PRODUCT = 3
LINKS = 5


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def random_link(rng, x, dtype):
    """An operator that takes the value `x` of rank 3: its name, inputs and attributes."""
    axis = int(rng.integers(-3, 3))
    scalar = np.asarray(rng.integers(1, 4), dtype)
    links = [
        ("Add", [x, x], {}),
        ("Mul", [x, scalar], {}),
        ("Max", [x, scalar], {}),
        ("Pow", [x, rng.choice([np.float32, np.int64])(2)], {}),
        ("Neg", [x], {}),
        ("Concat", [x, x], {"axis": axis}),
        ("Slice", [x, [-1], [-99], [axis], [-2]], {}),
        ("Pad", [x, rng.integers(0, 3, 6)], {"mode": str(rng.choice(["constant", "edge"]))}),
        ("Gather", [x, np.int32([0, -1, 0])], {"axis": axis}),
        ("Transpose", [x], {"perm": rng.permutation(3).tolist()}),
        ("CumSum", [x, axis], {}),
        ("ReduceMax", [x, [axis]], {}),
    ]
    return links[rng.integers(len(links))]


def random_chain(rng):
    """Operators in a row, with a Cast among them. The numbers are whole, so it cannot round differently."""
    dtype = rng.choice(TYPES)
    inputs = {"x0": channels_last(random(rng, (2, 3, 4), np.int64, -3, 4).astype(dtype))}
    nodes = []
    for number in range(LINKS):
        if number == LINKS // 2:
            dtype = rng.choice(TYPES)
            op, operands, attributes = "Cast", [f"x{number}"], {"to": code(dtype)}
        else:
            op, operands, attributes = random_link(rng, f"x{number}", dtype)
        names = [value if isinstance(value, str) else f"p{number}_{i}" for i, value in enumerate(operands)]
        inputs |= {
            name: value for name, value in zip(names, operands, strict=True) if not isinstance(value, str)
        }
        nodes.append(node(op, names, f"x{number + 1}", **attributes))
    return Case(nodes, inputs, f"x{LINKS}")


def library_for(cases, server, product, folder):
    for number, case in enumerate(cases):
        (folder / f"{number}.onnx").write_bytes(case.model.SerializeToString())
    server.upload(product, folder)
    return server.build(product) / "lib/libopkiln.so"


@pytest.mark.parametrize("sample", range(2))
def test_random_models_run_on_their_own_library(rng, server, product, tmp_path, sample):
    cases = [random_chain(rng) for _ in range(MODELS_IN_A_PRODUCT)]
    library = library_for(cases, server, product, tmp_path)
    for case in cases:
        case.check(library=library)


def test_only_the_combinations_in_use_are_built(rng, server, product, tmp_path):
    def power(base, exponent):
        return Case.of_node("Pow", random(rng, 5, base, 1, 4), random(rng, 5, exponent, 1, 4))

    cases = [power(np.float32, np.int64), power(np.int64, np.float32)]
    library = library_for(cases, server, product, tmp_path)
    for case in cases:
        case.check(library=library)
    unused = power(np.float32, np.float32)
    with pytest.raises(Refusal, match="no kernel for type float with float"):
        Session(unused.model.SerializeToString(), library=library)


@pytest.mark.parametrize("said_by", ["config", "flag"])
def test_globally_allowed_types_limit_what_a_config_leaves_open(rng, server, product, tmp_path, said_by):
    directive = "!globally_allowed_types;float\n" if said_by == "config" else ""
    (tmp_path / "a.config").write_text(directive + "ai.onnx;14;Relu\n")
    server.upload(product, tmp_path / "a.config")
    library = server.build(product, *([] if directive else ["--global-types", "float"])) / "lib/libopkiln.so"
    for kept in [np.float32, np.int64]:
        Case.of_node("Relu", random(rng, 5, kept)).check(lambda x: np.maximum(x, 0), library=library)
    excluded = Case.of_node("Relu", random(rng, 5, np.float64))
    with pytest.raises(Refusal, match="no kernel for type double"):
        excluded.check(library=library)
