import os
import pickle
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("conformance")

NOT_CASES = [
    "c_api",
    "cancel",
    "custom_operators",
    "drop_in",
    "memory",
    "onnx_nodes",
    "other_targets",
    "own_libraries",
    "random_graphs",
    "reduced",
    "sessions",
    "small_libraries",
    "verdict",
]


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name, so that each test has its own data, the same in every run."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(scope="session")
def recorded_runs(tmp_path_factory):
    """For the model of each conformance case, as bytes: the feeds and the outputs of each of its runs."""
    here, file = Path(__file__).parent, tmp_path_factory.mktemp("recorded") / "runs.pickle"
    others = [f"--ignore={here / f'test_{name}.py'}" for name in NOT_CASES]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "recorder",
        f"--record-to={file}",
    ]
    subprocess.run(
        [*command, "-m", "not deep", here, *others], env={**os.environ, "PYTHONPATH": str(here)}, check=True
    )
    return pickle.loads(file.read_bytes())
