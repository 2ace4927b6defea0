"""Random graphs against ONNX Runtime. One that fails is cut down, and printed."""

import contextlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import pytest
from onnx import printer

from conformance import assert_same, onnx_runtime
from libopkiln import Refusal, Session, Tensor
from random_graphs import RUNS, random_graph

BATCH = 500


def compare(graph):
    model = graph.model()
    reference, names = onnx_runtime(model), [value.name for value in graph.outputs]
    for threads in graph.threads:
        with Session(model.SerializeToString(), threads) as session:
            ours = {}
            for run in range(RUNS):
                feeds = {name: arrays[run] for name, arrays in graph.feeds.items()}
                tensors = {name: Tensor.of(name, array) for name, array in feeds.items()}
                if "next" in ours and "state" in feeds and ours["next"].array().shape == feeds["state"].shape:
                    # The library's own memory goes back in, as it lies.
                    tensors["state"] = Tensor.from_buffer_copy(ours["next"])
                    tensors["state"].name, feeds["state"] = b"state", ours["next"].array()
                ours = dict(zip(names, session.run_tensors(list(tensors.values())), strict=True))
                for value, expected in zip(graph.outputs, reference.run(None, feeds), strict=True):
                    where = f"({value.name}) in run {run} on {threads} threads"
                    error = 0 if value.is_exact else 1e-5 * value.bound
                    assert_same([ours[value.name].array()], expected, 0, error, where)


def fault_in(graph):
    try:
        compare(graph)
    except (AssertionError, Refusal) as error:
        return str(error)
    return None


class Judge(contextlib.AbstractContextManager):
    """Runs graphs in another process, since the checked build ends one that touches foreign memory."""

    def __init__(self):
        self.process = None

    def __call__(self, graph):
        self.process = self.process or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.process.submit(fault_in, graph).result()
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


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(first, marks=pytest.mark.deep) for first in range(BATCH, 20_000, BATCH))]
)
def test_random_graphs_agree_with_onnx_runtime(first):
    with Judge() as judge:
        for seed in range(first, first + BATCH):
            if judge(graph := random_graph(seed)):
                pytest.fail(report(seed, graph, judge), pytrace=False)


def test_a_failing_graph_is_cut_down_to_its_fault():
    def fails(graph):
        return any(node.op_type == "Conv" for node in graph.nodes)

    graphs = [graph for graph in map(random_graph, range(12)) if fails(graph)]
    small = [shrunk(graph, fails) for graph in graphs]
    assert max(map(size_of, graphs)) > 10
    assert [[node.op_type for node in graph.nodes] for graph in small] == [["Conv"]] * len(graphs)
