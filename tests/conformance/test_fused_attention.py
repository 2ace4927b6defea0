"""The attention operators of com.microsoft."""

from functools import partial

import numpy as np
import pytest
from onnx import TensorProto

import conformance
from conformance import MICROSOFT, changing, fixed, random, weight

check = partial(conformance.check, domain=MICROSOFT, num_heads=4, atol=1e-4)
refuses = partial(conformance.refuses, domain=MICROSOFT, num_heads=4)


def masks(rng, queries, keys):
    flags = [random(rng, shape, np.int32, 0, 2) for shape in [(2, keys), (2, queries, keys)]]
    for mask in flags:
        mask[..., 0] = 1
    return [None, np.int32([keys, 1]), *map(fixed, flags)]


@pytest.mark.parametrize("tokens", [1, 9])
@pytest.mark.parametrize("unidirectional", [0, 1])
def test_attention(rng, tokens, unidirectional):
    inputs = [random(rng, (2, tokens, 11)), weight(random(rng, (11, 60)) / 4), random(rng, (60,))]
    for mask in masks(rng, tokens, tokens + 3):
        rest = [mask, random(rng, (2, 2, 4, 3, 5))]
        check("Attention", *inputs, *rest, unidirectional=unidirectional, outputs=2)
    bias = random(rng, (1, 4, tokens, tokens))
    check("Attention", *inputs, None, None, bias, qkv_hidden_sizes=[12, 12, 36], scale=0.7)


def test_attention_with_padding_on_both_sides(rng):
    inputs = [random(rng, (2, 6, 8)), random(rng, (8, 24)), random(rng, (24,))]
    check("Attention", *inputs, fixed(np.int32([6, 4, 2, 1])), mask_filter_value=-3.0)
    refuses("mask does not fit", "Attention", *inputs, np.int32([1, 2, 3]))
    refuses("do not fit", "Attention", inputs[0], random(rng, (9, 24)), inputs[2])
    refuses("do not split", "Attention", *inputs, qkv_hidden_sizes=[8, 8, 12])
    refuses("do_rotary=1", "Attention", *inputs, do_rotary=1)


@pytest.mark.parametrize(("dtype", "columns"), [(np.int8, ()), (np.int8, (48,)), (np.uint8, ())])
def test_quantized_attention(rng, dtype, columns):
    middle = 60 if dtype == np.uint8 else 0  # Within 7 bits, ONNX Runtime's sums cannot saturate.
    inputs = [
        random(rng, (2, 7, 15), np.uint8, 0, 256),
        weight(random(rng, (15, 48), dtype, middle - 60, middle + 60)),
        random(rng, (48,)),
        changing(0.01, 0.02),
        weight(random(rng, columns, low=0.002, high=0.01)),
        np.int32([7, 3]),
        changing(np.uint8(120), np.uint8(99)),
        weight(np.full(columns, middle, dtype)),
    ]
    check("QAttention", *inputs)
    check(
        "QAttention",
        *inputs[:5],
        None,
        *inputs[6:],
        random(rng, (2, 2, 4, 3, 4)),
        unidirectional=1,
        outputs=2,
    )


@pytest.mark.parametrize(("queries", "keys"), [(1, 1), (6, 6), (3, 17)])
def test_multi_head_attention(rng, queries, keys):
    q, k, v, bias = (random(rng, shape) for shape in [(2, queries, 20), (2, keys, 20), (2, keys, 20), (60,)])
    for mask in masks(rng, queries, keys):
        check("MultiHeadAttention", q, k, v, bias, mask, random(rng, (2, 1, queries, keys)))
    check("MultiHeadAttention", q, *(random(rng, (2, 4, keys, 5)) for _ in range(2)), bias)
    past = [random(rng, (2, 4, 3, 5)) for _ in range(2)]
    check(
        "MultiHeadAttention", q, k, v, None, None, None, *past, unidirectional=int(queries == keys), outputs=3
    )
    refuses("too short", "MultiHeadAttention", q, k, v, bias[:50])


def test_multi_head_attention_scores(rng):
    q, k, bias = (random(rng, shape) for shape in [(2, 3, 20), (2, 7, 20), (2, 4, 3, 7)])
    inputs = ["MultiHeadAttention", q, k, k, None, None, bias]
    case = conformance.Case.of_node(*inputs, outputs=["y", "", "", "qk"], domain=MICROSOFT, num_heads=4)
    case.model.graph.output[1].type.tensor_type.elem_type = TensorProto.FLOAT
    case.check()
    refuses("as many new keys", *inputs, unidirectional=1)


@pytest.mark.parametrize(
    ("batch", "tokens", "cached", "counts"),
    [(2, 5, 0, [5, 5]), (2, 1, 6, [7, 4]), (1, 3, 4, [7]), (2, 1, 12, [3, 9])],
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1, "softcap": 2.0},
        {"local_window_size": 2},
        {"smooth_softmax": 1},
    ],
)
def test_group_query_attention(rng, batch, tokens, cached, counts, options):
    q, k, v = (random(rng, (batch, tokens, 16 * heads)) for heads in (4, 2, 2))
    past = [random(rng, (batch, 2, cached, 16)) for _ in range(2)]
    rest = [*past, fixed(np.int32(counts) - 1), fixed(np.int32(max(counts)))]
    rest += [random(rng, (16, 8)) if "do_rotary" in options else None for _ in range(2)]
    options = options | {"kv_num_heads": 2, "outputs": 3}
    check("GroupQueryAttention", q, k, v, *rest, **options)
    bias, sinks = random(rng, (batch, 1, tokens, max(counts))), random(rng, (4,))
    check(
        "GroupQueryAttention", np.concatenate([q, k, v], -1), None, None, *rest, None, bias, sinks, **options
    )
    rest[2] = np.int32(counts) + 12
    refuses("out of range", "GroupQueryAttention", q, k, v, *rest, **options)
