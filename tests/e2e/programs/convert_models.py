"""Converts each model in a folder in several ways, with whichever ONNX Runtime is on the path.

Usage: convert_models.py FOLDER [PREFIX]

MODEL/[PREFIX]WAY/ then holds an .ort file and its config, unless that release cannot convert the model.
On Arm two more ways load a Runtime conversion: its own, and that without a prefix. Their configs are of what
then runs.
"""

import contextlib
import io
import logging
import os
import platform
import shutil
import sys
from pathlib import Path
from unittest import mock

ON_ARM = platform.machine() == "aarch64"
if ON_ARM:
    sys.modules["onnx"] = mock.MagicMock()  # The converter imports it and does not use it.

import onnxruntime  # noqa: E402
from onnxruntime.tools.convert_onnx_models_to_ort import OptimizationStyle, convert_onnx_models_to_ort  # noqa: E402
from onnxruntime.tools.ort_format_model import create_config_from_models  # noqa: E402

WAYS = {
    "unoptimized": ("disable", OptimizationStyle.Fixed, "arm"),
    "fixed": ("all", OptimizationStyle.Fixed, "arm"),
    "runtime": ("all", OptimizationStyle.Runtime, "arm"),
    "default": ("all", OptimizationStyle.Fixed, None if ON_ARM else "amd64"),
}
PREFIX = "".join(sys.argv[2:])


def load(member, folder):
    folder.mkdir()
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(folder / "loaded")
    options.add_session_config_entry("session.save_model_format", "ORT")
    options.add_session_config_entry("session.enable_saved_runtime_optimizations", "1")
    onnxruntime.InferenceSession(str(member), options, providers=["CPUExecutionProvider"])
    create_config_from_models([folder / "loaded"], folder / "loaded.config", enable_type_reduction=True)
    shutil.copy(member, folder)


def convert(model):
    home = model.with_suffix("")
    for way, (level, style, target) in WAYS.items():
        os.environ["ORT_CONVERT_ONNX_MODELS_TO_ORT_OPTIMIZATION_LEVEL"] = level
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            folder = home / f"{PREFIX}{way}"
            convert_onnx_models_to_ort(
                model, folder, [style], target_platform=target, enable_type_reduction=True
            )
    for way, source in {"loaded": "runtime", "reloaded": f"{PREFIX}runtime"}.items() if ON_ARM else []:
        with contextlib.suppress(Exception):
            load(next((home / source).glob("*.ort")), home / f"{PREFIX}{way}")


class OneThread(onnxruntime.SessionOptions):
    """A pool of threads takes longer to start than such a model takes to convert."""

    def __init__(self):
        super().__init__()
        self.intra_op_num_threads = 1


def mark_of(model):
    return model.with_suffix("") / f"{PREFIX}fixed"


onnxruntime.SessionOptions = OneThread
onnxruntime.set_default_logger_severity(4)
logging.disable()
models = sorted(Path(sys.argv[1]).glob("*.onnx"))
# Some models crash some releases. A new process then goes on with the next.
while models := [it for it in models if not mark_of(it).exists()]:
    if os.fork() == 0:
        for model in models:
            mark_of(model).mkdir(parents=True)
            convert(model)
        os._exit(0)
    os.wait()
