"""Speeding up code that calls scikit-image, without editing it."""

import functools
from typing import Any

import numpy as np
import skimage.feature
from skimage.feature.texture import local_binary_pattern as _original

from . import feature
from .feature import _drop_in

#: The names that have been set in `skimage.feature`, and what that module itself held for them.
_replaced: dict[str, Any] = {}
#: Beyond these, scikit-image's codes overflow, and ours would differ.
_MOST_POINTS = {"default": 31, "ror": 31, "nri_uniform": 128, "uniform": 1024, "var": 1024}


def register() -> None:
    """Add our functions to ``skimage.feature``, and speed up its ``local_binary_pattern``.

    That function then runs on our core, with scikit-image's own arithmetic. No result changes, and
    float images still get its warning. Call this before any
    ``from skimage.feature import local_binary_pattern``, which keeps the function that it found.

    A worker process that is sent the function gets the speed too. One that imports scikit-image
    afresh must call `register` itself.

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
    theirs = dir(skimage.feature)
    changes = {name: getattr(feature, name) for name in feature.__all__ if name not in theirs}
    names = sorted([*theirs, *changes])
    # The module that defines the original keeps it, because pickle looks for it there.
    changes |= {"local_binary_pattern": local_binary_pattern, "__dir__": names.copy}
    _replaced.update({name: vars(skimage.feature).get(name) for name in changes})
    vars(skimage.feature).update(changes)


def unregister() -> None:
    """Undo `register`."""
    while _replaced:
        name, original = _replaced.popitem()
        if original is None:
            delattr(skimage.feature, name)
        else:
            setattr(skimage.feature, name, original)


# This keeps its own module and name, so that a worker process that unpickles it gets the speed too.
@functools.wraps(_original, assigned=["__doc__"])
def local_binary_pattern(image: Any, P: Any, R: Any, method: Any = "default") -> Any:
    """Run our function where it is identical to scikit-image's, and theirs elsewhere."""
    if _is_identical(image, P, R, method):
        if image.dtype.kind == "f":
            # One pixel is enough to draw scikit-image's own warning about floats.
            _original(image[:1, :1], 1, 1)
        return _drop_in.compute(image, P, R, method, None, tolerant=False)
    return _original(image, P, R, method)


def _is_identical(image: Any, P: Any, R: Any, method: Any) -> bool:
    return bool(
        isinstance(image, np.ndarray)
        and image.dtype.kind in "buif"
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
    image = np.random.default_rng(0).integers(200, 202, (24, 24)).repeat(2, 0).repeat(2, 1)
    return all(
        np.array_equal(
            _original(image, 24, 2.3, m), feature.local_binary_pattern(image, 24, 2.3, m), True
        )
        for m in ("default", "var")
    )
