"""Measure the anomaly detector and the segmenter beside their peers, and print Markdown tables.

The folder of databases holds inspection/, segmentation/ and brodatz/, as docs/where.md describes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import jaccard_score, roc_auc_score
from threadpoolctl import threadpool_limits

from sklbp.learn import TextureAnomalyDetector, TextureSegmenter
from timing import Case, photo
from where_peers import Forest, PatchCore


def load(folder):
    return [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]


def inspected(detector, folder):
    """Return the image and pixel AUROC on all test images and on the odd ones, and the alarms."""
    good, bad = load(folder / "test/good"), load(folder / "test/defect")
    maps = np.array(detector.fit(load(folder / "train/good")).anomaly_maps(good + bad))
    truth = np.array([0 * maps[0]] * len(good) + load(folder / "ground_truth/defect")) > 0
    is_bad, worst = np.arange(len(maps)) >= len(good), maps.max(axis=(1, 2))
    is_odd = np.r_[0 : len(good), 0 : len(bad)] % 2 == 1
    aurocs = [
        100 * roc_auc_score(wanted[part].ravel(), scores[part].ravel())
        for part in (np.s_[:], is_odd)
        for wanted, scores in [(is_bad, worst), (truth[:, ::3, ::3], maps[:, ::3, ::3])]
    ]
    return [*aurocs, (worst[~is_bad] > 1).sum(), len(good), (worst[is_bad] > 1).sum(), len(bad)]


def defects(root, peers, only):
    print("| Set | Method | All | Odd images | Good flagged | Defective flagged |")
    print("| --- " * 6 + "|")
    detectors = {"ours": TextureAnomalyDetector(n_jobs=1)} | (
        {"PatchCore": PatchCore()} if peers else {}
    )
    folders = sorted((root / "inspection").glob(f"{only}*"))
    for group, members in groupby(folders, lambda folder: folder.name.split("_")[0]):
        members = list(members)
        for name, detector in detectors.items():
            results = np.array([inspected(detector, folder) for folder in members])
            aurocs = "{:.1f} / {:.1f} | {:.1f} / {:.1f}".format(*results[:, :4].mean(axis=0))
            alarms = "{:.0f} of {:.0f} | {:.0f} of {:.0f}".format(*results[:, 4:].sum(axis=0))
            # The peer sets no threshold.
            print(
                f"| {group} | {name} | {aurocs} | {alarms if name == 'ours' else '|'} |", flush=True
            )


def segmented(segmenter, root, name):
    """Return the percentage of pixels that are right in mosaics, or the mean IoU of micrographs."""
    folder = root / "segmentation" / name
    if name not in ("outex", "brodatz"):
        train, test = (
            [load(folder / part / kind) for kind in ("images", "labels")]
            for part in ("train", "test")
        )
        found = np.ravel(segmenter.fit(*train).predict(test[0]))
        return f"{100 * jaccard_score(np.ravel(test[1]), found, average='macro'):.1f}"
    images, labels, strokes = (
        load(folder.with_name("outex") / kind) for kind in ("images", "labels", "strokes")
    )
    if name == "brodatz":
        # The same layouts and strokes, each with five other textures.
        textures = [
            Image.open(path).convert("L") for path in sorted((root / "brodatz").glob("*.gif"))
        ]
        order = np.random.default_rng(0).permutation(len(textures))[:100].reshape(20, 5)
        images = [
            np.choose(own - 1, [np.asarray(textures[k])[:512, :512] for k in five])
            for own, five in zip(labels, order, strict=True)
        ]
    right = [
        100 * np.mean(segmenter.fit([image], [drawn]).predict([image])[0] == own)
        for image, own, drawn in zip(images, labels, strokes, strict=True)
    ]
    return f"{np.mean(right):.1f} (odd {np.mean(right[1::2]):.1f}, worst {min(right):.1f})"


def segmentation(root, peers, only):
    print("| Set | Ours | Forest |\n| --- | --- | --- |")
    for name in filter(lambda name: name.startswith(only), ["outex", "brodatz", "super2", "ebc2"]):
        ours = segmented(TextureSegmenter(n_jobs=1), root, name)
        print(
            f"| {name} | {ours} | {segmented(Forest(), root, name) if peers else ''} |", flush=True
        )


def speed(root, peers, _):
    print("| Call | Ours, ns a pixel | Peer | Ratio |\n| --- | --- | --- | --- |")

    def compare(label, ours, peer, images):
        size = sum(image.shape[0] * image.shape[1] for image in images)
        times = Case(label, "", lambda: ours(images), lambda: peer(images), size).times(4)
        print(
            f"| {label} | {times[0]:.0f} | {times[1]:.0f} | {times[1] / times[0]:.1f} |", flush=True
        )

    X, y = (load(root / "segmentation/outex" / kind)[:1] for kind in ("images", "strokes"))
    segmenter, forest = TextureSegmenter(n_jobs=1), Forest()
    compare("`fit`, 512x512", lambda X: segmenter.fit(X, y), lambda X: forest.fit(X, y), X)
    compare("`predict`, 512x512", segmenter.predict, forest.predict, X)
    for name in ["aitex_00", "piped_BDP01"] if peers else []:
        X = load(root / "inspection" / name / "train/good")[:20]
        ours, peer = TextureAnomalyDetector(n_jobs=1).fit(X), PatchCore().fit(X)
        compare(f"`anomaly_maps`, {name}", ours.anomaly_maps, peer.anomaly_maps, X[:4])


def megabytes(field):
    """Return a figure of this process's memory. This needs Linux."""
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def scale(_root, _peers, only):
    """Each estimator gets a process of its own, so that it cannot reuse the other's memory."""
    if not only:
        print(
            "| Call | Seconds | MB beyond the input and the result |\n| --- | --- | --- |",
            flush=True,
        )
        for name in "detector", "segmenter":
            subprocess.run([sys.executable, __file__, "scale", "--only", name], check=True)
        return
    model = TextureAnomalyDetector() if only == "detector" else TextureSegmenter()
    image, strokes = photo(8192), np.zeros((8192, 8192), np.uint8)
    strokes[100::1024, 50:400], strokes[100::1024, 600:900] = 1, 2
    folder = tempfile.TemporaryDirectory()
    Image.fromarray(image[:256, :256]).save(path := Path(folder.name, "a.png"))
    halves = np.tile(1 + (np.arange(256) > 127), (256, 1))
    calls = {
        "`fit`, 1,000 files of 256x256": lambda: model.fit([path] * 1000, [halves] * 1000) and [],
        "`fit`, 8192x8192": lambda: model.fit([image], [strokes]) and [],
        "its map": lambda: getattr(model, "anomaly_maps", model.predict)([image]),
    }
    before = megabytes("VmRSS")
    for label, call in calls.items():
        # This resets the peak.
        Path("/proc/self/clear_refs").write_text("5")
        start = time.perf_counter()
        own = sum(result.nbytes for result in call()) / 2**20
        seconds, extra = time.perf_counter() - start, megabytes("VmHWM") - before - own
        print(f"| {only}: {label} | {seconds:.0f} | {extra:.0f} |", flush=True)
    folder.cleanup()


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (defects, segmentation, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("root", type=Path, nargs="?", default=".", help="the folder of databases")
    parser.add_argument("--peers", action="store_true", help="PatchCore needs torch and timm")
    parser.add_argument("--only", default="", help="the start of the names of the sets to run")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        suites[arguments.suite](arguments.root, arguments.peers, arguments.only)
