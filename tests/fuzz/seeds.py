"""Writes the fuzzers' first inputs into FOLDER/onnx, FOLDER/ort and FOLDER/config.

The models are those that the conformance tests and the tests of exports build, and for any other operator
one of ONNX's node tests.
"""

import contextlib
import io
import math
import sys
import tempfile
from pathlib import Path

import onnx
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidGraph
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

import optimizable_models
import stock_tools
from harness import ROOT

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
MAX_PARAMETER_ELEMENTS = 16
CONVERTED_SHARE = 10  # One model in this many is enough for the readers of .ort files and configs.
OTHER_CONFIGS = {
    "global": b"!globally_allowed_types;float,int64_t\nai.onnx;13,14;Add,Cast\ncom.microsoft;1;FusedConv\n",
    "all": b"\xef\xbb\xbf# All\r\n!no_ops_specified_means_all_ops_are_required\r\n",
    "wide": 'ai.onnx;11;OneHot{"custom": [["float", "int64_t", "int64_t"]]}\r\n'.encode("utf-16"),
}


def self_contained(model, feeds):
    """Small tensors, which are mostly parameters, become weights, so that mutation reaches their values.

    The others become inputs, which a fuzzer makes up from their shapes, so that it reaches those.
    """
    seed = onnx.ModelProto()
    seed.CopyFrom(model)
    del seed.graph.input[:], seed.graph.initializer[:]
    tensors = [
        *(numpy_helper.from_array(value, name) for name, value in feeds.items()),
        *model.graph.initializer,
    ]
    for position, tensor in enumerate(tensors):
        if position > 0 and math.prod(tensor.dims) <= MAX_PARAMETER_ELEMENTS:
            seed.graph.initializer.append(tensor)
        else:
            seed.graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    return seed


def operator(node):
    return node.domain, node.op_type


class Harvest:
    """A pytest plugin that keeps the models of all cases instead of checking them, one of each kind."""

    def __init__(self):
        self.models = {}

    @pytest.fixture(autouse=True)
    def keep_instead_of_checking(self, monkeypatch):
        for method in ("check", "refuses"):
            monkeypatch.setattr(f"conformance.Case.{method}", lambda case, *_, **__: self.keep(case))

    def keep(self, case):
        seed = self_contained(case.model, case.feeds())
        nodes = [
            (operator(node), len(node.input), [a.name for a in node.attribute]) for node in seed.graph.node
        ]
        types = [value.type.tensor_type.elem_type for value in seed.graph.input]
        self.models.setdefault(repr((nodes, types[:1])), seed)


def conformance_models():
    harvest, tests = Harvest(), ROOT / "tests/conformance"
    others = [
        f"--ignore={tests / f'test_{name}.py'}"
        for name in (
            "memory",
            "onnx_nodes",
            "other_targets",
            "own_libraries",
            "random_graphs",
            "reduced",
            "verdict",
        )
    ]
    # Tests that look at what a check returns fail here, so the report says nothing.
    with contextlib.redirect_stdout(io.StringIO()):
        pytest.main([str(tests), *others, "-m", "not deep", "--tb=no", "-p", "no:cacheprovider"], [harvest])
    assert len(harvest.models) > 500
    return list(harvest.models.values())


def node_tests_beyond(models):
    seen = {operator(node) for model in models for node in model.graph.node}
    for file in sorted(NODE_TESTS.glob("*/model.onnx")):
        model = onnx.load(file)
        if new := set(map(operator, model.graph.node)) - seen:
            seen |= new
            yield model


def write(folder):
    for kind in ("onnx", "ort", "config"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    models = conformance_models()
    for number, model in enumerate([*models, *node_tests_beyond(models)]):
        onnx.save(model, folder / f"onnx/{number}-{model.graph.node[-1].op_type}.onnx")
    convertible = sorted(folder.glob("onnx/*.onnx"))[::CONVERTED_SHARE]
    convertible += [optimizable_models.write(name, folder / "onnx") for name in optimizable_models.MODELS]
    for model in convertible:
        with contextlib.suppress(Fail, InvalidGraph, NoKernel, KeyError):  # What the stock tools cannot do.
            converted = stock_tools.converted(model, "extended").rename(folder / f"ort/{model.stem}.ort")
            with tempfile.TemporaryDirectory() as scratch:
                config = stock_tools.written_config([converted], Path(scratch))
            (folder / f"config/{model.stem}.config").write_text(config)
    for name, content in OTHER_CONFIGS.items():
        (folder / f"config/{name}.config").write_bytes(content)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
