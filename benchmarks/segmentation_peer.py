"""A random forest on ilastik's pixel features, with `TextureSegmenter`'s methods."""

import numpy as np
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

SIGMAS = (0.7, 1, 1.6, 3.5, 5, 10)
#: Full labels are sampled down to this many pixels, without which `fit` takes many minutes.
MOST_ROWS = 40_000


def eigenvalues(yy, xy, xx):
    """Return both eigenvalues of each pixel's symmetric 2x2 matrix."""
    mean, radius = (yy + xx) / 2, np.hypot((yy - xx) / 2, xy)
    return mean + radius, mean - radius


def features_at(image, sigma):
    """Return the eight filters of one scale."""

    def filtered(order, values=image, scale=sigma):
        return ndimage.gaussian_filter(values, scale, order, truncate=3)

    smooth, y, x, yy, xy, xx = map(filtered, [0, (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)])
    tensor = [filtered(0, product, sigma / 2) for product in (y * y, x * y, x * x)]
    difference = smooth - filtered(0, scale=0.66 * sigma)
    return (
        smooth,
        yy + xx,
        np.hypot(y, x),
        difference,
        *eigenvalues(yy, xy, xx),
        *eigenvalues(*tensor),
    )


def features(image):
    """Return a row for each pixel of a grey image, which is first z-scored by itself."""
    image = ((image - image.mean()) / image.std()).astype(np.float32)
    return np.stack([each.ravel() for sigma in SIGMAS for each in features_at(image, sigma)], 1)


class Forest:
    def fit(self, X, y):
        rng, rows, targets = np.random.default_rng(0), [], []
        for image, labels in zip(X, y, strict=True):
            chosen = rng.permutation(np.flatnonzero(labels))[: MOST_ROWS // len(X)]
            rows.append(features(image)[chosen])
            targets.append(labels.ravel()[chosen])
        self.forest = RandomForestClassifier(50, random_state=0)
        self.classes_ = self.forest.fit(np.vstack(rows), np.concatenate(targets)).classes_
        return self

    def predict_proba(self, X):
        return [self.forest.predict_proba(features(each)).reshape(*each.shape, -1) for each in X]

    def predict(self, X):
        return [self.classes_[each.argmax(axis=2)] for each in self.predict_proba(X)]
