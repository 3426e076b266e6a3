"""Transformers that learn nothing from the images."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ..feature import _rings, lbp_histogram, sorted_lbp, surface_lbp
from ..feature._arrays import Array
from ..feature._describe import Descriptor, Grid, Recipe, recipe_of
from . import _items
from ._transformer import REGION_ARGUMENTS, ImageTransformer, defaults_of, documented


class StatelessTransformer(ImageTransformer):
    """Can transform without being fitted."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and, with ``color='channels'``, count the channels.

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
        stream = self._stream(self._recipe(), fitted=False)
        self.n_channels_ = stream.first_channels(_items.as_sequence(X, self.channel_axis))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Describe each item, as `transform` does. `y` is ignored."""
        X = _items.as_sequence(X, self.channel_axis)
        return self.fit(X)._transform(X)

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
    n_channels_ : int
        The number of planes described in each image.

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
    n_channels_ : int
        The number of planes described in each image.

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
    'hue', the default here: the grey image's features, and then 49 bins of hue and saturation for
    each cell. Those are all zero for a grey image, even one that is stored as RGB.

    Parameters
    ----------
    R
        As for that function.
    {batch}

    Attributes
    ----------
    n_channels_ : int
        The number of planes described in each image.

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

    def _hue_width(self) -> int:
        return self._stream(self._recipe(), fitted=True).hue_width


@documented
class DescriptorTransformer(StatelessTransformer):
    """Describe images with any descriptor of `sklbp.feature`.

    Parameters
    ----------
    descriptor : callable
        The function, such as `sklbp.feature.local_cooccurrence_lbp`.
    params : dict, optional
        Its own parameters.
    {batch}

    Attributes
    ----------
    defaults_ : dict
        The function's defaults when this was fitted. A stored transformer keeps to them.
    n_channels_ : int
        The number of planes described in each image.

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
        descriptor: Descriptor,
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

    def fit(self, X: Any, y: Any = None) -> Self:
        self.__dict__.pop("defaults_", None)
        super().fit(X, y)
        self.defaults_ = defaults_of(self.descriptor)
        return self

    def _recipe(self) -> Recipe:
        params = self.params or {}
        fixed = getattr(self.descriptor, "keywords", {})
        if not isinstance(params, dict) or {*params, *fixed} & set(REGION_ARGUMENTS):
            raise ValueError(
                f"params must be a dict of the descriptor's own parameters, got "
                f"{params or fixed!r}; use the transformer's grid, color and n_jobs, and give "
                "masks as (image, mask) items"
            )
        return recipe_of(
            self.descriptor, {**getattr(self, "defaults_", {}), **params, "grid": self.grid}
        )
