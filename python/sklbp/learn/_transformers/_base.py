"""The base of the transformers that take images."""

import copy
import math
from collections.abc import Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError

from ... import _checks, _docstrings
from ..._io import _arrays, _items
from ..._io._arrays import Array
from ...feature._engine._descriptor import DescriptorFunction, Recipe, defaults_of, recipe_of
from ...feature._names import default_channel_names, names_of
from .._base import Estimator, takes_images, thread_count
from ._batches import Stream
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
        8 if the first training images held 8-bit data. Float images from 0 to 1, or from 0 to 255,
        are then rounded to that depth, so that they have ties as the training images did."""


def documented(transformer: C) -> C:
    """Fill in the parameters that all transformers of images share."""
    return _docstrings.filled(transformer, {"{batch}": _BATCH_DOCS, "{seen}": _SEEN_DOCS})


class ImageTransformer(TransformerMixin, Estimator):
    """Gives a row of features for each item. A subclass chooses the descriptor in `_recipe`."""

    _COLORS: tuple[str, ...] = ("gray", "channels")

    def _set_batch(
        self,
        grid: Any,
        color: Any,
        channel_axis: Any,
        loader: Any,
        on_error: Any,
        dtype: Any,
        n_jobs: Any,
        verbose: Any,
    ) -> None:
        self.grid = grid
        self.color = color
        self.channel_axis = channel_axis
        self.loader = loader
        self.on_error = on_error
        self.dtype = dtype
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            # Format 1 accepted images with many bands in any shape, which now needs an explicit
            # axis.
            self.channel_axis = 2 if (getattr(self, "n_channels_", None) or 1) > 4 else -1
            if hasattr(self, "n_channels_"):
                self.bit_depth_: int | None = None

    @property
    def _ndim(self) -> int:
        """The number of spatial dimensions of an item: 2 for images, and 3 for volumes."""
        return 2

    def _items_of(self, X: Any) -> Any:
        return _items.as_sequence(X, self.channel_axis, self._ndim)

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _own_recipe(self, descriptor: DescriptorFunction) -> Recipe:
        """Return the recipe for the descriptor's parameters that are also this estimator's."""
        return recipe_of(
            descriptor, {name: getattr(self, name) for name in (*defaults_of(descriptor), "grid")}
        )

    def _select(self, features: Array) -> Array:
        """Turn the descriptor's rows into the result's."""
        return features

    def _width(self, stream: Stream) -> int:
        return (stream.channels or 1) * math.prod(stream.recipe.shape) + stream.extra_width

    def _conversion(self, color: str, recipe: Recipe, *, fitted: bool) -> Conversion:
        rounds = fitted and getattr(self, "bit_depth_", None) == 8
        return Conversion(color == "channels", rounds)

    def _remember(self, stream: Stream) -> None:
        """Keep what the stream has learnt about the training images."""
        self.n_channels_: int | None = stream.channels
        self.bit_depth_ = 8 if stream.conversion.rounds else None

    def _stream(self, recipe: Recipe, *, fitted: bool) -> Stream:
        _items.check_options(self.loader, self.channel_axis, recipe.descriptor.ndim)
        if np.dtype(self.dtype).kind != "f":
            raise ValueError(f"dtype must be a floating-point type, got {self.dtype!r}")
        color = _checks.option("color", self.color, self._COLORS)
        on_error = _checks.option("on_error", self.on_error, ("raise", "nan"))
        known = getattr(self, "n_channels_", None) if fitted else None
        channels = known if color == "channels" else 1
        threads = thread_count(self.n_jobs)
        read = partial(
            _items.read,
            loader=self.loader,
            channel_axis=self.channel_axis,
            ndim=recipe.descriptor.ndim,
        )
        conversion = self._conversion(color, recipe, fitted=fitted)
        return Stream(recipe, conversion, read, on_error, threads, bool(self.verbose), channels)

    def _assemble(
        self, count: int, stream: Stream, batches: Iterable[tuple[list[int], Array]]
    ) -> Array:
        """Return the result's rows, with NaN for the items that are in no batch."""
        result = None
        for indices, features in batches:
            if result is None:
                result = np.full((count, self._width(stream)), np.nan, self.dtype)
            result[indices] = self._select(features)
        return (
            np.full((count, self._width(stream)), np.nan, self.dtype) if result is None else result
        )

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
        items = self._items_of(X)
        return self._transform(X, items, self._stream(self._recipe(), fitted=True))

    def _with_paths(self, X: Any, items: Any, rows: Array) -> Any:
        """Return the rows, indexed by their paths if `set_output` asks for pandas."""
        chosen = getattr(self, "_sklearn_output_config", {}).get("transform")
        is_table = (chosen or get_config()["transform_output"]) == "pandas"
        # A Series or a DataFrame keeps its own index.
        if not is_table or hasattr(X, "iloc") or (paths := _items.paths_of(items)) is None:
            return rows
        import pandas

        return pandas.DataFrame(rows, index=paths, copy=False)

    def _transform(self, X: Any, items: Any, stream: Stream) -> Array:
        """Describe the `items` of `X`, outside the wrapper that `set_output` gives `transform`."""
        if not _arrays.is_lazy(items):
            rows = self._assemble(_items.length(items), stream, stream.rows(items))
            return self._with_paths(X, items, rows)
        from ._dask import map_images

        if stream.channels is None:
            stream.preview(items)
        return map_images(copy.copy(self)._transform_chunk, items, self._width(stream), self.dtype)

    def _chunk_stream(self, first: int) -> Stream:
        stream = self._stream(self._recipe(), fitted=True)
        stream.threads, stream.verbose, stream.first = 1, False, first
        return stream

    def _transform_chunk(self, images: Array, first: int) -> Array:
        stream = self._chunk_stream(first)
        return self._assemble(len(images), stream, stream.rows(images))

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
        stream = self._stream(self._recipe(), fitted=True)
        if stream.channels is None:
            raise NotFittedError("with color='channels', call fit first: it counts the channels")
        conversion = stream.conversion
        prefixes = default_channel_names(stream.channels) if conversion.keeps_channels else None
        names = names_of(stream.recipe, prefixes) + conversion.extra_names()
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = takes_images(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = []
        return tags
