"""The papers' databases, and what the papers do to their images."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from sklbp._io.formats import read_image
from sklbp.datasets import load_folder

NAMES = ("kth_tips", "brodatz", "corel1k", "orl_faces")


def load(root, name):
    """Return the 8-bit grey or RGB images of one database, and their labels."""
    if name == "kth_tips_dim":
        images, labels = load(root, "kth_tips")
        return [as_bytes(image / 4) for image in images], labels
    if not name.startswith("brodatz"):
        paths, labels = load_folder(Path(root, name))
        return [read_image(path) for path in paths], labels
    # Each sheet is a class, cut into 9 tiles, or into 16 if more are needed.
    sheets, count = sorted(Path(root, "brodatz").glob("*.gif")), 4 if name == "brodatz_16" else 3
    side = 640 // count
    tiles = [
        read_image(sheet)[: count * side, : count * side]
        .reshape(count, side, count, side)
        .swapaxes(1, 2)
        for sheet in sheets
    ]
    names = np.repeat([sheet.stem for sheet in sheets], count**2)
    return list(np.reshape(tiles, (-1, side, side))), names


def images_in(folder, pattern="*"):
    return [np.asarray(Image.open(path)) for path in sorted(folder.glob(pattern))]


def as_bytes(values):
    return values.round().clip(0, 255).astype("u1")


def resized(picture, factor):
    return picture.resize([round(side * factor) for side in picture.size], Image.Resampling.BICUBIC)


def rotated(image, rng):
    """Enlarge by half, turn by any angle, and crop the centre to the original size."""
    turned = resized(Image.fromarray(image), 1.5).rotate(
        rng.uniform(0, 360), Image.Resampling.BICUBIC
    )
    rows, cols = image.shape[:2]
    top, left = (turned.height - rows) // 2, (turned.width - cols) // 2
    return np.asarray(turned)[top : top + rows, left : left + cols]


def rescaled(image, rng):
    return np.asarray(resized(Image.fromarray(image), rng.choice(np.linspace(0.6, 3, 13))))


def noisy(variance):
    def add_noise(image, rng):
        return as_bytes(image + rng.normal(0, 255 * variance**0.5, image.shape))

    return add_noise


def compressed(quality):
    def compress(image, rng):
        file = io.BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=quality)
        return np.asarray(Image.open(file))

    return compress


def blurred(sigma):
    return lambda image, rng: as_bytes(ndimage.gaussian_filter(image / 1, sigma, axes=(0, 1)))


def zoomed(factor):
    return lambda image, rng: np.asarray(resized(Image.fromarray(image), factor))


def shaded(image, rng):
    """Darken towards the corners, which keep half of their brightness."""
    y, x = (np.linspace(-1, 1, side) ** 2 for side in image.shape[:2])
    return as_bytes((image.T * (1 - np.add.outer(x, y) / 4)).T)


def with_hot_pixels(image, rng):
    """Store the image in 16 bits, and set ten pixels to the largest value."""
    image = image.astype("u2")
    image[rng.integers(len(image), size=10), rng.integers(image.shape[1], size=10)] = 65535
    return image


#: These change every image, in training and in testing.
CHANGES = {
    "clean": lambda image, rng: image,
    "rotated": rotated,
    "rescaled": rescaled,
    **{f"noise-{variance}": noisy(variance) for variance in (0.02, 0.04, 0.06, 0.08, 0.1)},
    **{f"jpeg-{quality}": compressed(quality) for quality in (90, 70, 50, 30)},
}
#: These change the test images alone, as another camera would.
CAMERAS = {
    "blur-0.7": blurred(0.7),
    "blur-1.2": blurred(1.2),
    "test-jpeg-50": compressed(50),
    "noise-sigma-5": noisy((5 / 255) ** 2),
    "zoom-0.8": zoomed(0.8),
    "zoom-1.3": zoomed(1.3),
    "half-exposure": lambda image, rng: as_bytes(image / 2),
    "dark-corners": shaded,
    "hot-pixels": with_hot_pixels,
}
#: So do these.
INVERSIONS = {
    "inverted": lambda image, rng: 255 - image,
    "inverted-sqrt": lambda image, rng: 255 - np.sqrt(image, dtype=float),
}


def changed(images, condition):
    rng = np.random.default_rng(0)
    return [(CHANGES | CAMERAS | INVERSIONS)[condition](image, rng) for image in images]


def splits(labels, count, first_seed=0):
    """Yield masks of the training images: half of each class, as 40 of 81 and 5 of 9."""
    for seed in range(first_seed, first_seed + count):
        rng, train = np.random.default_rng(seed), np.zeros(len(labels), bool)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            half = (len(members) + (len(members) < 10)) // 2
            train[rng.choice(members, half, replace=False)] = True
        yield train
