"""Builds small models and compares the library with ONNX Runtime on them.

    check("Gather", random(rng, (4, 3)), fixed([2, 0]), axis=0)
    refuses("out of range", "Gather", random(rng, (4, 3)), changing([2, 0], [2, 9]))

Each session runs several times, so that replayed steps and guards are tested as well as the first plan.
An input is one of:

    an array              fed, and its elements are shuffled between runs
    fixed(x)              fed, the same in every run
    changing(x, y, ...)   fed, each value in turn
    channels_last(input)  any of those three, lying in memory as it would after a convolution
    weight(x)             an initializer; so is a plain list or number, as int64 or float32
    None                  left out
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import onnxruntime as ort
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from libopkiln import FULL_LIBRARY, Refusal, Session

OPSET = 22
MICROSOFT = "com.microsoft"
ML = "ai.onnx.ml"


def random(rng, shape, dtype=np.float32, low=None, high=None):
    """Uniform from `low` up to `high`; by default small numbers, of both signs if the type has them."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "O":
        return np.asarray(rng.integers(0, 200, shape)).astype(str).astype(object)
    limit = 10 if dtype.kind in "iu" else 2
    low = (0 if dtype.kind == "u" else -limit) if low is None else low
    draw = rng.integers if dtype.kind in "iu" else rng.uniform
    return np.asarray(draw(low, limit if high is None else high, shape)).astype(dtype)


def random_shape(rng, rank, largest=6):
    return tuple(int(size) for size in rng.integers(1, largest + 1, rank))


@dataclass(frozen=True)
class Input:
    values: tuple
    is_weight: bool = False
    is_shuffled: bool = False
    is_channels_last: bool = False

    def in_round(self, number):
        value = self.values[number % len(self.values)]
        if self.is_shuffled and number > 0:
            value = np.random.default_rng(number).permutation(value.ravel()).reshape(value.shape)
        return value


def _array(value):
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    array = np.array(value)
    if array.size == 0:
        return array.astype(np.int64)
    return array.astype({"f": np.float32, "U": object}.get(array.dtype.kind, array.dtype))


def weight(value):
    return Input((_array(value),), is_weight=True)


def changing(*values):
    return Input(tuple(map(_array, values)))


def fixed(value):
    return changing(value)


def channels_last(value):
    return replace(_input(value), is_channels_last=True)


def _input(value):
    if isinstance(value, np.ndarray):
        return Input((value,), is_shuffled=True)
    return value if isinstance(value, Input) else weight(value)


def node(op, inputs, outputs, **attributes):
    """Names are a list, or one string with spaces between them."""
    inputs, outputs = (names.split() if isinstance(names, str) else names for names in (inputs, outputs))
    return helper.make_node(op, inputs, outputs, **attributes)


class Case:
    """A model and its data. `inputs` maps names to inputs as described above; `outputs` are names."""

    def __init__(self, nodes, inputs, outputs, opset=OPSET, functions=()):
        self.inputs = {name: _input(value) for name, value in inputs.items()}
        declared, weights, entries = [], [], []
        for name, source in self.inputs.items():
            first = source.values[0]
            if source.is_weight:
                weights.append(numpy_helper.from_array(first, name))
                continue
            if source.is_channels_last:
                order = [0, first.ndim - 1, *range(1, first.ndim - 1)]
                entries.append(node("Transpose", [_fed_as(name, source)], [name], perm=order))
            element = helper.np_dtype_to_tensor_dtype(first.dtype)
            declared.append(helper.make_tensor_value_info(_fed_as(name, source), element, None))
        names = outputs.split() if isinstance(outputs, str) else outputs
        results = [helper.make_empty_tensor_value_info(name) for name in names]
        domains = {"": opset} | {
            used.domain: _version_for(used) for used in [*nodes, *functions] if used.domain
        }
        self.model = helper.make_model(
            helper.make_graph([*entries, *nodes], "case", declared, results, weights),
            opset_imports=[helper.make_opsetid(*pair) for pair in domains.items()],
            functions=functions,
            ir_version=11,
        )

    @classmethod
    def of_node(cls, op, *inputs, outputs=1, opset=OPSET, **attributes):
        """`outputs` is a count, or names among which "" is left out. `domain` counts as an attribute."""
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        results = [f"y{i}" for i in range(outputs)] if isinstance(outputs, int) else outputs
        given = {name: value for name, value in zip(names, inputs, strict=True) if name}
        return cls([node(op, names, results, **attributes)], given, list(filter(None, results)), opset)

    def feeds(self, number=0):
        return {
            _fed_as(name, source): np.moveaxis(value, 1, -1).copy() if source.is_channels_last else value
            for name, source in self.inputs.items()
            if not source.is_weight
            for value in [source.in_round(number)]
        }

    def check(self, expected=None, rtol=None, atol=None, threads=1, library=FULL_LIBRARY):
        """Returns the outputs for the data as given.

        `expected` is None for ONNX Runtime, or onnx.reference where that has no kernel; "reference"; a
        function of the input arrays; or the result for the data as given. Several outputs are a list.
        """
        oracle = self._oracle(expected)
        rounds = max([2, *(len(source.values) for source in self.inputs.values())])
        with Session(self.model.SerializeToString(), threads, library) as session:
            for number in [*range(rounds), 0]:
                outputs = session.run(self.feeds(number))
                if (wanted := oracle(number)) is not None:
                    assert_same(outputs, wanted, rtol, atol, f"round {number}")
        return outputs

    def refuses(self, message, expected=None):
        """Loading or running fails with `message`. Given `changing(good, bad)`, only the bad one does."""
        has_good_round = any(len(source.values) > 1 for source in self.inputs.values())
        try:
            session = Session(self.model.SerializeToString())
        except Refusal:
            assert not has_good_round, "the model was refused whatever its data"
            with pytest.raises(Refusal, match=message):
                raise
            return
        wanted = self._oracle(expected)(0) if has_good_round else None
        with session:
            for _ in range(2):
                with pytest.raises(Refusal, match=message):
                    session.run(self.feeds(int(has_good_round)))
                if has_good_round:
                    assert_same(session.run(self.feeds(0)), wanted)

    def _oracle(self, expected):
        if callable(expected):
            return lambda number: expected(*(source.in_round(number) for source in self.inputs.values()))
        if expected is not None and not isinstance(expected, str):
            return lambda number: expected if number == 0 else None
        evaluator = onnx_runtime(self.model) if expected is None else None
        evaluator = evaluator or ReferenceEvaluator(self.model)
        return lambda number: evaluator.run(None, self.feeds(number))


def _version_for(used):
    return 1 if used.domain != ML else 5 if getattr(used, "op_type", "") == "TreeEnsemble" else 4


def _fed_as(name, source):
    return f"{name}_transposed" if source.is_channels_last else name


def onnx_runtime(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return ort.InferenceSession(model.SerializeToString(), options)
    except NoKernel:
        return None


def assert_same(outputs, expected, rtol=None, atol=None, where=""):
    """Types and shapes are equal; so are elements, within a tolerance for floats or where one is given."""
    expected = expected if isinstance(expected, list | tuple) else [expected]
    for index, (ours, value) in enumerate(zip(outputs, expected, strict=True)):
        label = f"output {index} {where}"
        if not isinstance(ours, np.ndarray):
            _assert_same_items(ours, value, rtol, atol, label)
            continue
        theirs = np.asarray(value)
        if theirs.dtype.kind in "OU":
            theirs = theirs.astype(object)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), label
        if ours.dtype.kind == "O" or (ours.dtype.kind in "biu" and atol is None):
            np.testing.assert_array_equal(ours, theirs, err_msg=label)
            continue
        usual = {"float16": 2e-3, "bfloat16": 2e-2}.get(ours.dtype.name, 1e-4)
        np.testing.assert_allclose(
            ours.astype(np.float64),
            theirs.astype(np.float64),
            rtol=usual if rtol is None else rtol,
            atol=usual / 10 if atol is None else atol,
            err_msg=label,
        )


DRAWS_NUMBERS = re.compile(b"Random|Bernoulli|Multinomial")
ROUNDS_TO_BYTES = re.compile(b"QLinear|Quantize|QGemm|Resize|Upsample")


def assert_as_recorded(model, outputs, expected):
    """For another build of the library, whose sums differ in their last bits, and so do its ties."""
    for ours, like in zip(outputs, expected, strict=True):
        bound = None
        if isinstance(like, np.ndarray) and like.dtype == np.float32:
            bound = 1e-4 * np.abs(like[np.isfinite(like)]).max(initial=0.1)
        elif isinstance(like, np.ndarray) and like.dtype.itemsize == 1 and ROUNDS_TO_BYTES.search(model):
            bound = 1
        assert_same([ours], [like], atol=bound)


def _assert_same_items(ours, theirs, rtol, atol, label):
    assert type(ours) is type(theirs), label
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), label
        column = np.array([*ours.values()])
        ours, theirs = [column], [np.array([theirs[key] for key in ours], column.dtype)]
    if ours is not None:
        assert_same(ours, theirs, rtol, atol, f"of {label}")


def check(op, *inputs, expected=None, rtol=None, atol=None, threads=1, **rest):
    """Case.check for one node. `rest` is `outputs`, `opset`, `domain` and the attributes."""
    return Case.of_node(op, *inputs, **rest).check(expected, rtol, atol, threads)


def refuses(message, op, *inputs, expected=None, **rest):
    """Case.refuses for one node."""
    Case.of_node(op, *inputs, **rest).refuses(message, expected)
