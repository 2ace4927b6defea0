"""onnxruntime-extensions from PyPI, unchanged, on the drop-in and on ONNX Runtime."""

import io
import json
import pickle
import struct
import subprocess
import sys
import wave
import zlib

import numpy as np
import onnx
import pytest
from onnx import helper

from harness import ROOT
from ort_api import REAL_LIBRARY
from toolchains import FOLDER

pytestmark = pytest.mark.deep

DOMAINS = ["ai.onnx.contrib", "com.microsoft.extensions"]
WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] a small kiln ##s fire".replace(" ", "\n")
PIECES = ["<|endoftext|>", *"akilnsmfre", "Ġ", "</w>", "ki", "kil", "kiln", "Ġkiln"]
BYTE_PAIRS = {
    "vocab": json.dumps({piece: number for number, piece in enumerate(PIECES)}),
    "merges": "#version: 0.2\nk i\nki l\nkil n\nĠ kiln\n",
}


def texts(*items):
    return np.array(items, object)


def png(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">4sIIBBBBB", b"IHDR", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    lines = zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels))
    return np.frombuffer(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, b"IDAT" + lines, b"IEND"])), "B")


def wav(samples):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(samples.astype("<i2").tobytes())
    return np.frombuffer(file.getvalue(), "B")[None]


def cases():
    """By name: the operator, the inputs of each run, the count of outputs, and the attributes."""
    rng = np.random.default_rng(0)
    images = [[png(rng.integers(0, 256, (*size, 3), np.uint8))] for size in [(5, 7), (90, 80), (90, 80)]]
    sentences = [[texts("A small kilns")], [texts("fire")], [texts("")]]
    batches = [[texts("a kiln", "small fire kiln")], [texts("kilns")]]
    return {
        "bert": ("BertTokenizer", sentences, 3, {"vocab_file": WORDS}),
        "bert with offsets": ("BertTokenizer", sentences, 4, {"vocab_file": WORDS, "do_lower_case": 1}),
        "gpt2": ("GPT2Tokenizer", batches, 2, BYTE_PAIRS),
        "gpt2 without a mask": ("GPT2Tokenizer", batches, 1, {**BYTE_PAIRS, "padding_length": 4}),
        "basic": ("BasicTokenizer", sentences[:2], 1, {}),
        "image": ("DecodeImage", [*images, [np.uint8([])], images[0]], 1, {}),
        "audio": ("AudioDecoder", [[wav(rng.integers(-999, 999, 500))]], 1, {}),
        "split": ("StringSplit", [[texts("a b", "c"), texts(" "), np.array([False])]], 3, {}),
        "replace": ("StringRegexReplace", [[texts("a kiln"), texts("k(.)"), texts(r"<\1>")]], 1, {}),
        "join": (
            "StringJoin",
            [[texts("a", "b"), texts("-"), np.array([axis])] for axis in (0, 5, 0)],
            1,
            {},
        ),
        "mapping": ("StringMapping", [[texts("a", "b")]], 1, {"map": "a\tx"}),
        "inverse": ("Inverse", [[np.float32([[1, 2], [3, 4]])], [np.float32([1])]], 1, {}),
        "two outputs": ("NegPos", [[np.float32([1, -2])]], 2, {}),
        "wrong type": ("NegPos", [[np.int32([1])]], 2, {}),
        "missing input": ("StringJoin", [[texts("a")]], 1, {}),
        "missing attribute": ("BertTokenizer", sentences, 3, {}),
        "unknown": ("Frobnicate", sentences, 1, {}),
    }


def write(path, op, runs, output_count, attributes):
    inputs, outputs = [f"x{i}" for i in range(len(runs[0]))], [f"y{i}" for i in range(output_count)]
    types = [helper.np_dtype_to_tensor_dtype(array.dtype) for array in runs[0]]
    domain = DOMAINS[op == "DecodeImage"]
    graph = helper.make_graph(
        [helper.make_node(op, inputs, outputs, "extended", domain=domain, **attributes)],
        "extended",
        [helper.make_tensor_value_info(*pair, None) for pair in zip(inputs, types, strict=True)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(domain, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path, [dict(zip(inputs, run, strict=True)) for run in runs], outputs


def outcomes_on(runtime, folder):
    if not (site := FOLDER / "extensions").exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site]
        subprocess.run([*install, "onnxruntime-extensions==0.15.2"], check=True)
    program, operators = (
        ROOT / "tests/e2e/programs/with_extensions.py",
        next(site.rglob("_extensions_pydll*.so")),
    )
    words = [sys.executable, program, runtime, operators, folder / "cases", folder / "results"]
    subprocess.run(words, env={"PYTHONPATH": str(ROOT / "tests/e2e")}, check=True)
    return pickle.loads((folder / "results").read_bytes())


def write_cases(folder):
    written = {name: write(folder / f"{i}.onnx", *case) for i, (name, case) in enumerate(cases().items())}
    (folder / "cases").write_bytes(pickle.dumps(written))


def assert_same(ours, theirs, name):
    if isinstance(theirs, str):
        assert "node 'extended'" in ours, name
    elif isinstance(theirs, list):
        assert isinstance(ours, list), (name, ours)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, name)
    else:
        np.testing.assert_array_equal(ours, theirs, name, strict=True)


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_its_operators_give_the_same_results_and_failures(server, product, tmp_path, optimize):
    write_cases(tmp_path)
    server.upload(product, *tmp_path.glob("*.onnx"))
    server.call("set", "--product", product, "--custom-ops", ",".join(DOMAINS))
    bundle = server.build(product, "--api", "onnxruntime", "--optimize", optimize)
    ours, theirs = (
        outcomes_on(bundle / "lib/libonnxruntime.so", tmp_path),
        outcomes_on(REAL_LIBRARY, tmp_path),
    )
    refused = {name for name, outcome in theirs.items() if isinstance(outcome, str)}
    assert refused == {"wrong type", "missing attribute", "unknown"}
    for name, outcome in theirs.items():
        assert_same(ours[name], outcome, name)
