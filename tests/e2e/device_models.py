"""Models that between them use each microkernel, and what ONNX Runtime makes of them."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import examples


@dataclass
class Case:
    path: Path
    inputs: dict
    tolerance: float = 1e-4  # Of each output's largest magnitude.

    def check(self, outputs):
        expected = onnxruntime.InferenceSession(self.path).run(None, self.inputs)
        for ours, theirs in zip(outputs, expected, strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), self.path.name
            if theirs.dtype == object:
                assert ours.tolist() == theirs.tolist()
            else:
                bound = self.tolerance * np.abs(theirs).max(initial=0)
                np.testing.assert_allclose(ours, theirs, rtol=0, atol=bound, err_msg=self.path.name)

    def run(self, *runner):
        """With opkiln-run, behind any emulator."""
        folder = self.path.with_suffix(".tensors")
        folder.mkdir(exist_ok=True)
        for old in folder.iterdir():
            old.unlink()
        for index, (name, array) in enumerate(self.inputs.items()):
            onnx.save_tensor(numpy_helper.from_array(array, name), folder / f"input_{index}.pb")
        subprocess.run([*runner, self.path, folder, folder, "--threads", "2", "--repeat", "2"], check=True)
        count = len(list(folder.glob("output_*.pb")))
        return [numpy_helper.to_array(onnx.load_tensor(folder / f"output_{i}.pb")) for i in range(count)]


def write_cases(folder):
    random = np.random.default_rng(8)

    def floats(*shape):
        return random.normal(0, 0.3, shape).astype(np.float32)

    def case(name, graph, weights, inputs, **more):
        model = examples.model(name + graph, **weights)
        model.producer_name, model.domain, model.model_version = "tests", "org.example", 7
        model.doc_string, model.graph.doc_string = "Of the model", "Of the graph"
        model.metadata_props.add(key="labels", value="cat, bûche")
        onnx.save(model, folder / f"{name}.onnx")
        return Case(folder / f"{name}.onnx", inputs, **more)

    vision = """(float[batch,3,height,width] image) => (float[batch,10] scores) {
        a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (image, dense)
        b = Relu(a)
        c = Conv <pads = [1, 1, 1, 1], group = 22> (b, depthwise)
        d = Conv(c, pointwise)
        e = Add(b, d)
        f = GlobalAveragePool(e)
        g = Flatten(f)
        scores = Gemm(g, last)
    }"""
    speech = """(float[5,1,9] sound, bool loud, string[2] words) => (float[5,1,1,7] heard, string[2] said) {
        states = LSTM <hidden_size = 7> (sound, w, r)
        heard = If (loud) <
            then_branch = yes () => (float[5,1,1,7] up) { up = Sigmoid(states) },
            else_branch = no () => (float[5,1,1,7] down) { down = Relu(states) }>
        said = Identity(words)
    }"""
    quantised = """(uint8[1,5,9,11] x) => (uint8[1,19,7,9] y) {
        y = QLinearConv(x, step, middle, w, step, zero, wide_step, middle)
    }"""
    return [
        case(
            "vision",
            vision,
            {
                "dense": floats(22, 3, 3, 3),
                "depthwise": floats(22, 1, 3, 3),
                "pointwise": floats(22, 22, 1, 1),
                "last": floats(22, 10),
            },
            {"image": floats(2, 3, 45, 38)},
        ),
        case(
            "speech",
            speech,
            {"w": floats(1, 28, 9), "r": floats(1, 28, 7)},
            {"sound": floats(5, 1, 9), "loud": np.array(True), "words": np.array(["", "grüß"], object)},
        ),
        case(
            "quantised",
            quantised,
            {
                "step": np.array(0.01, np.float32),
                "wide_step": np.array(0.07, np.float32),
                "middle": np.array(120, np.uint8),
                "zero": np.array(0, np.int8),
                "w": random.integers(-63, 64, (19, 5, 3, 3), np.int8),
            },
            {"x": random.integers(0, 256, (1, 5, 9, 11), np.uint8)},
            tolerance=0.005,  # One step.
        ),
    ]
