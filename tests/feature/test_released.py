"""Users store features by name and position, and train models on their values. None may change."""

from hashlib import sha256

import numpy as np
import pytest
from skimage import data

from samples import blob, fingerprint
from sklbp import feature

#: For each descriptor: the start of the SHA-256 of its default names, joined by spaces, and then
#: what `fingerprint` gave in its first release for each of `inputs`.
RELEASED = {
    "adjacent_cooccurrence_lbp": (
        "6fa74becbd76",
        [0.3712559283, 1.0241151403, 0.0418860208, 0.3366457508],
    ),
    "completed_lbp": ("cd04a562d0cb", [0.3465982667, 0.5911632493, -0.2934495628, -0.1052169365]),
    "lbp_histogram": ("50945cf9383b", [-0.3709773481, -0.8882670025, -0.2679171305, -0.8182904881]),
    "letrist": ("bbd5ca8c3e24", [-0.5825455174, 0.1415607487, 0.3838707676, 0.3254807323]),
    "local_cooccurrence_lbp": (
        "e1a220544f2b",
        [0.720771845, -0.0003772951, 0.256673266, 0.4295569402],
    ),
    "local_gradient_pattern": (
        "76a3d7128359",
        [-0.8954141132, -1.0527239477, -0.7688134381, -0.6871074326],
    ),
    "local_ternary_pattern": (
        "92b958b0a584",
        [2.785708214, 2.9126109464, 1.1821218091, 1.8089475777],
    ),
    "median_robust_lbp": (
        "0581c41a000e",
        [0.2061671433, -0.4817280899, -0.011492355, -0.4841266538],
    ),
    "multiscale_cooccurrence_lbp": (
        "ab35fcf187d3",
        [-0.153686855, -0.0830687649, -0.0573947303, 0.0137866033],
    ),
    "non_redundant_lbp": (
        "a2dc9503c4c3",
        [-0.3020866035, -1.1912095219, -0.2180848345, 0.2034662551],
    ),
    "sorted_lbp": ("dbf421ad37fa", [-0.0955574918, 0.8473383334, -0.0092568631, -1.0359906784]),
    "surface_lbp": ("e66031f2cba1", [2.1979352238, -6.7740158783, -0.0120751508, -0.1617347448]),
    "cgri_lbp": ("7f88771bf326", [-0.3629350504, -0.1040674328, -0.178889126, 0.0944967507]),
    "discriminative_robust_lbp": (
        "db91b7d3a7fa",
        [-0.2216928005, 0.2062159459, -0.0396587935, 0.3449029099],
    ),
    "discriminative_robust_ltp": (
        "2ba0dd838192",
        [-0.2355018885, 0.2354491032, -0.0001834268, -0.018763559],
    ),
    "gradient_lbp": ("925f474d6fce", [0.00449432, 0.2393037198, 0.0252977234, 0.7393444761]),
    "lgonbp": ("e31b01274dd9", [1.5198220291, -3.646525568, -1.1599256492, -4.6844052427]),
    "sorted_local_gradient_pattern": (
        "d6fd16da1271",
        [-0.0975004152, 2.4313319331, -0.2970730388, -0.04193166],
    ),
}


def inputs():
    """Yield an image and its region arguments: of one tile and of many, in three types."""
    yield data.brick()[:200, :200], {}
    yield data.camera() / 255, {"grid": (2, 3)}
    yield data.gravel() * np.uint16(200), {"mask": blob((512, 512))}
    yield data.chelsea().astype(np.float32), {"channel_axis": -1}


@pytest.mark.parametrize("name", RELEASED)
def test_names_and_their_order_are_as_released(name):
    names = feature.feature_names(getattr(feature, name))
    assert sha256(" ".join(names).encode()).hexdigest()[:12] == RELEASED[name][0]


@pytest.mark.parametrize("name", RELEASED)
def test_values_are_as_released(name):
    actual = [fingerprint(getattr(feature, name)(image, **region)) for image, region in inputs()]
    assert actual == pytest.approx(RELEASED[name][1], abs=1e-9)


def test_volumes_and_dense_features_are_as_released():
    volume = data.brick().reshape(16, 128, 128)
    assert fingerprint(feature.lbp_top(volume)) == pytest.approx(-0.0198974385, abs=1e-9)
    grey = feature.multiscale_lbp_features(data.brick(), step=32)
    rgb = feature.multiscale_lbp_features(data.chelsea(), step=32, channel_axis=-1)
    assert [fingerprint(grey), fingerprint(rgb)] == pytest.approx([93.147, 52.358], abs=0.01)
