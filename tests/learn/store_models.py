"""Write `stored/format-N.pickle` for the current format. Run it once, when that format is final."""

import pickle
from pathlib import Path

import numpy as np

from sklbp import learn
from sklbp.datasets import load_textures
from sklbp.feature import completed_lbp
from sklbp.learn._migrations import FORMAT_VERSION


def cases():
    """Yield (fitted estimator, method, input, output) for each public estimator."""
    grey, labels = load_textures(n_per_class=3, size=32)
    images = np.stack([grey, grey // 2, 255 - grey], axis=-1)
    rows = learn.LBPHistogram().transform(grey)
    few_features = learn.SurfaceLBP(R=1)
    for model, methods, X in [
        (learn.LBPHistogram(color="channels"), ["transform"], images),
        (learn.SortedLBP(R=1), ["transform"], images),
        (few_features, ["transform"], images),
        (learn.DescriptorTransformer(completed_lbp, params={"R": 1}), ["transform"], images),
        (learn.LCoLBP(R=1), ["transform"], images),
        (learn.SSLBP(P=8, R=(1, 2), n_patterns=10), ["transform"], images),
        (learn.CBFD(R=2, n_bits=6, n_words=10), ["transform"], images),
        (learn.CALBFL(R=2, n_bits=6, n_words=10), ["transform"], images),
        (learn.TextureClassifier(few_features), ["predict_proba", "familiarity"], images),
        (learn.DominantPatterns(), ["transform"], rows),
        (learn.Chi2KNeighborsClassifier(3), ["predict_proba"], rows),
        (learn.WhitenedKernelClassifier(), ["predict_proba", "familiarity"], rows),
    ]:
        model.fit(X[1:], labels[1:])
        queries = X[::5].copy()
        for method in methods:
            yield model, method, queries, getattr(model, method)(queries)


def map_cases():
    """Yield the same for the maps' models, whose float32 results vary with the CPU."""
    grey, _ = load_textures(n_per_class=2, size=96)
    images = np.stack([grey, grey // 2, 255 - grey], axis=-1)
    labels = [np.full((96, 96), 1 + index % 2) for index in range(len(images))]
    for model, method in [
        (learn.TextureAnomalyDetector(), "anomaly_maps"),
        (learn.TextureSegmenter(), "predict_proba"),
    ]:
        queries = images[:1, :60, :50].swapaxes(1, 2).copy()
        yield model.fit(images, labels), method, queries, getattr(model, method)(queries)


if __name__ == "__main__":
    path = Path(__file__).parent / "stored" / f"format-{FORMAT_VERSION}.pickle"
    path.write_bytes(pickle.dumps(list(cases()), protocol=5))
    path.with_stem(f"maps-{FORMAT_VERSION}").write_bytes(
        pickle.dumps(list(map_cases()), protocol=5)
    )
