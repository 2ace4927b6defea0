"""Small models with the inputs, outputs and metadata that sherpa-onnx and onnxruntime-genai expect."""

import json

import numpy as np
import onnx

import examples

LETTERS = " abcdefg"


def write(path, graph, weights, **metadata):
    model = examples.model(graph, **weights)
    model.opset_import.add(domain="com.microsoft", version=1)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)


def floats(*shape):
    return np.random.default_rng(shape).normal(0, 0.3, shape).astype(np.float32)


def write_speech(folder):
    (folder / "tokens.txt").write_text("".join(f"{token} {i}\n" for i, token in enumerate(LETTERS)))
    heard = [*"abcdefg", "<blk>"]
    (folder / "heard.txt").write_text("".join(f"{token} {i}\n" for i, token in enumerate(heard)))
    detector = """g (float[1,n] input, float[2,1,128] state, int64[1] sr)
        => (float[1,1] output, float[2,1,128] stateN) {
        sizes = Abs(input)
        output = ReduceMax <axes = [1]> (sizes)
        stateN = Add(state, output)
    }"""
    write(folder / "detector.onnx", detector, {})
    recognizer = """g (float[b,80,t] audio_signal, int64[b] length) => (float[b,t,8] logprobs) {
        scores = Conv <pads = [1, 1]> (audio_signal, w)
        turned = Transpose <perm = [0, 2, 1]> (scores)
        logprobs = LogSoftmax(turned)
    }"""
    facts = {
        "vocab_size": 8,
        "subsampling_factor": 1,
        "normalize_type": "per_feature",
        "model_type": "EncDecCTCModelBPE",
    }
    write(folder / "recognizer.onnx", recognizer, {"w": floats(8, 80, 3)}, **facts)
    voice = """g (int64[1,n] input, int64[1] input_lengths, float[3] scales) => (float[1,1,s] output) {
        sounds = Gather(table, input)
        turned = Transpose <perm = [0, 2, 1]> (sounds)
        wave = ConvTranspose <strides = [32]> (turned, w)
        output = Tanh(wave)
    }"""
    facts = {
        "model_type": "vits",
        "comment": "coqui",
        "language": "English",
        "frontend": "characters",
        "add_blank": 0,
        "n_speakers": 1,
        "sample_rate": 16000,
        "blank_id": 0,
        "bos_id": 0,
        "eos_id": 0,
        "use_eos_bos": 0,
        "pad_id": 0,
    }
    write(folder / "voice.onnx", voice, {"table": floats(8, 16), "w": floats(16, 1, 64)}, **facts)


def write_chat(folder):
    graph = """g (int64[b,n] input_ids, int64[b,t] attention_mask,
        float[b,1,p,16] past_key_0, float[b,1,p,16] past_value_0)
        => (float[b,n,64] logits, float[b,1,t,16] present_key_0, float[b,1,t,16] present_value_0) {
        count = ReduceSum <keepdims = 0> (attention_mask, one)
        before = Sub(count, one)
        last = Cast <to = 6> (before)
        shape = Shape(attention_mask)
        width = Gather(shape, one)
        length = Cast <to = 6> (width)
        x = Gather(table, input_ids)
        q = MatMul(x, wq)
        k = MatMul(x, wk)
        v = MatMul(x, wv)
        attended, present_key_0, present_value_0 = com.microsoft.GroupQueryAttention
            <num_heads = 2, kv_num_heads = 1, do_rotary = 1>
            (q, k, v, past_key_0, past_value_0, last, length, cos, sin)
        mixed = Add(x, attended)
        logits = com.microsoft.MatMulNBits
            <K = 32, N = 64, bits = 4, block_size = 32> (mixed, nibbles, scales)
    }"""
    angles = np.outer(np.arange(64), 0.5 ** np.arange(8)).astype(np.float32)
    weights = {
        "one": np.array([1]),
        "table": 3 * floats(64, 32),
        "wq": floats(32, 32),
        "wk": floats(32, 16),
        "wv": floats(32, 16)[::-1].copy(),
    }
    weights |= {"cos": np.cos(angles), "sin": np.sin(angles), "scales": floats(64)}
    write(
        folder / "model.onnx",
        graph,
        weights | {"nibbles": np.random.default_rng(0).integers(0, 256, (64, 1, 16), np.uint8)},
    )
    decoder = {
        "filename": "model.onnx",
        "head_size": 16,
        "hidden_size": 32,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "num_hidden_layers": 1,
        "session_options": {"log_id": "test", "provider_options": []},
        "inputs": {"past_key_names": "past_key_%d", "past_value_names": "past_value_%d"},
        "outputs": {"present_key_names": "present_key_%d", "present_value_names": "present_value_%d"},
    }
    model = {
        "type": "llama",
        "vocab_size": 64,
        "context_length": 64,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "pad_token_id": 0,
        "decoder": decoder,
    }
    (folder / "genai_config.json").write_text(json.dumps({"model": model, "search": {"max_length": 64}}))
