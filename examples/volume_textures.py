"""Tell structures in a volume apart, although each slice of them looks the same."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage

from sklbp.feature import describe_regions, lbp_top

# Both materials are equally smooth within a slice. Only the fibres are also smooth across slices.
rng = np.random.default_rng(0)
foam, fibres = (
    ndimage.gaussian_filter(rng.normal(size=(60, 160, 160)), (depth, 1.5, 1.5))
    for depth in (0.75, 4)
)
z, y, x = np.indices(foam.shape)
is_fibre = np.hypot(np.hypot(y - 80, x - 80), 2 * (z - 30)) < 52
volume = np.where(is_fibre, fibres / fibres.std(), foam / foam.std())

# The slices are twice as far apart as the pixels, and R is in the same unit as the spacing.
params = {"R": 2, "method": "uniform", "spacing": (2, 1, 1)}
table = describe_regions(1 + is_fibre, volume, lbp_top, **params)
histograms = np.array(list(table.values())[2:]).T.reshape(2, 3, 10)

figure, axes = plt.subplots(2, 3, figsize=(10, 6), layout="constrained")
cuts = {"yx": volume[30], "zx": volume[:, 80], "zy": volume[:, :, 80]}
for index, (plane, cut) in enumerate(cuts.items()):
    top, bottom = axes[:, index]
    top.imshow(cut, cmap="gray", aspect=1 if plane == "yx" else 2, vmin=-3, vmax=3)
    top.set(title=f"a cut in the plane {plane}", xticks=[], yticks=[])
    for shift, name, shares in zip(
        (-0.2, 0.2), ("foam", "fibres"), histograms[:, index], strict=True
    ):
        bottom.bar(np.arange(10) + shift, shares, 0.4, label=name)
    bottom.set(xlabel="uniform code", ylim=(0, 1.1 * histograms.max()))
axes[1, 0].set(ylabel="share")
axes[1, 0].legend()
plt.show()
