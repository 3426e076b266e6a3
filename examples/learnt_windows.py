"""Map where each material lies, with 2D-LCoLBP's learnt features in a sliding window."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data
from sklearn.linear_model import LogisticRegression

from sklbp.feature import describe_windows
from sklbp.learn import LCoLBP

photos = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}

# Learn the features, and a classifier of them, from patches of each photograph's upper half.
corners = [(top, left) for top in range(0, 209, 52) for left in range(0, 465, 58)]
patches = [photo[y : y + 48, x : x + 48] for photo in photos.values() for y, x in corners]
features = LCoLBP()
classifier = LogisticRegression(max_iter=1000)
classifier.fit(features.fit_transform(patches), np.repeat(range(3), len(corners)))

# Make a mosaic of the lower halves, and classify a window around every fourth pixel.
rows, cols = np.mgrid[:256, :512]
truth = np.where(np.hypot(rows - 128, cols - 256) < 90, 0, 1 + (cols > 256))
mosaic = np.choose(truth, [photo[256:] for photo in photos.values()])
windows = describe_windows(mosaic, features, window=36, step=4)
found = classifier.predict(windows.reshape(-1, windows.shape[2])).reshape(windows.shape[:2])
print(f"{np.mean(found == truth[::4, ::4]):.0%} of the windows are right")

figure, axes = plt.subplots(1, 2, figsize=(10, 2.8), layout="constrained")
axes[0].imshow(mosaic, cmap="gray")
shown = axes[1].imshow(found, cmap=plt.get_cmap("viridis", 3), vmin=-0.5, vmax=2.5)
figure.colorbar(shown, shrink=0.8).set_ticks(range(3), labels=list(photos))
for ax, title in zip(axes, ["Mosaic", "Class of each window"], strict=True):
    ax.set(title=title, xticks=[], yticks=[])
plt.show()
