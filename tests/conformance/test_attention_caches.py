"""Caches that are borrowed, quantised, sliding or of a fixed size, against attention in NumPy."""

import numpy as np
import pytest

from conformance import MICROSOFT, Case, changing, check, fixed, random, refuses

HEADS = {"domain": MICROSOFT, "num_heads": 4, "kv_num_heads": 2, "outputs": 3}


def in_heads(x):
    return x.reshape(*x.shape[:2], -1, 16).transpose(0, 2, 1, 3)


def attention(q, keys, values, first, window=None, bias=0, causal=True):
    """`first` is the place of the first query among the keys."""
    q = in_heads(q)
    keys, values = (np.repeat(x, q.shape[1] // x.shape[1], 1) for x in (keys, values))
    ago = first + np.arange(q.shape[2])[:, None] - np.arange(keys.shape[2])
    sees = ((ago >= 0) | (not causal)) & (ago < (window or np.inf))
    weights = np.exp(np.where(sees, q @ keys.swapaxes(2, 3) / 4 + bias, -np.inf))
    result = weights / weights.sum(-1, keepdims=True) @ values
    return result.transpose(0, 2, 1, 3).reshape(len(q), q.shape[2], -1).astype(np.float32)


def padded(cache, room):
    return np.pad(cache, [(0, 0), (0, 0), (0, room - cache.shape[2]), (0, 0)])


def lengths(total):
    return fixed(np.int32([total - 1])), fixed(np.int32(total))


@pytest.mark.parametrize(("tokens", "room"), [(1, 6), (3, 9), (6, 6)])
def test_a_layer_may_borrow_the_cache_of_another(rng, tokens, room):
    q, none = random(rng, (1, tokens, 64)), random(rng, (1, 0, 32))
    pasts = [random(rng, (1, 2, room, 16)) for _ in range(2)]
    held = [past[:, :, :6] for past in pasts]
    expected = [attention(q, *held, 6 - tokens), *(padded(cache, room) for cache in held)]
    check("GroupQueryAttention", q, none, none, *pasts, *lengths(6), expected=expected, **HEADS)


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("kind", ["PER_TENSOR", "PER_CHANNEL"])
def test_a_quantised_cache(rng, bits, kind):
    most = 2 ** (bits - 1)
    q, *fresh = (random(rng, (1, 2, width)) for width in (64, 32, 32))
    shape = (1,) if kind == "PER_TENSOR" else (1, 2, 1, 16)
    scales = [np.float32(2.0 ** rng.integers(0, 2, shape) / most) for _ in range(2)]
    levels = [
        np.concatenate(
            [rng.integers(-most, most, (1, 2, 3, 16)), np.rint(in_heads(x) / scale).clip(-most, most - 1)], 2
        )
        for x, scale in zip(fresh, scales, strict=True)
    ]
    stored = [
        np.int8(x) if bits == 8 else np.uint8(x[..., ::2] + 8 + 16 * (x[..., 1::2] + 8)) for x in levels
    ]
    expected = [attention(q, *(x * scale for x, scale in zip(levels, scales, strict=True)), 3), *stored]
    inputs = [q, *fresh, *(cache[:, :, :3] for cache in stored), *lengths(5), *[None] * 5, *scales]
    options = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    check("GroupQueryAttention", *inputs, expected=expected, **options, **HEADS)
    refuses("do not agree", "GroupQueryAttention", *inputs, **options | {"v_quant_type": "NONE"}, **HEADS)


@pytest.mark.parametrize(
    ("past", "tokens", "held", "kept"), [(2, 2, 2, 4), (6, 1, 6, 4), (8, 1, 5, 6), (7, 9, 4, 4), (0, 8, 0, 5)]
)
def test_a_sliding_cache_keeps_the_newest_tokens(rng, past, tokens, held, kept):
    total, room, window = past + tokens, 6, 4
    q, bias = random(rng, (1, tokens, 64)), random(rng, (1, 1, tokens, total))
    both = [random(rng, (1, total, 32)) for _ in range(2)]
    caches = [in_heads(x) for x in both]
    pasts = [padded(cache[:, :, past - held : past], room) for cache in caches]
    expected = [
        attention(q, *caches, past, window, bias),
        *(padded(x[:, :, total - kept :], room) for x in caches),
    ]
    inputs = [q, *(x[:, past:] for x in both), *pasts, *lengths(total), None, None, None, bias]
    check(
        "GroupQueryAttention",
        *inputs,
        expected=expected,
        local_window_size=window,
        sliding_window_cache=1,
        **HEADS,
    )


def test_multi_head_attention_fills_a_cache_of_a_fixed_size(rng):
    q, k, v = (fixed(random(rng, (2, 2, 32))) for _ in range(3))
    pasts = [fixed(random(rng, (2, 2, 7, 16))) for _ in range(2)]

    def expected(q, k, v, *rest):
        *presents, (length,) = (x.copy() for x in rest)
        for present, fresh in zip(presents, (k, v), strict=True):
            present[:, :, length : length + 2] = in_heads(fresh)
        return [attention(q, *(x[:, :, : length + 2] for x in presents), length, causal=False), *presents]

    def case(*counts):
        length = changing(*(np.int32([count]) for count in counts))
        return Case.of_node(
            "MultiHeadAttention",
            q,
            k,
            v,
            None,
            None,
            None,
            *pasts,
            length,
            domain=MICROSOFT,
            num_heads=2,
            outputs=3,
        )

    case(3, 0, 5).check(expected)
    case(3, 6).refuses("out of range", expected)
