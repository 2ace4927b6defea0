"""Rewrites the tables of docs/kernels.md. Usage: opkiln kernels --json | tools/kernel_table.py"""

import json
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs/kernels.md"


def page(kernels: list[dict[str, Any]]) -> str:
    text = PAGE.read_text().partition("\n## ")[0]
    for domain in sorted({kernel["domain"] for kernel in kernels}):
        text += f"\n## {domain}\n\n| Operator | Opsets | Types | Features |\n|---|---|---|---|\n"
        for kernel in kernels:
            if kernel["domain"] == domain:
                types, features = "<br>".join(kernel.get("types", [])), ", ".join(kernel.get("features", []))
                text += f"| {kernel['op']} | {kernel['versions']} | {types} | {features} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page(json.load(sys.stdin)["kernels"]))
