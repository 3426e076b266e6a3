"""Rotating an image does not change plain LBP, but inverting it does. Sorted LBP ignores both.

The black outline is the histogram of the original.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage

from sklbp.feature import chi2_distances, lbp_histogram, sorted_lbp

# Bright round cells on a dark background. They are peaks here and pits in the negative, and plain
# LBP gives those different codes.
is_seed = np.random.default_rng(0).random((200, 200)) < 0.01
image = 255 - np.clip(5 * ndimage.distance_transform_edt(~is_seed) ** 2, 0, 255).astype(np.uint8)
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
