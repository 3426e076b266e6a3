"""Speeding up code that calls scikit-image, without editing it."""

import functools
from typing import Any

import numpy as np
import skimage.feature
from skimage.feature.texture import local_binary_pattern as _original

from . import feature
from .feature import _drop_in

#: Each name that `register` has set in `skimage.feature`, with its earlier value, or None.
_replaced: dict[str, Any] = {}
#: The largest P that is sent to our core, for each method. Beyond it, either scikit-image's codes
#: overflow and ours would differ, or our limit on P is passed.
_MOST_POINTS = {"default": 31, "ror": 31, "nri_uniform": 128, "uniform": 1024, "var": 1024}


def register() -> None:
    """Add our functions to ``skimage.feature``, and speed up its ``local_binary_pattern``.

    That function then runs on our core, with scikit-image's own arithmetic. No result changes, and
    float images still get scikit-image's warning. Call this before any
    ``from skimage.feature import local_binary_pattern``, because a name that has already been
    imported keeps the original function.

    A worker process that receives the function as an argument runs the fast version too. A worker
    that imports scikit-image itself must also call `register`.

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
    # `skimage.feature.texture` keeps the original function, because pickle looks for it there.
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


# Only the docstring is copied. The module and name stay ours, so that a worker process that
# unpickles the function gets this version.
@functools.wraps(_original, assigned=["__doc__"])
def local_binary_pattern(image: Any, P: Any, R: Any, method: Any = "default") -> Any:
    """Run our function if its result is identical to scikit-image's, and theirs otherwise."""
    if _is_identical(image, P, R, method):
        if image.dtype.kind == "f":
            # Running the original on one pixel triggers scikit-image's own warning about floats.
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
    """Return whether the installed scikit-image rounds as we do.

    A build that uses fused multiply-add instructions does not.
    """
    image = np.random.default_rng(0).integers(200, 202, (24, 24)).repeat(2, 0).repeat(2, 1)
    return all(
        np.array_equal(
            _original(image, 24, 2.3, m), feature.local_binary_pattern(image, 24, 2.3, m), True
        )
        for m in ("default", "var")
    )
