"""Replace scikit-image's function, and get the same codes many times faster."""

import timeit

import matplotlib.pyplot as plt
import numpy as np
import skimage

from sklbp.feature import lbp_histogram, local_binary_pattern
from sklbp.plot import plot_histogram

image = skimage.data.brick()
codes = local_binary_pattern(image, 8, 1, "uniform")
same = np.array_equal(codes, skimage.feature.local_binary_pattern(image, 8, 1, "uniform"))
print(f"identical to scikit-image: {same}")

for name, call in {
    "skimage.feature.local_binary_pattern": skimage.feature.local_binary_pattern,
    "sklbp.feature.local_binary_pattern": local_binary_pattern,
    "sklbp.feature.lbp_histogram": lbp_histogram,
}.items():
    seconds = min(timeit.repeat(lambda call=call: call(image, 8, 1, "uniform"), number=1))
    print(f"{name:38}{1000 * seconds:6.2f} ms")

_, axes = plt.subplots(1, 3, figsize=(11, 3.4), width_ratios=[1, 1, 2], layout="constrained")
for ax, pixels, title in zip(axes, [image, codes], ["brick", "uniform codes"], strict=False):
    ax.imshow(pixels[:128, :128], cmap="gray" if title == "brick" else "viridis")
    ax.set(title=title, xticks=[], yticks=[])
plot_histogram(lbp_histogram(image), ax=axes[2]).set_title("their histogram")
plt.show()
