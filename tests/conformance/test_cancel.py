"""Stopping a run. How soon it stops is for tests/bench/ways_in.py."""

import os
import signal
import socket
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from onnx import TensorProto, helper

from conformance import Case, assert_same, node, random, weight
from libopkiln import Refusal, Session


def endless_loop(body_nodes=()):
    """It makes `trips` trips, and gives `x`."""
    flag = helper.make_tensor_value_info("go", TensorProto.BOOL, [])
    values = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("a", "b")]
    trip = helper.make_tensor_value_info("trip", TensorProto.INT64, [])
    body = helper.make_graph(
        body_nodes or [node("Identity", ["a"], ["b"])], "body", [trip, flag, values[0]], [flag, values[1]]
    )
    inputs = {"trips": np.array(2), "x": np.float32([1, 2])}
    return Case([node("Loop", ["trips", "", "x"], ["y"], body=body)], inputs, "y")


FOR_EVER = {"trips": np.array(2**62), "x": np.float32([1, 2])}


@contextmanager
def again_and_again(action, seconds=0.01):
    done = threading.Event()

    def repeat():
        while not done.wait(seconds):
            action()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("body", [(), [node("Abs", ["a"], ["b"])]], ids=["empty", "working"])
def test_an_endless_loop_stops_and_the_next_run_is_right(body):
    case = endless_loop(body)
    with Session(case.model.SerializeToString()) as session:
        with again_and_again(session.cancel), pytest.raises(Refusal, match="cancelled"):
            session.run(FOR_EVER)
        session.cancel()
        assert_same(session.run(case.feeds()), [np.float32([1, 2])])
    session.cancel()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_product_stops_within_its_node(threads):
    case = Case.of_node("MatMul", np.float32([[1]]), np.float32([[2]]))
    large = np.ones((6000, 6000), np.float32)
    with Session(case.model.SerializeToString(), threads) as session:
        with again_and_again(session.cancel, 0.3), pytest.raises(Refusal, match=r"MatMul.*cancelled"):
            session.run({"x0": large, "x1": large})
        assert_same(session.run(case.feeds()), [np.float32([[2]])])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_run_may_be_cancelled_at_any_point(rng, threads):
    """Also while it plans, packs weights and folds constants."""
    nodes = [
        node("Mul", ["w", "w"], ["squared"]),
        node("Conv", ["x", "squared"], ["features"], pads=[1, 1, 1, 1]),
        node("DynamicQuantizeLinear", ["features"], ["bytes", "scale", "zero"]),
        node("MatMulInteger", ["bytes", "m", "zero"], ["y"]),
    ]
    weights = {"w": weight(random(rng, (64, 64, 3, 3))), "m": weight(random(rng, (32, 2048), np.int8))}
    case = Case(nodes, {"x": random(rng, (1, 64, 32, 32)), **weights}, "y")
    model = case.model.SerializeToString()
    expected, cancelled = Session(model, threads).run(case.feeds()), 0
    for seconds in np.geomspace(1e-5, 1e-2, 24):
        with Session(model, threads) as session:
            with again_and_again(session.cancel, seconds):
                try:
                    session.run(case.feeds())
                except Refusal:
                    cancelled += 1
            np.testing.assert_array_equal(session.run(case.feeds())[0], expected[0])
    assert cancelled > 0


def test_ctrl_c_stops_a_run_and_reaches_an_event_loop_too():
    case = endless_loop()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    reader.settimeout(30)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    before = signal.set_wakeup_fd(writer.fileno())
    try:
        with Session(case.model.SerializeToString()) as session:
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with pytest.raises(KeyboardInterrupt):
                session.run(FOR_EVER)
            assert_same(session.run(case.feeds()), [np.float32([1, 2])])
    finally:
        assert signal.set_wakeup_fd(before) == writer.fileno()
        signal.signal(signal.SIGINT, handler)
    assert reader.recv(8) == bytes([signal.SIGINT])
