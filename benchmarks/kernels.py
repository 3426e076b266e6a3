"""Time the inner loops through the public calls, in cycles, beside what a core could issue.

Each figure is a slope: the time that a call gains from more of one kind of work, and nothing else.
"""

import argparse
from functools import partial

import numpy as np

from sklbp import _core, feature
from timing import Case, photo

#: A vector of bytes holds this many pixels with AVX2, for which the operations are counted.
PIXELS = 32
#: What a core issues in a cycle.
OPERATIONS, LOADS = 4, 2


def slope(call, more, less, units):
    """Return the nanoseconds for each of the `units` of work that `more` adds to `less`."""
    times = Case("", "", partial(call, **more, workers=1), partial(call, **less, workers=1), units)
    return np.subtract(*times.times(1))


def sample(call, image):
    """Return the time of one more sample of a vector of pixels. At R = 2.9 all are interpolated."""
    return slope(partial(call, image, R=2.9), {"P": 24}, {"P": 8}, 16 * image.size / PIXELS)


def kernels():
    """Yield each kernel's name, its vector operations and loads, and its nanoseconds."""
    image = photo(601, 777)
    singles, doubles = (image / 255).astype(np.float32), image / 255
    yield "A sample of 32 integers", 25, 11, sample(feature.lbp_codes, image)
    yield "The same in float32", 57, 25, sample(feature.lbp_codes, singles)
    yield "The same in float64", 89, 41, sample(feature.lbp_codes, doubles)
    yield "The same in float64, with negative pixels", 145, 41, sample(feature.lbp_codes, -doubles)
    drop_in = partial(feature.local_binary_pattern, method="uniform")
    yield "The same in the drop-in", 53, 33, sample(drop_in, image)

    def levels(count):
        return sample(partial(feature.local_cooccurrence_lbp, n_scales=count, pair_window=1), image)

    yield "The same on a smoothed level", 37, 21, levels(2) - levels(1)
    lbpm = partial(feature.sorted_lbp, order=1, sign=False)
    yield "A magnitude of 32 integers: summed, then compared", 70, 25, sample(lbpm, image)
    yield (
        "The same kept between the two, as in LGP",
        45,
        23,
        sample(feature.local_gradient_pattern, image),
    )

    # One tile has no halo, which would grow with the filter.
    tile = photo(256)
    smoothing = partial(feature.local_cooccurrence_lbp, tile, R=1, n_scales=2, sigma=8)
    sizes = {"kernel_size": 17}, {"kernel_size": 9}
    # The image and its region are each filtered down and across.
    yield "Two taps of a filter on 8 pixels", 3, 2, slope(smoothing, *sizes, 16 * tile.size / 8)
    X = np.random.default_rng(0).random((200, 2048))
    rows = {"X": X}, {"X": X[:, :1024].copy()}
    yield (
        "8 chi-square terms in float64",
        14,
        4,
        slope(feature.chi2_distances, *rows, 200 * X.size / 16),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ghz", type=float, help="the core's clock rate")
    ghz = parser.parse_args().ghz
    _core.use_simd_level("avx2")
    print("| Kernel | Operations | Loads | Limit | Measured |\n| --- | ---: | ---: | ---: | ---: |")
    for name, operations, loads, nanoseconds in kernels():
        limit = max(operations / OPERATIONS, loads / LOADS)
        print(
            f"| {name} | {operations} | {loads} | {limit:.1f} | {nanoseconds * ghz:.1f} |",
            flush=True,
        )
    codes = feature.lbp_codes(photo(601, 777), R=2)
    offsets = [(dy, dx) for dy in (1, 2) for dx in range(5)]
    pairs = partial(feature.cooccurrence_matrix, codes, levels=18)
    nanoseconds = slope(pairs, {"offsets": offsets}, {"offsets": offsets[:2]}, 4 * codes.size)
    print(f"| Counting two pairs: one store | | | 1.0 | {nanoseconds * ghz:.1f} |")


if __name__ == "__main__":
    main()
