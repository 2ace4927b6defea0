"""What bindings ask of libonnxruntime beyond loading and running, and whose memory results lie in."""

import ctypes
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p
from pathlib import Path

import numpy as np
import onnx
import pytest

from conformance import Case, node, random, weight
from libopkiln import FULL_LIBRARY, Refusal, Session
from ort_api import REAL_LIBRARY, OrtApi, StatusError
from test_cancel import FOR_EVER, again_and_again, endless_loop

DROP_IN = FULL_LIBRARY.with_name("libonnxruntime.so")


@pytest.fixture(scope="module")
def api():
    return OrtApi(DROP_IN)


def saved(case, folder):
    onnx.save(case.model, path := folder / "model.onnx")
    return path


@pytest.fixture
def product(rng):
    nodes = [node("MatMul", ["x", "w"], ["y"], name='a "product"\n')]
    return Case(nodes, {"x": random(rng, (256, 256)), "w": weight(random(rng, (256, 256)))}, "y")


def test_sessions_and_callers_share_threads(api, product, tmp_path):
    def workers():
        return len(list(Path("/proc/self/task").iterdir())) - before

    model, feed = saved(product, tmp_path), product.feeds()
    with ThreadPoolExecutor(8) as callers:
        list(callers.map(ctypes.CDLL(None).usleep, [50_000] * 8))
        (expected,) = api.run(api.session(model), feed, "y")
        before = 0
        before = workers()
        api.do(147, threading := api.make(121), 4)
        environment = api.make(119, 4, b"test", threading)
        api.do(120, options := api.make(10))
        sessions = [api.session(model, options, environment) for _ in range(10)]
        api.call(92, environment)
        api.do(24, options := api.make(10), 3)
        sessions.append(api.session(model, options))
        for (y,) in callers.map(lambda session: api.run(session, feed, "y"), sorted(sessions * 16, key=id)):
            np.testing.assert_allclose(y, expected, atol=1e-4)
        assert workers() == 3 + 2
    for session in sessions:
        api.call(95, session)


def test_the_terminate_flag_stops_a_run_and_those_after_it(api, tmp_path):
    case = endless_loop()
    session, options = api.session(saved(case, tmp_path)), api.make(39)
    with (
        again_and_again(lambda: api.do(46, options), 0.1),
        pytest.raises(StatusError, match="terminate flag"),
    ):
        api.run(session, FOR_EVER, "y", options)
    with pytest.raises(StatusError, match="terminate flag"):
        api.run(session, case.feeds(), "y", options)
    api.do(47, options)
    assert api.run(session, case.feeds(), "y", options)[0].tolist() == [1, 2]


def test_a_profile_has_the_events_of_onnx_runtimes(api, product, tmp_path):
    def events(api):
        api.do(14, options := api.make(10), bytes(tmp_path / "profile"))
        session = api.session(saved(product, tmp_path), options)
        for _ in range(2):
            api.run(session, product.feeds(), "y")
        path = Path(os.fsdecode(ctypes.string_at(api.make(110, session, api.make(78)))))
        assert path.match("profile_*.json")
        return [it for it in json.loads(path.read_text()) if it["cat"] == "Node" or it["name"] == "model_run"]

    ours = events(api)
    assert ours[0]["name"] == 'a "product"\n_kernel_time'
    product.model.graph.node[0].name = "product"
    ours, theirs = events(api), events(OrtApi(REAL_LIBRARY))
    ours = [ours[0], *ours[-3:]] if len(ours) > 4 else ours
    assert [(it["name"], it.keys(), it["args"].get("op_name")) for it in ours] == [
        (it["name"], it.keys(), it["args"].get("op_name")) for it in theirs
    ]
    assert 0 < ours[2]["dur"] <= ours[3]["dur"]


def test_a_model_is_saved_as_it_is_or_not_at_all(api, product, tmp_path):
    model = saved(product, tmp_path)
    for path in [tmp_path / "saved.onnx", model]:
        api.do(11, options := api.make(10), bytes(path))
        api.session(model, options)
        assert path.read_bytes() == product.model.SerializeToString()
    for path, message in [("saved.ort", "same format"), ("no/folder.onnx", "cannot write")]:
        api.do(11, options, bytes(tmp_path / path))
        with pytest.raises(StatusError, match=message):
            api.session(model, options)
    assert not (tmp_path / "saved.ort").exists()


@pytest.mark.parametrize("library", [DROP_IN, REAL_LIBRARY], ids=["ours", "theirs"])
def test_arguments_that_are_refused(library):
    api, floats = OrtApi(library), np.float32([1, 2])
    pair = (c_void_p * 2)(api.value(floats), api.value(floats))
    sequence = api.make(82, pair, 2, 2)
    for slot, *arguments in [
        (23, api.make(10), 7),
        (165, api.make(39), b"", b"text"),
        (82, pair, 2, 3, ctypes.byref(c_void_p())),
        (82, (c_void_p * 1)(sequence), 1, 2, ctypes.byref(c_void_p())),
    ]:
        with pytest.raises(StatusError):
            api.do(slot, *arguments)


def test_it_passes_for_the_newest_release_that_the_server_knows(api):
    known = (Path(__file__).parents[2] / "server/ort/runtimes.inc").read_text()
    minor = int(api.version.split(".")[1])
    assert f"1.{minor}." in known
    assert f"1.{minor + 1}." not in known
    assert api.call(422, b"any") is None  # GetExperimentalFunction


def test_it_may_be_unloaded_with_a_session_open(product, tmp_path):
    program = f"""
import _ctypes, ctypes, pathlib, time, numpy, ort_api
handle = ctypes.CDLL("{DROP_IN}")._handle
api = ort_api.OrtApi("{DROP_IN}")
api.do(24, options := api.make(10), 4)
session = api.session(pathlib.Path("{saved(product, tmp_path)}"), options)
api.run(session, {{"x": numpy.ones((256, 256), "f")}}, "y")
for _ in range(2): _ctypes.dlclose(handle)
time.sleep(0.1)
assert "{DROP_IN.name}.1" in open("/proc/self/maps").read().replace("capi/{DROP_IN.name}", "")
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1] / "e2e", check=True)


def growing_cache():
    past, new = np.zeros((4, 1, 2048), np.float32), np.ones((4, 1, 2048), np.float32)
    nodes = [node("Concat", ["past", "new"], ["present"], axis=1), node("Identity", ["present"], ["same"])]
    return Case(nodes, {"past": past, "new": new}, "present same"), past, new


def test_large_results_stay_as_they_are_when_fed_back(api, tmp_path):
    case, past, new = growing_cache()
    session, ours, values = api.session(saved(case, tmp_path)), Session(case.model.SerializeToString()), []
    value, array, arrays = api.value(past), past, []
    for step in range(1, 24):
        token = step * new
        inputs = {"past": value, "new": api.value(token)}
        value, same = api.run_values(session, inputs, {"present": None, "same": None})
        array, also = ours.run({"past": array, "new": token})
        assert not np.shares_memory(array, also)
        values += [value, same]
        arrays += [array, also]
    api.call(95, session)
    ours.close()
    for index, results in enumerate(zip(map(api.array, values), arrays, strict=True)):
        expected = np.arange(index // 2 + 2, dtype=np.float32)[:, None] * new
        np.testing.assert_array_equal(results, [expected, expected])


def test_a_given_output_is_filled_even_if_it_is_an_input(api, product, tmp_path):
    session, x = api.session(saved(product, tmp_path)), product.feeds()["x"]
    (expected,) = api.run(session, {"x": x}, "y")
    for y in [np.zeros_like(x), x]:
        api.run_values(session, {"x": api.value(x)}, {"y": api.value(y)})
        np.testing.assert_array_equal(y, expected)


def test_python_keeps_a_cache_that_is_fed_back():
    case, past, new = growing_cache()
    session = Session(case.model.SerializeToString())
    session.feed_back("present", "past")
    for _ in range(2):
        session.run({"past": past, "new": 0 * new})
        for step in range(1, 12):
            with pytest.raises(Refusal, match="Concat"):
                session.run({"new": new[:, :, 1:]})
            present, same = session.run({"new": step * new})
        assert present is None
        np.testing.assert_array_equal(same, np.float32([0, *range(12)])[:, None] * new)
    session.trim_memory()
    with pytest.raises(Refusal, match="'past' is missing"):
        session.run({"new": new})
