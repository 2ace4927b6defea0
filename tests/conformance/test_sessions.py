"""What a session must survive: any order of shapes, failed runs, a small stack, a fork and wide graphs."""

import itertools
import os
import threading

import numpy as np
import pytest
from onnx import TensorProto, helper

from conformance import MICROSOFT, Case, assert_same, changing, fixed, node, onnx_runtime, random, weight
from libopkiln import FULL_LIBRARY, Refusal, Session, Tensor

# Each has weights of 16 KB or more, which are let go once they are packed.
LAYERS = {
    "transposed": (
        "ConvTranspose",
        (32, 16, 3, 3),
        {"strides": [2, 2], "pads": [1] * 4},
        [(32, 1, 1), (32, 3, 2)],
    ),
    "transposed, padded to its input": (
        "ConvTranspose",
        (64, 16, 5),
        {"strides": [4], "auto_pad": "SAME_UPPER"},
        [(64, 1), (64, 2), (64, 9)],
    ),
    "depthwise video": ("Conv", (512, 1, 1, 3, 3), {"group": 512}, [(512, 1, 3, 4), (512, 3, 3, 4)]),
    "depthwise volume": ("Conv", (512, 1, 2, 2, 3), {"group": 512}, [(512, 2, 3, 4), (512, 4, 3, 4)]),
    "transposed video": (
        "ConvTranspose",
        (512, 1, 1, 3, 3),
        {"group": 512},
        [(512, 1, 2, 2), (512, 3, 2, 2)],
    ),
    "video of bytes": (
        "ConvInteger",
        (2048, 1, 1, 3, 3),
        {"group": 2048},
        [(2048, 1, 3, 3), (2048, 2, 3, 3)],
    ),
    "few filters": ("Conv", (2, 256, 3, 3), {}, [(256, 3, 3), (256, 3, 34), (256, 3, 9)]),
}


@pytest.mark.parametrize("name", LAYERS)
def test_no_order_of_shapes_reaches_a_weight_that_is_gone(rng, name):
    op, bank, attributes, shapes = LAYERS[name]
    dtype = np.uint8 if op == "ConvInteger" else np.float32
    filters = weight(random(rng, bank, dtype))
    for order in itertools.permutations(shapes):
        images = changing(*(random(rng, (1, *shape), dtype) for shape in order))
        Case.of_node(op, images, filters, **attributes).check(atol=1e-3)


def test_few_filters_gain_no_memory_with_each_width(rng):
    case = Case.of_node("Conv", random(rng, (1, 64, 3, 8)), weight(random(rng, (1, 64, 3, 3))))
    with Session(case.model.SerializeToString()) as session:
        held = set()
        for width in range(4, 70):
            session.run({"x0": random(rng, (1, 64, 3, width))})
            held.add(session.memory_use().model)
        assert len(held) == 1


def concatenating(rng):
    nodes = [node("Concat", "past fresh", "present", axis=2), node("ReduceSum", "present", "y")]
    return nodes, {"past": random(rng, (2, 2, 3, 16))}, lambda _: {"fresh": random(rng, (2, 2, 1, 16))}


def attending(room):
    def build(rng):
        inputs = ["q", "fresh", "fresh", "past", "past_values", "last", "total"]
        attention = node(
            "GroupQueryAttention",
            inputs,
            "y present present_values",
            domain=MICROSOFT,
            num_heads=2,
            kv_num_heads=2,
        )
        caches = {name: random(rng, (1, 2, room, 16)) for name in ("past", "past_values")}
        return (
            [attention],
            caches,
            lambda step: {
                "q": random(rng, (1, 1, 32)),
                "fresh": random(rng, (1, 1, 32)),
                "last": np.int32([3 + step]),
                "total": np.array(4 + step, np.int32),
            },
        )

    return build


def recurring(rng):
    nodes = [node("Add", "past fresh", "sum"), node("Tanh", "sum", "present"), node("Neg", "present", "y")]
    return nodes, {"past": random(rng, (2, 5000))}, lambda _: {"fresh": random(rng, (2, 5000))}


@pytest.mark.parametrize("cause", ["token", "limit"])
@pytest.mark.parametrize("build", [concatenating, attending(3), attending(20), recurring])
def test_a_failed_step_leaves_the_cache_that_was_fed_back(rng, build, cause):
    nodes, caches, inputs_at = build(rng)
    nodes += [
        node("Gather", "sizes token", "size"),
        node("Expand", "one size", "ones"),
        node("ReduceMax", "ones", "end"),
    ]
    late = {"sizes": [1, 2**24], "one": 1.0, "token": fixed([0])}
    presents = [name.replace("past", "present") for name in caches]
    model = Case(nodes, {**caches, **inputs_at(0), **late}, [*presents, "y", "end"]).model
    for output in model.graph.output:
        output.type.tensor_type.elem_type = TensorProto.FLOAT
    oracle = onnx_runtime(model)
    with Session(model.SerializeToString()) as session:
        session.limit_memory(2**25)
        tensors = [Tensor.of(name, array) for name, array in caches.items()]
        for step in range(8):
            before, feeds = [tensor.array() for tensor in tensors], inputs_at(step)
            others = [Tensor.of(name, array) for name, array in feeds.items()]
            for _ in range(step % 3):
                with pytest.raises(Refusal, match="out of range" if cause == "token" else "limit"):
                    session.run_tensors(
                        [*tensors, *others, Tensor.of("token", np.int64([9 if cause == "token" else 1]))]
                    )
                assert_same([tensor.array() for tensor in tensors], before, 0, 0)
            results = session.run_tensors([*tensors, *others, Tensor.of("token", np.int64([0]))])
            expected = oracle.run(
                ["y"], dict(zip(caches, before, strict=True)) | feeds | {"token": np.int64([0])}
            )
            assert_same([results[len(caches)].array()], expected, atol=1e-3)
            tensors = [Tensor.from_buffer_copy(result) for result in results[: len(caches)]]
            for tensor, name in zip(tensors, caches, strict=True):
                tensor.name = name.encode()


def nested(op, depth):
    """Bodies within each other, of which the innermost negates x."""
    info = helper.make_tensor_value_info
    model = Case([], {"x": np.float32([1, 2]), "yes": fixed(True), "once": 1}, "y0").model
    graph = model.graph
    for level in range(depth):
        result = info(f"y{level + 1}", TensorProto.FLOAT, [2])
        if op == "If":
            other = helper.make_graph(
                [node("Identity", "x", f"z{level}")], "else", [], [info(f"z{level}", 1, [2])]
            )
            body = helper.make_graph([], "then", [], [result])
            graph.node.append(node("If", "yes", f"y{level}", else_branch=other, then_branch=body))
        else:
            inputs = [info(f"i{level}", TensorProto.INT64, []), info(f"c{level}", TensorProto.BOOL, [])]
            inputs.append(info(f"v{level}", TensorProto.FLOAT, [2]))
            body = helper.make_graph([], "body", inputs, [inputs[1], result])
            graph.node.append(node("Loop", "once yes x", f"y{level}", body=body))
        graph = graph.node[-1].attribute[-1].g
    graph.node.append(node("Neg", "x", f"y{depth}"))
    return model.SerializeToString()


@pytest.mark.parametrize("op", ["If", "Loop"])
def test_the_deepest_nesting_fits_a_small_stack(op):
    model, results = nested(op, 63), []
    library = FULL_LIBRARY.with_name("libopkiln.so")

    def run():
        with Session(model, library=library) as session:
            results.extend(session.run({"x": np.float32([1, 2]), "yes": np.array(True)}))

    usual = threading.stack_size(128 << 10)
    try:
        (thread := threading.Thread(target=run)).start()
        thread.join()
    finally:
        threading.stack_size(usual)
    assert_same(results, np.float32([-1, -2]))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("runs", [0, 2])
def test_a_child_process_may_run_and_close_a_threaded_session(rng, runs):
    case = Case.of_node("MatMul", random(rng, (200, 200)), weight(random(rng, (200, 200))))
    with Session(case.model.SerializeToString(), threads=3) as session:
        (expected,) = session.run(case.feeds())
        if (child := os.fork()) == 0:
            agrees = all(np.array_equal(session.run(case.feeds())[0], expected) for _ in range(runs))
            session.close()
            os._exit(0 if agrees else 1)
        assert os.waitpid(child, 0)[1] == 0
        assert_same(session.run(case.feeds()), expected)


def test_thousands_of_values_may_be_alive_at_once():
    count = 3000
    inputs = {f"x{i}": np.full(1 + i % 7, i, np.float32) for i in range(count)}
    nodes = [node("Neg", f"x{i}", f"y{i}") for i in range(count)]
    nodes += [
        node("Concat", [f"y{i}" for i in range(half, count, 2)], f"half{half}", axis=0) for half in (0, 1)
    ]
    case = Case([*nodes, node("Concat", "half0 half1", "z", axis=0)], inputs, "z")
    case.check(library=FULL_LIBRARY.with_name("libopkiln.so"))
