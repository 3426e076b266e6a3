"""The linear projection of dense features, which the detector and the segmenter share."""

import numpy as np

from ..._io._arrays import Array


def projected(rows: Array, mean: Array, projection: Array) -> Array:
    """Return ``(rows - mean) @ projection``, where a missing feature counts as average."""
    # With a row for each direction, the offset is subtracted along long, contiguous lines.
    result = projection.T @ rows.T
    result -= (mean @ projection)[:, None]
    if (is_partial := np.isnan(result[0])).any():
        result[:, is_partial] = (np.nan_to_num(rows[is_partial] - mean) @ projection).T
    return result.T
