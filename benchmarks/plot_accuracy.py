"""Draw the first table of the page on accuracy: plot_accuracy.py accuracy.md plot.png."""

import itertools
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
lines = itertools.dropwhile(lambda line: not line.startswith("|"), lines)
header, _, *rows = (line.strip("| ").split(" | ") for line in itertools.takewhile(bool, lines))
conditions, places = header[2:-1], np.arange(len(header) - 3)

figure, ax = plt.subplots(figsize=(10, 3.2), layout="constrained")
for shift, augment in (-0.2, "True"), (0.2, "False"):
    means = np.mean([list(map(float, row[2:-1])) for row in rows if row[1] == augment], axis=0)
    bars = ax.bar(places + shift, means, 0.4, label=f"augment={augment}")
    ax.bar_label(bars, fmt="%.0f", size=8)
ax.set(xticks=places, xticklabels=conditions, ylim=(0, 108), ylabel="mean accuracy, %")
figure.legend(loc="outside upper center", ncols=2, frameon=False)
figure.savefig(sys.argv[2], dpi=100)
