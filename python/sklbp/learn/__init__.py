"""scikit-learn estimators that take images, or paths to them."""

from .._public import publish
from ._anomaly import TextureAnomalyDetector
from ._binary_codes import CALBFL, CBFD
from ._classifier import TextureClassifier
from ._dominant import DominantPatterns
from ._kernel import WhitenedKernelClassifier
from ._lcolbp import LCoLBP
from ._neighbors import Chi2KNeighborsClassifier
from ._segmenter import TextureSegmenter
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
    "TextureAnomalyDetector",
    "TextureClassifier",
    "TextureSegmenter",
    "WhitenedKernelClassifier",
]

publish(__name__)
