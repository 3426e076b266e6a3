"""The base of the transformers that take images."""

import copy
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError

from ... import _checks, _docstrings
from ..._io._arrays import Array, is_lazy
from ..._io._reader import Handed, Reader
from ...feature._engine._descriptor import DescriptorFunction, Grid, Recipe, defaults_of, recipe_of
from ...feature._names import default_channel_names, names_of
from .._base import ImageEstimator, parameters
from ._batches import Batch, Describer
from ._color import Conversion

C = TypeVar("C", bound=type)


_BATCH_DOCS = """grid : (int, int), optional
        Rows and columns of cells, each with features of its own.
    color : {'gray', 'channels'}, optional
        'gray' converts RGB to ``0.299 R + 0.587 G + 0.114 B``, rounded if the image holds integers
        or 8-bit values. 'channels' describes each channel, and concatenates the features. A file's
        alpha is not described as a channel; its fully transparent pixels are outside the region.
    channel_axis : int or None, optional
        The axis of channels in one item, if that is an array of three dimensions: 0 for PyTorch's
        (C, H, W). None says that no array has channels. An image file names its own axes.
    loader : callable, optional
        Takes a path and returns an array, in place of our readers. Several threads call it.
    on_error : {'raise', 'nan'}, optional
        'nan' gives an item that cannot be read or described a row of NaN, and warns.
    dtype : data-type, optional
        The floating-point type of the result.
    n_jobs : int, optional
        The number of threads: all cores by default. It never changes the result.
    verbose : bool, optional
        Whether to show a progress bar."""
_SEEN_DOCS = """n_channels_ : int
        The number of planes described in each image.
    bit_depth_ : int or None
        8 if a sample of the training images held 8-bit data. Float images from 0 to 1, or from
        0 to 255, are then rounded to that depth, so that they have ties as those images did."""


def documented(transformer: C) -> C:
    """Fill in the parameters that all transformers of images share."""
    return _docstrings.filled(transformer, {"{batch}": _BATCH_DOCS, "{seen}": _SEEN_DOCS})


@parameters
class ImageTransformer(TransformerMixin, ImageEstimator):
    """Gives a row of features for each item. A subclass chooses the descriptor in `_recipe`."""

    _COLORS: ClassVar[tuple[str, ...]] = ("gray", "channels")

    grid: Grid = None
    color: str = "gray"
    dtype: DTypeLike = np.float64

    @property
    def _ndim(self) -> int:
        """The number of spatial dimensions of an item: 2 for images, and 3 for volumes."""
        return 2

    def _reader(self, X: Any) -> Reader:
        return Reader(X, self, self._ndim, "its features are NaN")

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _own_recipe(self, descriptor: DescriptorFunction) -> Recipe:
        """Return the recipe for the descriptor's parameters that are also this estimator's."""
        return recipe_of(
            descriptor, {name: getattr(self, name) for name in (*defaults_of(descriptor), "grid")}
        )

    def _finished(self, features: Array) -> Array:
        """Turn the descriptor's features, which lie along the last axis, into the result's."""
        return features

    def _color(self) -> str:
        if np.dtype(self.dtype).kind != "f":
            raise ValueError(f"dtype must be a floating-point type, got {self.dtype!r}")
        return _checks.option("color", self.color, self._COLORS)

    def _surveyed(self, reader: Reader) -> Conversion:
        """Return the conversion that suits these training images."""
        keeps_channels, (scale, channels) = self._color() == "channels", reader.survey(keep=True)
        return Conversion(channels if keeps_channels else None, bool(scale and scale.byte_gain))

    def _remember(self, conversion: Conversion) -> None:
        self.n_channels_ = conversion.channels or 1
        self.bit_depth_ = 8 if conversion.rounds else None

    def _describer(self, reader: Reader | None) -> Describer:
        """Return what describes new items. Without `fit`, the reader's items give the channels."""
        recipe, channels = self._recipe(), None
        if self._color() == "channels" and not (channels := getattr(self, "n_channels_", None)):
            if reader is None:
                raise NotFittedError(
                    "with color='channels', call fit first: it counts the channels"
                )
            channels = reader.survey(keep=True).channels
        return Describer(recipe, Conversion(channels, getattr(self, "bit_depth_", None) == 8))

    def _assembled(self, count: int, width: int, batches: Iterable[Batch]) -> Array:
        """Return the result's rows, with NaN for the items that are in no batch."""
        result = np.full((count, width), np.nan, self.dtype)
        for indices, rows in batches:
            result[indices] = self._finished(rows)
        return result

    def transform(self, X: Any) -> Array:
        """Describe each item.

        Parameters
        ----------
        X : sequence, or (N, H, W) or (N, H, W, C) array
            Items of any sizes. Each is an image, a masked array, a path, or an (image, mask) tuple
            of arrays or paths. A Dask array gives a lazy result.

        Returns
        -------
        (N, n_features) ndarray
            A row for each item.
        """
        return self._transform(self._reader(X))

    def _transform(self, reader: Reader) -> Array:
        """Describe the items, outside the wrapper that `set_output` gives `transform`."""
        describer = self._describer(reader)
        if not is_lazy(reader.X):
            return self._assembled(len(reader), describer.width, describer.batches(reader))
        import dask.array as da

        from ._dask import each_chunk

        # A later `fit` must not change rows that are still to be computed.
        model = copy.copy(self)

        def rows_of(chunk: Handed) -> Array:
            batches = describer.batches(model._reader(chunk))
            return model._assembled(len(chunk), describer.width, batches)

        chunks = each_chunk(rows_of, reader)
        return da.concatenate(
            [da.from_delayed(rows, (count, describer.width), self.dtype) for rows, count in chunks]
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of the result.

        Parameters
        ----------
        input_features : None
            Ignored: images have no named features.

        Returns
        -------
        ndarray of str
            The names, as `sklbp.feature.feature_names` gives them.
        """
        describer = self._describer(None)
        channels, extra = describer.conversion.channels, describer.conversion.extra_names()
        prefixes = default_channel_names(channels) if channels else None
        return np.array(names_of(describer.recipe, prefixes) + extra, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
