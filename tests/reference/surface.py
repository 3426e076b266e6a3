"""Surface LBP."""

import numpy as np

from .codes import coded, differences, to_codes
from .descriptors import smooth
from .family import SLACK, joint
from .regions import prepare


def surface_lbp(image, R=(1, 2, 3, 5, 8), mask=None, cell=None):
    image, region = prepare(image, mask)
    image = image - image[region].mean()
    image = image / (abs(image[region]).mean() or 1)
    blocks = []
    for r in np.atleast_1d(R):
        level = smooth(image, region, r / 3, 2 * r + 1) if r > 1 else image
        d, tie, valid = differences(level, 8, r, 0), 2**-20 * (1 + abs(level)), coded(region, r)
        mean, signs = d.mean(0), d >= -tie
        order = to_codes(signs, "uniform"), to_codes(d >= mean - tie, "uniform") - 1, level >= -tie

        _, slope, saddle, *_ = abs(np.fft.rfft(d, axis=0)) / 4
        contrast = np.where(abs(d).mean(0) > tie, abs(d).mean(0), 0)
        typical = np.sqrt(contrast[valid]).mean() ** 2
        shape = (
            sum(mean + tie >= k * saddle for k in (-2, -1, 0, 1, 2)),
            sum(np.hypot(saddle, mean) + tie >= k * slope for k in (0.25, 0.5, 1)),
            sum(contrast >= k * typical * SLACK for k in (0.5, 1, 2)),
        )
        runs = np.sqrt(joint([to_codes(signs, "nri_uniform")], [59], valid, cell))[1:57].reshape(
            7, 8
        )
        parts = [
            np.sqrt(joint(order, [10, 9, 2], valid, cell)),
            np.sqrt(joint(shape, [6, 4, 4], valid, cell)),
            1.5 / 8**0.5 * abs(np.fft.rfft(runs))[:, [2, 4]].ravel(),
        ]
        blocks.append(np.concatenate(parts) * r**-0.25)
    return np.concatenate(blocks)
