"""Time the inner loops through the public calls, in cycles, beside what a core could issue.

Each figure is a slope: the time that a call gains from more of one kind of work, and nothing else.
"""

import argparse
from functools import partial

import numpy as np

from sklbp import _core, feature
from timing import Case, photo

#: The bytes of a vector on this CPU. A sample is computed for this many pixels at a time.
PIXELS = {"avx512": 64, "avx2": 32}.get(_core.simd_levels()[0], 16)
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
    yield f"A sample of {PIXELS} integers", 22, 6, sample(feature.lbp_codes, image)
    yield "The same in float32", 52, 8, sample(feature.lbp_codes, singles)
    yield "The same in float64", 88, 44, sample(feature.lbp_codes, doubles)
    yield "The same in float64, with negative pixels", 144, 44, sample(feature.lbp_codes, -doubles)
    drop_in = partial(feature.local_binary_pattern, method="uniform")
    yield "The same in the drop-in", 53, 33, sample(drop_in, image)

    def levels(count):
        return sample(partial(feature.local_cooccurrence_lbp, n_scales=count, pair_window=1), image)

    yield "The same on a smoothed level", 36, 8, levels(2) - levels(1)
    lbpm = partial(feature.sorted_lbp, order=1, sign=False)
    yield "A magnitude of those integers: summed, then compared", 62, 20, sample(lbpm, image)
    yield (
        "The same kept between the two, as in LGP",
        48,
        17,
        sample(feature.local_gradient_pattern, image),
    )

    # One tile has no halo, which would grow with the filter.
    tile = photo(256)
    smoothing = partial(feature.local_cooccurrence_lbp, tile, R=1, n_scales=2, sigma=8)
    sizes = {"kernel_size": 17}, {"kernel_size": 9}
    # The image and its region are each filtered down and across.
    vectors = 16 * tile.size / (PIXELS / 4)
    yield "Two taps of a filter on a vector", 3, 2, slope(smoothing, *sizes, vectors)
    X = np.random.default_rng(0).random((200, 2048))
    rows = {"X": X}, {"X": X[:, :1024].copy()}
    vectors = 200 * X.size / 2 / (PIXELS / 8)
    yield (
        "A vector of chi-square terms in float64",
        7,
        2,
        slope(feature.chi2_distances, *rows, vectors),
    )
    if PIXELS == 64:
        # The wider window has 20 more offsets, each with 100 bins.
        pairs = partial(feature.local_cooccurrence_lbp, tile, R=1, n_scales=1)
        windows, vectors = ({"pair_window": 7}, {"pair_window": 3}), 2000 * tile.size / 512
        yield "A bin's population count of 512 pairs", 3, 1, slope(pairs, *windows, vectors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ghz", type=float, help="the core's clock rate")
    ghz = parser.parse_args().ghz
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
