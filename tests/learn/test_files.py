"""The same picture gives the same features however it was saved."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data

from samples import assert_close, noise, texture
from sklbp.feature import sorted_lbp
from sklbp.learn import LCoLBP, SortedLBP

GREY, RGB = texture((50, 60)), data.chelsea()[100:150, 150:210]
DEEP = GREY * np.uint16(250) + noise(GREY.shape, levels=250)


def features(item, **params):
    return SortedLBP(**params).transform([item])[0]


def shuffled_palette():
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Image.frombytes(
        "P", GREY.shape[::-1], order.argsort().astype(np.uint8)[GREY].tobytes()
    )
    picture.putpalette(order.repeat(3).tolist())
    return picture


def with_alpha(pixels):
    return Image.fromarray(np.dstack([pixels, noise(GREY.shape)]))


FORMS = {
    **{
        f"grey.{suffix}": (Image.fromarray(GREY), GREY, {})
        for suffix in ("png", "gif", "bmp", "pgm", "tif")
    },
    **{
        f"palette.{suffix}": (shuffled_palette(), GREY, {})
        for suffix in ("png", "gif", "bmp", "tif")
    },
    **{
        f"colour.{suffix}": (Image.fromarray(RGB), RGB, {})
        for suffix in ("png", "bmp", "ppm", "tif")
    },
    **{f"deep.{suffix}": (Image.fromarray(DEEP), DEEP, {}) for suffix in ("png", "pgm", "tif")},
    **{
        f"bits.{suffix}": (Image.fromarray(GREY > 120), GREY > 120, {})
        for suffix in ("png", "pbm", "tif")
    },
    "transparent palette.png": (shuffled_palette(), GREY, {"transparency": bytes(range(256))}),
    "grey as rgb.png": (Image.fromarray(GREY).convert("RGB"), GREY, {}),
    "grey with alpha.png": (with_alpha(GREY), GREY, {}),
    "rgba.png": (with_alpha(RGB), RGB, {}),
    "lzw.tif": (Image.fromarray(GREY), GREY, {"compression": "tiff_lzw"}),
    "big-endian.tif": (Image.fromarray(DEEP.astype(">u2")), DEEP, {}),
    "float.tif": (Image.fromarray(GREY / np.float32(255)), GREY / np.float32(255), {}),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_file_gives_the_features_of_its_pixels(name, tmp_path):
    picture, pixels, options = FORMS[name]
    picture.save(tmp_path / name, **options)
    assert_array_equal(features(tmp_path / name), features(pixels))
    assert_array_equal(features(picture), features(pixels))
    model = LCoLBP(scale=False).fit([pixels])
    assert_close(*model.transform([tmp_path / name, pixels]), 1e-12)


@pytest.mark.parametrize(("largest", "dtype"), [(100, "u1"), (4095, ">u2"), (50000, ">u2")])
def test_a_pgm_of_any_range(largest, dtype, tmp_path):
    pixels = (GREY.astype(int) // 3 + largest - 100).astype(dtype)
    (tmp_path / "a.pgm").write_bytes(b"P5 60 50 %d\n" % largest + pixels.tobytes())
    assert_array_equal(features(tmp_path / "a.pgm"), features(pixels))


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "i4", "u4", "f4"])
@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "zlib"}])
def test_tiffs_of_each_type(dtype, options, tmp_path):
    pixels = (GREY.astype(int) << 8 * (np.dtype(dtype).itemsize - 1)).astype(dtype)
    if dtype == "u4" and "byteorder" in options:
        pytest.skip("Pillow does not open these")
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert_array_equal(features(tmp_path / "a.tif"), features(pixels))


def test_masks_as_people_save_them(tmp_path):
    mask = np.pad(np.ones((40, 40), np.uint8), [(3, 7), (20, 0)])
    labels, inverted = Image.fromarray(mask).convert("P"), Image.fromarray(1 - mask).convert("P")
    labels.putpalette([60, 0, 90, 250, 230, 0])
    inverted.putpalette([255, 255, 255, 0, 0, 0])
    painted = Image.fromarray(np.dstack([0 * mask] * 3 + [255 * mask]))
    for picture in labels, inverted, painted, Image.fromarray(mask), Image.fromarray(mask > 0):
        picture.save(tmp_path / "mask.png")
        assert_array_equal(features((GREY, tmp_path / "mask.png")), features(GREY[3:43, 20:]))
        assert_array_equal(sorted_lbp(GREY, mask=picture), features(GREY[3:43, 20:]))


def test_alpha_is_no_channel(tmp_path):
    with_alpha(RGB).save(tmp_path / "a.png")
    assert_array_equal(
        features(tmp_path / "a.png", color="channels"), features(RGB, color="channels")
    )


@pytest.mark.parametrize(("mode", "format"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGB", "MPO")])
def test_jpegs(mode, format, tmp_path):
    more = (
        {"save_all": True, "append_images": [Image.new("RGB", (9, 9))]} if format == "MPO" else {}
    )
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.jpg", format, quality=100, **more)
    assert_close(features(tmp_path / "a.jpg", order=1), features(RGB, order=1), 0.1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_the_exif_orientation_is_applied(suffix, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / f"a.{suffix}", exif=exif)
    assert_array_equal(features(tmp_path / f"a.{suffix}", grid=(2, 2)), features(GREY, grid=(2, 2)))


def deep_png(path, colour_type, channels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.repeat(channels).astype(">u2").tobytes() for row in DEEP)
    header = b"IHDR" + struct.pack(">IIBBBBB", 60, 50, 16, colour_type, 0, 0, 0)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(map(chunk, [header, b"IDAT" + zlib.compress(rows), b"IEND"]))
    )


def truncated(path):
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def pages(path):
    Image.fromarray(GREY).save(path, save_all=True, append_images=[Image.fromarray(~GREY)])


UNREADABLE = {
    "cut.png": truncated,
    "cut.jpg": truncated,
    "pages.tif": pages,
    "pages.gif": pages,
    "deep colour.png": lambda path: deep_png(path, 2, 3),
    "deep with alpha.png": lambda path: deep_png(path, 4, 2),
    "deep colour.tif": lambda path: tifffile.imwrite(path, np.dstack([DEEP] * 3)),
    "deep planes.tif": lambda path: tifffile.imwrite(
        path, np.stack([DEEP] * 3), photometric="rgb", planarconfig="separate"
    ),
    "deep colour.ppm": lambda path: path.write_bytes(
        b"P6 60 50 65535\n" + DEEP.repeat(3).tobytes()
    ),
    "double.tif": lambda path: tifffile.imwrite(path, GREY + 1e9),
    "swapped.tif": lambda path: tifffile.imwrite(
        path, GREY.astype("f4"), byteorder=">", compression="zlib"
    ),
    "two channels.tif": lambda path: tifffile.imwrite(
        path,
        np.dstack([GREY] * 2),
        photometric="minisblack",
        planarconfig="contig",
        extrasamples=[0],
    ),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, np.stack([GREY] * 2), imagej=True, truncate=True
    ),
    "text.png": lambda path: path.write_text("not an image"),
    "empty.png": lambda path: path.touch(),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_would_be_misread_is_an_error(name, tmp_path):
    UNREADABLE[name](tmp_path / name)
    with pytest.raises(ValueError, match=f"item 1 .*{name}.*loader"):
        SortedLBP().transform([GREY, tmp_path / name])


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"item 0 .*gone\.png"):
        features(tmp_path / "gone.png")
