"""Measure the time and memory of the detector and the segmenter on many files and a large image."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from scale import megabytes
from sklbp.learn import TextureAnomalyDetector, TextureSegmenter
from timing import photo


def scale(only):
    """Each estimator gets a process of its own, so that it cannot reuse the other's memory."""
    if not only:
        print(
            "| Call | Seconds | MB beyond the input and the result |\n| --- | --- | --- |",
            flush=True,
        )
        for name in "detector", "segmenter":
            subprocess.run([sys.executable, __file__, name], check=True)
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
    scale("".join(sys.argv[1:2]))
