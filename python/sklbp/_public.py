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
                _tidy_signature(member, getattr(public, "__mro__", ()))


def _tidy_signature(function: Any, classes: tuple[type, ...]) -> None:
    """Keep types out of `help`, where one ``ArrayLike`` fills five lines.

    `classes` is a method's class and its bases. A constructor shows inherited parameters last.
    """
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    if function.__name__ == "__init__":
        depths = {
            name: k for k, each in enumerate(classes) for name in inspect.get_annotations(each)
        }
        plain[1:] = sorted(plain[1:], key=lambda each: (each.kind, depths.get(each.name, 0)))
    function.__signature__ = inspect.Signature(plain)
