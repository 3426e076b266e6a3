"""Fast, exact Local Binary Pattern texture descriptors for scikit-image users.

`sklbp.feature` has functions on one image, `sklbp.learn` has scikit-learn estimators,
`sklbp.datasets` loads labelled images and `sklbp.plot` draws features. Each is imported on first
use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
