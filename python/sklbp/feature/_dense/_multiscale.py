"""Dense features: what the texture is like around each pixel, at several scales."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import _checks, _core
from ..._io import _arrays
from ..._io._arrays import Array, Planes
from .._engine import _rings
from ._units import Units, sample_of, units_of, windows

RADII = (1, 2, 4, 8)
#: Each radius starts with its level and its two extremes. Its other features are never negative.
SIGNED = 3


class View(NamedTuple):
    """Which dense features are taken, and over which windows."""

    window: int
    step: int
    radii: Sequence[int] = RADII
    differences: bool = True
    patterns: bool = True
    color: bool = True

    @property
    def reach(self) -> int:
        """How far from its centre a window reads: to its edge, then a ring, then the smoothing."""
        return self.window // 2 + 2 * max(self.radii)

    def of(self, region: Planes, units: Units, threads: int | None = 1) -> Array:
        """Return the features of each window.

        One that has too few codes at some radius takes those of the nearest that has enough, if
        that is within reach, and otherwise gets NaN. That holds outside the region too.
        """
        planes, inside = region
        if len(planes) == 1:
            return self._of_planes(planes, inside, units, units.centers[0], threads)
        dtype = np.float32 if planes.itemsize <= 2 else np.float64
        # What lies outside the region may be anything.
        with np.errstate(invalid="ignore", over="ignore"):
            planes = np.subtract(planes, units.centers[:, None, None], dtype=dtype, order="C")
            grey = planes.mean(axis=0, keepdims=True)
            # The last channel follows from the others.
            tints = planes[:-1] - grey if self.color else None
        features = self._of_planes(grey, inside, units, 0, threads)
        if tints is None:
            return features
        plain = self._replace(differences=False, patterns=False)
        return np.dstack([features, plain._of_planes(tints, inside, units, 0, threads)])

    def _of_planes(
        self, planes: Array, inside: Array | None, units: Units, center: float, threads: int | None
    ) -> Array:
        plan = _core.Plan.dense(
            _rings.rings(8, self.radii),
            center,
            units.spread,
            [units.contrasts[radius] for radius in self.radii],
            (self.differences, self.patterns),
        )
        features = windows(plan, Planes(planes, inside), self.window, self.step, threads)
        blocks = features.reshape(*features.shape[:2], len(planes), len(self.radii), -1)
        np.sqrt(blocks[..., SIGNED:], out=blocks[..., SIGNED:])
        if inside is not None:
            # Levels need no ring, so the same windows have them at every radius.
            for part in blocks[..., 0], *np.moveaxis(blocks[..., 1:], 3, 0):
                fill_from_nearest(part, np.isnan(part[:, :, 0, 0]), self.reach / self.step + 1.5)
        return features


def fill_from_nearest(values: Array, is_missing: Array, most: float = np.inf) -> None:
    """Give each missing entry of a map the values of the nearest other, up to `most` away."""
    if is_missing.any() and not is_missing.all():
        from scipy import ndimage

        targets = np.nonzero(is_missing)
        nearest = ndimage.distance_transform_edt(
            is_missing, return_distances=False, return_indices=True
        )[:, is_missing]
        is_near = np.hypot(*(nearest - targets).astype(np.float32)) <= most
        values[targets[0][is_near], targets[1][is_near]] = values[*nearest[:, is_near]]


def multiscale_lbp_features(
    image: ArrayLike,
    *,
    step: int = 4,
    window: int = 16,
    R: int | Sequence[int] = RADII,
    reference: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    workers: int | None = None,
) -> Array:
    """Describe the pattern, orientation, contrast, brightness and colour around each pixel.

    This is the counterpart for textures of ``skimage.feature.multiscale_basic_features``. With
    ``step=1`` it works in ``skimage.future.fit_segmenter``. Windows lie as in `describe_windows`.
    `sklbp.learn.TextureSegmenter` and `sklbp.learn.TextureAnomalyDetector` are built on it.

    Parameters
    ----------
    image : (H, W) array_like
        A grey image of any real type, or one with channels. A masked array's mask is honoured.
    step : int, optional
        The distance between windows. The result shrinks by its square.
    window : int, optional
        The side of the window that the features are averaged over, at most 1024.
    R : int or sequence of int, optional
        The radii, each at most 64.
    reference : array_like, optional
        The image whose typical brightness and contrast are the units: by default `image` itself.
        To compare several images, give them all one reference, with their type and channels.
    mask : (H, W) array_like of bool, optional
        True inside the region. Nothing outside the region changes its features.
    channel_axis : int, optional
        The axis of channels. Texture is taken from their mean, and colour from the rest.
    workers : int, optional
        The number of threads: all cores by default. It never changes the result.

    Returns
    -------
    (ceil(H / step), ceil(W / step), features) ndarray of float32
        110 features for each radius: the level, 2 extremes, 8 differences, 59 patterns and 40
        strengths. Then, for each channel but the last, 3 for each radius. They are NaN outside the
        mask, and for a radius that no nearby part of the mask has room for.

    Examples
    --------
    >>> from skimage import data
    >>> from sklbp.feature import multiscale_lbp_features
    >>> multiscale_lbp_features(data.brick()).shape
    (128, 128, 440)
    >>> multiscale_lbp_features(data.astronaut(), R=(1, 3), step=8, channel_axis=-1).shape
    (64, 64, 232)
    """
    radii = [_checks.whole("R", radius, 1, 64) for (radius,) in _rings.broadcast(R=R)]
    view = View(_checks.whole("window", window, 1, 1024), _checks.whole("step", step), radii)
    threads = _checks.threads(workers)
    region = typical = _region("image", image, mask, channel_axis, radii)
    if reference is not None:
        typical = _region("reference", reference, None, channel_axis, radii)
        if len(typical[0]) != len(region[0]):
            raise ValueError(
                f"reference must have the image's {len(region[0])} channels, got {len(typical[0])}"
            )
    features = view.of(region, units_of([sample_of(typical, widest=max(radii))], radii), threads)
    if region[1] is not None:
        features[~region[1][:: view.step, :: view.step]] = np.nan
    return features


def _region(
    name: str, image: ArrayLike, mask: ArrayLike | None, axis: int | None, radii: Sequence[int]
) -> Planes:
    planes, inside = _arrays.as_region(image, mask, axis, name)
    if min(planes.shape[-2:]) < (least := 2 * max(radii) + 1):
        raise ValueError(
            f"{name} must be at least {least}x{least} for R={max(radii)}, got shape "
            f"{planes.shape[-2:]}; use smaller radii"
        )
    if inside is not None:
        inside = np.asarray(inside.all(axis=0) if inside.ndim == 3 else inside, bool)
        if not inside.any():
            raise ValueError(f"the mask of {name} is empty")
    return Planes(planes if planes.ndim == 3 else planes[None], inside)
