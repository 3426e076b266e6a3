"""The base of the transformers that learn their descriptor from the training images."""

from collections.abc import Callable
from typing import Any

from sklearn.utils.validation import check_is_fitted

from ... import _checks
from ..._io import _arrays
from ..._io._arrays import Array, ItemError
from ..._io._reader import Handed
from ...feature._engine._descriptor import Descriptor, Recipe
from ._base import ImageTransformer

NOTHING_DESCRIBED = "no item of X could be described, so there is nothing to learn from"


class Learner(ImageTransformer):
    """Learns one descriptor for every channel and cell. `grid` may therefore change after `fit`."""

    def _descriptor(self) -> Descriptor:
        """Return the descriptor that the fitted attributes define."""
        raise NotImplementedError

    def _recipe(self) -> Recipe:
        check_is_fitted(self, "params_")
        if self.n_channels_ != 1 and self.color == "gray":
            raise ValueError("color has changed since the last fit; call fit again")
        return Recipe(self._descriptor(), _checks.cells(self.grid)).checked()

    def _local_features(
        self, image: Any, mask: Any, channel_axis: int | None
    ) -> tuple[Recipe, Any, Any, int | None, Callable[[Array], Array]]:
        """Prepare one image for `describe_windows` or `describe_regions`, as `transform` would.

        Return the recipe; the image, mask and axis to describe; and the last step for the features.
        """
        axis = self.channel_axis if channel_axis is None else channel_axis
        reader = self._reader(Handed([(image, mask)], {"channel_axis": axis}))
        describer = self._describer(reader)
        if _arrays.is_chunked(image, mask):
            rounds = describer.conversion.rounds and image.dtype.kind == "f"
            if rounds or len(image.shape) != 2 or self.n_channels_ != 1:
                raise ValueError(
                    "a fitted transformer takes a chunked image only if it is grey, and holds "
                    "integers if the training images did; convert it first, or load it"
                )
            return describer.recipe, image, mask, None, self._finished
        try:
            pixels, inside = describer.conversion.apply(reader.read((image, mask))).planes
        except ItemError as error:
            raise error.kind(f"image: {error}") from None
        if describer.conversion.channels:
            return describer.recipe, pixels, inside, 0, self._finished
        inside = None if inside is None else inside.reshape(pixels.shape[1:])
        return describer.recipe, pixels[0], inside, None, self._finished
