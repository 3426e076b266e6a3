"""A file for each descriptor: the class that holds its parameters, and its public function."""

from ._adjacent import adjacent_cooccurrence_lbp
from ._completed import completed_lbp
from ._gradient import local_gradient_pattern
from ._histogram import lbp_histogram
from ._letrist import letrist
from ._local_cooccurrence import local_cooccurrence_lbp
from ._median_robust import median_robust_lbp
from ._multiscale import multiscale_cooccurrence_lbp
from ._non_redundant import non_redundant_lbp
from ._sorted import sorted_lbp
from ._surface import surface_lbp
from ._ternary import local_ternary_pattern
from ._top import lbp_top

__all__ = [
    "adjacent_cooccurrence_lbp",
    "completed_lbp",
    "lbp_histogram",
    "lbp_top",
    "letrist",
    "local_cooccurrence_lbp",
    "local_gradient_pattern",
    "local_ternary_pattern",
    "median_robust_lbp",
    "multiscale_cooccurrence_lbp",
    "non_redundant_lbp",
    "sorted_lbp",
    "surface_lbp",
]
