"""Bringing the state of a stored estimator up to the current format. No other code knows of any."""

from collections.abc import Callable
from typing import Any

import numpy as np

#: Increase this when fitted state changes its meaning, and add the steps that convert older states.
FORMAT_VERSION = 3

State = dict[str, Any]
#: Each step, after the format that it leads to and the name of the class that it is for.
_STEPS: list[tuple[int, str, Callable[[State], None]]] = []


def migrate(kind: type, state: State, version: int) -> None:
    """Update the attributes of an estimator of this class, which were stored in this format."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this {kind.__name__} was stored in format {version}, and this release reads up to "
            f"format {FORMAT_VERSION}; upgrade scikit-lbp"
        )
    for target, name, step in _STEPS:
        if version < target and any(base.__name__ == name for base in kind.__mro__):
            step(state)


def _step(target: int, name: str) -> Callable[[Callable[[State], None]], None]:
    """Register a step. Steps run in the order of this file."""
    return lambda step: _STEPS.append((target, name, step))


@_step(2, "ImageTransformer")
def _add_depth_and_axis(state: State) -> None:
    state["channel_axis"] = -1
    if "n_channels_" in state:
        state["bit_depth_"] = None


@_step(2, "SurfaceLBP")
def _mark_unfaded_hues(state: State) -> None:
    state["fades_hues_"] = False


@_step(2, "WhitenedKernelClassifier")
def _add_weights_and_familiarity(state: State) -> None:
    state.update(class_weight=None, n_jobs=-1)
    if "weights_" in state:
        state.update(lifts_=np.zeros_like(state["priors_"]), n_copies_=0, strangeness_=np.empty(0))


@_step(2, "TextureClassifier")
def _add_classifier_parameters(state: State) -> None:
    # A refit gets today's defaults. The fitted state does not depend on them.
    state.update(augment=True, class_weight="balanced")
    state.update(channel_axis=-1, loader=None, on_error="raise")


@_step(3, "SurfaceLBP")
def _store_the_fading_of_hues(state: State) -> None:
    if "fades_hues_" in state:
        state["hue_ramp_"] = (0.001, 0.005) if state.pop("fades_hues_") else (0.0, 1e-300)


@_step(3, "TextureClassifier")
def _give_the_features_their_own_state(state: State) -> None:
    fitted: Any = state.get("features_")
    if (hues := state.pop("mean_hues_", None)) is not None:
        # The features may be wrapped in a FrozenEstimator.
        getattr(fitted, "estimator", fitted).mean_hues_ = hues
    # The classifier used to write its own options into custom features, at any depth.
    if hasattr(fitted, "set_params") and hasattr(given := state["features"], "get_params"):
        options = "on_error", "n_jobs", "verbose"
        fitted.set_params(**{k: v for k, v in given.get_params().items() if k.endswith(options)})


@_step(3, "ImageEstimator")
def _keep_taking_many_bands(state: State) -> None:
    # Arrays with many bands were accepted in shapes that now need an explicit axis.
    reference = state.get("reference_")
    channels = len(reference["units"]["centers"]) if reference else state.get("n_channels_") or 1
    if state["channel_axis"] == -1 and channels > 4:
        is_volume = getattr(state.get("descriptor"), "__name__", None) == "lbp_top"
        state["channel_axis"] = 3 if is_volume else 2


@_step(3, "MapEstimator")
def _store_the_scale(state: State) -> None:
    if reference := state.get("reference_"):
        dtype, brightness = reference.pop("dtype"), reference.pop("magnitude")
        units, byte_gain = reference["units"], None
        # The stored medians and brightness are values of pixels, so they show 8-bit data.
        seen = np.r_[2 * units["centers"], 2 * brightness]
        white = 1.0 if "int" not in dtype and brightness <= 2 else None
        is_whole = not (seen % 1).any() and seen.min() >= 0
        if dtype == "uint8" or (is_whole and not white and brightness <= 255):
            white, byte_gain = 255.0, 1.0 if "int" in dtype else None
        elif "int" in dtype and not (seen % 257).any():
            white, byte_gain = 65535.0, 1 / 257
            units.update(centers=units["centers"] / 257, spread=units["spread"] / 257)
        white = 65535.0 if dtype == "uint16" else white
        reference["scale"] = {"dtype": dtype, "white": white, "byte_gain": byte_gain}
        reference["channels"] = len(units["centers"])


@_step(3, "TextureSegmenter")
def _store_the_segmenters_recipe(state: State) -> None:
    if not (model := state.get("model_")):
        return
    channels, count = state["reference_"]["channels"], len(state["classes_"])
    view = {"radii": (1, 2, 4, 8), "differences": False, "patterns": True, "color": True}
    linear, network = model["linear"], model["network"]
    # The coarse maps are the level, which is the first feature, and every score but the first.
    projection = np.hstack([np.eye(len(linear["mean"]), 1, dtype="f4"), linear["weights"][:, 1:]])
    # The context was the level under three blurs, and then the scores under four. It is now each
    # map under the first blur, and so on. The unblurred level is new, and gets zeros.
    own = len(network["mean"]) - 3 - 4 * (count - 1)
    levels, scores = np.r_[-1, own : own + 3], own + 3 + np.arange(4 * (count - 1)).reshape(4, -1)
    order = np.r_[:own, np.column_stack([levels, scores]).ravel()]
    for name in "mean", "first":
        network[name] = np.concatenate([network[name], 0 * network[name][:1]])[order]
    model.update(
        coarse_view=view | {"window": 16, "step": 8},
        fine_view=view | {"window": 3, "step": 2, "radii": (2, 4, 8), "patterns": False},
        line_radii=(),
        blurs=(0.0, 1.5, 4.0, 10.0),
        groups=[{"channels": [*range(channels)], "units": state["reference_"].pop("units")}],
        brightness=np.outer([-np.inf, np.inf], np.ones(channels)),
        linear=[{"mean": linear["mean"], "projection": projection}],
    )
    state["colors_"] = None


@_step(3, "TextureAnomalyDetector")
def _store_the_detectors_recipe(state: State) -> None:
    if not (model := state.get("model_")):
        return
    view = {"radii": (1, 2, 4, 8), "differences": True, "patterns": True, "color": True}
    ones = np.ones(state["reference_"]["channels"])
    model.update(
        fine_view=view | {"window": 8, "step": 4, "patterns": False},
        wide_view=view | {"window": 48, "step": 16, "differences": False, "color": False},
        exposure={"blacks": 0 * ones, "weights": ones, "levels": ones, "limit": 1.0, "bend": 0.0},
        smoothing=0.5,
        wide_weight=1.5,
        wide_area=0.0,
        mirrors=False,
        footprint=1,
        least_depth=0,
        fill_reach=np.inf,
        looks=np.empty(0),
        leniencies=np.empty(0),
        unit=model.pop("threshold"),
    )
    model["exposure"].update(darkest=0.0, dtype="float64")
    fine = model["fine"]
    fine.update(projections=fine.pop("projection")[None], scale_range=np.ones(2))
    for name in {"fine", "wide"} & set(model):
        count = len(model[name]["mean"])
        axes = np.eye(count, count if name == "fine" else 1, dtype=np.float32)
        model[f"{name}_drift"] = {"axes": axes, "inverse": axes.T, "limits": 0 * axes[:2]}
    # Format 2 did not keep the slope of its tail, so a new rate moves it by the usual one.
    worst = -state["training_scores_"][~np.isnan(state["training_scores_"])] * model["unit"]
    state["calibration_"] = {"worst": worst, "slope": 0.1 * model["unit"]}
    state["calibration_"].update(rate=state["false_alarm_rate"], offset=state.pop("offset_"))
    state["suspects_"] = np.empty(0, int)
