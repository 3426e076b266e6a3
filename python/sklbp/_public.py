"""Gives public objects their public address."""

import sys


def publish(package: str) -> None:
    """Make `package` the module of everything in its ``__all__``.

    Stored models name the modules of their classes and functions. With the public ones there,
    private files can move.
    """
    module = sys.modules[package]
    for name in module.__all__:
        getattr(module, name).__module__ = package
