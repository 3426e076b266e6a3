"""Any shapes, types, strides and parameters: a valid result or a clear error, never a panic."""

import inspect
import re

import numpy as np
import pytest

from samples import DESCRIPTORS, METHODS, layouts
from sklbp import feature as F

DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"]
NONSENSE = [
    None,
    0,
    -1,
    0.5,
    2**31,
    10**400,
    np.nan,
    np.inf,
    "x",
    (),
    (1, "x"),
    [[1]],
    True,
    1j,
    np.ones((2, 2)),
]
SENSIBLE = {
    "P": [1, 2, 4, 7, 8, 8.0, 12, 16, 33, 64, 255, (4, 8)],
    "R": [1e-300, 0.3, 1, 1, 2, 2.5, 4, 9, 40, (1, 2), (2, 4)],
    "method": [*METHODS, "var", "num"],
    "neighborhood": ["circle", "square", "plus", "cross"],
    "mode": ["constant", "edge", "symmetric", "reflect", "wrap", "valid"],
    "grid": [None, 1, (2, 3), (1, 40)],
    "sigma": [1e-200, 0.4, 30, (0.5, 1), (1, 2, 3)],
    "pool": [None, "max"],
    "ties": ["split", "ge"],
    "scheme": ["S", "M/C", "S_M/C"],
    "min_valid": [0, 0.5, 1],
    "levels": [None, 3, 256],
    "offsets": [[(0, 1)], [(0, 0), (-2, 5), (99, 0)], [(2**31 - 1, 1 - 2**31)]],
    "descriptor": DESCRIPTORS,
    "channel_names": [None],
    "out": [None],
    "spacing": [None, (1, 1, 1), (2.5, 0.7, 0.7), (1e-3, 1, 9)],
}
SMALL = [1, 1, 2, 3, 5, 17]


def pick(rng, options):
    return options[rng.integers(len(options))]


def array(rng, shape):
    dtype, size = np.dtype(pick(rng, DTYPES)), int(np.prod(shape))
    if rng.random() < 0.3 and dtype.itemsize <= 8:
        values = rng.integers(0, 256, size * dtype.itemsize, np.uint8).view(dtype)
        values = np.nan_to_num(values) if rng.random() < 0.8 else values
    else:
        values = rng.integers(0, pick(rng, [1, 3, 100]), size).astype(dtype)
    values = values.reshape(shape)
    return pick(rng, list(layouts(values).values())) if len(shape) == 2 and size else values


def arguments(rng, function):
    parameters = inspect.signature(function).parameters
    shape = plane = tuple(
        int(pick(rng, [0, 1, 2, 3, 9, 26, 31, 33, 47, 64, 65, 70])) for _ in range(2)
    )
    if "volume" in parameters:
        shape = plane = (int(pick(rng, [1, 3, 6, 11])), *plane)
    values = {}
    if "channel_axis" in parameters and rng.random() < 0.25:
        values["channel_axis"] = axis = int(rng.integers(3))
        shape = (*plane[:axis], 2, *plane[axis:])
    for name, parameter in parameters.items():
        required = parameter.default is parameter.empty
        if name in ("image", "volume", "codes", "X", "Y"):
            values[name] = array(rng, shape)
        elif name == "label_image":
            values[name] = (
                rng.integers(0, 3, (3, 3)).repeat(24, 0).repeat(24, 1)[: plane[0], : plane[1]]
            )
        elif name in ("params", "channel_axis") or not (required or rng.random() < 0.4):
            continue
        elif name == "mask":
            values[name] = rng.random(pick(rng, [shape, plane])) < pick(rng, [0.5, 0.99, 0.999])
        else:
            is_flag = isinstance(parameter.default, bool)
            values[name] = pick(rng, [False, True] if is_flag else SENSIBLE.get(name, SMALL))
    if rng.random() < 0.2:
        values[pick(rng, [name for name in parameters if name != "params"])] = pick(rng, NONSENSE)
    return values


@pytest.mark.filterwarnings("ignore:.*labels are too small")
@pytest.mark.parametrize("name", F.__all__)
def test_any_call_returns_or_explains(name):
    function, rng, returned = getattr(F, name), np.random.default_rng(list(name.encode())), 0
    # An explanation names one of the call's own arguments.
    culprits = "|".join(set(inspect.signature(function).parameters) - {"params"})
    for _ in range(250):
        values = arguments(rng, function)
        try:
            result = function(**values)
        except MemoryError:
            continue
        except (ValueError, TypeError) as error:
            result = error
        if isinstance(result, Exception):
            assert re.search(rf"\b({culprits})\b", str(result)), (result, values)
            continue
        returned += 1
        if function in DESCRIPTORS or function is F.lbp_top:
            per_plane = {k: v for k, v in values.items() if k not in ("image", "channel_axis")}
            assert result.size % len(F.feature_names(function, **per_plane)) == 0
            assert not ((result < 0) | np.isinf(result)).any()
            has_cells = values.get("grid") is not None or (
                "mask" in values and "channel_axis" in values
            )
            assert has_cells or np.isfinite(result).all()
        elif function is F.lbp_window_histograms:
            assert not ((result < 0) | (result > 1)).any()
        elif function is F.chi2_distances:
            assert (result >= 0).all()
    assert returned >= 20
