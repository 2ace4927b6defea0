"""Writes docs/kernels.md. Usage: opkiln kernels --json | tools/kernel_table.py > docs/kernels.md"""

import json
import sys
from typing import Any

INTRODUCTION = """\
# Kernels

What `libopkiln` can hold, as the kernels themselves declare it. `opkiln kernels` prints the same, and
`tools/kernel_table.py` writes this page from that. A kernel serves the opsets from the one given to the
newest: 29 in `ai.onnx`, and 5 in `ai.onnx.ml`. One without types takes any; "all" is every type but the complex ones.
[The library's page](c-api.md#limits) lists its other limits.

Any other operator is analysed and exported, but `build` and `check` refuse it by name. Of ONNX's own those are
ImageDecoder, the losses and the training operators. Of ONNX Runtime 1.32's for the CPU they are:

| Subject | Not served |
|---|---|
| Search | BeamSearch, GreedySearch, Sampling, WhisperBeamSearch, BifurcationDetector, NGramRepeatBlock |
| Attention | SparseAttention, DecoderMaskedMultiHeadAttention, AttnLSTM, GatedDeltaNet, VarlenCausalConvWithState |
| Parts of the newest language models | BranchwiseRMSNorm, EngramGate, GatherPacked, HyperConnectionPreMix, HyperConnectionPostMix, MoEGroupRouter, NGramHashMapping, VarlenNGramHashMapping, ScaledSiLU |
| Others | ConvTransposeWithDynamicPads, DynamicTimeWarping, MatMulFpQ4, MatMulInteger16, MaxpoolWithMask, QEmbedLayerNormalization, SampleOp, SparseToDenseMatMul, UnfoldTensor, WordConvEmbedding, and `com.microsoft`'s Unique |

- **Patterns**, in RegexFullMatch and Tokenizer, have RE2's syntax without `\\p`, `\\P`, `\\C`, `\\Q` and octal escapes.
- **Letter case** follows Unicode's mappings of one character to one, whatever locales the device has. The locale
  `C` changes only ASCII, and Turkic ones are refused.
- **`com.microsoft.nchwc`** files do not state their block size. It is 8 if the model's channels rule out 16, and
  otherwise that of the CPU at hand, as in ONNX Runtime. So such a file is right only on a CPU like the one that
  converted it, and `check` warns of that.
"""


def page(kernels: list[dict[str, Any]]) -> str:
    text = INTRODUCTION
    for domain in sorted({kernel["domain"] for kernel in kernels}):
        text += f"\n## {domain}\n\n| Operator | Opsets | Types | Features |\n|---|---|---|---|\n"
        for kernel in kernels:
            if kernel["domain"] == domain:
                types, features = "<br>".join(kernel.get("types", [])), ", ".join(kernel.get("features", []))
                text += f"| {kernel['op']} | {kernel['versions']} | {types} | {features} |\n"
    return text


if __name__ == "__main__":
    sys.stdout.write(page(json.load(sys.stdin)["kernels"]))
