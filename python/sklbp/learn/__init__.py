"""scikit-learn estimators that take images, or paths to them."""

from .._public import publish
from ._classifier._classifier import TextureClassifier
from ._kernel._classifier import WhitenedKernelClassifier
from ._maps.anomaly._detector import TextureAnomalyDetector
from ._maps.segmenter._segmenter import TextureSegmenter
from ._neighbors import Chi2KNeighborsClassifier
from ._transformers._dominant import DominantPatterns
from ._transformers._lcolbp import LCoLBP
from ._transformers._stateless import DescriptorTransformer, LBPHistogram, SortedLBP, SurfaceLBP
from ._transformers.learnt._binary_codes import CALBFL, CBFD
from ._transformers.learnt._sslbp import SSLBP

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
