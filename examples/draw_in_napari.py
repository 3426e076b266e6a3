"""Draw strokes in napari, and press T to train: draw_in_napari.py [IMAGE ...].

It needs ``pip install napari pyqt6``. The images lie side by side. Select an image's strokes
layer, and paint each class with a label of its own. Every image is segmented from all the strokes.
"""

import sys

import napari
import numpy as np
from napari.utils.notifications import show_warning
from skimage import data, io

from sklbp.learn import TextureSegmenter


def mosaics():
    """Return two arrangements of three textures."""
    y, x = np.mgrid[:512, :512]
    disc = np.where(np.hypot(y - 256, x - 256) < 135, 0, 1 + (x > 256))
    waves = ((y + 40 * np.sin(x / 60)) // 171 % 3).astype(int)
    return [np.choose(each, [data.brick(), data.grass(), data.gravel()]) for each in (disc, waves)]


images = [io.imread(path) for path in sys.argv[1:]] or mosaics()
viewer, segmenter = napari.Viewer(title="Draw strokes, and press T"), TextureSegmenter()
results, strokes, left = [], [], 0
for number, image in enumerate(images, 1):
    place, blank = (0, left), np.zeros(image.shape[:2], np.uint8)
    viewer.add_image(image, name=f"image {number}", translate=place)
    results.append(viewer.add_labels(blank, name=f"result {number}", translate=place, opacity=0.35))
    strokes.append(viewer.add_labels(blank.copy(), name=f"strokes {number}", translate=place))
    strokes[-1].mode, strokes[-1].brush_size, strokes[-1].opacity = "paint", 5, 1
    left += image.shape[1] + 16
viewer.layers.selection.active = strokes[0]
viewer.reset_view()


@viewer.bind_key("T")
def train(_):
    try:
        segmenter.fit(images, [layer.data for layer in strokes])
    except ValueError as error:
        show_warning(str(error))
        return
    for layer, labels in zip(results, segmenter.predict(images), strict=True):
        layer.data = labels


napari.run()
