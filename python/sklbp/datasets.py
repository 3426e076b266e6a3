"""Labelled images: from a folder, or cut from the photographs that ship with scikit-image."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from skimage import data, transform

from . import _checks

__all__ = ["load_folder", "load_textures"]

_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".mpo", ".pbm", ".pgm"}
    | {".png", ".pnm", ".ppm", ".ras", ".tga", ".tif", ".tiff", ".webp"}
    # These need a loader. Listing them gives an error that says so, not a smaller data set.
    | {".dcm", ".heic", ".heif"}
)


def load_folder(path: str | os.PathLike[str]) -> tuple[list[str], NDArray[np.str_]]:
    """List the images in a folder of classes.

    Each top-level folder is a class, and is searched to any depth. Images are known by their
    suffix, in either letter case. Hidden files, other files, and images outside any class are
    passed over. Nothing is read yet: the estimators of `sklbp.learn` take paths.

    Parameters
    ----------
    path : str or path-like
        The folder.

    Returns
    -------
    paths : list of str
        The images, sorted by class and then by path, in the same order on every system.
    labels : ndarray of str
        The name of each image's class.

    Examples
    --------
    >>> from sklbp.datasets import load_folder
    >>> paths, labels = load_folder("KTH_TIPS")  # doctest: +SKIP
    """
    root = Path(path).expanduser()
    found = [
        (str(file), folder.name)
        for folder in _entries(root)
        if folder.is_dir()
        for file in _images(folder, frozenset([root.resolve()]))
    ]
    if not found:
        raise ValueError(
            f"{str(root)!r} has no images in subfolders; give each class a folder of its own, "
            "such as 'wood/01.png'"
        )
    return [file for file, _ in found], np.array([label for _, label in found])


def _entries(folder: Path) -> list[Path]:
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if not name.startswith((".", "__MACOSX", "@eaDir"))]


def _images(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Yield the images below `folder`. Links are followed, unless they lead back `above`."""
    if (real := folder.resolve()) not in above:
        for entry in _entries(folder):
            if entry.is_dir():
                yield from _images(entry, above | {real})
            elif entry.suffix.lower() in _SUFFIXES:
                yield entry


def load_textures(
    *, n_per_class: int = 40, size: int = 96, random_state: int | None = 0
) -> tuple[NDArray[np.uint8], NDArray[np.str_]]:
    """Cut turned and rescaled tiles from four photographs: brick, grass, gravel and moon.

    The photographs ship inside scikit-image, so nothing is downloaded. Tiles of one class may
    overlap: this is data to try things on, not to compare methods with.

    Parameters
    ----------
    n_per_class : int, optional
        The number of tiles from each photograph.
    size : int, optional
        A tile's side, at most 256.
    random_state : int, optional
        The seed for the tiles' places, their angles, and their scales from 0.8 to 1.25.

    Returns
    -------
    images : (4 * n_per_class, size, size) ndarray of uint8
        The tiles.
    labels : ndarray of str
        The name of each tile's photograph.

    Examples
    --------
    >>> from sklbp.datasets import load_textures
    >>> images, labels = load_textures()
    >>> images.shape, str(labels[0])
    ((160, 96, 96), 'brick')
    """
    count, size = _checks.whole("n_per_class", n_per_class), _checks.whole("size", size, 1, 256)
    names = ["brick", "grass", "gravel", "moon"]
    rng = np.random.default_rng(random_state)
    images = np.empty((len(names), count, size, size), np.uint8)
    to_centre = transform.SimilarityTransform(translation=(-size / 2, -size / 2))
    for name, tiles in zip(names, images, strict=True):
        photo = getattr(data, name)().astype(float)
        for tile in tiles:
            scale, angle = 1.25 ** rng.uniform(-1, 1), rng.uniform(0, 2 * np.pi)
            reach = scale * size / 2**0.5 + 2
            place = rng.uniform(reach, min(photo.shape) - reach, 2)
            move = transform.SimilarityTransform(scale=scale, rotation=angle, translation=place)
            tile[:] = transform.warp(
                photo, to_centre + move, output_shape=tile.shape, order=3
            ).round()
    return images.reshape(-1, size, size), np.repeat(names, count)
