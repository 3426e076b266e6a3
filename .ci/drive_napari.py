"""Use the napari example with a mouse and a keyboard: drive_napari.py [SCREENSHOT].

This needs a display. The script `napari` beside it provides one.
"""

import runpy
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from napari.utils.notifications import notification_manager
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog, QOpenGLWidget

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "draw_in_napari.py")

# The events come from this script, in place of napari's own loop.
with mock.patch("napari.run"), mock.patch("sys.argv", [EXAMPLE]):
    example = runpy.run_path(EXAMPLE, run_name="__main__")
viewer, strokes, results = (example[name] for name in ("viewer", "strokes", "results"))
viewer.window.resize(1300, 680)
QTest.qWait(500)
viewer.reset_view()
(canvas,) = (each for each in QApplication.allWidgets() if isinstance(each, QOpenGLWidget))


def draw(label, start, end):
    """Drag the mouse between two pixels of the first image."""
    strokes[0].selected_label = label
    middle = np.array([canvas.height(), canvas.width()]) / 2
    camera = viewer.scene.camera
    path = middle + (np.linspace(start, end, 8) - camera.center[1:]) * camera.zoom
    points = [QPoint(round(x), round(y)) for y, x in path]
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(canvas, point)
        QTest.qWait(30)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=points[-1])


def train():
    """Press the key, and return the share of each image's pixels that are then right."""
    QTest.keyClick(canvas, Qt.Key.Key_T)
    QTest.qWait(200)
    y, x = np.mgrid[:512, :512]
    disc = np.where(np.hypot(y - 256, x - 256) < 135, 1, 2 + (x > 256))
    waves = 1 + (y + 40 * np.sin(x / 60)) // 171 % 3
    shares = [np.mean(each.data == own) for each, own in zip(results, (disc, waves), strict=True)]
    print("right:", *(f"{share:.1%}" for share in shares))
    return shares


draw(1, (256, 170), (256, 340))
assert train() == [0, 0]
assert "at least 2 classes" in notification_manager.records[-1].message
draw(2, (150, 50), (360, 50))
assert 0.5 < train()[0] < 0.7
draw(3, (150, 460), (360, 460))
drawn_on, other = train()
assert drawn_on > 0.95
assert other > 0.9
for path in sys.argv[1:]:
    # This closes the warning from the first press.
    for dialog in filter(lambda each: isinstance(each, QDialog), QApplication.allWidgets()):
        dialog.hide()
    screenshot = viewer.screenshot(canvas_only=False, flash=False)
    Image.fromarray(screenshot[..., :3]).save(path, quality=80)
viewer.close()
