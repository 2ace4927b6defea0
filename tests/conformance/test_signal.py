"""Fourier transforms, windows and the mel filter bank."""

import numpy as np
import pytest
from onnx import TensorProto

from conformance import changing, check, fixed, random, refuses


def numpy_transform(function, length, axis):
    def transform(x, *_):
        wide = x.astype(np.float64)
        y = function(wide[..., 0] + 1j * wide[..., 1] if x.shape[-1] == 2 else wide[..., 0], length, axis)
        return np.stack([y.real, y.imag] if np.iscomplexobj(y) else [y], -1).astype(x.dtype)

    return transform


@pytest.mark.parametrize("length", [1, 2, 7, 12, 31, 37, 64, 400, 514])
@pytest.mark.parametrize(
    ("function", "parts", "inverse", "onesided"),
    [
        (np.fft.fft, 1, 0, 0),
        (np.fft.fft, 2, 0, 0),
        (np.fft.ifft, 2, 1, 0),
        (np.fft.rfft, 1, 0, 1),
        (np.fft.irfft, 2, 1, 1),
    ],
)
def test_dft(rng, length, function, parts, inverse, onesided):
    for given, dtype in [(length, np.float32), (length // 3 + 1, np.float64), (length + 3, np.float32)]:
        x = random(rng, (3, given, 3, parts), dtype)
        expected = numpy_transform(function, length, 1)
        check("DFT", x, length, 1, inverse=inverse, onesided=onesided, expected=expected, threads=2)


def test_dft_defaults_and_refusals(rng):
    x = random(rng, (2, 4, 8, 2))
    check("DFT", x)
    check("DFT", x, opset=17)
    check("DFT", x, changing(8, 4), changing(-2, 1))
    check("DFT", x, inverse=1, onesided=1, expected=numpy_transform(np.fft.irfft, None, 2))
    refuses("positive", "DFT", x, changing(8, 0))
    refuses("last axis", "DFT", x, None, changing(1, 3))
    refuses("one-sided", "DFT", x, onesided=1)
    refuses("real part", "DFT", random(rng, (2, 4, 3)))


@pytest.mark.parametrize(("length", "step"), [(16, 8), (50, 7), (128, 200)])
def test_stft(rng, length, step):
    x, window = random(rng, (2, 128, 1)), random(rng, (length,))
    check("STFT", x, fixed(step), window, atol=1e-3)
    check("STFT", x[..., 0], step, None, length, onesided=0, atol=1e-3)
    frames = np.lib.stride_tricks.sliding_window_view(z := random(rng, (2, 128, 2)), length, 1)[:, ::step]
    expected = numpy_transform(np.fft.fft, None, 2)((frames * window).swapaxes(2, 3))
    check("STFT", z, step, window, onesided=0, expected=expected)
    refuses("window", "STFT", x, step, window, length - 1)
    refuses("shorter", "STFT", x, step, None, 129)
    refuses("positive", "STFT", x, 0, window)


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
def test_windows(op, periodic):
    check(op, changing(10, 33, 2), periodic=periodic)
    check(op, np.int32(16), periodic=periodic, output_datatype=TensorProto.DOUBLE)
    refuses("negative", op, changing(4, -1))


@pytest.mark.parametrize(
    "inputs", [(8, 16, 8192, 0.0, 4096.0), (80, 400, 16000, 20.0, 7600.0), (40, 64, 44100, 125.0, 3800.0)]
)
def test_mel_weight_matrix(inputs):
    check("MelWeightMatrix", *map(fixed, inputs))
    refuses("half the sample rate", "MelWeightMatrix", *inputs[:4], 1e6)
