"""The names of features."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ._engine._descriptor import DescriptorFunction, Recipe, recipe_of


def feature_names(
    descriptor: DescriptorFunction, *, channel_names: Sequence[str] | None = None, **params: Any
) -> list[str]:
    """Name each feature of a descriptor, in the order of its flattened result.

    These are also the names along the last axis of `describe_windows`. Names and their order do
    not change between releases.

    Parameters
    ----------
    descriptor : callable
        A descriptor of this module, such as `lbp_histogram`.
    channel_names : sequence of str, optional
        For an image with channels, a prefix for each.
    **params
        The descriptor's parameters, `grid` included.

    Returns
    -------
    list of str
        The names.

    Examples
    --------
    >>> from sklbp.feature import feature_names, lbp_histogram, sorted_lbp
    >>> feature_names(lbp_histogram, P=4, method="ror")[-2:]
    ['lbp_P4_R1_ror_7', 'lbp_P4_R1_ror_15']
    >>> feature_names(sorted_lbp, grid=(2, 2), channel_names=["dapi"])[-1]
    'dapi_cell1_1_lbpm_P24_R3_25_25'
    """
    if params.get("channel_axis") is not None and channel_names is None:
        raise ValueError(
            "channel_axis does not say how many channels there are; pass channel_names"
        )
    return names_of(recipe_of(descriptor, params), channel_names)


def names_of(recipe: Recipe, channel_names: Sequence[str] | None) -> list[str]:
    """Return a recipe's names, for each channel and cell."""
    names = recipe.plan.names()
    if len(set(names)) < len(names):
        raise ValueError("a ring is given twice, so its features' names would be too; drop one")
    return prefixed(names, recipe.grid, channel_names)


def prefixed(
    names: list[str], grid: tuple[int, ...] | None, channel_names: Sequence[str] | None
) -> list[str]:
    """Repeat one cell's names for each channel and cell."""
    if grid is not None:
        cells = ("_".join(map(str, cell)) for cell in np.ndindex(grid))
        names = [f"cell{cell}_{name}" for cell in cells for name in names]
    if channel_names is None:
        return names
    is_list = isinstance(channel_names, Collection) and not isinstance(channel_names, str)
    if not is_list or not 0 < len(set(map(str, channel_names))) == len(channel_names):
        raise ValueError(f"channel_names must be a list of distinct names, got {channel_names!r}")
    return [f"{channel}_{name}" for channel in channel_names for name in names]


def default_channel_names(count: int) -> list[str]:
    """Return ``ch0``, ``ch1`` and so on."""
    return [f"ch{index}" for index in range(count)]
