"""Learn a surface from one good image, and list a scratch, a stain and a worn patch in another."""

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
images = {"clean, under a dimmer lamp": 0.8 * clean, "damaged": damaged}
_, axes = plt.subplots(1, 2, figsize=(6, 6), layout="constrained")
for ax, (name, image) in zip(axes, images.items(), strict=True):
    (heat,), (labels,) = detector.anomaly_maps([image]), detector.defect_labels([image])
    print(f"{name}: {heat.max():.1f} times the threshold")
    plot_anomalies(image, heat, labels=labels, ax=ax).set_title(name)

table = detector.defect_table([damaged])
for label, area, score in zip(table["label"], table["area"], table["score"], strict=True):
    print(f"defect {label}: {area:.0f} pixels, score {score:.1f}")
plt.show()
