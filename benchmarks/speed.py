"""Time each call beside its fastest peer, in one run, and print the ratios as Markdown tables."""

import argparse
import itertools
import json
import os
import platform
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import skimage.feature
from PIL import Image
from scipy import ndimage
from skimage import data
from skimage.feature import graycomatrix, local_binary_pattern
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

import family_peers
import peers
import sklbp
from sklbp import _core, feature, learn
from sklbp.datasets import load_textures
from speed_of_cells import labels, volumes, windows
from timing import Case, images, photo

RINGS = [(8, 1), (16, 2), (24, 3)]
#: Each of our calls on codes, with the name and the function of its peer.
CODE_CALLS = {
    feature.local_binary_pattern: ("scikit-image", local_binary_pattern),
    feature.lbp_codes: ("scikit-image", local_binary_pattern),
    feature.lbp_histogram: ("scikit-image + bincount", peers.skimage_histogram),
}
DESCRIPTORS = {
    feature.local_cooccurrence_lbp: ("SciPy + scikit-image", peers.skimage_cooccurrence_lbp),
    feature.sorted_lbp: ("NumPy", peers.numpy_sorted_lbp),
}


def versus(function, peer, detail, image, *args):
    """Return the case of `function` on one core against a (name, function) peer."""
    ours, theirs = partial(function, image, *args, workers=1), partial(peer[1], image, *args)
    return Case(
        f"`{function.__name__}`{detail and ', '}{detail}", peer[0], ours, theirs, image.size
    )


def headline():
    """One core, a 1024x1024 8-bit photograph, `uniform` codes; ns for each pixel or term."""
    image = photo(1024)
    for (function, peer), (P, R) in itertools.product(CODE_CALLS.items(), RINGS):
        yield versus(function, peer, f"P={P}", image, P, R, "uniform")
    for P, R in RINGS:
        peer = "Numba", lambda image, P, R: peers.numba_codes(P, R)(image)
        yield versus(feature.lbp_codes, peer, f"P={P}", image, P, R)
    for function, peer in DESCRIPTORS.items():
        yield versus(function, peer, "", image)
    for window in 15, 101:
        ours = partial(feature.lbp_window_histograms, image, window=window, workers=1)
        peer = partial(peers.skimage_windows, image, window)
        yield Case(
            f"`lbp_window_histograms`, window {window}", "scikit-image", ours, peer, image.size
        )
    offsets, angles = [(0, 1), (1, 1), (1, 0), (1, -1)], np.arange(4) * np.pi / 4
    for (codes, levels), count in itertools.product(
        [(feature.lbp_codes(image), 10), (image, 256)], (1, 4)
    ):
        ours = partial(feature.cooccurrence_matrix, codes, offsets[:count], levels, workers=1)
        peer = partial(graycomatrix, codes, [1], angles[:count], levels)
        label = f"`cooccurrence_matrix`, {levels} levels, {count} offsets"
        yield Case(label, "`graycomatrix`", ours, peer, image.size)
    for dtype, bins in itertools.product(("float64", "float32"), (54, 2200)):
        X, Y = np.random.default_rng(0).random((2, 300, bins)).astype(dtype)
        ours, peer = (
            partial(feature.chi2_distances, X, Y, workers=1),
            partial(additive_chi2_kernel, X, Y),
        )
        yield Case(
            f"`chi2_distances`, {bins} bins, {dtype}", "scikit-learn", ours, peer, 300 * X.size
        )


def small():
    """One core, 28x28 images; ns for each pixel."""
    stack = photo(28 * 40).reshape(40, 28, 40, 28).swapaxes(1, 2).reshape(-1, 28, 28)
    for function, peer in CODE_CALLS.items():
        yield versus(function, peer, "one call", stack[0], 8, 1, "uniform")
    for function, peer in DESCRIPTORS.items():
        yield versus(function, peer, "one call", stack[0])
    yield Case(
        "`lbp_histogram`, a stack of 1600",
        "a loop over scikit-image",
        partial(feature.lbp_histogram, stack, channel_axis=0, workers=1),
        lambda: [peers.skimage_histogram(image, 8, 1) for image in stack],
        stack.size,
    )


def inputs():
    """One core, other types, contents and layouts, 601x777; ns for each pixel."""
    for name, image in images().items():
        for (function, peer), (P, R) in itertools.product(CODE_CALLS.items(), RINGS[::2]):
            yield versus(function, peer, f"P={P}, {name}", image, P, R, "uniform")
        for function, peer in DESCRIPTORS.items():
            yield versus(function, peer, name, image)


def registered():
    """One core, scikit-image's own function after `register()`, 601x777; ns for each pixel."""
    sklbp.register()
    routed = skimage.feature.local_binary_pattern
    sklbp.unregister()
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        for name, (P, R) in itertools.product(("uint8", "float32", "float64"), RINGS[::2]):
            args = images()[name], P, R, "uniform"
            ours, peer = partial(routed, *args), partial(local_binary_pattern, *args)
            yield Case(f"P={P}, {name}", "scikit-image", ours, peer, args[0].size)


def parameters():
    """One core, other methods and rings, 601x777 in 8 bits; ns for each pixel."""
    image = photo(601, 777)
    cases = [
        (P, R, method) for method in ("default", "ror", "nri_uniform", "var") for P, R in RINGS
    ]
    for P, R, method in [*cases, (7, 1.5, "uniform"), (100, 6.3, "uniform")]:
        for function, peer in CODE_CALLS.items():
            if method != "var" or function is feature.local_binary_pattern:
                yield versus(function, peer, f"P={P}, R={R}, {method}", image, P, R, method)


def family(images=None):
    """One core, the other descriptors, 601x777 in 8 bits; ns for each pixel."""
    for name, image in (images or {"": photo(601, 777)}).items():
        for function, peer in family_peers.PEERS.items():
            yield versus(function, ("NumPy + SciPy", peer), name, image)
        ours = partial(feature.adjacent_cooccurrence_lbp, image, rotation_invariant=True, workers=1)
        yield Case(
            f"RIC-LBP{name and ', '}{name}",
            "NumPy + SciPy",
            ours,
            partial(family_peers.ric_lbp, image),
            image.size,
        )


def learnt_family():
    """One core, the descriptors that learn, 601x777 in 8 bits; ns for each pixel."""
    image = photo(601, 777)
    for kind, make_peer in family_peers.LEARNT.items():
        model = kind(n_jobs=1).fit([photo(200)])
        ours, peer = partial(model.transform, [image]), partial(make_peer(model), image)
        yield Case(f"`{kind.__name__}.transform`", "NumPy + SciPy", ours, peer, image.size)


def family_inputs():
    """One core, the other descriptors on other inputs; ns for each pixel."""
    yield from family(images() | {"28x28": photo(28)})


def large():
    """One core, 8192x8192 in 8 bits; ns for each pixel."""
    image = photo(8192)
    for function, peer in CODE_CALLS.items():
        yield versus(function, peer, "P=8", image, 8, 1, "uniform")


def regions():
    """One core, 4096x4096 in 8 bits, against our own plain calls; ns for each pixel."""
    image, rng = photo(4096), np.random.default_rng(0)
    y, x = np.ogrid[:4096, :4096]
    field = ndimage.zoom(rng.normal(size=(128, 128)), 32, order=1)
    cases = {
        "a disc as mask": {"mask": np.hypot(y - 2048, x - 2048) < 2040},
        "a ragged mask": {"mask": field > -1},
        "an 8x8 grid": {"grid": (8, 8)},
    }
    cell = (y // 56) * 73 + x // 56 + 1
    labels = (
        cell * ((np.hypot(y % 56 - 28, x % 56 - 28) < 16) & (x < 73 * 56) & (cell <= 5000))
    ).astype(np.int32)
    stack = np.array([image[box] for box in ndimage.find_objects(labels)])
    for function in feature.lbp_histogram, feature.local_cooccurrence_lbp:
        plain = partial(function, image, workers=1)
        for name, region in cases.items():
            yield Case(
                f"`{function.__name__}`, {name}",
                "no region",
                partial(plain, **region),
                plain,
                image.size,
            )
        yield Case(
            f"`describe_regions`, 5000 cells, `{function.__name__}`",
            "their stack, and `find_objects`",
            partial(feature.describe_regions, labels, image, function, workers=1),
            lambda f=function: (f(stack, channel_axis=0, workers=1), ndimage.find_objects(labels)),
            image.size,
        )


def threads():
    """All cores against one; ns for each pixel or term."""
    calls = [
        partial(feature.local_binary_pattern, P=16, R=2, method="uniform"),
        partial(feature.lbp_codes, R=2),
        partial(feature.lbp_histogram, R=2),
        partial(feature.lbp_window_histograms, window=15),
        *map(partial, [*DESCRIPTORS, feature.surface_lbp]),
    ]
    stack = photo(64 * 200, 200).reshape(64, 200, 200)
    for call, side in itertools.product(calls, (4096, 256, 28)):
        one = partial(call, photo(side))
        yield Case(
            f"`{call.func.__name__}`, {side}x{side}",
            "one core",
            one,
            partial(one, workers=1),
            side**2,
        )
    for call in calls[2], *calls[4:]:
        one = partial(call, stack, channel_axis=0)
        yield Case(
            f"`{call.func.__name__}`, 64 of 200x200",
            "one core",
            one,
            partial(one, workers=1),
            stack.size,
        )
    X = np.random.default_rng(0).random((400, 2200))
    one = partial(feature.chi2_neighbors, X, X, 10)
    yield Case("`chi2_neighbors`", "one core", one, partial(one, workers=1), 400 * X.size)


def estimators():
    """The estimators against the bare function, on 200x200 images; ns for each pixel."""
    images, labels = load_textures(n_per_class=100, size=200)
    bare = partial(feature.local_cooccurrence_lbp, images, channel_axis=0)
    for form, X in ("an array", images), ("a list", list(images)):
        ours = partial(learn.LCoLBP().fit_transform, X)
        yield Case(
            f"`LCoLBP.fit_transform`, {form} of 400",
            "`local_cooccurrence_lbp`",
            ours,
            bare,
            images.size,
        )
    ours, one_core = (partial(learn.LCoLBP(n_jobs=n).fit_transform, images) for n in (-1, 1))
    yield Case("`LCoLBP.fit_transform`, an array of 400", "one core", ours, one_core, images.size)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.png") for index in range(len(images))]
        for image, path in zip(images, paths, strict=True):
            Image.fromarray(image).save(path)
        ours = partial(learn.LCoLBP().fit_transform, paths)
        yield Case(
            "`LCoLBP.fit_transform`, 400 PNG files",
            "`local_cooccurrence_lbp`",
            ours,
            bare,
            images.size,
        )
    for kind, function in (
        (learn.LBPHistogram, feature.lbp_histogram),
        (learn.SortedLBP, feature.sorted_lbp),
        (learn.SurfaceLBP, feature.surface_lbp),
    ):
        ours, peer = (
            partial(kind().transform, list(images)),
            partial(function, images, channel_axis=0),
        )
        yield Case(
            f"`{kind.__name__}.transform`, a list of 400",
            f"`{function.__name__}`",
            ours,
            peer,
            images.size,
        )
    model = learn.TextureClassifier(n_jobs=1).fit(images, labels)
    peer = partial(feature.local_cooccurrence_lbp, images[0], workers=1)
    with threadpool_limits(1):
        yield Case(
            "`TextureClassifier.predict`, one image, one core",
            "`local_cooccurrence_lbp`",
            partial(model.predict, images[:1]),
            peer,
            images[0].size,
        )


def items():
    """One core, the estimators against loops over their peers; ns for each pixel or term."""
    rgb = data.astronaut()
    tiles = rgb.reshape(16, 32, 16, 32, 3).swapaxes(1, 2).reshape(-1, 32, 32, 3)
    collections = {
        "a list of grey 32x32": list(tiles[..., 1].copy()),
        "8-bit RGB, 32x32": tiles,
        "8-bit RGB, 512x512": [rgb] * 4,
        "float RGB, 512x512": [rgb / 255] * 4,
    }
    for name, X in collections.items():
        ours = partial(learn.LBPHistogram(n_jobs=1).transform, X)
        size = len(X) * len(X[0]) ** 2
        yield Case(
            f"`LBPHistogram`, {name}", "scikit-image", ours, partial(peers.skimage_rows, X), size
        )
    rows = np.random.default_rng(0).random((1200, 440))
    model = learn.Chi2KNeighborsClassifier(5, n_jobs=1).fit(rows[200:], np.arange(1000) % 10)
    ours, peer = (
        partial(model.predict, rows[:200]),
        partial(peers.sklearn_neighbors, rows[:200], rows[200:], 5),
    )
    yield Case("`Chi2KNeighborsClassifier.predict`", "scikit-learn", ours, peer, 200 * 1000 * 440)


def startup():
    """Starting Python and importing; ms."""
    ours, peer = (
        partial(subprocess.run, [sys.executable, "-c", f"import {name}"], check=True)
        for name in ("sklbp.feature", "numpy")
    )
    yield Case("`import sklbp.feature`", "`import numpy`", ours, peer, 10**6)


SUITES = {
    suite.__name__: suite
    for suite in (
        headline,
        small,
        inputs,
        registered,
        parameters,
        family,
        learnt_family,
        family_inputs,
        large,
        regions,
        windows,
        labels,
        volumes,
        threads,
        estimators,
        items,
        startup,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        metavar="suite",
        help=f"headline (the default), all, or any of {', '.join(SUITES)}",
    )
    parser.add_argument("--match", default="", help="only the cases whose label holds this")
    parser.add_argument("--level", choices=_core.simd_levels(), default=_core.simd_levels()[0])
    parser.add_argument("--seconds", type=float, default=0.8, help="the least time for each case")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args()
    names = SUITES if args.suites == ["all"] else args.suites or ["headline"]
    if unknown := set(names) - set(SUITES):
        parser.error(f"unknown suite: {', '.join(unknown)}")
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
    _core.use_simd_level(args.level)
    print(f"{platform.platform()}, {args.level}, {_core.thread_count(None)} cores")
    rows = []
    for name in names:
        print(f"\n{SUITES[name].__doc__}\n\n| Call | Peer | Ours | Peer's | Ratio |")
        print("| --- | --- | ---: | ---: | ---: |")
        for case in SUITES[name]():
            if args.match in case.label:
                ours, peer = case.times(args.seconds)
                figures = f"{ours:.2f} | {peer:.2f} | {peer / ours:.2f}"
                print(
                    f"| {case.label} | {case.peer_label} | {figures} |",
                    flush=True,
                )
                rows.append(
                    {
                        "suite": name,
                        "call": case.label,
                        "peer": case.peer_label,
                        "ratio": peer / ours,
                    }
                )
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
