"""What is sent for local files."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opkiln._files import AnyPath, external_files_of, members_of
from opkiln._outline import NoModelError, outline_of
from opkiln.errors import Error

_CHUNK_BYTES = 1 << 20
_MOST_MEMBER_BYTES = 2 << 30


@dataclass
class Payload:
    """A file, or the outline that stands for it."""

    path: Path
    outline: Sequence[bytes | memoryview] = ()

    def __post_init__(self) -> None:
        digest, self.size = hashlib.sha256(), 0
        for chunk in self.chunks():
            digest.update(chunk)
            self.size += len(chunk)
        self.digest = digest.hexdigest()

    @property
    def may_have_weights(self) -> bool:
        return not self.outline and self.path.suffix.lower() != ".config"

    def chunks(self) -> Iterator[bytes]:
        for part in self.outline:
            yield from (bytes(part[at : at + _CHUNK_BYTES]) for at in range(0, len(part), _CHUNK_BYTES))
        if not self.outline:
            with self.path.open("rb") as file:
                yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def _member_payload(path: Path, no_weights: bool) -> Payload:
    size = path.stat().st_size
    if not 0 < size <= _MOST_MEMBER_BYTES:
        raise Error(f"{path}: {'it is larger than the limit of 2 GiB' if size else 'the file is empty'}")
    whole = Payload(path)
    try:
        return Payload(path, outline_of(path, whole.digest)) if no_weights else whole
    except NoModelError:
        if whole.may_have_weights:
            cause = "it is no whole .onnx or .ort model, so its weights cannot be taken out"
            raise Error(f"{path}: {cause}") from None
        return whole


class Payloads:
    """`members` are for a request's header. `models` and `external` are what could be sent, by digest."""

    def __init__(self, paths: Iterable[AnyPath], no_weights: bool, sends_external: bool) -> None:
        self.members: list[dict[str, Any]] = []
        self.models: dict[str, Payload] = {}
        hashed: dict[Path, Payload] = {}  # Several models may share their weights.
        for name, path in members_of(paths):
            model = _member_payload(path, no_weights)
            self.models[model.digest] = model
            files = []
            for location, file in external_files_of(path).items():
                it = hashed[file] = hashed.get(file) or Payload(file)
                files.append(
                    {"location": location, "digest": it.digest, "size": it.size, "withheld": no_weights}
                )
            self.members.append(
                {"name": name, "digest": model.digest, "size": model.size, "external_files": files}
            )
        self.external = {it.digest: it for it in hashed.values() if sends_external and not no_weights}
