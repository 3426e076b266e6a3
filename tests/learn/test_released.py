"""On ordinary images, a newly fitted transformer gives the rows that it gave when released."""

import numpy as np
import pytest
from skimage import data, transform

from samples import blob, fingerprint
from sklbp.learn import LBPHistogram, LCoLBP, SortedLBP, SurfaceLBP

#: What `fingerprint` gave for each of `inputs`.
RELEASED = {
    LBPHistogram: [-0.65558986, -0.72023936, -0.60977554],
    LCoLBP: [2706.51950413, 2770.2785737, 87566.92359538],
    SortedLBP: [-1.22529972, -1.12192746, -1.1354663],
    SurfaceLBP: [-0.33975564, -1.98879219, -0.81193976],
}


def inputs():
    """Yield the training items and the queries: 8-bit, floats after 8 bits, and deeper."""
    rgb, grey = data.chelsea()[:150, :200], data.brick()[:150, :200]
    resized = transform.resize(rgb, (120, 170))
    yield [rgb, grey], [rgb[::-1], (grey, blob(grey.shape))]
    yield [rgb, grey], [resized, 255 * resized[..., 0]]
    yield [resized, resized[::2]], [resized[:, ::-1], grey * np.uint16(200)]


@pytest.mark.parametrize("kind", RELEASED)
def test_rows_are_as_released(kind):
    actual = [fingerprint(kind().fit(X).transform(queries)) for X, queries in inputs()]
    assert actual == pytest.approx(RELEASED[kind], rel=1e-6)
