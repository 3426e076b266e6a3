"""Labelled images: from a folder, or cut from the photographs that ship with scikit-image."""

import itertools
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import data, transform

from . import _checks
from ._io.formats import SUFFIXES

__all__ = ["load_folder", "load_textures"]

#: The suffixes that count as images. The last three need a loader: they are listed so that the user
#: gets an error that says so, instead of silently getting a smaller data set.
_LISTED = SUFFIXES | {".dcm", ".heic", ".heif"}
#: A folder that holds only such files (documents, code or annotations) is not a class.
_DOCUMENTS = {".md", ".rst", ".pdf", ".html", ".py", ".ipynb", ".json", ".xml", ".yaml", ".yml"}
#: Text tables seldom hold images, but they can, so a folder of them gives a warning.
_TABLES = {".txt", ".csv"}
_CLUTTER = (".", "__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini")
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|test(ing)?|val(id(ation)?)?|eval|dev)(set)?(?![a-z])")


def load_folder(
    path: str | os.PathLike[str], *, suffixes: str | Iterable[str] | None = None
) -> tuple[list[str], NDArray[np.str_]]:
    """List the images in a folder of classes.

    Each top-level folder is a class, and is searched to any depth. Images are recognised by their
    suffix, in either letter case. Hidden files, other files, and images outside any class are
    skipped. No file is read here, since the estimators of `sklbp.learn` take paths.

    No class is dropped silently. A folder with no images is an error if it has files of an unknown
    kind, and gives a warning if it is empty or has only text tables.

    Parameters
    ----------
    path : str or path-like
        The folder.
    suffixes : str or sequence of str, optional
        More suffixes to list, such as ``[".czi"]``, for files that a `loader` will read.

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
    listed = (*_LISTED, *_normalized(suffixes))
    classes = {}
    for folder in filter(Path.is_dir, _entries(root)):
        files = list(_files(folder, frozenset([root.resolve()])))
        classes[folder] = [file for file in files if file.name.lower().endswith(listed)]
        if not classes[folder]:
            _report_no_images(folder, {file.suffix.lower() for file in files}, listed)
    _check_not_split(classes)
    found = [(str(file), folder.name) for folder, images in classes.items() for file in images]
    if not found:
        raise ValueError(
            f"{str(root)!r} has no images in subfolders; give each class a folder of its own, "
            "such as 'wood/01.png'"
        )
    return [file for file, _ in found], np.array([label for _, label in found])


def _normalized(suffixes: Any) -> list[str]:
    """Return each suffix in lower case and with its dot."""
    given = [] if suffixes is None else [suffixes] if isinstance(suffixes, str) else suffixes
    given = list(given) if np.iterable(given) else [given]
    if not all(isinstance(suffix, str) for suffix in given):
        raise TypeError(f"suffixes must be strings, such as ['.czi'], got {suffixes!r}")
    return ["." + suffix.lower().lstrip("*.") for suffix in given]


def _report_no_images(folder: Path, found: set[str], listed: tuple[str, ...]) -> None:
    """Raise or warn about a folder with no images, unless it holds only documents."""
    if unknown := found - _DOCUMENTS - _TABLES:
        wanted = sorted({*unknown, *listed} - _LISTED - {""})
        advice = f"pass suffixes={wanted}, and give the estimator a loader"
        raise ValueError(
            f"{str(folder)!r} has no images of a known kind. If it is a class, "
            f"{'give its files a suffix' if unknown == {''} else advice}; if not, move it out"
        )
    if not found or found & _TABLES:
        warnings.warn(f"{str(folder)!r} has no images, so it is not a class", stacklevel=3)


def _check_not_split(classes: dict[Path, list[Path]]) -> None:
    """Refuse folders such as train/ and test/ that have class folders in common."""
    splits = [folder for folder in classes if _SPLIT.search(folder.name.lower())]
    inner = {
        split: {
            image.relative_to(split).parts[0] for image in classes[split] if image.parent != split
        }
        for split in splits
    }
    for first, second in itertools.combinations(splits, 2):
        if inner[first] & inner[second]:
            raise ValueError(
                f"{first.name!r} and {second.name!r} hold the same class folders, so they are "
                f"parts of a data set, not classes; pass one of them, such as {str(second)!r}"
            )


def _entries(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(_CLUTTER)]


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Yield the files below `folder`. Follow links, except back to the parent folders `above`."""
    if (real := folder.resolve()) not in above:
        for entry in _entries(folder):
            if entry.is_dir():
                yield from _files(entry, above | {real})
            else:
                yield entry


def load_textures(
    *, n_per_class: int = 40, size: int = 96, random_state: int | None = 0
) -> tuple[NDArray[np.uint8], NDArray[np.str_]]:
    """Cut turned and rescaled tiles from four photographs: brick, grass, gravel and moon.

    The photographs ship inside scikit-image, so nothing is downloaded. Tiles of one class may
    overlap, so use them to try the library out, and not to compare methods.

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
