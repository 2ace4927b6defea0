"""What test_android.py does not ask of the Java binding."""

import onnx
import pytest

import desktop_java
import examples
from harness import ROOT
from toolchains import output_of

pytestmark = pytest.mark.deep

COUNTER = """g (int64 trips, float[1] past) => (float[1] present, float[1] seen) {
    present = Loop(trips, "", past) <body = body (int64 i, bool go, float[1] a) => (bool on, float[1] b) {
        on = Identity(go)  one = Constant<value_float = 1.0>()  b = Add(a, one) }>
    seen = Identity(present) }"""


def lines_printed(program, graph, folder):
    onnx.save(examples.model(graph), model := folder / "model.onnx")
    java, *words = desktop_java.compiled(ROOT / "tests/e2e/programs" / program, folder)
    return output_of(java, "-Xcheck:jni", *words, model).splitlines()


def test_a_state_that_is_fed_back_outlasts_a_cancelled_run(tmp_path):
    assert lines_printed("Stream.java", COUNTER, tmp_path) == [
        "input 'past' is missing",
        "[seen] 3.0",
        "the run was cancelled",
        "[seen] 5.0",
        "[seen] 3.0",
    ]


def test_outputs_go_to_the_callers_buffers(tmp_path):
    graph = "g (float[2] x) => (float[2] y, float[2] z) { y = Add(x, x)  z = Identity(y) }"
    assert lines_printed("Buffers.java", graph, tmp_path) == [
        *["[2.0, 4.0] 2.0"] * 3,
        "[2.0, 4.0] 0.0",
        "the buffer must be direct",
        "the model has no output w",
        "[2.0, 4.0] 2.0",
        "[4.0, 8.0] 4.0",
        "[8.0, 16.0] 8.0",
    ]
