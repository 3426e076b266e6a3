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


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_every_readable_kind_is_a_class_and_an_unknown_one_is_named(tmp_path):
    touch(tmp_path, "a/0.j2k", "b/0.npy", "c/0.svs", "d/0.CZI", "d/Thumbs.db", "e/0.nii.gz")
    with pytest.raises(ValueError, match=r"d' has no images.*pass suffixes=\['.czi'\]"):
        load_folder(tmp_path)
    with pytest.raises(ValueError, match=r"e' has no images.*pass suffixes=\['.czi', '.gz'\]"):
        load_folder(tmp_path, suffixes="czi")
    for suffixes in [".czi", ".gz"], ("*.CZI", ".nii.gz"):
        assert load_folder(tmp_path, suffixes=suffixes)[1].tolist() == list("abcde")
    with pytest.raises(TypeError, match="suffixes must be strings"):
        load_folder(tmp_path, suffixes=3)


def test_a_folder_that_is_no_class_can_be_moved_out(tmp_path):
    touch(tmp_path, "root/a/0.png", "root/cache/0.bin")
    with pytest.raises(ValueError, match="move it out"):
        load_folder(tmp_path / "root")
    (tmp_path / "root/cache").rename(tmp_path / "cache")
    assert load_folder(tmp_path / "root")[1].tolist() == ["a"]


def test_files_without_a_suffix(tmp_path):
    touch(tmp_path, "a/IM0001")
    with pytest.raises(ValueError, match="give its files a suffix"):
        load_folder(tmp_path)
    (tmp_path / "a/IM0001").rename(tmp_path / "a/IM0001.dcm")
    assert load_folder(tmp_path)[1].tolist() == ["a"]


def test_a_class_without_images_is_reported(tmp_path):
    touch(tmp_path, "a/0.png", "b/0.txt", "c/.keep")
    with pytest.warns(UserWarning, match="[bc]' has no images") as caught:
        assert load_folder(tmp_path)[1].tolist() == ["a"]
    assert len(caught) == 2


@pytest.mark.parametrize(
    "parts", [("test", "train"), ("Training", "Validation"), ("seg_test", "seg_train")]
)
def test_the_parts_of_a_data_set_are_not_classes(parts, tmp_path):
    touch(tmp_path, *(f"{part}/{label}/0.png" for part in parts for label in "ab"))
    with pytest.raises(ValueError, match=f"pass one of them, such as .*{parts[1]}'"):
        load_folder(tmp_path)
    assert load_folder(tmp_path / parts[1])[1].tolist() == ["a", "b"]


def test_classes_may_have_the_same_subfolders_or_be_trains(tmp_path):
    touch(tmp_path, *(f"{label}/sample_a/0.png" for label in ("bus", "oval", "train")))
    assert load_folder(tmp_path)[1].tolist() == ["bus", "oval", "train"]


def test_textures_are_seeded_and_lie_inside_their_photographs():
    images, labels = load_textures(n_per_class=3, size=256)
    assert (images.shape, images.dtype, len(set(labels))) == ((12, 256, 256), np.uint8, 4)
    assert images[labels == "brick"].min() > 0
    assert (load_textures(n_per_class=3, size=256)[0] == images).all()
    assert (load_textures(n_per_class=3, size=256, random_state=1)[0] != images).any()
