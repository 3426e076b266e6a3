"""Speeding up code that calls scikit-image, without editing it."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from . import feature

_ABSENT = object()
#: Each (module, name) that has been set, and what was there before.
_replaced: dict[tuple[Any, str], Any] = {}
#: Beyond these, scikit-image's codes overflow, and ours would differ.
_MOST_POINTS = {"default": 31, "ror": 31, "nri_uniform": 128, "uniform": 1024, "var": 1024}


def register() -> None:
    """Add our functions to ``skimage.feature``, and speed up its ``local_binary_pattern``.

    That function then runs ours wherever the two are identical, on integer and boolean images, and
    its own code otherwise. No result changes. Call this before any
    ``from skimage.feature import local_binary_pattern``, which keeps the function that it found.

    Examples
    --------
    >>> import skimage.feature, sklbp
    >>> sklbp.register()
    >>> skimage.feature.lbp_histogram(skimage.data.brick()).shape
    (10,)
    >>> sklbp.unregister()
    """
    if _replaced:
        return
    public, private = map(importlib.import_module, ["skimage.feature", "skimage.feature.texture"])
    routed = _route(public.local_binary_pattern)
    added = {name: getattr(feature, name) for name in feature.__all__ if not hasattr(public, name)}
    changes = {(public, name): function for name, function in added.items()}
    changes |= {(module, "local_binary_pattern"): routed for module in (public, private)}
    for (module, name), function in changes.items():
        _replaced[module, name] = getattr(module, name, _ABSENT)
        setattr(module, name, function)


def unregister() -> None:
    """Undo `register`."""
    while _replaced:
        (module, name), original = _replaced.popitem()
        if original is _ABSENT:
            delattr(module, name)
        else:
            setattr(module, name, original)


def _route(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def local_binary_pattern(image: Any, P: Any, R: Any, method: Any = "default") -> Any:
        if _replaced and _is_identical(image, P, R, method):
            return feature.local_binary_pattern(image, P, R, method)
        return original(image, P, R, method)

    return local_binary_pattern


def _is_identical(image: Any, P: Any, R: Any, method: Any) -> bool:
    return bool(
        isinstance(image, np.ndarray)
        and image.dtype.kind in "bui"
        and image.ndim == 2
        and image.size
        and all(isinstance(x, int | float | np.integer) and not isinstance(x, bool) for x in (P, R))
        and isinstance(method, str)
        and 1 <= P <= _MOST_POINTS.get(method.lower(), 0)
        and int(P) == P
        and 0 < R <= 1024
        and _same_arithmetic()
    )


@functools.cache
def _same_arithmetic() -> bool:
    """Return whether this scikit-image rounds as ours does. Builds that fuse multiplies do not."""
    original = next(
        value for (_, name), value in _replaced.items() if name == "local_binary_pattern"
    )
    image = np.random.default_rng(0).integers(200, 202, (24, 24)).repeat(2, 0).repeat(2, 1)
    return all(
        np.array_equal(
            original(image, 24, 2.3, m), feature.local_binary_pattern(image, 24, 2.3, m), True
        )
        for m in ("default", "var")
    )
