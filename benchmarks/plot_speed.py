"""Draw the headline ratios that `speed.py --json` wrote: plot_speed.py figures.json plot.png."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

rows = [row for row in json.loads(Path(sys.argv[1]).read_text()) if row["suite"] == "headline"]
labels = [f"{row['call']} / {row['peer']}".replace("`", "") for row in rows]
figure, ax = plt.subplots(figsize=(9, 0.27 * len(rows) + 0.8), layout="constrained")
ax.bar_label(ax.barh(labels, [row["ratio"] for row in rows]), fmt="%.1fx", padding=3, size=8)
ax.set(xscale="log", xlim=(1, 700), xlabel="times as fast as the peer, on one core")
ax.tick_params(labelsize=8)
ax.margins(y=0.01)
ax.invert_yaxis()
figure.savefig(sys.argv[2], dpi=100)
