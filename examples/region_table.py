"""Join each region's texture to its shape, in one table."""

import matplotlib.pyplot as plt
import pandas as pd
from scipy import ndimage
from skimage import data, feature, measure, morphology

from sklbp.feature import describe_regions

image = data.coins()
edges = morphology.closing(feature.canny(image), morphology.disk(1))
coins = morphology.opening(ndimage.binary_fill_holes(edges), morphology.disk(5))
labels = measure.label(coins)

shapes = pd.DataFrame(measure.regionprops_table(labels, properties=["label", "area"]))
textures = pd.DataFrame(describe_regions(labels, image, R=2))
table = shapes.merge(textures, on="label")

# The last bin holds the patterns that are neither an edge, a corner nor a spot.
roughness = "lbp_P16_R2_uniform_17"
print(table[["label", "area", "n_coded", roughness]].head())

painted = table.set_index("label")[roughness].reindex(range(labels.max() + 1)).to_numpy()[labels]
figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
axes[0].imshow(image, cmap="gray")
figure.colorbar(axes[1].imshow(painted), label="share of non-uniform patterns")
for ax in axes:
    ax.set(xticks=[], yticks=[])
plt.show()
