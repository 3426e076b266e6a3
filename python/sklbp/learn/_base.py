"""What all our estimators share: a versioned stored form, their tags, and a check of labels."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets

from ._migrations import FORMAT_VERSION, migrate


class Estimator(BaseEstimator):
    """An estimator whose stored state says which format it has."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        migrate(type(self), state, state.pop("_format_version"))
        super().__setstate__(state)


def takes_images(tags: Any) -> Any:
    """Tell scikit-learn that `X` is images or paths, not a matrix."""
    tags.input_tags.two_d_array = False
    tags.input_tags.three_d_array = tags.input_tags.string = True
    return tags


def check_labels(labels: Any) -> None:
    """Refuse labels that are not classes, such as fractions."""
    # scikit-learn warns if most labels are unique, but one image of each class is a valid use.
    # Repeating the labels avoids that warning.
    check_classification_targets(np.concatenate([labels, labels, labels]))
