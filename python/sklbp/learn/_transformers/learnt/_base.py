"""The base of the transformers that must see pixels to learn what to count."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from .... import _checks, _core
from ...._io._arrays import Array, ItemError, Planes, is_lazy
from ...._io._reader import Reader
from ....feature._engine import _rings
from .._color import Conversion
from .._learner import NOTHING_DESCRIBED, Learner


class PlaneLearner(Learner):
    """Learns one descriptor, for every channel and cell, from the planes of the images."""

    def _checked_params(self) -> dict[str, Any]:
        """Return the descriptor's own parameters, checked. The radii are under "R"."""
        raise NotImplementedError

    def _learn(
        self, params: dict[str, Any], planes: Iterator[Planes], count: int, threads: int
    ) -> None:
        """Set the fitted attributes, from at least one and at most `count` single planes."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the items of `X`, as `transform` takes them. `y` is ignored."""
        return self._fit(self._reader(X))

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Learn from the items of `X`, and then describe them. `y` is ignored."""
        return self._fit(reader := self._reader(X))._transform(reader)

    def _fit(self, reader: Reader) -> Self:
        params = self._checked_params()
        _checks.cells(self.grid)
        conversion = self._surveyed(reader)
        planes = self._planes(reader, conversion, params["R"])
        self._learn(params, planes, len(reader) * (conversion.channels or 1), reader.threads)
        self.params_: dict[str, Any] = params
        self._remember(conversion)
        return self

    def _planes(self, reader: Reader, conversion: Conversion, radii: Any) -> Iterator[Planes]:
        """Yield each plane of the good items, and fail at the end if there were none."""
        # The cheapest descriptor with the same margin finds the items that have no features.
        plan = _core.Plan.histogram(_rings.rings(1, radii), "default", False)

        def checked(index: int, item: Planes) -> Planes:
            planes = conversion.apply(item).planes
            for _, problem, _ in _core.describe(plan, [planes], (), 1)[1]:
                raise ItemError(problem)
            return planes

        parts: Any = [reader]
        if is_lazy(reader.X):
            from .._dask import each_chunk

            parts = (self._reader(part.compute()) for part, _ in each_chunk(lambda x: x, reader))
        pixels = None
        for _, (pixels, inside) in (found for part in parts for found in part.each(checked)):
            masks = (
                [None] * len(pixels) if inside is None else np.broadcast_to(inside, pixels.shape)
            )
            yield from map(Planes, pixels, masks)
        if pixels is None:
            raise ValueError(NOTHING_DESCRIBED)
