"""Makes public objects report their public module, and gives them readable signatures."""

import inspect
import sys
from typing import Any


def publish(package: str) -> None:
    """Make `package` the module of everything in its ``__all__``.

    A stored model records the module of each class and function in it. Recording the public module
    lets private files move without breaking stored models.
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
