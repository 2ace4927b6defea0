"""Writes docs/kernels.md. Usage: opkiln kernels --json | tools/kernel_table.py > docs/kernels.md"""

import json
import sys
from typing import Any

INTRODUCTION = """\
# Kernels

What `libopkiln` can hold, as the kernels themselves declare it. `opkiln kernels` prints the same, and
`tools/kernel_table.py` writes this page from that. A kernel serves the opsets from the one given to the
newest, which is 27. One without types takes any; "all" is every type but the complex ones.

`ai.onnx.ml`, `com.microsoft.nchwc`, and the operators for text, image files, losses and training are
analysed and exported, but `build` refuses them by name. [The library's page](c-api.md#limits) lists its
other limits.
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
