"""One picture, saved in every combination that each format allows, gives its array's features."""

import io
import itertools
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin

from samples import blob, noise, texture
from sklbp.learn import LBPHistogram

SHAPE = (37, 45)
OPAQUE = blob(SHAPE)
#: Cells and channels apart, with codes that turn with the image, so that any mix-up shows.
MODEL = LBPHistogram(method="nri_uniform", grid=(2, 2), color="channels", n_jobs=1)
#: How to store an upright picture under each orientation.
STORED = {
    1: lambda image: image,
    2: lambda image: image[:, ::-1],
    3: lambda image: np.rot90(image, 2),
    4: lambda image: image[::-1],
    5: lambda image: image.swapaxes(0, 1),
    6: lambda image: np.rot90(image),
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: lambda image: np.rot90(image, -1),
}


def picture(dtype, channels, bits=None):
    """Return (H, W, channels) pixels whose detail is lost if their lowest bits are."""
    coarse = np.dstack([texture(SHAPE, seed) // 64 for seed in range(channels)]).astype(int)
    fine = noise(coarse.shape, levels=4, dtype=int)
    if np.dtype(dtype).kind == "f":
        return (coarse + fine * 256.0 * np.finfo(dtype).eps).astype(dtype)
    return ((coarse << (bits or 8 * np.dtype(dtype).itemsize) - 2) + fine).astype(dtype)


def as_stored(pixels, alpha, orientation):
    if alpha:
        pixels = np.dstack([pixels, (OPAQUE * (1 + noise(SHAPE, levels=100))).astype(pixels.dtype)])
    stored = np.ascontiguousarray(STORED[orientation](pixels))
    return stored[..., 0] if stored.shape[2] == 1 else stored


def assert_described_as(item, pixels, alpha, case):
    actual, expected = MODEL.transform([item, (pixels, OPAQUE) if alpha else pixels])
    assert_array_equal(actual, expected, err_msg=str(case))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_tiff(dtype, channels, tmp_path):
    pixels, path = picture(dtype, channels), tmp_path / "a.tif"
    rng = np.random.default_rng(channels)
    for case in itertools.product(
        ["contig", "separate"],
        [None, "zlib", "lzw", "packbits", "zstd"],
        "<>",
        [None, (16, 16)],
        [None, "pages", "subifds"],
        [False, True],
    ):
        planar, compression, byteorder, tile, overviews, alpha = case
        # These change nothing in how the rest is read, so each case draws one value of each.
        orientation, bigtiff, predictor = int(rng.integers(1, 9)), *(rng.random(2) < 0.5).tolist()
        stored = as_stored(pixels, alpha, orientation)
        options = {
            "photometric": "rgb" if channels == 3 else "minisblack",
            "planarconfig": planar if stored.ndim == 3 else None,
            "extrasamples": [0] * 4 * (channels == 5) + [2] * alpha or None,
            "compression": compression,
            "predictor": predictor and compression in ("zlib", "lzw", "zstd"),
            "tile": tile,
            "extratags": [(274, "H", 1, orientation)],
            "metadata": None,
        }
        levels = [stored, stored[::2, ::2]]
        if options["planarconfig"] == "separate":
            levels = [np.moveaxis(level, -1, 0) for level in levels]
        with tifffile.TiffWriter(path, byteorder=byteorder, bigtiff=bigtiff) as tiff:
            tiff.write(levels[0], subifds=1 if overviews == "subifds" else None, **options)
            if overviews:
                tiff.write(levels[1], subfiletype=1, **options)
        assert_described_as(path, pixels, alpha, (*case, orientation, bigtiff, predictor))


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("metadata", [None, {}])
def test_a_tiff_with_a_thumbnail_of_another_kind(first, metadata, tmp_path):
    pixels = picture("u2", 1)
    pages = [(pixels[..., 0], 0), (noise((7, 9, 3)), 1)]
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page, kind in pages[::-1] if first else pages:
            tiff.write(page, subfiletype=kind, metadata=metadata)
    assert_described_as(tmp_path / "a.tif", pixels, False, first)


@pytest.mark.parametrize(
    ("flavour", "name"),
    [("svs", ""), ("ome", "thumbnail"), ("ome", "label image"), ("ome", "Macro Image")],
)
def test_a_slide_with_its_thumbnail(flavour, name, tmp_path):
    pixels = picture("u1", 3)
    options = {"description": "Aperio Image Library", "metadata": None}
    if flavour == "ome":
        options = {"metadata": {"Name": name}}
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=flavour == "ome") as tiff:
        tiff.write(pixels, tile=(16, 16), **(options if flavour == "svs" else {}))
        tiff.write(pixels[:9, :9], **options)
    assert_described_as(tmp_path / "a.tif", pixels, False, flavour)


def exif_of(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def png(stored, bits, orientation):
    data, chunk = imagecodecs.png_encode(stored), b"eXIf" + exif_of(orientation).tobytes()[6:]
    return (
        data[:33] + (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + data[33:]
    )


@pytest.mark.parametrize("exif_is_last", [False, True])
def test_a_deep_png_is_decoded_once(exif_is_last, tmp_path, monkeypatch):
    pixels = picture("u2", 3)
    data = png(as_stored(pixels, False, 6), 16, 6)
    if exif_is_last:
        end = data.index(b"IDAT") - 4
        data = data[:33] + data[end:-12] + data[33:end] + data[-12:]
    (tmp_path / "a.png").write_bytes(data)
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load", lambda _: pytest.fail("decoded twice"))
    assert_described_as(tmp_path / "a.png", pixels, False, exif_is_last)


def by_pillow(format, **options):
    def encode(stored, bits, orientation):
        Image.fromarray(stored).save(
            file := io.BytesIO(), format, exif=exif_of(orientation), **options
        )
        return file.getvalue()

    return encode


def jpeg_2000(codec):
    return lambda stored, bits, _: imagecodecs.jpeg2k_encode(
        stored, codecformat=codec, bitspersample=bits, reversible=True
    )


def avif(stored, bits, orientation):
    return imagecodecs.avif_encode(stored, level=100, speed=10, bitspersample=bits, numthreads=1)


#: Each format's encoder, and its depths, channels, uses of alpha and orientations.
FORMATS = {
    "png": (png, [8, 16], [1, 3], [False, True], STORED),
    "tif": (by_pillow("TIFF"), [8], [1, 3], [False, True], STORED),
    "webp": (by_pillow("WEBP", lossless=True), [8], [3], [False, True], STORED),
    "jp2": (jpeg_2000("jp2"), [8, 10, 16], [1, 2, 3, 4], [False], [1]),
    "jpx": (by_pillow("JPEG2000"), [8], [1, 3], [False, True], [1]),
    "j2k": (jpeg_2000("j2k"), [8, 10, 16], [1, 3], [False], [1]),
    "avif": (avif, [8, 10, 12], [1, 3], [False, True], [1]),
    "tga": (by_pillow("TGA"), [8], [1, 3], [False, True], [1]),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_other_formats_by_path_and_opened(suffix, tmp_path):
    (encode, *choices), path = FORMATS[suffix], tmp_path / f"a.{suffix}"
    for case in itertools.product(*choices):
        bits, channels, alpha, orientation = case
        pixels = picture("u1" if bits == 8 else "u2", channels, bits)
        path.write_bytes(encode(as_stored(pixels, alpha, orientation), bits, orientation))
        assert_described_as(path, pixels, alpha, case)
        with Image.open(path) as opened:
            assert_described_as(opened, pixels, alpha, case)


@pytest.mark.parametrize("orientation", STORED)
def test_an_avif_is_turned_once(orientation, tmp_path):
    # Pillow saves without loss only where there is no colour.
    pixels = picture("u1", 1).repeat(3, axis=2)
    data = by_pillow("AVIF", quality=100)(as_stored(pixels, False, orientation), 8, orientation)
    (tmp_path / "a.avif").write_bytes(data)
    assert_described_as(tmp_path / "a.avif", pixels, False, orientation)


def test_npy(tmp_path):
    for case in itertools.product(["u1", "u2", "i4", "f4", "f8"], [1, 3, 5], "<>", "CF"):
        dtype, channels, byteorder, order = case
        pixels = picture(dtype, channels)
        np.save(tmp_path / "a.npy", as_stored(pixels, False, 1).astype(byteorder + dtype, order))
        assert_described_as(tmp_path / "a.npy", pixels, False, case)
