"""The suites of `speed.py` that time windows, labels and volumes."""

import warnings
from functools import partial

import numpy as np
from scipy import ndimage
from skimage.feature import local_binary_pattern

from sklbp import feature
from timing import Case, photo


def each_window(descriptor, image, window, step):
    """Describe every window as an image of its own."""
    for row in np.lib.stride_tricks.sliding_window_view(image, (window, window))[::step, ::step]:
        for each in row:
            descriptor(each, workers=1)


def windows():
    """One core, 512x512 in 8 bits, a step of 8; ns for each pixel."""
    image = photo(512)
    padded = np.pad(image, (16, 15), "reflect")
    for function in feature.surface_lbp, feature.local_cooccurrence_lbp, feature.sorted_lbp:
        call = partial(feature.describe_windows, image, function, step=8, workers=1)
        label, small = (
            f"`describe_windows`, `{function.__name__}`, window",
            partial(call, window=32),
        )
        peer = partial(each_window, function, padded, 32, 8)
        yield Case(f"{label} 32", "each window as an image", small, peer, image.size)
        yield Case(f"{label} 256", "window 32", partial(call, window=256), small, image.size)


def label_images(side):
    """Return about 5000 labels in three shapes, by name."""
    y, x = np.ogrid[:side, :side]
    pitch = side // 71
    squares = (y // pitch * 73 + x // pitch + 1).astype(np.int32)
    discs = squares * (np.hypot(y % pitch - pitch / 2, x % pitch - pitch / 2) < 0.28 * pitch)
    slanting = ((y + x) // 8 * 5 + y * 5 // side + 1).astype(np.int32)
    return {"discs": discs, "squares that fill the image": squares, "slanting stripes": slanting}


def labels():
    """One core, 4096x4096 in 8 bits, against our own plain calls; ns for each pixel."""
    image = photo(4096)
    warnings.filterwarnings("ignore", ".*labels are too small")
    functions = feature.surface_lbp, feature.local_cooccurrence_lbp, feature.sorted_lbp
    for name, cells in label_images(4096).items():
        for function in *functions, feature.lbp_histogram:
            ours = partial(
                feature.describe_regions, cells, image, function, context=True, workers=1
            )
            label = f"`context=True`, `{function.__name__}`, {name}"
            yield Case(
                label, "the plain call", ours, partial(function, image, workers=1), image.size
            )
    y, x = np.ogrid[:4096, :4096]
    stripes = (y + x) // 40 + 1, np.broadcast_to(x // 40 + 1, image.shape).copy()
    slanting, upright = (
        partial(feature.describe_regions, each, image, workers=1) for each in stripes
    )
    label = "`describe_regions`, slanting stripes 40 pixels wide"
    yield Case(label, "upright ones", slanting, upright, image.size)
    quarter = partial(
        feature.describe_regions, stripes[0][:2048, :2048], image[:2048, :2048], workers=1
    )
    yield Case(
        label,
        "a quarter of the image, 4 times",
        slanting,
        lambda: [quarter() for _ in range(4)],
        image.size,
    )


def skimage_top(volume):
    """Return LBP-TOP as scikit-image's users compute it."""
    return [
        sum(
            np.bincount(
                local_binary_pattern(plane, 8, 1, "nri_uniform").astype(int).ravel(), minlength=59
            )
            for plane in np.moveaxis(volume, axis, 0)
        )
        for axis in range(3)
    ]


def volumes():
    """A volume of 200x256x256, on one core unless stated; ns for each voxel."""
    volume = ndimage.uniform_filter1d(photo(200 * 256, 256).reshape(200, 256, 256), 3, axis=0)
    deep = volume * np.uint16(250) + np.random.default_rng(0).integers(0, 250, volume.shape, "u2")
    plain = partial(feature.lbp_top, volume, workers=1)
    for name, voxels in {"8 bits": volume, "16 bits": deep}.items():
        ours, peer = partial(feature.lbp_top, voxels, workers=1), partial(skimage_top, voxels)
        yield Case(f"`lbp_top`, {name}", "scikit-image + bincount", ours, peer, volume.size)
    others = {
        "all cores": partial(feature.lbp_top, volume),
        "Fortran order": partial(feature.lbp_top, np.asfortranarray(volume), workers=1),
        "float32": partial(feature.lbp_top, volume.astype("f4"), workers=1),
        "a mask": partial(plain, mask=ndimage.uniform_filter(volume, 9) > 90),
        "a 4x4x4 grid": partial(plain, grid=4),
        "`spacing=(1, 0.4, 0.4)`": partial(plain, spacing=(1, 0.4, 0.4)),
    }
    for name, ours in others.items():
        yield Case(f"`lbp_top`, {name}", "8 bits", ours, plain, volume.size)
