"""Measure how well each descriptor finds images of the same class: search.py DATA."""

import sys

import numpy as np
from sklearn.metrics import euclidean_distances

import databases
from sklbp import feature
from sklbp.learn import DescriptorTransformer, LBPHistogram, SortedLBP, SurfaceLBP

METHODS = {
    "`SurfaceLBP()`, Euclidean": (SurfaceLBP(), euclidean_distances),
    '`SurfaceLBP(color="gray")`, Euclidean': (SurfaceLBP(color="gray"), euclidean_distances),
    "`letrist`, chi-square": (DescriptorTransformer(feature.letrist), feature.chi2_distances),
    "`sorted_lbp`, chi-square": (SortedLBP(), feature.chi2_distances),
    "`uniform` at R = 1, 2, 3, chi-square": (LBPHistogram(R=(1, 2, 3)), feature.chi2_distances),
    "`nri_uniform` at R = 1, 2, 3, chi-square": (
        LBPHistogram(R=(1, 2, 3), method="nri_uniform"),
        feature.chi2_distances,
    ),
}


def precision(distances: np.ndarray, labels: np.ndarray) -> float:
    """Return the share of each image's nearest others, up to 10, that are of its class."""
    np.fill_diagonal(distances, np.inf)
    k = min(10, np.unique(labels, return_counts=True)[1].min() - 1)
    return np.mean(labels[np.argsort(distances, axis=1)[:, :k]] == labels[:, np.newaxis])


if __name__ == "__main__":
    rows = {name: [] for name in METHODS}
    for database in databases.NAMES:
        images, labels = databases.load(sys.argv[1], database)
        for name, (transformer, distance) in METHODS.items():
            features = transformer.fit_transform(images)
            rows[name].append(f"{100 * precision(distance(features, features), labels):.1f}")
    print("| Descriptor and distance |", " | ".join(databases.NAMES), "|")
    print("| --- |" + " ---: |" * len(databases.NAMES))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(row), "|")
