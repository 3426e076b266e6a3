"""See which pairs of patterns 2D-LCoLBP keeps."""

import matplotlib.pyplot as plt

from sklbp.datasets import load_textures
from sklbp.learn import LCoLBP
from sklbp.plot import plot_cooccurrence

images, _ = load_textures()
model = LCoLBP().fit(images)
print("the most frequent pairs:", *model.get_feature_names_out()[:5], sep="\n  ")

# The model keeps pairs of similar codes, near the diagonal, and pairs with the non-uniform code, in
# the last row and column.
plot_cooccurrence(model)
plt.show()
