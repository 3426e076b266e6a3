"""What all our estimators share: a versioned stored form, and the meaning of `n_jobs`."""

from typing import Any

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets

from .. import _checks, _core

#: Increase this when fitted state changes its meaning, and convert older states in `_migrate`.
FORMAT_VERSION = 2


class Estimator(BaseEstimator):
    """An estimator whose stored state says which format it has."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_format_version")) > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {version}, and this release "
                f"reads up to format {FORMAT_VERSION}; upgrade scikit-lbp"
            )
        super().__setstate__(state)
        if version < FORMAT_VERSION:
            self._migrate(version)

    def _migrate(self, version: int) -> None:
        """Update the attributes, which were just read from this earlier format.

        An override first calls its parent's method, then sets the attributes that later formats
        added.
        """


def takes_images(tags: Any) -> Any:
    """Tell scikit-learn that `X` is images or paths, not a matrix."""
    tags.input_tags.two_d_array = False
    tags.input_tags.three_d_array = tags.input_tags.string = True
    return tags


def thread_count(n_jobs: Any) -> int:
    """Return the number of threads: -1 is all cores, -2 all but one, and so on.

    As in scikit-learn, None is one unless `joblib.parallel_config` says otherwise.
    """
    if n_jobs is None:
        n_jobs = get_active_backend()[1]
    jobs = 1 if n_jobs is None else _checks.whole("n_jobs", n_jobs, -1024)
    if jobs == 0:
        raise ValueError("n_jobs must be a positive number, or -1 for all cores, got 0")
    return _core.thread_count(jobs) if jobs > 0 else max(1, _core.thread_count(None) + 1 + jobs)


def check_labels(labels: Any) -> None:
    """Refuse labels that are not classes, such as fractions."""
    # scikit-learn warns if most labels are unique, but one image of each class is a valid use.
    # Repeating the labels avoids that warning.
    check_classification_targets(np.concatenate([labels, labels, labels]))
