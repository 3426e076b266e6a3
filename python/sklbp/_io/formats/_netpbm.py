"""PGM and PPM files. Pillow would stretch their range, and cut deep colour to 8 bits."""

import math
import re

import numpy as np

from ._picture import Picture, from_samples

_COMMENT = rb"#[^\r\n]*+"
#: The header holds the format's digit, the width, the height and the largest value.
_HEADER = re.compile(rb"P(\d)" + (rb"(?:\s|" + _COMMENT + rb")++(\d+)") * 3 + rb"\s")


def read_netpbm(data: bytes) -> Picture:
    """Return the stored values, without rescaling them to the full range of their type."""
    if not (header := _HEADER.match(data)):
        raise ValueError("its Netpbm header is damaged")
    kind, width, height, largest = map(int, header.groups())
    shape = (height, width, 3 if kind in (3, 6) else 1)
    dtype = np.dtype("u1" if largest < 256 else ">u2")
    if kind in (2, 3):
        samples = np.array(re.sub(_COMMENT, b"", data[header.end() :]).split()).astype(dtype)
    else:
        samples = np.frombuffer(
            data, dtype, (len(data) - header.end()) // dtype.itemsize, header.end()
        )
    if len(samples) < math.prod(shape):
        raise ValueError("it is truncated")
    return from_samples(samples[: math.prod(shape)].reshape(shape))
