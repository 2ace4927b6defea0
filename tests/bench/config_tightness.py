"""How many kernel registrations a config from .onnx files keeps, against those that their conversions need.

Both are for x86-64.

Usage: tests/bench/run config_tightness MODEL.onnx...
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from onnx import TensorProto
from onnxruntime.capi import _pybind_state
from onnxruntime.tools.ort_format_model.types import FbsTypeInfo

from harness import ROOT, Server
from stock_tools import Parsed

CPP_NAMES = {
    f"tensor({TensorProto.DataType.Name(number).lower()})": name.removeprefix("std::")
    for number, name in FbsTypeInfo.tensordatatype_to_string.items()
}
# The type variables that name a typed registration, where that is not the one called T or T1.
NAMING = {"QuantizeLinear": ["T3", "T2"], "DynamicQuantizeLinear": ["T2"]}
# These choose among their types inside one registration.
UNTYPED = (
    "Cast ConstantOfShape Gather GatherElements Multinomial Pow RandomNormalLike RandomUniformLike Slice"
)


def type_token(kernel: Any) -> str | None:
    """The package does not say how a registration is named. One for a single type is taken to be by that."""
    types = kernel.type_constraints
    if kernel.op_name in UNTYPED.split():
        return None
    if kernel.op_name == "OneHot":
        return "_".join(CPP_NAMES[types[name][0]] for name in ("T1", "T3", "T2"))
    naming: list[str] = next(
        (types[name] for name in NAMING.get(kernel.op_name, ["T", "T1"]) if name in types), []
    )
    return CPP_NAMES.get(naming[0]) if len(naming) == 1 else None


def registrations(config: Parsed) -> set[int]:
    """Those of the CPU provider that a build keeps, by their place in its list."""
    kept = set()
    for place, kernel in enumerate(_pybind_state.get_all_opkernel_def()):
        domain, op, (first, last) = kernel.domain or "ai.onnx", kernel.op_name, kernel.version_range
        if kernel.provider != "CPUExecutionProvider" or not any(
            (listed_domain, listed_op) == (domain, op) and first <= version <= last
            for listed_domain, version, listed_op in config.operators
        ):
            continue
        token = type_token(kernel)
        if not token or not config.filter or config.filter.is_typed_registration_needed(domain, op, token):
            kept.add(place)
    return kept


def report(name: str, ours: set[int], needed: set[int]) -> None:
    assert needed <= ours, f"the config of {name} loses a kernel"
    print(f"{name:32} {len(ours):4} for {len(needed):4}  {len(ours) / len(needed):.2f}")


def main(models: list[Path], folder: Path) -> None:
    for model in models:
        shutil.copy(model, folder)
    subprocess.run([sys.executable, ROOT / "tests/e2e/programs/convert_models.py", folder], check=True)
    all_needed: set[int] = set()
    with Server(folder / "server") as server:

        def kept_for(*subject: str) -> set[int]:
            return registrations(Parsed(server.text("config", "--architectures", "x86-64", *subject), folder))

        for number, model in enumerate(models):
            configs = [Parsed(it.read_text(), folder) for it in (folder / model.stem).glob("*/*.config")]
            if not configs:
                print(f"{model.stem:32} cannot be converted")
                continue
            needed = set().union(*map(registrations, configs))
            all_needed |= needed
            server.upload(f"product{number}", model)
            report(model.stem, kept_for("--product", f"product{number}"), needed)
        report("all together", kept_for("--fleet"), all_needed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main([Path(word) for word in sys.argv[1:]], Path(scratch))
