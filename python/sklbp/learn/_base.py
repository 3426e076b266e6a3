"""What our estimators share: their parameters, a versioned stored form, and a check of labels."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets

from .._io._items import Loader
from ._migrations import FORMAT_VERSION, migrate

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def parameters(estimator: type[T]) -> type[T]:
    """Give an estimator a constructor that only stores its annotated parameters, and its bases'."""
    return dataclass(kw_only=True, eq=False, repr=False)(estimator)


class Estimator(BaseEstimator):
    """An estimator whose stored state says which format it has."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        migrate(type(self), state, state.pop("_format_version"))
        super().__setstate__(state)


@parameters
class ImageEstimator(Estimator):
    """An estimator whose `X` is images or paths. These parameters are for its `Reader`."""

    channel_axis: int | None = -1
    loader: Loader = None
    on_error: str = "raise"
    n_jobs: int | None = -1
    verbose: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


def check_labels(labels: Any) -> None:
    """Refuse labels that are not classes, such as fractions."""
    # scikit-learn warns if most labels are unique, but one image of each class is a valid use.
    # Repeating the labels avoids that warning.
    check_classification_targets(np.concatenate([labels, labels, labels]))
