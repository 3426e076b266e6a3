from pathlib import Path

import numpy as np
import pytest

from sklbp.datasets import load_folder, load_textures


def test_a_folder_as_people_keep_it(tmp_path):
    images = ["oak wood/a.jpg", "oak wood/b.JPG", "oak wood/deep/er/é 1.tiff", "pâte/0.png"]
    others = ["top.png", "pâte/.hidden.png", "pâte/._0.png", "pâte/Thumbs.db", "pâte/notes.txt"]
    others += [".git/x.png", "pâte/.ipynb_checkpoints/0.png", "__MACOSX/pâte/0.png", "docs/a.md"]
    for name in reversed(images + others):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    paths, labels = load_folder(tmp_path)
    assert [Path(path).relative_to(tmp_path).as_posix() for path in paths] == images
    assert labels.tolist() == ["oak wood"] * 3 + ["pâte"]


def test_a_folder_without_classes(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(ValueError, match="each class a folder"):
        load_folder(tmp_path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        load_folder(tmp_path / "nowhere")


def test_textures_are_seeded_and_lie_inside_their_photographs():
    images, labels = load_textures(n_per_class=3, size=256)
    assert (images.shape, images.dtype, len(set(labels))) == ((12, 256, 256), np.uint8, 4)
    assert images[labels == "brick"].min() > 0
    assert (load_textures(n_per_class=3, size=256)[0] == images).all()
    assert (load_textures(n_per_class=3, size=256, random_state=1)[0] != images).any()
