"""Learn a surface from one good image, and find a scratch, a stain and a worn patch in another."""

import matplotlib.pyplot as plt
from skimage import data, draw, filters

from sklbp.learn import TextureAnomalyDetector
from sklbp.plot import plot_anomalies

gravel = data.gravel() / 255
good, clean = gravel[:, :256], gravel[:, 256:]
damaged = clean.copy()
for shift in range(4):
    damaged[draw.line(60 + shift, 40, 110 + shift, 200)] = 1
damaged[draw.disk((250, 170), 22)] *= 0.15
worn = draw.disk((410, 90), 34)
damaged[worn] = filters.gaussian(clean, 4)[worn]

detector = TextureAnomalyDetector().fit([good])
images = {"clean": clean, "damaged": damaged}
_, axes = plt.subplots(1, 2, figsize=(6, 6), layout="constrained")
for ax, (name, image) in zip(axes, images.items(), strict=True):
    (heat,) = detector.anomaly_maps([image])
    print(f"{name}: {heat.max():.1f} times the threshold")
    plot_anomalies(image, heat, ax=ax).set_title(name)
plt.show()
