import matplotlib.pyplot as plt
import numpy as np
import pytest

from reference.codes import to_codes
from samples import METHODS, texture
from sklbp.feature import lbp_histogram, pattern_codes
from sklbp.learn import LCoLBP
from sklbp.plot import plot_cooccurrence, plot_histogram


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("method", METHODS)
def test_each_bar_has_a_pattern_with_its_code(method):
    histogram = lbp_histogram(texture(), 5, 1, method)
    ax = plot_histogram(histogram, 5, method)
    assert [bar.get_height() for bar in ax.patches] == histogram.tolist()
    drawn = ax.artists[:-1] if "uniform" in method else ax.artists
    bits = [[dot.get_facecolor()[0] == 1 for dot in box.offsetbox.get_children()] for box in drawn]
    codes = to_codes(np.transpose(bits)[..., None], method).ravel()
    assert codes.tolist() == pattern_codes(5, method)[: len(drawn)].tolist()


def test_a_histogram_of_another_ring():
    with pytest.raises(ValueError, match=r"shape \(10,\) for P=8"):
        plot_histogram(lbp_histogram(texture(), R=2))


def test_the_learnt_bins_are_marked():
    model = LCoLBP(R=(1, 2), keep=0.1).fit([texture()])
    marked = [
        start + side * row + col
        for ax, start, side in zip(plot_cooccurrence(model), (0, 100), (10, 18), strict=True)
        for col, row in ax.collections[0].get_offsets()
    ]
    assert marked == sorted(model.pattern_labels_)
