"""Gives public objects their public address, and a signature that is easy to read."""

import inspect
import sys
from typing import Any


def publish(package: str) -> None:
    """Make `package` the module of everything in its ``__all__``.

    Stored models name the modules of their classes and functions. With the public ones there,
    private files can move.
    """
    module = sys.modules[package]
    for name in module.__all__:
        public = getattr(module, name)
        public.__module__ = package
        for member in vars(public).values() if isinstance(public, type) else [public]:
            if inspect.isfunction(member):
                _hide_annotations(member)


def _hide_annotations(function: Any) -> None:
    """Keep types out of `help`, where one ``ArrayLike`` fills five lines."""
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    function.__signature__ = inspect.Signature(plain)
