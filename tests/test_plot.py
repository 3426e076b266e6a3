import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgba
from numpy.testing import assert_array_equal

from reference.codes import to_codes
from samples import METHODS, texture
from sklbp.feature import lbp_histogram, pattern_codes
from sklbp.learn import LCoLBP
from sklbp.plot import plot_anomalies, plot_cooccurrence, plot_histogram, plot_segmentation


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


def test_an_overlay_outlines_what_is_flagged_and_leaves_the_rest_clear():
    heat = np.zeros((90, 101), np.float32)
    heat[20:30, 50:70], heat[:5] = 2, np.nan
    ax = plot_anomalies(texture(), heat)
    assert_array_equal(ax.images[1].get_alpha() > 0, heat > 1)
    outline = ax.collections[0].get_paths()[0].vertices
    assert_array_equal([outline.min(axis=0), outline.max(axis=0)], [[49.5, 19.5], [69.5, 29.5]])
    assert not plot_anomalies(texture(), heat / 3).collections


def test_an_overlay_outlines_and_numbers_the_defects_that_it_is_given():
    heat, labels = np.full((90, 101), 2.0), np.zeros((90, 101), np.int32)
    labels[20:30, 50:70], labels[60:62, 5:9] = 1, 2
    ax = plot_anomalies(texture(), heat, labels=labels)
    outline = ax.collections[0].get_paths()[0].vertices
    assert_array_equal([outline.min(axis=0), outline.max(axis=0)], [[4.5, 19.5], [69.5, 61.5]])
    assert [(text.get_text(), text.xy) for text in ax.texts] == [("1", (50, 20)), ("2", (5, 60))]
    with pytest.raises(ValueError, match="labels must have the map's shape"):
        plot_anomalies(texture(), heat, labels=[labels])


def test_a_speck_in_a_large_map_is_drawn():
    heat = np.zeros((40, 5000))
    heat[7, 4001] = 3
    assert plot_anomalies(np.zeros(heat.shape), heat).images[1].get_array().max() == 3


def test_a_label_keeps_its_colour_and_its_name(tmp_path):
    plt.imsave(tmp_path / "a.png", np.dstack([texture()] * 3))
    labels = np.zeros((90, 101), int)
    labels[10] = 3
    ax = plot_segmentation(tmp_path / "a.png", labels, names={3: "moss"})
    tint, legend = ax.images[1].get_array(), ax.get_legend()
    assert_array_equal(tint[..., 3] > 0, labels > 0)
    assert tuple(tint[10, 0]) == legend.get_patches()[0].get_facecolor() == to_rgba("C2")
    assert legend.get_texts()[0].get_text() == "moss"


@pytest.mark.parametrize("plot", [plot_anomalies, plot_segmentation])
def test_an_overlay_needs_one_map_of_the_images_shape(plot):
    with pytest.raises(ValueError, match=r"shape, \(90, 101\).*one item of the list"):
        plot(texture(), [np.ones((90, 101))])
