"""Compares the CPU time from .ort files to a typed config with that of ONNX Runtime's own writer.

Usage: tests/bench/run stock_writer_bench FILE.ort...
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from onnxruntime.tools.ort_format_model import create_config_from_models

BIN = Path(os.environ.get("OPKILN_BIN", "build/bin"))
ROUNDS = 5


def stock_milliseconds(files: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        create_config_from_models(files, Path(folder) / "stock.config", True)
        return (time.process_time() - start) * 1e3


def our_milliseconds(files: list[Path]) -> float:
    flags = ["--benchmark_filter=files_to_config", "--benchmark_format=json"]
    report = subprocess.run([BIN / "analysis_bench", *flags, *files], check=True, capture_output=True).stdout
    return float(json.loads(report)["benchmarks"][0]["cpu_time"])


def main(files: list[Path]) -> None:
    logging.disable(logging.INFO)
    rounds = [(stock_milliseconds(files), our_milliseconds(files)) for _ in range(ROUNDS)]
    stock, ours = map(min, zip(*rounds, strict=True))
    print(f"{len(files)} files: stock {stock:.0f} ms, opkiln {ours:.1f} ms, {stock / ours:.0f} times faster")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(word) for word in sys.argv[1:]])
