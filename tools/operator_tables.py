"""Adds releases of ONNX Runtime to the server's tables, or describes known ones again. Run it on x86-64.

Each release's x86-64 and aarch64 packages are fetched with pip and asked about themselves, the latter under
qemu-user. Each table's syntax is described where it is parsed.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import onnx
from packages import numbers, onnx_of, python_with

TOOLS = Path(__file__).resolve().parent
RUNTIMES, SCHEMAS = "server/ort/runtimes.inc", "server/usage/schemas.inc"
NEWEST_ONNX = "onnx==1.24.0"  # Models for our own library may be newer than any ONNX Runtime.

# The server's names for the kinds of CPU whose kernels differ, and what qemu calls them.
CPUS = {"x86": None, "arm": "cortex-a53", "half": "max"}

Facts = dict[str, str]


def read_table(path: Path) -> list[str]:
    return path.read_text().splitlines()[2:-1]


def write_table(path: Path, lines: Iterator[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["// Written by tools/operator_tables.py.", 'R"table(', *lines, ')table"\n']))


def known_releases() -> dict[str, Facts]:
    releases: dict[str, Facts] = {}
    facts: Facts = {}
    for line in read_table(TOOLS.parent / RUNTIMES):
        key, _, value = line[1:].partition(" = ")
        if line[0] == "@":
            facts = releases[key] = dict(facts)
        elif line[0] == "-":
            del facts[key]
        else:
            facts[key] = value
    return releases


def differences(releases: dict[str, Facts]) -> Iterator[str]:
    before: Facts = {}
    for release in sorted(releases, key=numbers):
        facts = releases[release]
        yield f"@{release}"
        for key in sorted(before.keys() | facts.keys()):
            if key not in facts:
                yield f"-{key}"
            elif facts[key] != before.get(key):
                yield f"+{key} = {facts[key]}".removesuffix(" = ")
        before = facts


def known_schemas() -> Facts:
    lines = [line.split(" ", 3) for line in read_table(TOOLS.parent / SCHEMAS)]
    return {f"{domain} {op} {it}": rest for domain, op, versions, rest in lines for it in versions.split(",")}


def schema_lines(schemas: Facts) -> Iterator[str]:
    versions = defaultdict(list)
    for key, signature in schemas.items():
        name, since = key.rsplit(" ", 1)
        versions[name, signature].append(int(since))
    for (name, signature), found in sorted(versions.items(), key=lambda it: (it[0][0], min(it[1]))):
        yield f"{name} {','.join(map(str, sorted(found)))} {signature}"


def as_bits(choice: str) -> str:
    """Turns "float|double,int64" into "802,80". A type newer than the pinned onnx is left out."""
    known = {name.lower(): 1 << number for name, number in onnx.TensorProto.DataType.items() if number}
    known["any"] = sum(known.values())
    sets = [{known.get(name, 0) for name in names.split("|")} for names in choice.split(",")]
    return ",".join(f"{min(sum(bits), known['any']):x}" for bits in sets)


def merged(by_cpu: dict[str, Facts]) -> Facts:
    """A kernel or an optimiser that not all CPUs have alike gets their names at the end of its key."""
    holders = defaultdict(list)
    for cpu, facts in by_cpu.items():
        for fact in facts.items():
            holders[fact].append(cpu)
    return {
        f"{key} {','.join(cpus)}"
        if key.startswith(("kernel ", "optimizer ")) and cpus != list(CPUS)
        else key: value
        for (key, value), cpus in holders.items()
    }


def describe(release: str, bodies: dict[str, Facts]) -> tuple[Facts, Facts]:
    """The release's facts and schemas. `bodies` keeps those of each onnx package, which take a while."""
    answers = {
        name: json.loads(python_with(release, TOOLS / "runtime_facts.py", *["--cpu"] * bool(cpu), cpu=cpu))
        for name, cpu in CPUS.items()
    }
    facts = merged({name: answer["facts"] for name, answer in answers.items()})
    for key, value in facts.items():
        if key.startswith("kernel ") and value:
            columns, *choices = value.split()
            facts[key] = " ".join([columns, *map(as_bits, choices)])
    package = onnx_of(int(facts["opset ai.onnx"]))
    if package not in bodies:
        bodies[package] = json.loads(python_with(release, TOOLS / "function_bodies.py", onnx=package))
    return facts | bodies[package], answers["half"]["schemas"] | answers["x86"]["schemas"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", metavar="RELEASE", help="such as 1.33.0 (default: all known)")
    parser.add_argument(
        "--root", type=Path, default=TOOLS.parent, help="the folder to write below (default: the project)"
    )
    arguments = parser.parse_args()
    releases, schemas = known_releases(), known_schemas()
    bodies: dict[str, Facts] = {}
    for release in sorted(arguments.releases or releases, key=numbers):
        releases = {name: it for name, it in releases.items() if numbers(name)[:2] != numbers(release)[:2]}
        releases[release], its_schemas = describe(release, bodies)
        if release == max(releases, key=numbers):
            of_onnx = json.loads(python_with(release, TOOLS / "schema_facts.py", onnx=NEWEST_ONNX))
            schemas |= of_onnx | its_schemas
        else:
            schemas = its_schemas | schemas
    write_table(arguments.root / RUNTIMES, differences(releases))
    write_table(arguments.root / SCHEMAS, schema_lines(schemas))


if __name__ == "__main__":
    main()
