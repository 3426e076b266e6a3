"""From images to labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import ClassifierMixin, clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..feature._arrays import Array
from ..feature._describe import Grid
from . import _items
from ._base import Estimator
from ._lcolbp import LCoLBP


class TextureClassifier(ClassifierMixin, Estimator):
    """Classify images by their texture."""

    def __init__(
        self,
        features: Any = None,
        *,
        grid: Grid = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.grid = grid
        self.n_jobs = n_jobs
        self.verbose = verbose
