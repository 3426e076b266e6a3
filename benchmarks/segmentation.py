"""Measure the segmenter, or a forest on ilastik's features, and print Markdown tables.

The folder of databases holds segmentation/ and brodatz/, as docs/segmenter.md describes.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from threadpoolctl import threadpool_limits

from segmentation_peer import Forest
from sklbp.learn import TextureSegmenter

#: Changes to the test images alone. Their results are rounded to 8 bits again.
DRIFTS = {
    "gain 0.8": lambda image, _: image * 0.8,
    "gain 1.2": lambda image, _: image * 1.2,
    "blur 0.8": lambda image, _: ndimage.gaussian_filter(image.astype(float), 0.8),
    "noise 5": lambda image, rng: image + rng.normal(0, 5, image.shape),
}


def load(folder, pattern="*"):
    return [np.asarray(Image.open(path)) for path in sorted(folder.glob(pattern))]


def as_bytes(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


def drifted(images, name):
    rng = np.random.default_rng(0)
    return [as_bytes(DRIFTS[name](image, rng)) for image in images]


def ious(truth, found):
    """Return each class's intersection over union in percent, with all the pixels pooled."""
    truth, found = np.ravel(truth), np.ravel(found)
    pairs = [(truth == label, found == label) for label in range(1, truth.max() + 1)]
    return [100 * np.count_nonzero(a & b) / np.count_nonzero(a | b) for a, b in pairs]


def report(label, figures):
    """Print the mean of some figures, and their range."""
    spread = f" ({min(figures):.0f} to {max(figures):.0f})" if len(figures) > 1 else ""
    print(f"| {label} | {np.mean(figures):.1f}{spread} |", flush=True)


def crop_of(labels, start):
    """Return the labels of one 128x128 square, in place."""
    square, kept = np.s_[start : start + 128, start : start + 128], np.zeros_like(labels)
    kept[square] = labels[square]
    return kept


def micrographs(name, make, root):
    """Learn from the training images, and report the mean IoU of the test images."""
    folder = root / "segmentation" / name
    (X, y), (tests, truth) = (
        [load(folder / part / kind) for kind in ("images", "labels")] for part in ("train", "test")
    )

    def mean_ious(models, images=tests):
        return [np.mean(ious(truth, model.predict(images))) for model in models]

    drawn = [
        make().fit([image], [strokes])
        for k, image in enumerate(X)
        for strokes in load(folder / "train/strokes", f"{k:03}_*")
    ]
    report(f"{name}: one image's strokes", mean_ious(drawn))
    full = [make().fit(X, y)]
    report(f"{name}: four images in full", mean_ious(full))
    if name != "super2":
        return
    singles = [([image], [labels]) for image, labels in zip(X, y, strict=True)]
    report(f"{name}: one image in full", mean_ious(make().fit(*each) for each in singles))
    crops = [
        (image, [crop_of(*labels, start)]) for image, labels in singles for start in (128, 320)
    ]
    report(f"{name}: one crop", mean_ious(make().fit(*each) for each in crops))
    # From here on, each image has only its first set of strokes.
    for label, models in ("first strokes", drawn[::3]), ("four images in full", full):
        clean = np.array(mean_ious(models))
        for drift in DRIFTS:
            loss = clean - mean_ious(models, drifted(tests, drift))
            report(f"{name}: {label}, points lost to {drift}", loss)
    shares = []
    for model in drawn[::3]:
        odds = np.array(model.predict_proba(tests))
        is_right, is_sure = model.classes_[odds.argmax(axis=3)] == truth, odds.max(axis=3) > 0.9
        shares.append([100 * is_sure.mean(), 100 * is_right[is_sure].mean()])
    for label, own in zip(["over 0.9", "of those, right"], np.transpose(shares), strict=True):
        report(f"{name}: first strokes, % of pixels {label}", own)


def outex(make, root):
    """Report the percentage of pixels that are right in the mosaic that has the strokes."""
    folder, right = root / "segmentation/outex", []
    for image, truth, strokes in zip(
        *(load(folder / kind) for kind in ("images", "labels", "strokes")), strict=True
    ):
        versions = [image, *(drifted([image], drift)[0] for drift in DRIFTS)]
        found = make().fit([image], [strokes]).predict(versions)
        right.append([100 * np.mean(each == truth) for each in found])
    clean, *others = np.transpose(right)
    report("outex: % right", clean)
    report("outex: % right, odd mosaics", clean[1::2])
    for drift, own in zip(DRIFTS, others, strict=True):
        report(f"outex: points lost to {drift}", clean - own)


if __name__ == "__main__":
    suites = {name: partial(micrographs, name) for name in ("super2", "ebc2")}
    suites |= {suite.__name__: suite for suite in [outex]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder of databases")
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument("--forest", action="store_true", help="measure the forest instead")
    arguments = parser.parse_args()
    make = Forest if arguments.forest else partial(TextureSegmenter, n_jobs=1)
    print("| Case | Mean (range) |\n| --- | --- |")
    with threadpool_limits(1):
        for name in arguments.suites:
            suites[name](make, arguments.root)
