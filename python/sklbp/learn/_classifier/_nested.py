"""Reaching our transformers of images inside scikit-learn's composite estimators."""

import copy
from collections.abc import Callable
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .._base import Estimator
from .._transformers._base import ImageTransformer


def _with_entries(features: Any, change: Callable[[Any], Any]) -> Any:
    """Return `features` with each step that receives the items replaced by ``change(step)``."""
    if isinstance(features, FrozenEstimator):
        return FrozenEstimator(_with_entries(features.estimator, change))
    if isinstance(features, Pipeline):
        features, (name, first), rest = copy.copy(features), features.steps[0], features.steps[1:]
        features.steps = [(name, _with_entries(first, change)), *rest]
        return features
    if isinstance(features, FeatureUnion):
        features = copy.copy(features)
        features.transformer_list = [
            (name, each if each == "drop" else _with_entries(each, change))
            for name, each in features.transformer_list
        ]
        return features
    return change(features)


def readers_of(features: Any) -> list[ImageTransformer]:
    """Return the steps of `features` that receive the items, or [] unless all of them are ours."""
    steps: list[Any] = []
    _with_entries(features, steps.append)
    return steps if all(isinstance(step, ImageTransformer) for step in steps) else []


def configured(features: Any, **settings: Any) -> Any:
    """Return `features` with these settings on our estimators. The original is left as it is."""

    def change(step: Any) -> Any:
        if isinstance(step, Estimator) and any(
            getattr(step, name, value) != value for name, value in settings.items()
        ):
            step = copy.copy(step)
            vars(step).update({name: settings[name] for name in settings.keys() & vars(step)})
        return step

    return _with_entries(features, change)
