"""Timing two calls fairly on a noisy machine, and the images to time them on."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from skimage import data

#: With BENCHMARK_CPU_TIME set, other programs matter less, but threads cannot be timed.
clock = time.process_time if os.environ.get("BENCHMARK_CPU_TIME") else time.perf_counter


@dataclass
class Case:
    """Our call and a peer's, on the same `size` units of work."""

    label: str
    peer_label: str
    ours: Callable[[], object]
    peer: Callable[[], object]
    size: int

    def times(self, seconds):
        """Return the best nanoseconds for each unit, ours and the peer's. They take turns."""
        best, deadline, rounds = [np.inf, np.inf], clock() + seconds, 0
        while rounds < 2 or clock() < deadline:
            for side, call in enumerate([self.ours, self.peer]):
                turn_ends = clock() + seconds / 8
                while True:
                    start = clock()
                    call()
                    end = clock()
                    best[side] = min(best[side], end - start)
                    if end > turn_ends:
                        break
            rounds += 1
        return [1e9 * each / self.size for each in best]


def photo(rows, cols=None):
    """Return a mosaic of four bundled photographs, cut or repeated to this shape."""
    cols = cols or rows
    mosaic = np.block([[data.gravel(), data.camera()], [data.grass(), data.brick()]])
    mosaic = np.roll(mosaic, (rows // 2 - 512, cols // 2 - 512), (0, 1))
    return np.pad(mosaic, [(0, rows), (0, cols)], "wrap")[:rows, :cols].copy()


def images():
    """Return the range of inputs that users bring, by name."""
    rng, base = np.random.default_rng(0), photo(601, 777)
    page = np.full(base.shape, 255, np.uint8)
    page[40::24, 50:-50], page[41::24, 50:-50:3] = 0, 0
    return {
        "uint8": base,
        "noise": rng.integers(0, 256, base.shape, np.uint8),
        "flat page": page,
        "uint16": base.astype(np.uint16) * 250 + rng.integers(0, 250, base.shape, np.uint16),
        "int64": base.astype(np.int64),
        "float32": (base / 255).astype(np.float32),
        "float64": base / 255,
        "signed float64": base / 255 - 0.5,
        "transposed": np.asfortranarray(base),
        "a channel of RGB": np.dstack([base] * 3)[..., 1],
        "100x100": photo(100),
    }
