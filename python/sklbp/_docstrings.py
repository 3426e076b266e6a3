"""Parts of docstrings that many functions and classes share."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def filled(documented: T, parts: Mapping[str, str]) -> T:
    """Replace each placeholder in an object's docstring by its part, and return the object."""
    docs = documented.__doc__ or ""
    # Python 3.13 strips a docstring's indentation.
    newline = "\n    " if "\n    Parameters" in docs else "\n"
    for placeholder, part in parts.items():
        docs = docs.replace(placeholder, part.replace("\n    ", newline))
    documented.__doc__ = docs
    return documented
