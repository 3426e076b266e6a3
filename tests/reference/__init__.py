"""The definitions in plain float64 NumPy: slow, and easy to check against the manual."""

from . import descriptors, family, surface


def reference_of(descriptor):
    """Return the definition of one of our descriptors of images."""
    name = descriptor.__name__
    return next(
        vars(module)[name] for module in (descriptors, family, surface) if name in vars(module)
    )
