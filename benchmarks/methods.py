"""The descriptors that the accuracy command compares, their classifiers, and published figures."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from sklbp import feature, learn


class Method(NamedTuple):
    #: A transformer, which is stateless unless `learns`.
    features: BaseEstimator
    #: Makes the classifier of its rows, given the number of cells.
    classifier: Callable
    #: The share of the features that the classifier keeps.
    keep: float = 1
    #: Whether the transformer is fitted again for each split.
    learns: bool = False


def described(descriptor, **params):
    return learn.DescriptorTransformer(descriptor, params=params)


def nearest(cells):
    return learn.Chi2KNeighborsClassifier()


def linear(a, b):
    """Compute the linear kernel as one product of matrices, which LIBSVM does not."""
    return a @ b.T


def svm(cells):
    return make_pipeline(FunctionTransformer(np.sqrt), SVC(kernel=linear, C=1e4))


def whitened(cells):
    return learn.WhitenedKernelClassifier()


def lcolbp(classifier):
    """Follow 2D-CoLBP with the steps of `LCoLBP`, and a classifier."""
    scale = [FunctionTransformer(np.sqrt), StandardScaler(with_mean=False)]
    return Method(
        described(feature.local_cooccurrence_lbp),
        lambda cells: make_pipeline(learn.DominantPatterns(n_blocks=cells), *scale, classifier),
        keep=0.4,
    )


class Described(learn.SurfaceLBP):
    """Lets `TextureClassifier` itself run on the rows of `SurfaceLBP`."""

    def fit_transform(self, X, y=None):
        return self.transform(X)

    def transform(self, X):
        return np.array(X)


def default(cells):
    features = Described(grid=None if cells == 1 else int(cells**0.5))
    return make_pipeline(
        FunctionTransformer(list), learn.TextureClassifier(features, augment=False)
    )


def surface_without(pattern):
    def classifier(cells):
        names = learn.SurfaceLBP(grid=int(cells**0.5)).get_feature_names_out()
        kept = np.array([not re.search(pattern, name) for name in names])
        return make_pipeline(FunctionTransformer(lambda rows: rows * kept), default(cells))

    return Method(learn.SurfaceLBP(), classifier)


OURS = {
    "`TextureClassifier(augment=False)`": Method(learn.SurfaceLBP(), default),
    "`TextureClassifier(LCoLBP(), augment=False)`": lcolbp(whitened(1)),
    "2D-LCoLBP, SVM": lcolbp(SVC(kernel=linear)),
}
COMPARED = {
    "LGONBP, NN": Method(described(feature.lgonbp), nearest),
    "SSLBP, NN": Method(learn.SSLBP(), nearest, learns=True),
    "CBFD, NN": Method(learn.CBFD(), nearest, learns=True),
    "CA-LBFL, NN": Method(learn.CALBFL(), nearest, learns=True),
    "CGRI-LBP, NN": Method(described(feature.cgri_lbp), nearest),
    "SLGP, NN": Method(described(feature.sorted_local_gradient_pattern), nearest),
    "GLBP, NN": Method(described(feature.gradient_lbp), nearest),
    "GLBP at R=2, NN": Method(described(feature.gradient_lbp, R=2), nearest),
    "GLBP at R=3, `uniform`, NN": Method(
        described(feature.gradient_lbp, R=3, method="uniform"), nearest
    ),
    "DRLBP, NN": Method(described(feature.discriminative_robust_lbp), nearest),
    "DRLTP, NN": Method(described(feature.discriminative_robust_ltp), nearest),
}
ALL = OURS | {
    "2DLBP, SVM": Method(
        described(feature.local_cooccurrence_lbp, n_scales=1, weight_exponent=0), svm
    ),
    "Sorted LBP, NN": Method(learn.SortedLBP(), nearest),
    "LBP, NN": Method(learn.LBPHistogram(R=(1, 2, 3)), nearest),
    "LBP, SVM": Method(learn.LBPHistogram(R=(1, 2, 3)), svm),
    "LTP, NN": Method(described(feature.local_ternary_pattern), nearest),
    "CLBP, NN": Method(described(feature.completed_lbp), nearest),
    "NRLBP, NN": Method(described(feature.non_redundant_lbp), nearest),
    "LGP, NN": Method(described(feature.local_gradient_pattern), nearest),
    "CoALBP, SVM": Method(described(feature.adjacent_cooccurrence_lbp), svm),
    "RIC-LBP, SVM": Method(
        described(feature.adjacent_cooccurrence_lbp, rotation_invariant=True), svm
    ),
    "MCLBP, SVM": Method(described(feature.multiscale_cooccurrence_lbp), svm),
    "MRELBP, NN": Method(described(feature.median_robust_lbp), nearest),
    "MRELBP, SVM": Method(described(feature.median_robust_lbp), svm),
    "LETRIST, NN": Method(described(feature.letrist), nearest),
    **COMPARED,
}
PARTS = {"SLBP": {"magnitude": False}, "LBPM": {"sign": False}, "SLBP_LBPM": {}}
SORTED = {"LBP, NN": ALL["LBP, NN"]} | {
    f"H{order}({part}), `{ties}`": Method(
        learn.SortedLBP(order=order, ties=ties, **params), nearest
    )
    for order in (1, 2)
    for part, params in PARTS.items()
    for ties in ("ge", "split")
}
ABLATION = {
    "`TextureClassifier(augment=False)`": OURS["`TextureClassifier(augment=False)`"],
    **{
        f"without {part}": surface_without(f"{part}_")
        for part in ("order", "shape", "direction", "hue")
    },
    "without R=5 and 8": surface_without("R[58]"),
    "with a linear SVM": Method(
        learn.SurfaceLBP(), lambda cells: make_pipeline(StandardScaler(), SVC(kernel=linear))
    ),
}
SUITES = {"all": ALL, "ours": OURS, "family": COMPARED, "sorted": SORTED, "ablation": ABLATION}


def published(names, *figures):
    return dict(zip(names, figures, strict=True))


# Tables IV to VII of the 2D-LCoLBP paper. Table V repeats Table IV for LBP and CoALBP.
PAPER = [
    "2D-LCoLBP, SVM",
    "2DLBP, SVM",
    "MCLBP, SVM",
    "MRELBP, SVM",
    "LETRIST, NN",
    "LBP, SVM",
    "CoALBP, SVM",
]
# Table IV of the Sorted LBP slides, at three radii.
SLIDES = [
    "LBP, NN",
    "LTP, NN",
    "CLBP, NN",
    "NRLBP, NN",
    "LGP, NN",
    "MRELBP, NN",
    "LETRIST, NN",
    "Sorted LBP, NN",
]
SLIDES += [name for name in SORTED if "`ge`" in name]
PUBLISHED = {
    ("kth_tips", "clean"): published(PAPER, 97.04, 96.85, 95.73, 96.71, 97.20, 94.69, 96.22),
    ("brodatz", "clean"): published(PAPER, 97.40, 95.65, 96.31, 92.97, 94.41, 94.19, 92.88),
    ("corel1k", "clean"): published(PAPER, 83.20, 74.39, 71.80, 82.60, 70.20, 77.00, 72.10),
    ("kth_tips", "rotated"): published(PAPER, 95.56, 93.52, 94.27, 95.12, 94.63, 79.88, 71.32),
    ("brodatz", "rotated"): published(PAPER, 94.00, 86.04, 89.98, 90.09, 92.43, 76.08, 55.05),
    ("corel1k", "rotated"): published(PAPER, 66.30, 51.91, 55.40, 65.31, 59.00, 57.20, 49.78),
    ("kth_tips", "rescaled"): published(PAPER[:5], 89.88, 77.96, 83.78, 77.19, 76.71),
    ("brodatz", "rescaled"): published(PAPER[:5], 79.28, 56.76, 71.40, 52.93, 55.18),
    ("corel1k", "rescaled"): published(PAPER[:5], 75.60, 53.82, 59.30, 67.90, 54.70),
    ("kth_tips", "inverted"): published(
        SLIDES[:8], 47.17, 54.46, 43.39, 84.85, 88.12, 39.02, 53.75, 95.44
    )
    | published(SLIDES[8:], 88.90, 92.85, 94.27, 91.20, 94.02, 95.44),
    ("kth_tips", "inverted-sqrt"): published(
        SLIDES[:8], 46.65, 41.67, 43.68, 84.80, 87.71, 40.24, 12.24, 94.56
    )
    | published(SLIDES[8:], 89.27, 90.37, 91.95, 90.93, 92.15, 94.56),
}
# The same tables, for the `family` suite: the paper has its first four, and the slides the rest.
for key, names, figures in [
    (("kth_tips", "clean"), slice(4), [96.34, 94.51, 95.75, 96.50]),
    (("brodatz", "clean"), slice(4), [92.43, 92.70, 91.89, 93.02]),
    (("corel1k", "clean"), slice(4), [66.10, 74.00, 67.20, 69.80]),
    (("kth_tips", "rotated"), slice(4), [95.24, 94.76, 71.71, 73.17]),
    (("brodatz", "rotated"), slice(4), [89.98, 89.75, 50.68, 54.28]),
    (("corel1k", "rotated"), slice(4), [54.50, 60.40, 45.80, 46.80]),
    (("kth_tips", "rescaled"), slice(4), [74.39, 86.83, 88.78, 85.85]),
    (("brodatz", "rescaled"), slice(4), [50.56, 76.46, 77.70, 79.17]),
    (("corel1k", "rescaled"), slice(4), [51.50, 66.80, 61.80, 64.50]),
    (("kth_tips", "inverted"), slice(4, None), [95.30, 94.05, 83.42, 88.52, 88.54, 45.24, 55.64]),
    (("kth_tips", "inverted-sqrt"), slice(4, None), [92.68, 90.82, 81.84, 87.55, 88.78, 18.49, 10]),
]:
    PUBLISHED[key] |= published(list(COMPARED)[names], *figures)
