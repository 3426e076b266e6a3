from . import datasets, feature, learn, plot
from ._core import __version__
from ._register import register, unregister

__all__ = ["__version__", "datasets", "feature", "learn", "plot", "register", "unregister"]
