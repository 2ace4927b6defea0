"""Which local files a path stands for, and which a model names."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opkiln._outline import external_locations
from opkiln.errors import Error

AnyPath = str | os.PathLike[str]

_SUFFIXES = (".onnx", ".ort", ".config")


def _has_member_suffix(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def _files_below(folder: Path, way: Sequence[Path] = ()) -> Iterator[Path]:
    """`way` has the real path of each folder that led here. A link to or above one of them is a loop."""
    real = folder.resolve()
    if any(earlier.is_relative_to(real) for earlier in way):
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files_below(path, [*way, real])
        elif _has_member_suffix(path):
            yield path


def _named_files(path: Path) -> list[tuple[str, Path]]:
    if not path.is_dir():
        return [(path.name, path)]
    files = sorted((file.relative_to(path).as_posix(), file) for file in _files_below(path))
    if not files:
        raise Error(f"{path} holds no .onnx, .ort or .config file")
    return files


def members_of(paths: Iterable[AnyPath]) -> list[tuple[str, Path]]:
    """Each with its name. A folder stands for the models and configs below it, as it does for the command."""
    files = [named for path in paths for named in _named_files(Path(path))]
    if all(_has_member_suffix(path) for _, path in files):
        return files
    # A pattern such as models/* also names the weights beside their model.
    weights = {it for _, path in files if _has_member_suffix(path) for it in external_files_of(path).values()}
    return [(name, path) for name, path in files if _has_member_suffix(path) or path.resolve() not in weights]


def _external_file(model: Path, location: str) -> Path | None:
    def require(holds: object, otherwise: str) -> None:
        if not holds:
            raise Error(f"{model}: its weights are said to be in {location[:200]!r}, which {otherwise}")

    require(not re.search("[\0-\x1f\x7f-\x9f\ufffd]", location), "is not UTF-8, or has control characters")
    spelt = Path(os.path.normpath(location))
    require(not spelt.anchor and spelt.parts[:1] != ("..",), "is outside the model's folder")
    # In a cache such as Hugging Face's, the model and its weights are both links into the second.
    folders = model.parent.resolve(), model.resolve().parent
    try:
        path = Path(os.path.realpath(folders[0] / location, strict=True))
    except (FileNotFoundError, NotADirectoryError):
        return None
    within = [path.relative_to(it) for it in folders if path.is_relative_to(it)]
    require(within, "is outside the model's folder")
    require(path.is_file(), "is not a regular file")
    require(not any(name.startswith(".") for name in within[0].parts), "is hidden")
    return path


def external_files_of(model: Path) -> dict[str, Path]:
    """The files of a model's external weights that exist, by their locations.

    A model may come from anyone's pull request, so it is refused if it names a file that the library would
    not open, or a hidden one, such as .git/config.
    """
    locations = [it.decode(errors="replace") for it in sorted(external_locations(model))]
    return {location: path for location in locations if (path := _external_file(model, location))}
