"""Programs from PyPI, unchanged, with the drop-in in the place of their libonnxruntime.so."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import app_models
from harness import ROOT
from toolchains import FOLDER, output_of

pytestmark = pytest.mark.deep

PACKAGES = ["sherpa-onnx==2.0.4", "onnxruntime-genai==0.18.0"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A copy of the packages, to be changed."""
    if not (FOLDER / "programs").exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "--quiet", "--target", FOLDER / "programs", *PACKAGES],
            check=True,
        )
    return shutil.copytree(FOLDER / "programs", tmp_path_factory.mktemp("programs") / "site")


@pytest.mark.parametrize(
    ("job", "write", "library"),
    [
        ("speech", app_models.write_speech, "sherpa_onnx/lib/libonnxruntime.so"),
        ("chat", app_models.write_chat, "onnxruntime/capi/libonnxruntime.so.1.*"),
    ],
)
def test_the_results_are_the_same(server, product, site, tmp_path, job, write, library):
    def run():
        program = [sys.executable, ROOT / "tests/e2e/programs/speech_and_chat.py", job, tmp_path]
        mapped, results = json.loads(
            subprocess.check_output(program, env={"PYTHONPATH": str(site)}, timeout=300).splitlines()[-1]
        )
        assert mapped == [str(replaced)]
        return results

    write(tmp_path)
    (replaced,) = site.glob(library)
    theirs = run()
    version = re.search(r"VERS_([\d.]+)", output_of("readelf", "-V", replaced))[1]
    server.upload(product, *tmp_path.glob("*.onnx"))
    shutil.copy(
        server.build(product, "--api", "onnxruntime", "--ort-version", version) / "lib/libonnxruntime.so",
        replaced,
    )
    for (name, ours), expected in zip(run().items(), theirs.values(), strict=True):
        assert len(expected) >= 4, name
        np.testing.assert_allclose(ours, expected, atol=1e-4, err_msg=name)
