"""Figures of features and of maps. They need Matplotlib: install the extra ``plot``."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.offsetbox import AnnotationBbox, DrawingArea, TextArea
from matplotlib.patches import Circle, Patch
from numpy.typing import ArrayLike, NDArray
from skimage.measure import regionprops
from sklearn.utils.validation import check_is_fitted

from . import _checks
from ._io import _items
from ._io._arrays import ItemError
from .feature import pattern_codes
from .feature._engine import _rings
from .learn import LCoLBP

__all__ = ["plot_anomalies", "plot_cooccurrence", "plot_histogram", "plot_segmentation"]


def plot_histogram(
    histogram: ArrayLike, P: int = 8, method: str = "uniform", *, ax: Axes | None = None
) -> Axes:
    """Draw one ring's histogram, with each pattern under its bar.

    A white sample is at least as bright as the centre, and a black one is darker.

    Parameters
    ----------
    histogram : (bins,) array_like
        The result of `sklbp.feature.lbp_histogram` for one ring.
    P : int, optional
        The ring's number of samples.
    method : {'uniform', 'nri_uniform', 'ror', 'default'}, optional
        The method that made the histogram.
    ax : matplotlib.axes.Axes, optional
        Where to draw: a new figure by default.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from skimage.data import brick
    >>> from sklbp.feature import lbp_histogram
    >>> from sklbp.plot import plot_histogram
    >>> ax = plot_histogram(lbp_histogram(brick()))
    """
    heights, codes = np.asarray(histogram), pattern_codes(P, method).tolist()
    if heights.shape != (len(codes),):
        raise ValueError(
            f"histogram must have shape ({len(codes)},) for P={P} and method={method!r}, got "
            f"{heights.shape}; pass one ring's block, with its P and method"
        )
    _checks.whole("the number of bins to draw", len(codes), 1, 256)
    if ax is None:
        ax = plt.subplots(figsize=(max(6, 0.3 * len(codes)), 3), layout="constrained")[1]
    ax.bar(range(len(codes)), heights)
    ax.set(
        xticks=[],
        xlim=(-0.6, len(codes) - 0.4),
        ylabel="count" if heights.dtype.kind in "iu" else "share",
    )
    side = min(30, 0.85 * ax.bbox.width * 72 / ax.figure.dpi / len(codes))
    for position, code in enumerate(codes):
        bits = _bits(code, int(P), method.lower())
        picture = (
            TextArea("other", textprops={"size": side / 3}) if bits is None else _ring(bits, side)
        )
        place: dict[str, Any] = {
            "xycoords": ("data", "axes fraction"),
            "boxcoords": "offset points",
        }
        ax.add_artist(
            AnnotationBbox(picture, (position, 0), (0, -side / 2 - 4), frameon=False, **place)
        )
    return ax


def _bits(code: int, P: int, method: str) -> list[bool] | None:
    """Return a pattern that has this code, or None for the code of all non-uniform ones."""
    if method in ("default", "ror"):
        return [bool(code >> p & 1) for p in range(P)]
    ones, turn = (code, 0) if method == "uniform" else divmod(code + P - 1, P)
    if method == "nri_uniform" and ones >= P:
        ones, turn = code - P * (P - 1) - 1 + P, 0
    return None if ones > P else [(p + turn) % P < ones for p in range(P)]


def _ring(bits: list[bool], side: float) -> DrawingArea:
    area = DrawingArea(side, side)
    dot = side * min(0.11, 1.1 / len(bits))
    for bit, angle in zip(bits, np.linspace(0, 2 * np.pi, len(bits), endpoint=False), strict=True):
        centre = (
            side / 2 + (side / 2 - dot) * np.cos(angle),
            side / 2 + (side / 2 - dot) * np.sin(angle),
        )
        area.add_artist(Circle(centre, dot, facecolor="w" if bit else "k", edgecolor="k", lw=0.5))
    return area


def plot_cooccurrence(
    model: LCoLBP, features: ArrayLike | None = None, *, axes: Sequence[Axes] | None = None
) -> list[Axes]:
    """Draw each ring's matrix of pattern pairs, with a dot on the bins that were learnt.

    Parameters
    ----------
    model : sklbp.learn.LCoLBP
        A fitted transformer.
    features : (bins,) array_like, optional
        One image's `sklbp.feature.local_cooccurrence_lbp`: by default, the learning images' mean.
    axes : sequence of matplotlib.axes.Axes, optional
        Where to draw, one for each ring: a new figure by default.

    Returns
    -------
    list of matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> from sklbp.learn import LCoLBP
    >>> from sklbp.plot import plot_cooccurrence
    >>> axes = plot_cooccurrence(LCoLBP().fit(load_textures(n_per_class=2)[0]))
    """
    if not isinstance(model, LCoLBP):
        raise TypeError(f"model must be a fitted LCoLBP, got {type(model).__name__}")
    check_is_fitted(model)
    rings = _rings.rings(model.params_["P"], model.params_["R"])
    mean: NDArray[np.float64] = model.sums_.mean(axis=0) / model.n_images_seen_
    values = mean if features is None else np.asarray(features, float)
    if values.shape != mean.shape:
        raise ValueError(f"features must have shape {mean.shape}, got {values.shape}")
    if axes is None:
        figure = plt.figure(figsize=(3.6 * len(rings) + 1, 3.8), layout="constrained")
        axes = list(figure.subplots(1, len(rings), squeeze=False)[0])
    if len(axes) != len(rings):
        raise ValueError(f"axes must be one for each of {len(rings)} rings, got {len(axes)}")
    kept, start = np.isin(np.arange(values.size), model.pattern_labels_), 0
    least = values.max() * 1e-5
    norm = LogNorm(least, values.max())
    for ax, ring in zip(axes, rings, strict=True):
        n = ring.points + 2
        block, start = slice(start, start + n * n), start + n * n
        shown = ax.imshow(values[block].reshape(n, n).clip(least), norm=norm)
        rows, cols = np.nonzero(kept[block].reshape(n, n))
        ax.scatter(cols, rows, s=200 / n, c="w", edgecolors="k", linewidths=0.4)
        ticks = range(0, n, max(1, ring.points // 4))
        title = f"P={ring.points}, R={ring.radius:g}: {len(rows)} of {n * n} kept"
        ax.set(title=title, xlabel="neighbour's code", ylabel="code", xticks=ticks, yticks=ticks)
    axes[0].figure.colorbar(shown, ax=list(axes), label="weighted share", shrink=0.8)
    return list(axes)


def plot_anomalies(
    image: Any,
    anomaly_map: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    channel_axis: int | None = -1,
    ax: Axes | None = None,
) -> Axes:
    """Draw an anomaly map over its image, with an outline around what is flagged.

    The tint starts at half the threshold, so a good image stays almost clear.

    Parameters
    ----------
    image : array_like or path
        An item, as the estimators take it.
    anomaly_map : (H, W) array_like
        Its map, from `sklbp.learn.TextureAnomalyDetector.anomaly_maps`.
    labels : (H, W) array_like of int, optional
        Its defects, from `sklbp.learn.TextureAnomalyDetector.defect_labels`. They are outlined and
        numbered. By default the outline is where the map passes 1.
    channel_axis : int or None, optional
        The axis of channels, if `image` is an array of three dimensions.
    ax : matplotlib.axes.Axes, optional
        Where to draw: a new figure by default.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from skimage.data import gravel
    >>> from sklbp.learn import TextureAnomalyDetector
    >>> from sklbp.plot import plot_anomalies
    >>> image = gravel()[256:]
    >>> image[100:103, 200:260] = 255
    >>> detector = TextureAnomalyDetector().fit([gravel()[:256]])
    >>> (heat,), (labels,) = detector.anomaly_maps([image]), detector.defect_labels([image])
    >>> ax = plot_anomalies(image, heat, labels=labels)
    """
    heat = np.asarray(anomaly_map)
    defects = None if labels is None else np.asarray(labels, int)
    if defects is not None and defects.shape != heat.shape:
        raise ValueError(
            f"labels must have the map's shape, {heat.shape}, got {defects.shape}; pass one item "
            "of each list"
        )
    ax, stride, extent = _backdrop(image, "anomaly_map", heat.shape, channel_axis, ax)
    rows, cols = (np.arange(0, side, stride) for side in heat.shape)

    def shown(values: NDArray[Any]) -> NDArray[Any]:
        """Return the highest value of each block, so that no small defect is lost."""
        return np.nan_to_num(np.fmax.reduceat(np.fmax.reduceat(values, rows, 0), cols, 1))

    heat = shown(heat)
    opacity = 0.5 * np.clip(2 * heat - 1, 0, 1)
    ax.imshow(heat, cmap="autumn_r", vmin=0.5, vmax=2, alpha=opacity, extent=extent)
    outlined, color = (heat, "red") if defects is None else (2.0 * shown(defects > 0), "cyan")
    if outlined.min() < 1 < outlined.max():
        ax.contour(cols, rows, outlined, [1], colors=color, linewidths=1.2)
    for region in [] if defects is None else regionprops(defects):
        top, left = region.bbox[:2]
        style: dict[str, Any] = {"ha": "right", "va": "bottom", "bbox": {"color": color, "pad": 1}}
        ax.annotate(str(region.label), (left, top), **style)
    return ax


def plot_segmentation(
    image: Any,
    labels: ArrayLike,
    *,
    names: Mapping[int, str] | None = None,
    channel_axis: int | None = -1,
    ax: Axes | None = None,
) -> Axes:
    """Tint an image by its labels. Each label always gets the same colour, and 0 gets none.

    Parameters
    ----------
    image : array_like or path
        An item, as the estimators take it.
    labels : (H, W) array_like of int
        Strokes, or a result of `sklbp.learn.TextureSegmenter.predict`.
    names : dict, optional
        A name for each label, to show in a legend.
    channel_axis : int or None, optional
        The axis of channels, if `image` is an array of three dimensions.
    ax : matplotlib.axes.Axes, optional
        Where to draw: a new figure by default.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from skimage.data import coins
    >>> from sklbp.plot import plot_segmentation
    >>> ax = plot_segmentation(coins(), 1 + (coins() > 120), names={1: "cloth", 2: "coin"})
    """
    labels = np.asarray(labels)
    ax, stride, extent = _backdrop(image, "labels", labels.shape, channel_axis, ax)
    shown = labels[::stride, ::stride].astype(int)
    # The ten strong colours come first. Label k has Matplotlib's colour "C(k - 1)".
    colors = plt.colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    tint = colors[(shown - 1) % 20]
    # Strokes hide little, and would be hard to see if they were faint.
    tint[..., 3] = (shown != 0) * (0.45 if (shown != 0).mean() > 0.2 else 1)
    ax.imshow(tint, extent=extent)
    if names:
        ax.legend(handles=[Patch(color=colors[(k - 1) % 20], label=names[k]) for k in names])
    return ax


def _backdrop(
    image: Any, name: str, shape: tuple[int, ...], channel_axis: int | None, ax: Axes | None
) -> tuple[Axes, int, tuple[float, float, float, float]]:
    """Draw an item. Return the axes, the stride of the pixels that are shown, and their extent."""
    try:
        planes = _items.read(image, None, channel_axis).pixels
    except ItemError as error:
        raise error.kind(f"image: {error}") from None
    if shape != planes.shape[1:]:
        hint = "; pass one item of the list" if len(shape) == 3 else ""
        raise ValueError(
            f"{name} must have the image's shape, {planes.shape[1:]}, got {shape}{hint}"
        )
    stride = -(-max(shape) // 2048)
    pixels = np.moveaxis(planes[:, ::stride, ::stride], 0, 2).astype(float)
    pixels = pixels if len(planes) == 3 else pixels.mean(axis=2)
    low, high = np.quantile(pixels[np.isfinite(pixels)], [0.002, 0.998])
    pixels = np.nan_to_num(((pixels - low) / (high - low or 1)).clip(0, 1))
    if ax is None:
        ax = plt.subplots(layout="constrained")[1]
    extent = (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    ax.imshow(pixels, cmap="gray", vmin=0, vmax=1, extent=extent)
    ax.set(xticks=[], yticks=[])
    return ax, stride, extent
