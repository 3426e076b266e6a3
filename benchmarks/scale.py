"""Time and memory on huge images and long collections, and the delay of Ctrl-C. Linux only.

An argument is a regular expression that chooses jobs by their function's name and arguments.
"""

import multiprocessing
import os
import re
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from sklbp import feature, learn
from sklbp.datasets import load_textures
from timing import photo


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(call):
    """Return the seconds that a call takes, and the most MB that it adds to the process."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    call()
    return time.perf_counter() - start, megabytes("VmHWM") - before


def huge_image(descriptor, shape):
    image, small = np.resize(photo(1024, min(shape[1], 20_000)), shape), photo(2048)
    seconds, memory = measured(partial(descriptor, image, workers=2))
    usual = np.median([measured(partial(descriptor, small, workers=2))[0] for _ in range(9)])
    ratio = seconds / image.size / (usual / small.size)
    return (
        f"`{descriptor.__name__}`, {shape[0]} x {shape[1]}",
        seconds,
        memory,
        f"{ratio:.2f} times a pixel's time at 2048x2048",
    )


def zarr_image(descriptor, side):
    import dask.array as da
    import zarr

    tile, small = photo(2000), photo(2048)
    with tempfile.TemporaryDirectory() as folder:
        stored = zarr.create_array(folder, shape=(side, side), chunks=tile.shape, dtype=tile.dtype)
        stored[:2000, :2000] = tile
        # Every chunk is the same file, so that a huge image takes little of the disk.
        for row, col in list(np.ndindex(stored.cdata_shape))[1:]:
            Path(folder, f"c/{row}").mkdir(exist_ok=True)
            os.link(Path(folder, "c/0/0"), Path(folder, f"c/{row}/{col}"))
        seconds, memory = measured(lambda: descriptor(da.from_zarr(stored)).compute(num_workers=2))
    usual = np.median([measured(partial(descriptor, small, workers=2))[0] for _ in range(9)])
    remark = f"{seconds / side**2 / (usual / small.size):.2f} times a pixel's time in memory"
    return (
        f"`{descriptor.__name__}`, {side} x {side} from Zarr through Dask",
        seconds,
        memory,
        remark,
    )


def hdf5_image(descriptor, chunks, side=30_000):
    import h5py

    kind = "chunked" if chunks else "contiguous"
    band = np.resize(photo(1000, 10_000), (1000, side))
    with tempfile.TemporaryDirectory() as folder, h5py.File(Path(folder, "a.h5"), "w") as file:
        stored = file.create_dataset("image", (side, side), band.dtype, chunks=chunks)
        for top in range(0, side, len(band)):
            stored[top : top + len(band)] = band
        seconds, memory = measured(partial(descriptor, stored, workers=2))
    return (
        f"`{descriptor.__name__}`, {side} x {side} from {kind} HDF5",
        seconds,
        memory,
        f"{megabytes('VmHWM'):.0f} MB for the whole process",
    )


def mapped_volume():
    with tempfile.TemporaryDirectory() as folder:
        volume = np.memmap(Path(folder, "a"), np.uint8, "w+", shape=(1000, 1024, 1024))
        # Filling it makes its pages part of the process before the call, as the input.
        volume[:] = photo(1024)
        seconds, memory = measured(partial(feature.lbp_top, volume, workers=2))
    return "`lbp_top`, a memory map of 1000 x 1024 x 1024", seconds, memory, ""


def float_mask():
    image = np.resize(photo(1024, 10_000), (10_000, 10_000))
    mask, labels = (image > 5).astype(np.float32), np.repeat(np.arange(100, dtype="u1"), 10**6)
    call = partial(feature.describe_regions, labels.reshape(image.shape), image, mask=mask)
    seconds, memory = measured(lambda: (feature.lbp_histogram(image, mask=mask), call()))
    return (
        "`lbp_histogram` and `describe_regions`, a float32 mask of 10000 x 10000",
        seconds,
        memory,
        "",
    )


def from_paths(count):
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(photo(100)).save(path := Path(folder, "a.png"))
        seconds, memory = measured(partial(learn.LCoLBP().fit_transform, [path] * count))
    return (
        f"`LCoLBP.fit_transform`, {count} files of 100x100",
        seconds,
        memory,
        f"the result is {count * 440 * 8 / 2**20:.0f} MB",
    )


def neighbours():
    Y = np.random.default_rng(0).random((100_000, 440), np.float32)
    seconds, memory = measured(partial(feature.chi2_neighbors, Y[:1000], Y, 10))
    return (
        "`chi2_neighbors`, top 10 of 100,000 for 1000 queries",
        seconds,
        memory,
        "440 bins, float32",
    )


def training():
    images, labels = load_textures(n_per_class=2500, size=200)
    model = learn.TextureClassifier()
    seconds, memory = measured(partial(model.fit, images, labels))
    return "`TextureClassifier.fit`, 10,000 images of 200x200", seconds, memory, ""


def interruption():
    flat, delays = np.broadcast_to(np.uint8(1), (10**6, 10**6)), []
    for descriptor in (
        feature.lbp_histogram,
        feature.local_cooccurrence_lbp,
        feature.median_robust_lbp,
    ):
        for radius in None, 16:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            start = time.perf_counter()
            try:
                descriptor(flat, **({"R": radius} if radius else {}))
            except KeyboardInterrupt:
                delays.append(time.perf_counter() - start - 0.2)
    return "Ctrl-C, the slowest of 6 calls", max(delays), 0, ""


def main():
    shapes = (20_000, 20_000), (64, 1_000_000)
    jobs = [
        partial(huge_image, f, shape)
        for f in (feature.local_cooccurrence_lbp, feature.sorted_lbp)
        for shape in shapes
    ]
    jobs += [
        partial(zarr_image, feature.sorted_lbp, 60_000),
        partial(zarr_image, feature.lbp_histogram, 142_000),
        partial(hdf5_image, feature.sorted_lbp, True),
        partial(hdf5_image, feature.sorted_lbp, None),
        mapped_volume,
        float_mask,
        partial(from_paths, 5_000),
        partial(from_paths, 20_000),
        neighbours,
        training,
        interruption,
    ]
    print("| Call | Seconds | MB beyond the input | |\n| --- | ---: | ---: | --- |")
    for job in jobs:
        if not re.search("".join(sys.argv[1:2]), repr(job)):
            continue
        # A fresh process has no freed memory to reuse.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print("| {} | {:.2f} | {:.0f} | {} |".format(*pool.submit(job).result()), flush=True)


if __name__ == "__main__":
    main()
