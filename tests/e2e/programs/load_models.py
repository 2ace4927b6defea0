"""Prints the name of each model in a folder, and what ONNX Runtime has against it, unless it crashes."""

import os
import sys
from pathlib import Path

import onnxruntime

options = onnxruntime.SessionOptions()
options.log_severity_level, options.intra_op_num_threads = 4, 1
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
for model in sorted(Path(sys.argv[1]).glob("*.onnx")):
    if os.fork() == 0:
        complaint = ""
        try:
            onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"], enable_fallback=False)
        except Exception as error:
            complaint = " ".join(str(error).split())
        print(f"{model.name}:{complaint}", flush=True)
        os._exit(0)
    os.wait()
