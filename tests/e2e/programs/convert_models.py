"""Converts each model in a folder in several ways, with whichever ONNX Runtime is on the path.

MODEL/WAY/ then holds an .ort file and its config, unless that release cannot convert the model.
"""

import contextlib
import io
import logging
import os
import sys
from pathlib import Path

import onnxruntime
from onnxruntime.tools.convert_onnx_models_to_ort import OptimizationStyle, convert_onnx_models_to_ort

WAYS = {
    "unoptimized": ("disable", OptimizationStyle.Fixed, "arm"),
    "fixed": ("all", OptimizationStyle.Fixed, "arm"),
    "runtime": ("all", OptimizationStyle.Runtime, "arm"),
    "x86": ("all", OptimizationStyle.Fixed, "amd64"),
}


def convert(model):
    for way, (level, style, platform) in WAYS.items():
        os.environ["ORT_CONVERT_ONNX_MODELS_TO_ORT_OPTIMIZATION_LEVEL"] = level
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            folder = model.with_suffix("") / way
            convert_onnx_models_to_ort(
                model, folder, [style], target_platform=platform, enable_type_reduction=True
            )


class OneThread(onnxruntime.SessionOptions):
    """A pool of threads takes longer to start than such a model takes to convert."""

    def __init__(self):
        super().__init__()
        self.intra_op_num_threads = 1


onnxruntime.SessionOptions = OneThread
onnxruntime.set_default_logger_severity(4)
logging.disable()
models = sorted(Path(sys.argv[1]).glob("*.onnx"))
# Some models crash some releases. A new process then goes on with the next.
while models := [it for it in models if not it.with_suffix("").exists()]:
    if os.fork() == 0:
        for model in models:
            model.with_suffix("").mkdir()
            convert(model)
        os._exit(0)
    os.wait()
