"""A file for each descriptor: the function that checks its parameters, and its public function."""

from ._adjacent_cooccurrence_lbp import adjacent_cooccurrence_lbp
from ._cgri_lbp import cgri_lbp
from ._completed_lbp import completed_lbp
from ._discriminative_robust import discriminative_robust_lbp, discriminative_robust_ltp
from ._gradient_lbp import gradient_lbp
from ._lbp_histogram import lbp_histogram
from ._lbp_top import lbp_top
from ._letrist import letrist
from ._lgonbp import lgonbp
from ._local_cooccurrence_lbp import local_cooccurrence_lbp
from ._local_gradient_pattern import local_gradient_pattern
from ._local_ternary_pattern import local_ternary_pattern
from ._median_robust_lbp import median_robust_lbp
from ._multiscale_cooccurrence_lbp import multiscale_cooccurrence_lbp
from ._non_redundant_lbp import non_redundant_lbp
from ._sorted_lbp import sorted_lbp
from ._sorted_local_gradient_pattern import sorted_local_gradient_pattern
from ._surface_lbp import surface_lbp

__all__ = [
    "adjacent_cooccurrence_lbp",
    "cgri_lbp",
    "completed_lbp",
    "discriminative_robust_lbp",
    "discriminative_robust_ltp",
    "gradient_lbp",
    "lbp_histogram",
    "lbp_top",
    "letrist",
    "lgonbp",
    "local_cooccurrence_lbp",
    "local_gradient_pattern",
    "local_ternary_pattern",
    "median_robust_lbp",
    "multiscale_cooccurrence_lbp",
    "non_redundant_lbp",
    "sorted_lbp",
    "sorted_local_gradient_pattern",
    "surface_lbp",
]
