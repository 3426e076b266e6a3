"""Turning an image leaves plain LBP alone. Inverting it does not, unless the bins are sorted.

The black outline is the histogram of the original.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

from sklbp.feature import chi2_distances, lbp_histogram, sorted_lbp

image = data.gravel()[:200, :200]
versions = {"original": image, "turned": np.rot90(image), "inverted": 255 - image}
descriptors = {
    "plain LBP": lambda image: lbp_histogram(image, R=2),
    "sorted LBP": lambda image: sorted_lbp(image, R=2, order=1, magnitude=False),
}

_, axes = plt.subplots(3, 3, figsize=(9, 7), sharey="row", layout="constrained")
for (top, *lower), (version, pixels) in zip(axes.T, versions.items(), strict=True):
    top.imshow(pixels, cmap="gray", vmin=0, vmax=255)
    top.set(title=version, xticks=[], yticks=[])
    for ax, (name, describe) in zip(lower, descriptors.items(), strict=True):
        before, after = describe(image), describe(pixels)
        ax.bar(range(18), after, color="C0" if (before == after).all() else "C3")
        ax.stairs(before, np.arange(19) - 0.5, color="k")
        distance = chi2_distances([before], [after]).item()
        ax.set(title=f"{name}: distance {distance:.3f}", xticks=[0, 8, 16], xlabel="bin")
plt.show()
