"""Segment a mosaic of three textures from one stroke on each."""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data, exposure

from sklbp.learn import TextureSegmenter
from sklbp.plot import plot_segmentation

# All three get the same grey levels, so that only texture tells them apart.
textures = [exposure.equalize_hist(photo()) for photo in (data.brick, data.grass, data.gravel)]
y, x = np.mgrid[:512, :512]
truth = np.where(np.hypot(y - 256, x - 256) < 135, 1, 2 + (x > 256 + 60 * np.sin(y / 50)))
mosaic = np.choose(truth - 1, textures)

strokes = np.zeros_like(truth)
strokes[254:258, 170:340], strokes[150:360, 50:54], strokes[150:360, 460:464] = 1, 2, 3
(labels,) = TextureSegmenter().fit([mosaic], [strokes]).predict([mosaic])
print(f"{np.mean(labels == truth):.1%} of the pixels are right")

_, (left, right) = plt.subplots(1, 2, figsize=(8, 4.2), layout="constrained")
plot_segmentation(mosaic, strokes, ax=left).set_title("strokes")
plot_segmentation(mosaic, labels, names={1: "brick", 2: "grass", 3: "gravel"}, ax=right)
right.set_title("predicted")
plt.show()
