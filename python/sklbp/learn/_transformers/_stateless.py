"""Transformers whose descriptors need no learning."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any, Self

import numpy as np

from ..._io._arrays import Array
from ..._io._reader import Handed, Reader
from ...feature import lbp_histogram, sorted_lbp, surface_lbp
from ...feature._engine import _rings
from ...feature._engine._descriptor import (
    REGION_ARGUMENTS,
    DescriptorFunction,
    Recipe,
    defaults_of,
    ndim_of,
    recipe_of,
)
from .._base import parameters
from . import _hue
from ._base import ImageTransformer, documented
from ._batches import Describer
from ._color import Conversion


class StatelessTransformer(ImageTransformer):
    """A transformer that works without `fit`, which only notes the images' depth and channels."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and note the depth and the channels of a sample of the images.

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
        self._fit(self._reader(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and describe each item as `transform` does. `y` is ignored."""
        self._fit(reader := self._reader(X))
        return self._transform(reader)

    def _fit(self, reader: Reader) -> None:
        self._recipe()
        self._remember(self._surveyed(reader))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@documented
@parameters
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

    P: _rings.Points = None
    R: _rings.Radii = 1
    method: str = "uniform"
    neighborhood: str = "circle"
    normalize: bool = True

    def _recipe(self) -> Recipe:
        return self._own_recipe(lbp_histogram)


@documented
@parameters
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

    P: _rings.Points = None
    R: _rings.Radii = (1, 2, 3)
    order: int = 2
    sign: bool = True
    magnitude: bool = True
    ties: str = "split"
    distance: int = 1

    def _recipe(self) -> Recipe:
        return self._own_recipe(sorted_lbp)


@documented
@parameters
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
    hue_ramp_ : (float, float)
        The relative differences between channels at which the hue bins start, and reach full
        strength.
    mean_hues_ : ndarray or None
        The hue features that a grey image is given in place of zeros: the mean of the colour
        training images. They are learnt only as part of a `TextureClassifier`.

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.learn import SurfaceLBP
    >>> SurfaceLBP().fit_transform([data.brick(), data.chelsea()]).shape
    (2, 1499)
    """

    _COLORS = ("hue", "gray", "channels")

    R: int | Sequence[int] = (1, 2, 3, 5, 8)
    color: str = "hue"

    def _recipe(self) -> Recipe:
        return self._own_recipe(surface_lbp)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and describe each item as `transform` does. `y` is ignored."""
        self._fit(reader := self._reader(X))
        rows = self._transform(reader)
        # A classifier hands its items on, and must not take a grey file as evidence for a class.
        if isinstance(X, Handed):
            rows, width = np.asarray(rows), len(self._describer(None).conversion.extra_names())
            self.mean_hues_ = _hue.mean_hues(rows, width)
        return self._finished(rows)

    def _remember(self, conversion: Conversion) -> None:
        super()._remember(conversion)
        self.hue_ramp_ = _hue.RAMP
        self.mean_hues_ = None

    def _describer(self, reader: Reader | None) -> Describer:
        plain, ramp = super()._describer(reader), getattr(self, "hue_ramp_", _hue.RAMP)
        hues = _hue.WithHues(None, plain.conversion.rounds, plain.recipe.grid, ramp)
        return replace(plain, conversion=hues) if self._color() == "hue" else plain

    def _finished(self, features: Array) -> Array:
        return _hue.fill_in(features, getattr(self, "mean_hues_", None))


@documented
@parameters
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

    descriptor: DescriptorFunction = field(kw_only=False)
    params: dict[str, Any] | None = None

    def _fit(self, reader: Reader) -> None:
        self.__dict__.pop("defaults_", None)
        super()._fit(reader)
        self.defaults_ = defaults_of(self.descriptor)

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
