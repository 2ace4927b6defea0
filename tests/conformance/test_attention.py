"""ONNX's Attention and RotaryEmbedding, and its operators that carry a state of fixed size."""

import numpy as np
import pytest

from conformance import MICROSOFT, changing, check, random, refuses

sizes = pytest.mark.parametrize(
    ("queries", "keys", "features"), [(1, 19, 8), (2, 3, 5), (31, 40, 32), (7, 1, 2)]
)


def heads(rng, queries, keys, features):
    return [
        random(rng, shape) for shape in [(2, 6, queries, features), (2, 2, keys, features), (2, 2, keys, 20)]
    ]


@sizes
@pytest.mark.parametrize("is_causal", [0, 1])
def test_attention(rng, queries, keys, features, is_causal):
    inputs = heads(rng, queries, keys, features)
    # ONNX Runtime departs from the specification by letting a lone causal query see every key.
    options = {"is_causal": is_causal, "opset": 23, "expected": "reference" if queries == 1 else None}
    check("Attention", *inputs, threads=2, **options)
    joined = [x.swapaxes(1, 2).reshape(2, x.shape[2], -1) for x in inputs]
    mask = random(rng, (queries, keys))
    check("Attention", *joined, mask, q_num_heads=6, kv_num_heads=2, scale=0.3, **options)


@sizes
@pytest.mark.parametrize("mode", [0, 1, 2, 3])
def test_attention_with_a_cache_and_scores(rng, queries, keys, features, mode):
    past = [random(rng, (2, 2, 4, features)), random(rng, (2, 2, 4, 20))]
    inputs = [*heads(rng, queries, keys, features), random(rng, (2, 1, queries, keys + 4)), *past]
    options = {"qk_matmul_output_mode": mode, "outputs": 4, "opset": 24, "expected": "reference"}
    check("Attention", *inputs, is_causal=1, **options | ({"softcap": 1.5} if mode else {}))


@sizes
def test_attention_hides_keys(rng, queries, keys, features):
    inputs = heads(rng, queries, keys + 2, features)
    mask = random(rng, (2, 6, queries, keys + 1), bool)
    mask[..., 0] = True
    counts = changing([1, keys + 1], [keys, 2])
    check("Attention", *inputs, changing(mask), None, None, counts, opset=24, expected="reference")


def test_attention_broadcasts_a_mask_along_the_keys(rng):
    inputs = heads(rng, 3, 5, 4)
    unmasked = check("Attention", *inputs, opset=23)
    check("Attention", *inputs, random(rng, (3, 1)), opset=23, expected=unmasked)
    check("Attention", *inputs, np.True_, opset=24, expected=unmasked)


def test_attention_to_no_key_is_zero(rng):
    check(
        "Attention",
        *heads(rng, 3, 5, 4),
        np.zeros((3, 5), bool),
        opset=23,
        expected=np.zeros((2, 6, 3, 20), np.float32),
    )
    check("Attention", *heads(rng, 3, 0, 4), opset=23, expected=np.zeros((2, 6, 3, 20), np.float32))


def test_attention_refuses(rng):
    q, k, v = heads(rng, 3, 5, 4)
    refuses("do not fit", "Attention", q, v, v, opset=23)
    refuses("does not split", "Attention", q[0], k[0], v[0], q_num_heads=3, kv_num_heads=1, opset=23)
    refuses("longer", "Attention", q, k, v, random(rng, (3, 6)), opset=23)
    refuses("broadcast", "Attention", q, k, v, random(rng, (4, 5)), opset=23)
    refuses("past has shape", "Attention", q, k, v, None, q, v, outputs=3, opset=23)
    refuses("out of range", "Attention", q, k, v, None, None, None, changing([5, 1], [6, 1]), opset=24)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("turning", [40, 6])
def test_rotary_embedding(rng, interleaved, turning):
    tables = [random(rng, (9, turning // 2)) for _ in range(2)]
    positions = random(rng, (2, 5), np.int64, 0, 9)
    options = {"interleaved": interleaved, "rotary_embedding_dim": turning, "num_heads": 3}
    for x in (random(rng, (2, 3, 5, 40)), random(rng, (2, 5, 120))):
        check("RotaryEmbedding", x, *tables, positions, opset=23, **options)
        check("RotaryEmbedding", x, *(table[positions] for table in tables), opset=23, **options)
        check("RotaryEmbedding", x, positions, *tables, domain=MICROSOFT, **options)
        check("RotaryEmbedding", x, changing([0], [4]), *tables, domain=MICROSOFT, **options)
    refuses("out of range", "RotaryEmbedding", x, changing([4], [5]), *tables, domain=MICROSOFT, **options)
    refuses("do not fit", "RotaryEmbedding", x, *tables, opset=23, **options)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize("decays", [2, 10])
def test_linear_attention(rng, rule, decays):
    inputs = [random(rng, shape) / 3 for shape in [(2, 6, 20), (2, 6, 10), (2, 6, 36), (2, 2, 5, 18)]]
    inputs.append(random(rng, (2, 6, decays), high=0) if "gated" in rule else None)
    inputs.append(random(rng, (2, 6, 2), low=0, high=1) if "delta" in rule else None)
    options = {"update_rule": rule, "q_num_heads": 4, "kv_num_heads": 2, "outputs": 2}
    check("LinearAttention", *inputs, domain=MICROSOFT, **options)
    refuses("do not fit", "LinearAttention", inputs[2], *inputs[1:], domain=MICROSOFT, **options)


@pytest.mark.parametrize(("length", "taps"), [(1, 4), (37, 3), (2, 1)])
def test_causal_conv_with_state(rng, length, taps):
    x, w, bias, past = (
        random(rng, shape) for shape in [(2, 5, length), (5, 1, taps), (5,), (2, 5, taps - 1)]
    )
    check("CausalConvWithState", x, w, domain=MICROSOFT, outputs=2)
    check("CausalConvWithState", x, w, bias, past, activation="silu", domain=MICROSOFT, outputs=2)
    refuses("has shape", "CausalConvWithState", x, w[:4], domain=MICROSOFT, outputs=2)
