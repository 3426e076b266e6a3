"""PGM and PPM files. Pillow would stretch their range, and cut deep colour to 8 bits."""

import math
import re

import numpy as np

from ._picture import SEVERAL_FRAMES, Picture, from_samples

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
    count, start = math.prod(shape), header.end()
    if kind in (2, 3):
        text, magic, _ = re.sub(_COMMENT, b"", data[start:]).partition(b"P")
        samples = np.array(text.split()).astype(dtype)
    else:
        samples = np.frombuffer(data, dtype, (len(data) - start) // dtype.itemsize, start)
        magic = data[start + count * dtype.itemsize :].lstrip()[:1]
    if len(samples) < count:
        raise ValueError("it is truncated")
    if magic == b"P":
        raise ValueError(SEVERAL_FRAMES)
    return from_samples(samples[:count].reshape(shape))
