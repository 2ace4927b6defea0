"""Holds each #include to the order of the folders in docs/architecture.md. tests/lint runs it."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A folder may include those of earlier levels. Those of one level do not know each other.
KERNELS = [
    "include os",
    "base",
    "types",
    "model",
    "selection",
    "simd",
    "runtime",
    "ops checked",
    "patterns passes",
    "api declarations",
    "custom",
    "onnxruntime_api java tools web",
]
SERVER = ["base", "telemetry", "usage access", "ort libraries", "fleet", "rpc web", "program"]
READERS = ["kernels/base", "kernels/types", "kernels/model"]
BEYOND = {
    "kernels": [],
    "support": [],
    "storage": ["support"],
    "client": ["support", *READERS],
    "server": ["support", "storage", *READERS, "kernels/selection", "kernels/declarations"],
}
LEVELS = {
    f"{top}/{name}": level
    for top, order in [("kernels", KERNELS), ("server", SERVER)]
    for level, names in enumerate(order)
    for name in names.split()
}

KERNEL_CODE = ("kernels/ops", "kernels/patterns")
# With these an operator could open contents while it is planned, or reach past its Context.
NOT_FOR_OPERATORS = {"kernels/base/privileged.h", "kernels/runtime/recorder.h", "kernels/simd/vectors.h"}


def folder_of(path: Path) -> str:
    return "/".join(path.parts[:2]) if path.parts[0] in ("kernels", "server") else path.parts[0]


def includes(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each source with each of the project's files that it includes, as paths from the root."""
    for source in sorted(path for top in BEYOND for path in (root / top).rglob("*")):
        if source.suffix not in (".h", ".cc", ".inc"):
            continue
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
            for start in (root, root / "kernels", source.parent):
                if (start / name).is_file():
                    yield source.relative_to(root), (start / name).resolve().relative_to(root.resolve())
                    break


def may_include(user: str, used: str) -> bool:
    top = user.split("/")[0]
    if user == used or used in BEYOND[top]:
        return True
    known = user in LEVELS and used in LEVELS
    return known and used.startswith(f"{top}/") and LEVELS[used] < LEVELS[user]


def faults(root: Path) -> Iterator[str]:
    subjects: dict[Path, set[Path]] = defaultdict(set)
    for source, header in includes(root):
        user, used = folder_of(source), folder_of(header)
        if not may_include(user, used) or (user in KERNEL_CODE and str(header) in NOT_FOR_OPERATORS):
            yield f"{source} may not include {header}"
        if user == used == "kernels/ops" and source.parent != header.parent:
            subjects[source.parent].add(header.parent)
    try:
        graphlib.TopologicalSorter(subjects).prepare()
    except graphlib.CycleError as error:
        yield f"includes run in a circle: {', '.join(map(str, error.args[1]))}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
