"""Measure the decisions of the anomaly detector, or of PatchCore, and print Markdown tables.

The folder of sets is described in docs/detector.md.
"""

import argparse
import io
import time
import warnings
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from databases import images_in
from sklbp.learn import TextureAnomalyDetector


def lit(image, light):
    """Multiply by a function of the row and the column, each of which runs from -1 to 1."""
    rows, cols = np.meshgrid(*(np.linspace(-1, 1, side) for side in image.shape[:2]), indexing="ij")
    return (image.T * light(rows, cols).T).T


def blurred(image, sigma):
    return ndimage.gaussian_filter(image.astype(float), sigma, axes=(0, 1))


def compressed(image, quality):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def noisy(image, sigma):
    return image + np.random.default_rng(int(image.sum())).normal(0, sigma, image.shape)


DRIFTS = {
    "Lamp 20% dimmer": lambda image: image * 0.8,
    "Lamp 15% brighter": lambda image: image * 1.15,
    "A ramp from 0.8 to 1": lambda image: lit(image, lambda _, x: 0.9 + 0.1 * x),
    "Corners at 0.8": lambda image: lit(image, lambda y, x: 1 - 0.1 * (x * x + y * y)),
    "Blur of sigma 0.5": lambda image: blurred(image, 0.5),
    "Blur of sigma 1": lambda image: blurred(image, 1),
    "JPEG of quality 75": lambda image: compressed(image, 75),
    "Noise of sigma 2": lambda image: noisy(image, 2),
}


def changed(images, change):
    """Return the images as an 8-bit camera would give them after a change."""
    return [np.rint(change(image)).clip(0, 255).astype(np.uint8) for image in images]


def spaced(images, count):
    """Return up to `count` evenly spaced images."""
    return (
        [images[k * len(images) // count] for k in range(count)] if count < len(images) else images
    )


class DataSet:
    """The images of one set. `half` picks the even or the odd test images, or None for all."""

    def __init__(self, folder, half=None):
        self.name, self.train = folder.name, images_in(folder / "train/good")
        part = np.s_[:] if half is None else np.s_[half::2]
        self.good, self.bad, self.truth = (
            images_in(folder / name)[part]
            for name in ("test/good", "test/defect", "ground_truth/defect")
        )


class Method:
    """Fits a detector and scores images, after giving each image one of the `FORMS`."""

    def __init__(self, is_peer, form):
        self.is_peer, self.form = is_peer, FORMS[form]

    def fit(self, images):
        if self.is_peer:
            from patchcore import PatchCore

        self.detector = PatchCore() if self.is_peer else TextureAnomalyDetector(n_jobs=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "training images that look defective")
            self.detector.fit([self.form(image) for image in images])
        return self

    def scores(self, images):
        """Return each image's highest score, which is above 1 if it is flagged."""
        return -self.detector.score_samples([self.form(image) for image in images])

    def flagged(self, images):
        return 100 * np.mean(self.scores(images) > 1)


def with_holes(image):
    """Mask the corners, and a pixel in every thousand."""
    rows, cols = np.indices(image.shape[:2])
    inside = np.minimum(rows, rows[::-1]) + np.minimum(cols, cols[:, ::-1]) > 16
    return image, inside & (np.random.default_rng(0).random(inside.shape) > 0.001)


def dark_field(image):
    """Turn dark defects into bright ones, on a ground near 0."""
    return (np.median(image, axis=(0, 1)) - image).clip(0).astype(np.uint8)


FORMS = {
    "plain": lambda image: image,
    "masked": with_holes,
    "uint16": lambda image: image * np.uint16(16),
    "float": lambda image: image * np.float32(0.003),
    "signed": lambda image: image.astype(np.int16) - 128,
    "negated": lambda image: 255 - image,
    "dark-field": dark_field,
}

WRONG_FRAMES = {
    "Black": lambda image: 0 * image,
    "White": lambda image: 0 * image + 255,
    "Blur of sigma 3": lambda image: blurred(image, 3),
    "A quarter of the exposure": lambda image: image / 4,
}


def clean(method, data):
    good, bad = method.scores(data.good), method.scores(data.bad)
    auroc = roc_auc_score([0] * len(good) + [1] * len(bad), np.r_[good, bad])
    return {
        "Rejected / found": (100 * np.mean(good > 1), 100 * np.mean(bad > 1)),
        "AUROC": (100 * auroc,),
    }


def drift(method, data, count):
    good, bad = spaced(data.good, count), spaced(data.bad, count)
    return {
        name: (method.flagged(changed(good, change)), method.flagged(changed(bad, change)))
        for name, change in ({"No drift": lambda image: image} | DRIFTS).items()
    }


def wrong_frames(method, data):
    good = spaced(data.good, 10)
    return {name: (method.flagged(changed(good, each)),) for name, each in WRONG_FRAMES.items()}


def outlines(method, data):
    """Return the median IoU and area of the outlines, over the defective images that are found."""
    labels = method.detector.defect_labels([method.form(image) for image in data.bad])
    pairs = [(own > 0, truth > 0) for own, truth in zip(labels, data.truth, strict=True)]
    overlaps = [
        (100 * (own & truth).sum() / (own | truth).sum(), own.sum() / truth.sum())
        for own, truth in pairs
        if own.any() and truth.any()
    ]
    return {"Outlines: IoU / area": np.median(overlaps, axis=0)}


def decisions(method, sets, count):
    """Yield each set's rows: clean, under drift, on wrong frames, and of its outlines."""
    for data in sets:
        rows = clean(method.fit(data.train), data)
        if count:
            rows |= drift(method, data, count)
        if count and not method.is_peer:
            rows |= wrong_frames(method, data) | outlines(method, data)
        yield rows


def unclean(method, sets, count):
    """Yield each set's rows after training on odd images too, which then leave the test images."""
    for k, data in enumerate(sets):
        places = spaced(range(len(data.bad)), 4)[1:]
        odd = [data.bad[place] for place in places]
        bad = spaced([each for place, each in enumerate(data.bad) if place not in places], count)
        good, rows = spaced(data.good, count), {}
        for size, numbers in (40, [0, 1, 3]), (6, [0, 1]), (3, [0, 1]):
            for number in numbers:
                method.fit(spaced(data.train, size) + odd[:number])
                name = f"Up to {size} good, {number} defective"
                rows[name] = method.flagged(good), method.flagged(bad)
        # The second product is the next set that has the same number of channels.
        others = [each for each in sets[k + 1 :] + sets[:k] if each.bad[0].ndim == bad[0].ndim]
        if others:
            first, second = spaced(data.train, 27), others[0]
            method.fit(first + spaced(second.train, round(len(first) / 9)))
            rows["With a second product: the first"] = method.flagged(good), method.flagged(bad)
            images = spaced(second.good, count), spaced(second.bad, count)
            rows["With a second product: the second"] = [method.flagged(each) for each in images]
        yield rows


def speed(method, sets, _):
    """Yield each set's CPU time to fit, and to score a pixel."""
    for data in sets:
        start = time.process_time()
        method.fit(data.train)
        seconds, images, times = time.process_time() - start, data.good[:8], []
        for _ in range(3):
            start = time.process_time()
            method.scores(images)
            times.append(time.process_time() - start)
        size = sum(image.shape[0] * image.shape[1] for image in images)
        yield {"`fit`, s": (seconds,), "`predict`, ns a pixel": (1e9 * min(times) / size,)}


def print_table(sets, results):
    """Print the means over all sets, and over those whose names start alike."""
    kinds = np.array([data.name.split("_")[0] for data in sets])
    columns = {"Mean": kinds == kinds} | {kind: kinds == kind for kind in kinds}
    print(f"| | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
    for name in results[0]:
        values = np.array([rows.get(name, [np.nan] * len(results[0][name])) for rows in results])
        cells = (" / ".join(f"{x:.1f}" for x in values[own].mean(0)) for own in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (decisions, unclean, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("root", type=Path, help="the folder of sets")
    parser.add_argument("--peer", action="store_true", help="PatchCore, which needs torch and timm")
    parser.add_argument("--form", choices=FORMS, default="plain", help="how images are stored")
    parser.add_argument("--half", type=int, choices=(0, 1), help="only even or odd test images")
    parser.add_argument("--only", default="*", help="a pattern for the names of the sets")
    parser.add_argument(
        "--sample",
        type=int,
        default=1000,
        help="the most test images of a kind for drifts and unclean training; 0 skips the drifts",
    )
    options = parser.parse_args()
    sets = [DataSet(folder, options.half) for folder in sorted(options.root.glob(options.only))]
    with threadpool_limits(1):
        method = Method(options.peer, options.form)
        print_table(sets, list(suites[options.suite](method, sets, options.sample)))
