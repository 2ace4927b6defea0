"""ONNX's own node tests, from the onnx package, on the library with every kernel."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from conformance import assert_same
from libopkiln import Refusal, Session

FOLDER = Path(onnx.__file__).parent / "backend/test/data/node"

# What the library is not for: training, images' file formats and previews.
OUT_OF_SCOPE = re.compile(
    r"training mode|"
    r"\((.*Loss|ImageDecoder)\): this library has no kernel|"
    r"no kernel for this operator of ai\.onnx\.preview"
)

# Two expect align_corners to use the output's size before it is rounded. ONNX Runtime, and the frameworks
# that export such models, use the rounded one. The third counts its indexes as ONNX did before 1.24.
AS_ONNX_RUNTIME = re.compile(
    "test_resize_downsample_scales_(linear|cubic)_align_corners|test_maxunpool_export_with_output_shape"
)


MESSAGES = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def read_values(folder, stem, declared):
    for index, value in enumerate(declared):
        message, decode = MESSAGES[value.type.WhichOneof("value")]
        yield decode(message.FromString((folder / f"{stem}_{index}.pb").read_bytes()))


def run_node_test(folder):
    graph, data = onnx.load(folder / "model.onnx").graph, folder / "test_data_set_0"
    names = [value.name for value in graph.input]
    feeds = dict(zip(names, read_values(data, "input", graph.input), strict=True))
    expected = list(read_values(data, "output", graph.output))
    if AS_ONNX_RUNTIME.fullmatch(folder.name):
        expected = onnxruntime.InferenceSession(folder / "model.onnx").run(None, feeds)
    with Session(folder / "model.onnx") as session:
        for _ in range(2):
            for ours, theirs in zip(session.run(feeds), expected, strict=True):
                if not isinstance(theirs, np.ndarray):
                    assert_same([ours], [theirs])
                    continue
                # Narrow floats are computed in float, and the expected ones in their own precision.
                loose = {"rtol": 1e-3, "atol": 1e-5} if theirs.itemsize > 2 else {"rtol": 1e-2, "atol": 1e-3}
                assert_same([ours], theirs, **({} if theirs.dtype.kind in "biuO" else loose))


def test_every_inference_node_test_passes():
    passed, faults = 0, []
    for folder in sorted(FOLDER.iterdir()):
        if folder.name.startswith("test_bernoulli"):  # Its expected output is one draw of NumPy's.
            continue
        try:
            run_node_test(folder)
            passed += 1
        except (AssertionError, Refusal) as error:
            if not (isinstance(error, Refusal) and OUT_OF_SCOPE.search(str(error))):
                faults.append(f"{folder.name}: {error}")
    assert not faults, "\n".join(faults)
    assert passed > 1500
