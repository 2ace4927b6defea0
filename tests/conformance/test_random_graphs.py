"""Random graphs against ONNX Runtime. One that fails is cut down, and printed."""

import contextlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import numpy as np
import pytest
from onnx import ModelProto, TensorProto, helper, printer

from conformance import assert_same, onnx_runtime
from libopkiln import FULL_LIBRARY, Refusal, Session, Tensor
from random_graphs import RUNS, random_graph

BATCH, SMALL_SHARE = 500, 150


def with_a_trap(model):
    """With a last node that fails if the input "trap" is not 0."""
    trapped = ModelProto.FromString(model.SerializeToString())
    graph = trapped.graph
    graph.input.append(helper.make_tensor_value_info("trap", TensorProto.INT64, [1]))
    graph.node.append(helper.make_node("Gather", ["trap", "trap"], ["trapped"]))
    graph.output.append(helper.make_empty_tensor_value_info("trapped"))
    return trapped.SerializeToString()


def feeds_of(graph, run):
    feeds = {name: arrays[run] for name, arrays in graph.feeds.items()}
    if run in graph.marks and feeds.get("x", np.zeros(0)).size:
        (place, mark), feeds["x"] = graph.marks[run], feeds["x"].copy()
        feeds["x"].flat[int(place * feeds["x"].size)] = mark
    return feeds


def assert_agrees(ours, expected, value, where):
    """Which sums with an infinity are NaN depends on the method, but no other output may notice it."""
    ours = (
        np.where(np.isfinite(expected) | np.isfinite(ours), ours, expected)
        if ours.shape == expected.shape
        else ours
    )
    assert_same([ours], expected, 0, 0 if value.is_exact else 1e-5 * value.bound, where)


def compare(graph, library):
    model = graph.model()
    reference, names = onnx_runtime(model), [value.name for value in graph.outputs]
    for threads, skipped in zip(graph.threads, [(), graph.skipped_passes], strict=True):
        os.environ["OPKILN_SKIP_PASSES"] = ",".join(skipped)
        with Session(with_a_trap(model), threads, library) as session:
            ours = {}
            for run in range(RUNS):
                feeds = feeds_of(graph, run)
                tensors = {name: Tensor.of(name, array) for name, array in feeds.items()}
                state = ours["next"].array() if "next" in ours and "state" in feeds else None
                if state is not None and state.shape == feeds["state"].shape and np.isfinite(state).all():
                    # The library's own memory goes back in, as it lies.
                    tensors["state"] = Tensor.from_buffer_copy(ours["next"])
                    tensors["state"].name, feeds["state"] = b"state", state
                if run in graph.failing:
                    with pytest.raises(Refusal, match="out of range"):
                        session.run_tensors([*tensors.values(), Tensor.of("trap", np.int64([7]))])
                results = session.run_tensors([*tensors.values(), Tensor.of("trap", np.int64([0]))])
                ours = dict(zip(names, results, strict=False))
                for value, expected in zip(graph.outputs, reference.run(None, feeds), strict=True):
                    where = f"({value.name}) in run {run} on {threads} threads, without the passes {skipped}"
                    assert_agrees(ours[value.name].array(), expected, value, where)


def fault_in(graph, library):
    try:
        compare(graph, library)
    except (AssertionError, Refusal) as error:
        return str(error)
    return None


class Judge(contextlib.AbstractContextManager):
    """Runs graphs in another process, since the checked build ends one that touches foreign memory."""

    def __init__(self, library=FULL_LIBRARY):
        self.process, self.library = None, library

    def __call__(self, graph):
        self.process = self.process or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.process.submit(fault_in, graph, self.library).result()
        except BrokenProcessPool:
            self.process = None
            return "the library crashed"

    def __exit__(self, *_):
        if self.process:
            self.process.shutdown()


def read_by(node):
    bodies = [attribute.g for attribute in node.attribute if attribute.HasField("g")]
    return set(node.input).union(*(read_by(inner) for body in bodies for inner in body.node))


def giving(graph, outputs):
    """The part of a graph that these outputs need."""
    needed, nodes = {value.name for value in outputs}, []
    for node in reversed(graph.nodes):
        if needed & set(node.output):
            nodes.insert(0, node)
            needed |= read_by(node)
    weights, feeds = (
        {name: all[name] for name in all if name in needed} for all in (graph.weights, graph.feeds)
    )
    return replace(graph, nodes=nodes, weights=weights, feeds=feeds, outputs=outputs)


def fed_with(graph, value):
    """The graph with an input in the place of what computes a value."""
    source = onnx_runtime(giving(graph, [value]).model())
    runs = [
        {given.name: graph.feeds[given.name][run] for given in source.get_inputs()} for run in range(RUNS)
    ]
    feeds = graph.feeds | {value.name: [source.run(None, feeds)[0] for feeds in runs]}
    nodes = [node for node in graph.nodes if value.name not in node.output]
    return giving(replace(graph, nodes=nodes, feeds=feeds), graph.outputs)


def parts_of(graph):
    """Those that end earlier, have fewer outputs, or start later."""
    computed = {name for node in graph.nodes for name in node.output}
    values = [value for value in graph.values if value.name in computed]
    yield from (giving(graph, [value]) for value in values)
    for dropped in graph.outputs if len(graph.outputs) > 1 else []:
        yield giving(graph, [kept for kept in graph.outputs if kept != dropped])
    yield from (fed_with(graph, value) for value in reversed(values) if value not in graph.outputs)


def shrunk(graph, fails):
    while smaller := next((x for x in parts_of(graph) if size_of(x) < size_of(graph) and fails(x)), None):
        graph = smaller
    return graph


def size_of(graph):
    return len(graph.nodes) + len(graph.outputs)


def report(seed, graph, judge):
    graph = shrunk(graph, judge)
    shapes = [f"{name}: {[array.shape for array in arrays]}" for name, arrays in graph.feeds.items()]
    return "\n".join(
        [
            f"random_graph({seed}), cut down:",
            printer.to_text(graph.model().graph),
            *shapes,
            judge(graph) or "",
        ]
    )


def judge_all(seeds, library=FULL_LIBRARY):
    with Judge(library) as judge:
        for seed in seeds:
            if judge(graph := random_graph(seed)):
                pytest.fail(report(seed, graph, judge), pytrace=False)


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(first, marks=pytest.mark.deep) for first in range(BATCH, 20_000, BATCH))]
)
def test_random_graphs_agree_with_onnx_runtime(first):
    judge_all(range(first, first + BATCH))


def test_random_graphs_agree_on_a_small_library(own_server, tmp_path):
    seeds = range(10**6, 10**6 + SMALL_SHARE)
    for seed in seeds:
        (tmp_path / f"{seed}.onnx").write_bytes(with_a_trap(random_graph(seed).model()))
    own_server.upload("random", *tmp_path.glob("*.onnx"))
    judge_all(seeds, own_server.build("random", "--optimize", "size") / "lib/libopkiln.so")


def test_a_failing_graph_is_cut_down_to_its_fault():
    def fails(graph):
        return any(node.op_type == "Conv" for node in graph.nodes)

    graphs = [graph for graph in map(random_graph, range(12)) if fails(graph)]
    small = [shrunk(graph, fails) for graph in graphs]
    assert max(map(size_of, graphs)) > 10
    assert [[node.op_type for node in graph.nodes] for graph in small] == [["Conv"]] * len(graphs)
