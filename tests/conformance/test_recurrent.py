"""RNN, GRU, LSTM and its quantised form."""

import numpy as np
import pytest

from conformance import MICROSOFT, changing, check, fixed, random, refuses, weight

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CURVES = {"RNN": 1, "GRU": 2, "LSTM": 3}
cells = pytest.mark.parametrize("op", GATES)


def operands(rng, op, steps=4, batch=3, depth=5, size=6, directions=1):
    """X, W, R, B, no lengths, and the initial states."""
    width = GATES[op] * size
    shapes = [(directions, width, depth), (directions, width, size), (directions, 2 * width)]
    weights = [weight(random(rng, shape) / np.float32(np.sqrt(size + depth))) for shape in shapes]
    states = [random(rng, (directions, batch, size)) for _ in range(outputs(op) - 1)]
    return [random(rng, (steps, batch, depth)), *weights, None, *states]


def outputs(op):
    return 3 if op == "LSTM" else 2


@cells
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("steps", "batch", "size"), [(1, 1, 128), (9, 1, 4), (1, 33, 8), (5, 3, 1), (4, 7, 19)]
)
def test_directions_and_lengths(rng, op, direction, steps, batch, size):
    inputs = operands(rng, op, steps, batch, 11, size, 2 if direction == "bidirectional" else 1)
    options = {"hidden_size": size, "direction": direction, "outputs": outputs(op)}
    check(op, *inputs, threads=2, **options)
    check(op, *inputs[:3], **options)
    inputs[4] = random(rng, (batch,), np.int32, 1, steps + 1)
    check(op, *inputs, **options)


@cells
def test_variable_weights_and_absent_outputs(rng, op):
    inputs = operands(rng, op)
    inputs[1:4] = [source.values[0] for source in inputs[1:4]]
    inputs[4] = changing(np.int32([4, 0, 2]), np.int32([1, 4, 0]))
    check(op, *inputs, hidden_size=6, outputs=["", "h"])
    check(op, *inputs, hidden_size=6)


@cells
def test_batch_first_layout(rng, op):
    inputs = operands(rng, op, directions=2)
    options = {"hidden_size": 6, "direction": "bidirectional", "outputs": outputs(op)}
    y, *states = check(op, *inputs, **options)
    swapped = [x.swapaxes(0, 1).copy() if isinstance(x, np.ndarray) else x for x in inputs]
    expected = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    check(op, *swapped, layout=1, expected=expected, **options)


@cells
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *((name, 0) for name in ["Relu", "Sigmoid", "Tanh", "Softsign", "Softplus"]),
        *((name, 1) for name in ["LeakyRelu", "ThresholdedRelu", "Elu"]),
        *((name, 2) for name in ["Affine", "ScaledTanh", "HardSigmoid"]),
    ],
)
def test_activations(rng, op, name, parameters):
    count = CURVES[op]
    values = {"activation_alpha": [0.3, 0.4, 0.2][:count], "activation_beta": [0.6, 0.1, 0.3][:count]}
    options = dict(list(values.items())[:parameters])
    check(op, *operands(rng, op, steps=2), hidden_size=6, activations=[name] * count, clip=0.9, **options)


def test_gru_that_resets_late(rng):
    for size in (4, 21):
        check("GRU", *operands(rng, "GRU", size=size), hidden_size=size, linear_before_reset=1, outputs=2)


@pytest.mark.parametrize("input_forget", [0, 1])
def test_lstm_peepholes(rng, input_forget):
    inputs = [*operands(rng, "LSTM", directions=2), random(rng, (2, 18))]
    check("LSTM", *inputs, hidden_size=6, direction="bidirectional", input_forget=input_forget, outputs=3)


@cells
def test_empty_sequences_and_batches(rng, op):
    for steps, batch in [(0, 3), (4, 0)]:
        inputs = operands(rng, op, steps, batch)
        expected = [np.zeros((steps, 1, batch, 6), np.float32), inputs[5]]
        check(op, *inputs, hidden_size=6, outputs=2, expected=expected)


@cells
def test_refusals(rng, op):
    inputs = operands(rng, op)
    for index in (0, 1, 3, 5):
        wrong = [*inputs[:index], random(rng, (1, 2, 3)), *inputs[index + 1 :]]
        refuses("has shape", op, *wrong, hidden_size=6)
    lengths = changing(np.int32([1, 2, 3]), np.int32([1, 5, 3]))
    refuses("out of range", op, *inputs[:4], lengths, hidden_size=6)
    refuses("hidden_size", op, *inputs, hidden_size=7)
    refuses("the activation 'Sine'", op, *inputs, hidden_size=6, activations=["Sine"] * CURVES[op])
    refuses("too few", op, *inputs, hidden_size=6, direction="bidirectional", activations=["Tanh"])


@pytest.mark.parametrize(("dtype", "per_column"), [(np.int8, True), (np.int8, False), (np.uint8, False)])
def test_dynamic_quantize_lstm(rng, dtype, per_column):
    x, _, _, bias, *rest = operands(rng, "LSTM", size=9, directions=2)
    middle = 60 if dtype == np.uint8 else 0  # Within 7 bits, ONNX Runtime's sums cannot saturate.
    w, r = (weight(random(rng, (2, depth, 36), dtype, middle - 60, middle + 60)) for depth in (5, 9))
    shape = (2, 36) if per_column else (2,)
    scale, zero = weight(random(rng, shape, low=0.002, high=0.01)), weight(np.full(shape, middle, dtype))
    options = {"domain": MICROSOFT, "hidden_size": 9, "direction": "bidirectional", "outputs": 3}
    check("DynamicQuantizeLSTM", fixed(x), w, r, bias, *rest, None, scale, zero, scale, zero, **options)
    refuses(
        "do not fit", "DynamicQuantizeLSTM", x, w, r, bias, *rest, None, [1.0], zero, scale, zero, **options
    )
