"""Measure the segmenter, or a forest on ilastik's features, and print Markdown tables.

The folder of databases holds segmentation/ and brodatz/, as docs/segmenter.md describes.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, spatial
from threadpoolctl import threadpool_limits

from databases import as_bytes, images_in
from segmentation_peer import Forest
from sklbp.learn import TextureSegmenter
from timing import Case, photo

#: Changes to the test images alone. Their results are rounded to 8 bits again.
DRIFTS = {
    "gain 0.8": lambda image, _: image * 0.8,
    "gain 1.2": lambda image, _: image * 1.2,
    "blur 0.8": lambda image, _: ndimage.gaussian_filter(image.astype(float), 0.8),
    "noise 5": lambda image, rng: image + rng.normal(0, 5, image.shape),
}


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
        [images_in(folder / part / kind) for kind in ("images", "labels")]
        for part in ("train", "test")
    )

    def mean_ious(models, images=tests):
        return [np.mean(ious(truth, model.predict(images))) for model in models]

    drawn = [
        make().fit([image], [strokes])
        for k, image in enumerate(X)
        for strokes in images_in(folder / "train/strokes", f"{k:03}_*")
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
        *(images_in(folder / kind) for kind in ("images", "labels", "strokes")), strict=True
    ):
        versions = [image, *(drifted([image], drift)[0] for drift in DRIFTS)]
        found = make().fit([image], [strokes]).predict(versions)
        right.append([100 * np.mean(each == truth) for each in found])
    clean, *others = np.transpose(right)
    report("outex: % right", clean)
    report("outex: % right, odd mosaics", clean[1::2])
    for drift, own in zip(DRIFTS, others, strict=True):
        report(f"outex: points lost to {drift}", clean - own)


def brodatz(make, root):
    """Report as `outex` does on its layouts and strokes, each with five of Brodatz's textures."""
    labels, strokes = (
        images_in(root / "segmentation/outex" / kind) for kind in ("labels", "strokes")
    )
    paths, right = np.random.default_rng(0).permutation(sorted(root.glob("brodatz/*.gif"))), []
    for truth, drawn, five in zip(labels, strokes, paths[:100].reshape(20, 5), strict=True):
        textures = [np.asarray(Image.open(path).convert("L"))[:512, :512] for path in five]
        image = np.choose(truth - 1, textures)
        right.append(100 * np.mean(make().fit([image], [drawn]).predict([image])[0] == truth))
    report("brodatz: % right", right)


def grains(width, seed):
    """Return noisy grains with dark boundaries of this width, and the boundaries' labels."""
    rng = np.random.default_rng(seed)
    grain = spatial.KDTree(rng.uniform(0, 256, (40, 2))).query(np.dstack(np.mgrid[:256, :256]))[1]
    is_line = ndimage.morphological_gradient(grain, width + 1) > 0
    image = rng.normal(150, 8, 40)[grain] - 50 * is_line
    return image, 1 + is_line


def drawings(make, _):
    """Report on drawn images: thin lines, and phases that differ in brightness alone."""
    rng = np.random.default_rng(0)

    def noisy(image, sigma):
        return as_bytes(rng.normal(image, sigma))

    for width in 1, 2:
        (image, labels), (new, truth) = grains(width, 2), grains(width, 3)
        for sigma in 10, 15:
            found = make().fit([noisy(image, sigma)], [labels]).predict([noisy(new, sigma)])
            report(f"lines of {width}, 50 levels deep, in noise of {sigma}", ious(truth, found)[1:])
    y, x = np.mgrid[:256, :256]
    layouts = {
        "half": x >= 128,
        "3% as a corner": (y < 44) & (x < 44),
        "3% as a band": x < 8,
        "3% as nine discs": np.hypot(y % 85 - 42, x % 85 - 42) < 8.4,
    }
    for name, is_bright in layouts.items():
        right = []
        for gap in 20, 60:
            model = make().fit([noisy(100 + gap * is_bright, 10)], [1 + is_bright])
            found = model.predict([noisy(np.full((96, 96), 100 + gap * k), 10) for k in (0, 1)])
            right += [100 * np.mean(each == label) for label, each in enumerate(found, 1)]
        report(f"% right in a tile of one phase, where the bright one was {name}", right)


def speed(make, root):
    """Report the milliseconds for 512x512 pixels, taking turns with the forest."""
    for name in "super2/train", "outex":
        X, y = (
            images_in(root / "segmentation" / name / kind)[:1] for kind in ("images", "strokes")
        )
        models = make(), Forest()
        for method, arguments in ("fit", (X, y)), ("predict", (X,)):
            calls = (partial(getattr(model, method), *arguments) for model in models)
            own, peer = Case("", "", *calls, 1_000_000).times(3)
            print(f"| {name}: `{method}` | {own:.0f} against {peer:.0f}: {peer / own:.1f} times |")


def slide(make, _, side=30_000):
    """Label a Zarr image into another, on every core. Run this alone, on Linux, for its memory."""
    import resource

    import zarr

    tile, strokes = photo(1024), np.zeros((1024, 1024), np.uint8)
    strokes[100::400, 50:400], strokes[100::400, 600:900] = 1, 2
    with tempfile.TemporaryDirectory() as folder:
        image = zarr.open(f"{folder}/image", shape=(side, side), chunks=tile.shape, dtype="u1")
        for top in range(0, side, len(tile)):
            image[top : top + len(tile)] = np.tile(tile, side // len(tile) + 1)[: side - top, :side]
        model, start = make().fit([tile], [strokes]), time.process_time()
        model.predict([image])[0].to_zarr(f"{folder}/labels")
        report("slide: seconds of CPU", [time.process_time() - start])
        report("slide: the process's peak MB", [resource.getrusage(0).ru_maxrss / 1024])
        # The image repeats, so this part has the whole's exposure. Its middle spans nine chunks.
        part, middle = np.s_[4096:7168, 4096:7168], np.s_[512:-512, 512:-512]
        is_same = model.predict([image[part]])[0] == zarr.open(f"{folder}/labels")[part]
        report("slide: pixels that differ from a part's in memory", [np.sum(~is_same[middle])])


if __name__ == "__main__":
    suites = {name: partial(micrographs, name) for name in ("super2", "ebc2")}
    suites |= {suite.__name__: suite for suite in (outex, brodatz, drawings, speed, slide)}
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
