"""Users store features by name and position. Neither may ever change."""

from hashlib import sha256

import pytest

from samples import DESCRIPTORS, name_of
from sklbp.feature import feature_names

#: The start of the SHA-256 of each descriptor's default names, joined by spaces.
DIGESTS = {
    "adjacent_cooccurrence_lbp": "6fa74becbd76",
    "completed_lbp": "cd04a562d0cb",
    "letrist": "bbd5ca8c3e24",
    "local_gradient_pattern": "76a3d7128359",
    "local_ternary_pattern": "92b958b0a584",
    "median_robust_lbp": "0581c41a000e",
    "multiscale_cooccurrence_lbp": "ab35fcf187d3",
    "non_redundant_lbp": "a2dc9503c4c3",
    "lbp_histogram": "50945cf9383b",
    "local_cooccurrence_lbp": "e1a220544f2b",
    "sorted_lbp": "dbf421ad37fa",
    "surface_lbp": "e66031f2cba1",
}


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=name_of)
def test_names_and_their_order_are_as_released(descriptor):
    digest = sha256(" ".join(feature_names(descriptor)).encode()).hexdigest()
    assert digest[:12] == DIGESTS[descriptor.__name__]
