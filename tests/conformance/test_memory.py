"""A session's memory: what it holds, its limit, and what happens when there is none."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

from conformance import Case, assert_same, node, onnx_runtime, random, weight
from libopkiln import PROGRAMS, Refusal, Session, Tensor

LIBRARY = PROGRAMS.parent / "lib/libopkiln.so"
WIDTH = 256


@pytest.fixture
def layers(rng):
    nodes = [
        node("MatMul", "x w1", "a"),
        node("Relu", "a", "b"),
        node("Transpose", "b", "turned"),
        node("MatMul", "b turned", "scores"),
        node("Softmax", "scores", "shares"),
        node("MatMul", "shares x", "c"),
        node("MatMul", "c w2", "y"),
    ]
    weights = {name: weight(random(rng, (WIDTH, WIDTH)) / WIDTH) for name in ("w1", "w2")}
    return Case(nodes, {"x": random(rng, (1, WIDTH)), **weights}, "y").model


def opened(model, **options):
    return Session(model.SerializeToString(), library=LIBRARY, **options)


def test_a_weight_exists_once(rng, layers):
    with opened(layers) as session:
        for rows in (1, 50):
            session.run({"x": random(rng, (rows, WIDTH))})
        assert session.memory_use().model < 1.3 * layers.ByteSize()


def test_memory_follows_the_input_and_not_its_history(rng, layers):
    x = random(rng, (600, WIDTH))
    with opened(layers) as alone, opened(layers) as session:
        alone.run({"x": x})
        for rows in rng.integers(1, 601, 1000):
            session.run({"x": x[:rows]})
            assert session.memory_use().session <= 1.2 * alone.memory_use().session
        session.trim_memory()
        assert session.memory_use().session < alone.memory_use().session / 20
        assert_same(session.run({"x": x}), alone.run({"x": x}))


def test_passing_the_limit_leaves_the_session_usable(rng, layers):
    small, large = ({"x": random(rng, (rows, WIDTH))} for rows in (2, 2000))
    with opened(layers) as session:
        session.limit_memory(1 << 20)
        for _ in range(2):
            with pytest.raises(Refusal, match="limit"):
                session.run(large)
            assert_same(session.run(small), onnx_runtime(layers).run(None, small))
        assert session.memory_use().session_peak <= 1 << 20
        session.limit_memory(0)
        assert_same(session.run(large), onnx_runtime(layers).run(None, large))


def test_sessions_share_weights_and_run_side_by_side(rng, layers):
    first = opened(layers)
    sessions = [first.share() for _ in range(4)]
    first.close()
    feeds = [{"x": random(rng, (rows, WIDTH))} for rows in range(1, 40)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda session: [session.run(feed) for feed in feeds], sessions))
    oracle = onnx_runtime(layers)
    for outputs in results:
        for feed, output in zip(feeds, outputs, strict=True):
            assert_same(output, oracle.run(None, feed))
    assert sessions[0].memory_use().model < 1.3 * layers.ByteSize()


@pytest.mark.parametrize("bound", [64, 127])
def test_a_later_session_finds_byte_weights_as_the_first_packed_them(rng, bound):
    a, b = rng.integers(0, 256, (9, 256), np.uint8), rng.choice([-bound, bound], (256, 128)).astype(np.int8)
    first = opened(Case.of_node("MatMulInteger", a, weight(b)).model)
    for session in (first, first.share()):
        for rows in (a, a[:2]):
            (y,) = session.run({session.get_inputs()[0].name: rows})
            np.testing.assert_array_equal(y, rows.astype(int) @ b)


def test_only_a_mapped_session_needs_its_file(rng, tmp_path):
    table = random(rng, (4000, WIDTH))
    onnx.save(Case.of_node("Gather", weight(table), np.array([7])).model, tmp_path / "table.onnx")
    with Session(tmp_path / "table.onnx", library=LIBRARY, mapped=True) as mapped:
        assert_same(mapped.run({"x1": np.array([7])}), table[[7]])
        assert mapped.memory_use().model < table.nbytes / 20
    with Session(tmp_path / "table.onnx", library=LIBRARY) as session:
        (tmp_path / "table.onnx").write_bytes(b"")
        assert_same(session.run({"x1": np.array([7])}), table[[7]])


def test_a_cache_that_comes_back_grows_in_place(rng):
    tokens = random(rng, (1, 300, WIDTH))
    with opened(Case.of_node("Concat", tokens, tokens, axis=1).model) as session:
        cache, addresses = Tensor.of("x0", tokens[:, :0]), set()
        for at in range(300):
            (cache,) = session.run_tensors([cache, Tensor.of("x1", tokens[:, at : at + 1])])
            cache = Tensor(b"x0", cache.type, cache.rank, cache.dims, cache.data, cache.bytes)
            addresses.add(cache.data)
        assert_same([cache.array()], tokens)
        assert len(addresses) < 20


def test_each_allocation_may_fail(layers, tmp_path):
    root = Path(__file__).parents[2]
    onnx.save(layers, tmp_path / "model.onnx")
    source = [
        root / "tests/conformance/starved.c",
        "-I",
        root / "kernels/include",
        LIBRARY,
        f"-Wl,-rpath,{LIBRARY.parent}",
    ]
    subprocess.run(["cc", "-rdynamic", *source, "-o", tmp_path / "starved"], check=True)
    failures = subprocess.check_output(
        [tmp_path / "starved", tmp_path / "model.onnx", str(WIDTH)], timeout=120
    )
    assert int(failures) >= 10
