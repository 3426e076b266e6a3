"""A file for each descriptor: the class that holds its parameters, and its public function."""

from ._adjacent import adjacent_cooccurrence_lbp
from ._completed import completed_lbp
from ._completed_inversion import cgri_lbp
from ._discriminative import discriminative_robust_lbp, discriminative_robust_ltp
from ._gradient import local_gradient_pattern
from ._gradient_threshold import gradient_lbp
from ._grouped_order import lgonbp
from ._histogram import lbp_histogram
from ._letrist import letrist
from ._local_cooccurrence import local_cooccurrence_lbp
from ._median_robust import median_robust_lbp
from ._multiscale import multiscale_cooccurrence_lbp
from ._non_redundant import non_redundant_lbp
from ._sorted import sorted_lbp
from ._sorted_gradient import sorted_local_gradient_pattern
from ._surface import surface_lbp
from ._ternary import local_ternary_pattern
from ._top import lbp_top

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
