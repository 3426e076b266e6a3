"""Run the guides' code, and save the picture that each draws: draw_guides.py [NAME ...]."""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

GUIDES = Path(__file__).resolve().parent / "guides"


def draw(page: Path) -> None:
    """Run one guide in an empty folder, and save its last figure beside it."""
    names: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            exec(block, names)
    plt.savefig(page.with_suffix(".jpg"), dpi=90, pil_kwargs={"quality": 85})
    plt.close("all")


def draw_overview() -> None:
    """Join the pictures of three guides into the README's."""
    mosaic = [["segmentation", "defects"], ["classify", "classify"]]
    titles = "Segment from strokes", "Find defects", "Classify, and reject strangers"
    figure, axes = plt.subplot_mosaic(
        mosaic, figsize=(11, 5.2), width_ratios=[7, 5], height_ratios=[8, 7], layout="constrained"
    )
    for (name, ax), title in zip(axes.items(), titles, strict=True):
        ax.imshow(Image.open(GUIDES / f"{name}.jpg"))
        ax.set_title(title, weight="bold")
        ax.set_axis_off()
    figure.savefig(GUIDES.parent / "overview.jpg", dpi=100, pil_kwargs={"quality": 85})


if __name__ == "__main__":
    plt.switch_backend("agg")
    for page in [GUIDES / f"{name}.md" for name in sys.argv[1:]] or sorted(GUIDES.glob("*.md")):
        draw(page)
    draw_overview()
