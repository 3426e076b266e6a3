"""The base of the transformers that must see pixels to learn what to count."""

from collections.abc import Iterator
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from .... import _checks
from ...._io import _arrays, _items
from ...._io._arrays import Array
from ....feature import lbp_histogram
from ....feature._engine._descriptor import Descriptor, Recipe, recipe_of
from .._base import ImageTransformer
from .._batches import Plane, Stream


class PlaneLearner(ImageTransformer):
    """Learns one descriptor, for every channel and cell, from the planes of the images."""

    def _checked_params(self) -> dict[str, Any]:
        """Return the descriptor's own parameters, checked. The radii are under "R"."""
        raise NotImplementedError

    def _learn(
        self, params: dict[str, Any], planes: Iterator[Plane], count: int, threads: int
    ) -> None:
        """Set the fitted attributes, from at least one and at most `count` planes."""
        raise NotImplementedError

    def _descriptor(self) -> Descriptor:
        """Return the descriptor that the fitted attributes define."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the items of `X`, as `transform` takes them. `y` is ignored."""
        params, items = self._checked_params(), _items.as_sequence(X, self.channel_axis)
        _checks.cells(self.grid)
        # The stream runs the cheapest descriptor with the same margin, only to find the bad items.
        stream = self._stream(recipe_of(lbp_histogram, {"P": 1, "R": params["R"]}), fitted=False)
        stream.preview(items)
        count = _items.length(items) * (stream.channels or 1)
        self._learn(params, _planes(stream, items), count, stream.threads)
        self.params_: dict[str, Any] = params
        self._remember(stream)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn from the items of `X`, and then describe them. `y` is ignored."""
        items = _items.as_sequence(X, self.channel_axis)
        return self._transform(X, items, self._stream(self.fit(items)._recipe(), fitted=True))

    def _recipe(self) -> Recipe:
        check_is_fitted(self, "params_")
        return Recipe(self._descriptor(), _checks.cells(self.grid)).checked()


def _planes(stream: Stream, items: Any) -> Iterator[Plane]:
    """Yield the planes of the good items, and fail at the end if there were none."""
    parts: Any = [(items, 0)]
    if _arrays.is_lazy(items):
        from .._dask import chunks_in_turn

        parts = chunks_in_turn(items)
    plane = None
    for part, stream.first in parts:
        for plane in stream.planes(part):
            yield plane
    if plane is None:
        raise ValueError("no item of X could be described, so there is nothing to learn from")
