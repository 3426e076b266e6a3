"""Which axis of an item holds its channels. Arrays, and files that do not say, follow one rule."""

from ._arrays import NAMES

#: How a message says to describe each channel, whichever estimator it comes from.
EACH_CHANNEL = "color='channels' (for TextureClassifier, features=SurfaceLBP(color='channels'))"
ONE_SLICE = (
    "pass its slices as separate items, as in list(tifffile.imread(path)); for features of the "
    "whole volume, use DescriptorTransformer(lbp_top)"
)
#: What `X` should be, for items with this many dimensions of space.
EXPECTED = {
    2: "X must be a sequence of images or paths, or an (N, H, W) or (N, H, W, C) array",
    3: "X must be a sequence of volumes or paths, or an (N, Z, H, W) or (N, Z, H, W, C) array",
}


def named_axis(shape: tuple[int, ...], axes: str, ndim: int) -> int | None:
    """Return the axis of channels in a file that names its `axes`."""
    if (found := len(axes.removesuffix("C"))) == ndim:
        return -1 if axes.endswith("C") else None
    if ndim == 2:
        raise ValueError(f"it is a volume of shape {shape}, not an image; {ONE_SLICE}")
    hint = "; if its channels are really slices, pass loader=tifffile.imread" * (axes == "YXC")
    kind = "several volumes" if found > ndim else "an image"
    raise ValueError(f"it holds {kind} of shape {shape}, not one volume{hint}")


def unnamed_axis(shape: tuple[int, ...], channel_axis: int | None, ndim: int) -> int | None:
    """Return the axis of channels in an array. Refuse a shape that was probably not meant."""
    if ndim == 2 and len(shape) > 2 + (channel_axis is not None):
        raise ValueError(f"it is a volume of shape {shape}, not an image; {ONE_SLICE}")
    is_like_colors = len(shape) == ndim and shape[-1] in (3, 4)
    if is_like_colors and ndim == 3 and channel_axis is not None:
        raise ValueError(
            f"its shape is {shape}, like a colour image's; for a volume, pass channel_axis=None"
        )
    # Iterating over one colour image gives its rows, each with three or four columns.
    if not ndim <= len(shape) <= ndim + (channel_axis is not None) or (
        is_like_colors and ndim == 2
    ):
        name = NAMES[ndim]
        raise ValueError(
            f"{EXPECTED[ndim]}, but this item has shape {shape}; pass [{name}] for one {name}"
        )
    if len(shape) == ndim or channel_axis is None:
        return None
    if channel_axis == 1 and shape[0] <= 4 < shape[1]:
        raise ValueError(
            f"its shape is {shape}, and channel_axis counts the axes of one item, not of X; pass "
            "channel_axis=0"
        )
    # Channels are far fewer than rows and columns, or else the image is a square patch.
    rows, cols, last = shape[-3:]
    if channel_axis != -1 or last <= max(4, min(rows, cols) / 2) or 4 < rows == cols != last:
        return int(channel_axis)
    if shape[0] == 1:
        return 0
    raise ValueError(
        f"its shape is {shape}; {f'if it is a volume, {ONE_SLICE}. ' * (ndim == 2)}If its channels "
        f"are first, pass channel_axis=0, or if they are last, channel_axis={ndim}. Unless they "
        f"are RGB, an estimator that has color also needs {EACH_CHANNEL}"
    )
