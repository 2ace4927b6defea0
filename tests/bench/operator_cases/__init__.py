"""Each kernel alone, at sizes that real models give it. A test fails if one has no case here."""

import re
from collections.abc import Iterator

from . import classical, elementwise, images, language, movement, products, reductions
from .case import NCHWC, Case

__all__ = ["NCHWC", "Case", "cases"]


def cases(pattern: str = "") -> Iterator[Case]:
    """Those whose label has a match of the pattern."""
    for subject in (elementwise, reductions, movement, images, products, language, classical):
        yield from (case for case in subject.cases() if re.search(pattern, case.label))
