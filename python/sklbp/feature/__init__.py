"""Local Binary Pattern codes and descriptors of one image."""

from .._public import publish
from ._chi2 import chi2_distances, chi2_neighbors
from ._codes import lbp_codes, pattern_codes
from ._cooccurrence import cooccurrence_matrix
from ._dense._multiscale import multiscale_lbp_features
from ._descriptors import (
    adjacent_cooccurrence_lbp,
    cgri_lbp,
    completed_lbp,
    discriminative_robust_lbp,
    discriminative_robust_ltp,
    gradient_lbp,
    lbp_histogram,
    lbp_top,
    letrist,
    lgonbp,
    local_cooccurrence_lbp,
    local_gradient_pattern,
    local_ternary_pattern,
    median_robust_lbp,
    multiscale_cooccurrence_lbp,
    non_redundant_lbp,
    sorted_lbp,
    sorted_local_gradient_pattern,
    surface_lbp,
)
from ._drop_in import local_binary_pattern
from ._names import feature_names
from ._regions import describe_regions
from ._windows import describe_windows, lbp_window_histograms

__all__ = [
    "adjacent_cooccurrence_lbp",
    "cgri_lbp",
    "chi2_distances",
    "chi2_neighbors",
    "completed_lbp",
    "cooccurrence_matrix",
    "describe_regions",
    "describe_windows",
    "discriminative_robust_lbp",
    "discriminative_robust_ltp",
    "feature_names",
    "gradient_lbp",
    "lbp_codes",
    "lbp_histogram",
    "lbp_top",
    "lbp_window_histograms",
    "letrist",
    "lgonbp",
    "local_binary_pattern",
    "local_cooccurrence_lbp",
    "local_gradient_pattern",
    "local_ternary_pattern",
    "median_robust_lbp",
    "multiscale_cooccurrence_lbp",
    "multiscale_lbp_features",
    "non_redundant_lbp",
    "pattern_codes",
    "sorted_lbp",
    "sorted_local_gradient_pattern",
    "surface_lbp",
]

publish(__name__)
