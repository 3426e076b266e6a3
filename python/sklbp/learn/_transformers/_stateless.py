"""Transformers whose descriptors need no learning."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ..._io import _items
from ..._io._arrays import Array
from ...feature import lbp_histogram, sorted_lbp, surface_lbp
from ...feature._engine import _rings
from ...feature._engine._descriptor import (
    REGION_ARGUMENTS,
    DescriptorFunction,
    Grid,
    Recipe,
    defaults_of,
    ndim_of,
    recipe_of,
)
from ._base import ImageTransformer, documented
from ._batches import Stream
from ._color import Conversion
from ._hue import WithHues


class StatelessTransformer(ImageTransformer):
    """A transformer that works without `fit`, which only notes the images' depth and channels."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and note the depth and the channels of the first images.

        Parameters
        ----------
        X : sequence or array
            See `transform`.
        y : None
            Ignored.

        Returns
        -------
        self
            This transformer.
        """
        self._fit(self._items_of(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and describe each item as `transform` does. `y` is ignored."""
        items = self._items_of(X)
        return self._transform(X, items, self._fit(items))

    def _fit(self, items: Any) -> Stream:
        stream = self._stream(self._recipe(), fitted=False)
        stream.preview(items)
        self._remember(stream)
        return stream

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@documented
class LBPHistogram(StatelessTransformer):
    """Describe images with `sklbp.feature.lbp_histogram`.

    Parameters
    ----------
    P, R, method, neighborhood, normalize
        As for that function.
    {batch}

    Attributes
    ----------
    {seen}

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.learn import LBPHistogram
    >>> LBPHistogram(R=(1, 2, 3)).fit_transform([data.brick(), data.chelsea()]).shape
    (2, 54)
    """

    def __init__(
        self,
        *,
        P: _rings.Points = None,
        R: _rings.Radii = 1,
        method: str = "uniform",
        neighborhood: str = "circle",
        normalize: bool = True,
        grid: Grid = None,
        color: str = "gray",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.P = P
        self.R = R
        self.method = method
        self.neighborhood = neighborhood
        self.normalize = normalize
        self._set_batch(grid, color, channel_axis, loader, on_error, dtype, n_jobs, verbose)

    def _recipe(self) -> Recipe:
        return self._own_recipe(lbp_histogram)


@documented
class SortedLBP(StatelessTransformer):
    """Describe images with `sklbp.feature.sorted_lbp`.

    The paper classifies these features with `Chi2KNeighborsClassifier`.

    Parameters
    ----------
    P, R, order, sign, magnitude, ties, distance
        As for that function.
    {batch}

    Attributes
    ----------
    {seen}

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import Chi2KNeighborsClassifier, SortedLBP
    >>> images, labels = load_textures(n_per_class=10)
    >>> model = make_pipeline(SortedLBP(), Chi2KNeighborsClassifier()).fit(images, labels)
    >>> model.score(255 - images, labels)
    1.0
    """

    def __init__(
        self,
        *,
        P: _rings.Points = None,
        R: _rings.Radii = (1, 2, 3),
        order: int = 2,
        sign: bool = True,
        magnitude: bool = True,
        ties: str = "split",
        distance: int = 1,
        grid: Grid = None,
        color: str = "gray",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.P = P
        self.R = R
        self.order = order
        self.sign = sign
        self.magnitude = magnitude
        self.ties = ties
        self.distance = distance
        self._set_batch(grid, color, channel_axis, loader, on_error, dtype, n_jobs, verbose)

    def _recipe(self) -> Recipe:
        return self._own_recipe(sorted_lbp)


@documented
class SurfaceLBP(StatelessTransformer):
    """Describe images with `sklbp.feature.surface_lbp`, and their colours with a histogram of hues.

    These are the default features of `TextureClassifier`. Besides the usual values, `color` takes
    'hue', the default here. It gives the grey image's features, and then 49 bins of hue and
    saturation for each cell. Those bins fade to zero as an image nears grey, and are all zero for a
    grey image, even one that is stored as RGB.

    Parameters
    ----------
    R
        As for that function.
    {batch}

    Attributes
    ----------
    {seen}
    fades_hues_ : bool
        Whether the hue bins fade near grey. It is False only in a model stored in format 1, where
        any trace of colour counts in full.

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.learn import SurfaceLBP
    >>> SurfaceLBP().fit_transform([data.brick(), data.chelsea()]).shape
    (2, 1499)
    """

    _COLORS = ("hue", "gray", "channels")

    def __init__(
        self,
        *,
        R: int | Sequence[int] = (1, 2, 3, 5, 8),
        grid: Grid = None,
        color: str = "hue",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.R = R
        self._set_batch(grid, color, channel_axis, loader, on_error, dtype, n_jobs, verbose)

    def _recipe(self) -> Recipe:
        return self._own_recipe(surface_lbp)

    def _conversion(self, color: str, recipe: Recipe, *, fitted: bool) -> Conversion:
        plain = super()._conversion(color, recipe, fitted=fitted)
        fades = not fitted or getattr(self, "fades_hues_", True)
        return WithHues(False, plain.rounds, recipe.grid, fades) if color == "hue" else plain

    def _remember(self, stream: Stream) -> None:
        super()._remember(stream)
        self.fades_hues_ = True

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            self.fades_hues_ = False

    def _hue_width(self) -> int:
        return self._stream(self._recipe(), fitted=True).extra_width


@documented
class DescriptorTransformer(StatelessTransformer):
    """Describe images with any descriptor of `sklbp.feature`.

    Parameters
    ----------
    descriptor : callable
        The function, such as `sklbp.feature.local_cooccurrence_lbp`. For `sklbp.feature.lbp_top`
        the items are volumes: (Z, H, W) arrays, TIFF stacks, ``.npy`` files or a loader's results.
    params : dict, optional
        Keyword arguments for the descriptor, such as ``{"R": (1, 2)}``.
    {batch}

    Attributes
    ----------
    defaults_ : dict
        The function's defaults at the time of `fit`. A stored transformer goes on using them, even
        if a later release changes the function's.
    {seen}

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.feature import local_cooccurrence_lbp
    >>> from sklbp.learn import DescriptorTransformer
    >>> mlbp = DescriptorTransformer(local_cooccurrence_lbp, params={"pool": None})
    >>> mlbp.fit_transform([data.brick()]).shape
    (1, 4400)
    """

    def __init__(
        self,
        descriptor: DescriptorFunction,
        *,
        params: dict[str, Any] | None = None,
        grid: Grid = None,
        color: str = "gray",
        channel_axis: int | None = -1,
        loader: _items.Loader = None,
        on_error: str = "raise",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.descriptor = descriptor
        self.params = params
        self._set_batch(grid, color, channel_axis, loader, on_error, dtype, n_jobs, verbose)

    def _fit(self, items: Any) -> Stream:
        self.__dict__.pop("defaults_", None)
        stream = super()._fit(items)
        self.defaults_ = defaults_of(self.descriptor)
        return stream

    @property
    def _ndim(self) -> int:
        return ndim_of(self.descriptor)

    def _recipe(self) -> Recipe:
        params = self.params or {}
        fixed = {k: v for k, v in defaults_of(self.descriptor).items() if k in REGION_ARGUMENTS}
        if not isinstance(params, dict) or {*params, *fixed} & REGION_ARGUMENTS:
            raise ValueError(
                f"params must be a dict of the descriptor's own parameters, got "
                f"{params or fixed!r}; use the transformer's grid, color and n_jobs, and give "
                "masks as (image, mask) items"
            )
        return recipe_of(
            self.descriptor, {**getattr(self, "defaults_", {}), **params, "grid": self.grid}
        )
