"""The same picture gives the same features however it was saved."""

import io

import imagecodecs
import matplotlib.pyplot as plt
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, JpegImagePlugin
from skimage import data

from samples import assert_close, blob, noise, texture
from sklbp._io import formats
from sklbp.feature import describe_regions, lbp_histogram, sorted_lbp
from sklbp.learn import LBPHistogram, LCoLBP, SortedLBP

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
    return Image.fromarray(np.dstack([pixels, noise(GREY.shape) | 1]))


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
    "transparent palette.png": (shuffled_palette(), GREY, {"transparency": bytes(range(1, 256))}),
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
    with Image.open(tmp_path / name) as opened:
        assert_array_equal(features(opened), features(pixels))
    model = LCoLBP(scale=False).fit([pixels])
    assert_close(*model.transform([tmp_path / name, pixels]), 1e-12)


@pytest.mark.parametrize(("largest", "dtype"), [(100, "u1"), (4095, ">u2"), (50000, ">u2")])
def test_a_pgm_of_any_range(largest, dtype, tmp_path):
    pixels = (GREY.astype(int) // 3 + largest - 100).astype(dtype)
    (tmp_path / "a.pgm").write_bytes(b"P5 60 50 %d\n" % largest + pixels.tobytes())
    assert_array_equal(features(tmp_path / "a.pgm"), features(pixels))


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])
@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "zlib"}])
def test_tiffs_of_each_type(dtype, options, tmp_path):
    pixels = (GREY.astype(int) << 8 * (np.dtype(dtype).itemsize - 1)).astype(dtype)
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


MASK = blob(GREY.shape)


def saved_mask(path, dark=0, bright=255, **options):
    Image.fromarray(np.where(MASK[..., None], bright, dark).astype("u1").squeeze()).save(
        path, **options
    )


def coded_mask(path, compression, bright=np.uint8(255), **options):  # noqa: B008
    pixels = np.dstack([MASK * bright] * 3)
    tifffile.imwrite(path, pixels, compression=compression, compressionargs=options)
    assert (tifffile.imread(path) != pixels).any()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("viridis.png", lambda path: plt.imsave(path, MASK)),
        ("viridis.jpg", lambda path: plt.imsave(path, MASK)),
        ("gray.png", lambda path: plt.imsave(path, MASK, cmap="gray")),
        ("gray.jpg", lambda path: plt.imsave(path, MASK, cmap="gray")),
        ("plain.jpg", saved_mask),
        ("coarse.jpg", lambda path: saved_mask(path, quality=50)),
        ("plain.webp", saved_mask),
        ("lossy.jp2", lambda path: saved_mask(path, irreversible=True)),
        ("lossless.jp2", saved_mask),
        ("webp.tif", lambda path: coded_mask(path, "webp", level=75, lossless=False)),
        ("jpeg xl.tif", lambda path: coded_mask(path, "jpegxl", distance=1)),
        ("jpeg 2000.tif", lambda path: coded_mask(path, "jpeg2000", level=35)),
        ("jpeg xr.tif", lambda path: coded_mask(path, "jpegxr", level=0.8)),
        ("booleans.tif", lambda path: tifffile.imwrite(path, MASK)),
        ("booleans.npy", lambda path: np.save(path, MASK)),
        ("no data.tif", lambda path: geotiff(path, np.where(MASK, 1, 9).astype("u1"), "9")),
    ],
)
def test_a_mask_file_gives_the_mask_that_was_saved(name, save, tmp_path):
    save(tmp_path / name)
    assert_array_equal(features((GREY, tmp_path / name)), features((GREY, MASK)))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("blues.png", lambda path: plt.imsave(path, MASK, cmap="Blues")),
        ("constant.png", lambda path: plt.imsave(path, MASK & False)),
        ("ones.jpg", lambda path: saved_mask(path, bright=1)),
        ("ones.tif", lambda path: coded_mask(path, "webp", np.uint8(1), level=75, lossless=False)),
        ("deep.tif", lambda path: coded_mask(path, "jpeg2000", np.uint16(65535), level=35)),
        ("coarse.jp2", lambda path: saved_mask(path, irreversible=True, quality_layers=[6])),
        ("greys.jpg", lambda path: saved_mask(path, dark=100)),
        ("labels.jpg", lambda path: saved_mask(path, bright=np.repeat([80, 255], 30)[:, None])),
    ],
)
def test_a_mask_that_cannot_be_told_is_an_error_whose_advice_works(name, save, tmp_path):
    save(tmp_path / name)
    with pytest.raises(ValueError, match=r"is unknown.*PNG, with Image.fromarray\(mask > 0\).save"):
        features((GREY, tmp_path / name))
    Image.fromarray(MASK > 0).save(tmp_path / "mask.png")
    assert_array_equal(features((GREY, tmp_path / "mask.png")), features((GREY, MASK)))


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


def test_an_opened_jpeg_is_upright_as_its_path_is(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as opened:
        expected = features(np.rot90(np.asarray(opened), -1), grid=2)
        for item in tmp_path / "a.jpg", opened, opened.convert("RGB"):
            assert_array_equal(features(item, grid=2), expected)


def test_an_opened_image_is_described_as_its_owner_left_it(tmp_path):
    pages(tmp_path / "a.tif")
    with Image.open(tmp_path / "a.tif") as opened:
        assert_array_equal(features(opened.copy()), features(GREY))
        opened.seek(1)
        assert_array_equal(features(opened), features(GREY[::-1] // 2))
    Image.fromarray(GREY).save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as opened:
        opened.paste(0, (0, 0, 30, 50))
    assert_array_equal(features(opened), features(GREY * (np.arange(60) >= 30)))


def test_an_image_opened_from_memory_or_by_a_loader_keeps_its_depth(tmp_path):
    deep = np.dstack([DEEP, DEEP // 2, DEEP // 3])
    (tmp_path / "a.png").write_bytes(data := imagecodecs.png_encode(deep))
    assert_array_equal(features(Image.open(io.BytesIO(data))), features(deep))
    through_pillow = features(
        tmp_path / "a.png", loader=lambda path: Image.open(io.BytesIO(path.read_bytes()))
    )
    assert_array_equal(through_pillow, features(deep))


@pytest.mark.parametrize("mode", ["L", "RGB", "P", "I;16"])
def test_one_transparent_value_is_outside_the_region(mode, tmp_path):
    pixels = np.where(MASK, GREY | 1, 8).astype("u2" if mode == "I;16" else "u1")
    key = (8, 8, 8) if mode == "RGB" else 8
    Image.fromarray(pixels).convert(mode).save(tmp_path / "a.png", transparency=key)
    assert_array_equal(features(tmp_path / "a.png"), features((pixels, MASK)))


@pytest.mark.parametrize("name", ["palette.png", "palette.gif", "grey.png", "palette.tif"])
def test_hidden_pixels_of_a_label_image_are_unlabelled(name, tmp_path):
    labels = np.where(MASK, 1 + (np.arange(60) > 30), 255).astype("u1")
    picture = Image.fromarray(labels)
    if name.startswith("palette"):
        picture.putpalette(noise(768).tolist())
    if name.endswith("tif"):
        geotiff(tmp_path / name, labels, "255", colormap=noise((3, 256), dtype="u2"))
    else:
        picture.save(tmp_path / name, transparency=255, optimize=False)
    assert_array_equal(formats.read(tmp_path / name).labels(), labels * MASK)
    with Image.open(tmp_path / name) as opened:
        assert describe_regions(opened, GREY)["label"].tolist() == [1, 2]


def test_a_mask_applies_within_the_opaque_part(tmp_path):
    left = np.broadcast_to(np.arange(60) < 45, GREY.shape)
    Image.fromarray(np.dstack([RGB, MASK * np.uint8(255)])).save(tmp_path / "a.png")
    assert_array_equal(features((tmp_path / "a.png", left)), features((RGB, MASK & left)))


def geotiff(path, pixels, no_data, **options):
    tifffile.imwrite(path, pixels, extratags=[(42113, "s", 0, no_data)], metadata=None, **options)


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [
        ("i2", -9999, "-9999"),
        ("f4", -9999, "-9999.0"),
        ("u2", 0, "0"),
        ("f8", np.nan, "nan"),
        ("f4", -9999.9, "-9999.9"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", np.finfo("f8").min, "-1.7976931348623157e+308"),
    ],
)
def test_no_data_is_outside_the_region(dtype, value, text, tmp_path):
    pixels = (GREY | 1).astype(dtype)
    geotiff(tmp_path / "a.tif", np.where(MASK, pixels, np.array(value, dtype)), text)
    assert_array_equal(features(tmp_path / "a.tif"), features((pixels, MASK)))


def test_each_band_has_its_own_no_data(tmp_path):
    bands = np.ma.array(np.stack([GREY, ~GREY]), "i2", mask=[MASK & False, ~MASK])
    options = {"photometric": "minisblack", "planarconfig": "separate"}
    geotiff(tmp_path / "a.tif", bands.filled(-1), "-1", **options)
    assert_array_equal(
        features(tmp_path / "a.tif", color="channels"), sorted_lbp(bands, channel_axis=0).ravel()
    )


def test_a_page_that_holds_the_region(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB, metadata=None)
        tiff.write(MASK, photometric="mask", subfiletype=4, metadata=None)
    assert_array_equal(features(tmp_path / "a.tif"), features((RGB, MASK)))


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("flavour", ["imagej", "ome", "shaped"])
def test_a_tiff_names_its_own_axis_of_channels(count, flavour, tmp_path):
    bands = np.stack([texture(GREY.shape, seed) for seed in range(count)])
    options = {flavour: True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}
    tifffile.imwrite(tmp_path / "a.tif", bands, **options)
    for axis in -1, 0, None:
        actual = features(tmp_path / "a.tif", color="channels", channel_axis=axis)
        assert_array_equal(actual, sorted_lbp(bands, channel_axis=0).ravel())


@pytest.mark.parametrize(("name", "save"), [("a.tif", tifffile.imwrite), ("a.npy", np.save)])
def test_bands_saved_without_names_for_the_axes(name, save, tmp_path):
    bands = noise((50, 60, 5))
    save(tmp_path / name, bands)
    assert_array_equal(
        features(tmp_path / name, color="channels"), features(bands, color="channels")
    )


def test_a_display_table_is_passed_over_and_a_palette_is_not(tmp_path):
    table = np.zeros((3, 256), np.uint16)
    table[2] = np.arange(256) * 257
    tifffile.imwrite(tmp_path / "blue.tif", GREY, imagej=True, colormap=table)
    assert_array_equal(features(tmp_path / "blue.tif"), features(GREY))
    colors = noise((256, 3))
    tifffile.imwrite(tmp_path / "palette.tif", GREY, colormap=colors.T * np.uint16(257))
    assert_array_equal(features(tmp_path / "palette.tif"), features(colors[GREY]))


def test_a_palette_of_one_bit(tmp_path):
    table = (320, "H", 6, [0, 65535, 0, 30000, 0, 0])
    tifffile.imwrite(path := tmp_path / "a.tif", MASK, metadata=None, extratags=[table])
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["PhotometricInterpretation"].overwrite(3)
    assert_array_equal(formats.read_image(path), MASK[..., None] * [255, 117, 0])
    assert_array_equal(formats.read(path).labels(), MASK.astype("u1"), strict=True)
    assert_array_equal(features((GREY, path)), features((GREY, MASK)))


@pytest.mark.parametrize("pixels", [GREY, DEEP, MASK])
def test_a_tiff_that_does_not_say_which_end_is_white_gives_its_values(pixels, tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", pixels, metadata=None)
    with tifffile.TiffFile(path) as tiff:
        at, data = tiff.pages.first.tags["PhotometricInterpretation"].offset, path.read_bytes()
    path.write_bytes(data[:at] + (263).to_bytes(2, "little") + data[at + 2 :])
    assert_array_equal(formats.read_image(path), pixels)


def test_ycbcr_in_separate_planes_of_jpeg(tmp_path):
    planes = np.moveaxis(np.asarray(Image.fromarray(RGB).convert("YCbCr")), -1, 0)
    options = {"photometric": "ycbcr", "planarconfig": "separate", "compression": "jpeg"}
    tifffile.imwrite(tmp_path / "a.tif", planes, **options)
    assert np.abs(formats.read_image(tmp_path / "a.tif") - RGB.astype(int)).mean() < 5


@pytest.mark.parametrize("dtype", ["?", "u1", "u2", "i2", "f4"])
def test_min_is_white_is_inverted_at_every_depth(dtype, tmp_path):
    stored = GREY > 120 if dtype == "?" else GREY.astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite", metadata=None)
    actual = LBPHistogram().transform([tmp_path / "a.tif"])[0]
    assert_array_equal(actual, lbp_histogram(255 - stored.astype("i2")))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("CMYK", {}),
        ("YCbCr", {}),
        ("LAB", {}),
        ("YCbCr", {"compression": "jpeg"}),
        ("RGB", {"compression": "jpeg"}),
    ],
)
def test_a_tiff_in_another_colour_space_gives_rgb(mode, options, tmp_path):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.tif", **options)
    assert np.abs(formats.read_image(tmp_path / "a.tif") - RGB.astype(int)).mean() < 5


@pytest.mark.parametrize("magic", ["P3", "P6"])
def test_a_deep_ppm(magic, tmp_path):
    deep = np.dstack([DEEP, DEEP // 2, DEEP // 3])
    body = deep.astype(">u2").tobytes() if magic == "P6" else " ".join(map(str, deep.flat)).encode()
    (tmp_path / "a.ppm").write_bytes(f"{magic}\n# 1 note\n60 50\n65535\n".encode() + body)
    assert_array_equal(features(tmp_path / "a.ppm"), features(deep))


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "pgm", "jp2", "avif"])
def test_pillows_limit_on_size_is_neither_met_nor_changed(suffix, tmp_path, monkeypatch):
    Image.fromarray(GREY).save(tmp_path / f"a.{suffix}")
    expected = features(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert_array_equal(features(tmp_path / f"a.{suffix}"), expected)
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("suffix", ["jpg", "gif", "webp"])
def test_where_pillows_limit_applies_the_advice_works(suffix, tmp_path, monkeypatch):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(GREY).save(path)
    expected = features(path)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    # Pillow's class for JPEG does not apply the limit in every version.
    if suffix != "jpg" or is_refused(JpegImagePlugin.JpegImageFile, path):
        with pytest.raises(ValueError, match=r"set PIL\.Image\.MAX_IMAGE_PIXELS = None"):
            features(path)
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    assert_array_equal(features(path), expected)


def is_refused(opener, path):
    try:
        opener(io.BytesIO(path.read_bytes()))
    except Image.DecompressionBombError:
        return True
    return False


def test_a_file_past_our_limit_is_refused_undecoded(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.bmp")
    data = (tmp_path / "a.bmp").read_bytes()
    (tmp_path / "a.bmp").write_bytes(data[:18] + (70000).to_bytes(4, "little") * 2 + data[26:])
    tifffile.imwrite(tmp_path / "a.tif", GREY, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in "ImageWidth", "ImageLength":
            tiff.pages.first.tags[tag].overwrite(70000)
    for name in "a.bmp", "a.tif":
        with pytest.raises(ValueError, match=r"70000 x 70000, above the limit of 2\*\*32"):
            features(tmp_path / name)


def truncated(path, pixels=RGB, **options):
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, **options)
    else:
        Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def pages(path):
    Image.fromarray(GREY).save(
        path, save_all=True, append_images=[Image.fromarray(GREY[::-1] // 2)]
    )


def two_images(path):
    tifffile.imwrite(path, GREY)
    tifffile.imwrite(path, GREY, append=True)


STACK = np.stack([GREY] * 6)
VOLUMES = {
    "pages.tif": pages,
    "pages.gif": pages,
    "pages.png": pages,
    "pages.webp": pages,
    "appended.tif": two_images,
    "plain.tif": lambda path: tifffile.imwrite(path, STACK),
    "one directory.tif": lambda path: tifffile.imwrite(path, STACK, truncate=True),
    "volumetric.tif": lambda path: tifffile.imwrite(path, STACK, volumetric=True),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, STACK, imagej=True, truncate=True, metadata={"axes": "ZYX"}
    ),
    "colour.tif": lambda path: tifffile.imwrite(path, np.stack([RGB] * 2)),
    "ome.tif": lambda path: tifffile.imwrite(path, STACK, ome=True, metadata={"axes": "TYX"}),
    "stack.npy": lambda path: np.save(path, STACK),
    "cube.npy": lambda path: np.save(path, noise((20, 20, 20))),
}


@pytest.mark.parametrize("name", VOLUMES)
@pytest.mark.parametrize("color", ["gray", "channels"])
def test_a_volume_is_an_error_that_says_so(name, color, tmp_path):
    VOLUMES[name](tmp_path / name)
    with pytest.raises(ValueError, match=f"item 0 .*{name}.*it is a volume"):
        features(tmp_path / name, color=color)
    if not name.endswith("npy"):
        with (
            Image.open(tmp_path / name) as opened,
            pytest.raises(ValueError, match="it is a volume"),
        ):
            features(opened, color=color)


def fits(path):
    cards = {"SIMPLE": "T", "BITPIX": 16, "NAXIS": 2, "NAXIS1": 60, "NAXIS2": 50, "BZERO": 32768}
    header = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
    path.write_bytes(header.ljust(2880).encode() + (DEEP ^ 2**15).astype(">u2").tobytes())


def twice(path, pixels):
    Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes() * 2)


def first_frame(path):
    frames = [Image.fromarray(GREY), Image.fromarray(~GREY)]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=100)
    path.write_bytes(path.read_bytes().rpartition(b"!\xf9\4")[0])


UNREADABLE = {
    "first frame.gif": (first_frame, "truncated"),
    "two.pgm": (lambda path: twice(path, GREY), "several frames"),
    "two.ppm": (lambda path: twice(path, RGB), "several frames"),
    "two.pbm": (lambda path: twice(path, MASK), "several frames"),
    "two texts.pgm": (lambda path: path.write_text("P2 2 1 9 3 4\n" * 2), "several frames"),
    "icclab.tif": (lambda path: tifffile.imwrite(path, RGB, photometric=9), "ICCLAB.*loader"),
    "turned stack.tif": (
        lambda path: tifffile.imwrite(path, STACK, extratags=[(274, "H", 1, 6)]),
        "which axes are its rows.*loader",
    ),
    **{f"cut.{suffix}": (truncated, "") for suffix in ("png", "jpg", "tif", "ppm", "jp2", "webp")},
    "cut jpeg.tif": (lambda path: truncated(path, compression="jpeg"), "truncated"),
    "cut stack.tif": (lambda path: truncated(path, STACK, imagej=True), "truncated"),
    "deep.fits": (fits, "FITS files of more than 8 bits"),
    "deep.sgi": (lambda path: Image.fromarray(GREY).save(path, bpc=2), "SGI files"),
    "objects.npy": (lambda path: np.save(path, np.array([None])), "pickle"),
    "clear.png": (lambda path: Image.new("RGBA", (60, 50)).save(path), "transparent"),
    "text.png": (lambda path: path.write_text("not an image"), "format is unknown"),
    "empty.png": (lambda path: path.touch(), "empty"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_would_be_misread_is_an_error(name, tmp_path):
    save, cause = UNREADABLE[name]
    save(tmp_path / name)
    with pytest.raises(ValueError, match=f"item 1 .*{name}'.*cannot read the file.*{cause}"):
        SortedLBP().transform([GREY, tmp_path / name])


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"item 0 .*gone\.png"):
        features(tmp_path / "gone.png")


def test_a_loader_reads_a_format_that_is_otherwise_unknown(tmp_path):
    np.savetxt(image := tmp_path / "image.csv", GREY)
    np.savetxt(mask := tmp_path / "mask.csv", MASK)
    with pytest.raises(ValueError, match="format is unknown; pass a loader"):
        features(image)
    assert_array_equal(features((image, mask), loader=np.loadtxt), features((1.0 * GREY, MASK)))
