"""scikit-learn estimators that take images, or paths to them."""

from .._public import publish
from ._binary_codes import CALBFL, CBFD
from ._classifier import TextureClassifier
from ._dominant import DominantPatterns
from ._kernel import WhitenedKernelClassifier
from ._lcolbp import LCoLBP
from ._neighbors import Chi2KNeighborsClassifier
from ._sslbp import SSLBP
from ._stateless import DescriptorTransformer, LBPHistogram, SortedLBP, SurfaceLBP

__all__ = [
    "CALBFL",
    "CBFD",
    "SSLBP",
    "Chi2KNeighborsClassifier",
    "DescriptorTransformer",
    "DominantPatterns",
    "LBPHistogram",
    "LCoLBP",
    "SortedLBP",
    "SurfaceLBP",
    "TextureClassifier",
    "WhitenedKernelClassifier",
]

publish(__name__)
