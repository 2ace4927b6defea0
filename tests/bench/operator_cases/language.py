"""Attention, experts, recurrent cells and spectra, for one token and for many."""

import itertools
from collections.abc import Iterator

import numpy as np

from .case import MICROSOFT, Case, bank, below, between, numbers, weight

HEADS, SIZE, WIDTH, PAST = 8, 48, 384, 600
STEP = weight(0.01, "float32")


def attention(tokens: int) -> Iterator[Case]:
    of, x, heads = f"of {tokens} tokens", numbers(1, tokens, WIDTH), numbers(1, HEADS, tokens, SIZE)
    keys = numbers(1, HEADS, PAST if tokens == 1 else tokens, SIZE)
    fused = {"domain": MICROSOFT, "num_heads": HEADS}
    yield Case(f"Attention {of}", heads, keys, -keys, opset=23)
    yield Case(f"Attention {of}, causal", heads, heads / 2, -heads, is_causal=1, opset=23)
    yield Case(f"MultiHeadAttention {of}", x, keys, -keys, **fused)
    yield Case(f"Attention {of}", x, weight(bank(3 * WIDTH, WIDTH).array.T), bank(3 * WIDTH), **fused)
    levels = below(256, *x.shape, dtype="uint8"), weight(between(-9, 9, WIDTH, 3 * WIDTH, dtype="int8"))
    yield Case(f"QAttention {of}", *levels, bank(3 * WIDTH), STEP, STEP, None, weight(128, "uint8"), **fused)
    past = PAST if tokens == 1 else 0
    fresh, cache = x[..., : 2 * SIZE].copy(), numbers(1, 2, past, SIZE)
    lengths = np.array([past + tokens - 1], "int32"), np.array(past + tokens, "int32")
    grouped = x, fresh, -fresh, cache, -cache, *lengths
    yield Case(f"GroupQueryAttention {of}", *grouped, kv_num_heads=2, outputs=3, **fused)

    tables, places = [weight(numbers(PAST, SIZE // 2))] * 2, below(PAST, 1, tokens)
    yield Case(f"RotaryEmbedding {of}", heads, *tables, places, opset=23)
    yield Case(f"RotaryEmbedding {of}", heads, places, *tables, interleaved=1, domain=MICROSOFT)
    places = below(PAST, 3, 1, tokens)
    yield Case(f"MRotaryEmbedding {of}", heads, places, *tables, mrope_section=[8, 8, 8], domain=MICROSOFT)

    shares = between(0, 1, 1, tokens, HEADS)
    linear = x / 20, x / 20, x, numbers(1, HEADS, SIZE, SIZE), -shares, shares
    signal = numbers(1, WIDTH, tokens), bank(WIDTH, 1, 4), bank(WIDTH), numbers(1, WIDTH, 3)
    for domain, opset in (("", 27), (MICROSOFT, 22)):
        rest = {"domain": domain, "opset": opset, "outputs": 2}
        yield Case(f"LinearAttention {of}", *linear, q_num_heads=HEADS, kv_num_heads=HEADS, **rest)
        yield Case(f"CausalConvWithState {of}", *signal, activation="silu", **rest)
    yield Case(f"GatedAdd {of}", x, -x, numbers(1, tokens, 1), domain=MICROSOFT)
    yield Case(f"GatedRMSNorm {of}", x, bank(SIZE), -x, domain=MICROSOFT)
    yield Case(f"LinearAttentionGate {of}", x, bank(WIDTH), bank(WIDTH), -x, outputs=2, domain=MICROSOFT)


def experts(tokens: int) -> Iterator[Case]:
    routed = numbers(tokens, 256), numbers(tokens, 8)
    rest = {"k": 2, "activation_type": "swiglu", "swiglu_fusion": 1, "domain": MICROSOFT}
    yield Case(f"MoE of {tokens} tokens", *routed, bank(8, 512, 256), None, bank(8, 256, 256), **rest)
    first, second = ((weight(below(256, 8, n, 128, dtype="uint8")), bank(8, n)) for n in (512, 256))
    yield Case(f"QMoE of {tokens} tokens", *routed, *first, None, *second, **rest)


def recurrent() -> Iterator[Case]:
    for steps, batch, size in ((60, 1, 24), (60, 1, 192), (1, 1, 192), (20, 12, 96)):
        x, of = numbers(steps, batch, size), f"of {steps} steps, {batch} rows and {size} cells"
        rest = {"hidden_size": size, "direction": "bidirectional" if steps > 1 else "forward"}
        ways = 2 if steps > 1 else 1
        for op, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
            matrices = (weight(numbers(ways, gates * size, size) / size) for _ in range(2))
            yield Case(f"{op} {of}", x, *matrices, **rest)
        levels = weight(between(-9, 9, ways, size, 4 * size, dtype="int8"))
        scales = [weight([0.1 / size] * ways, "float32"), weight([0] * ways, "int8")] * 2
        yield Case(
            f"DynamicQuantizeLSTM {of}", x, levels, levels, *[None] * 5, *scales, domain=MICROSOFT, **rest
        )


def spectra() -> Iterator[Case]:
    for size in (16, 320, 1024):
        frames = numbers(16384 // size, size, 2)
        yield Case(f"DFT of {size} real points", frames[..., :1].copy(), onesided=1)
        yield Case(f"DFT of {size} points, inverse", frames, inverse=1)
        yield Case(f"STFT of {size} points", numbers(1, 8000, 1), weight(size // 2), bank(size))


def cases() -> Iterator[Case]:
    return itertools.chain(attention(1), attention(150), experts(1), experts(40), recurrent(), spectra())
