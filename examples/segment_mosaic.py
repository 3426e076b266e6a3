"""Segment a mosaic of three textures without labels: cluster a map of local histograms."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data, exposure
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from sklbp.feature import lbp_window_histograms

# All three get the same grey levels, so that only texture tells them apart.
textures = [exposure.equalize_hist(photo()) for photo in (data.brick, data.grass, data.gravel)]
y, x = np.mgrid[:512, :512]
truth = np.where(np.hypot(y - 256, x - 256) < 135, 0, 1 + (x > 256 + 60 * np.sin(y / 50)))
mosaic = np.choose(truth, textures)

histograms = lbp_window_histograms(mosaic, R=(1, 2, 3), window=45, step=2)
roots = np.sqrt(histograms).reshape(-1, histograms.shape[-1])
segments = KMeans(3, n_init=3, random_state=0).fit_predict(roots).reshape(histograms.shape[:2])
print(f"adjusted Rand index: {adjusted_rand_score(truth[::2, ::2].ravel(), segments.ravel()):.2f}")

_, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
panels = {
    "three textures": (mosaic, "gray"),
    "one of 54 bins, around each pixel": (histograms[..., 9], "magma"),
}
panels["k-means on all the bins"] = segments, "viridis"
for ax, (title, (pixels, colours)) in zip(axes, panels.items(), strict=True):
    ax.imshow(pixels, cmap=colours)
    ax.set(title=title, xticks=[], yticks=[])
plt.show()
