"""A file that lacks some of what it declares is an error, and never gives other features."""

import logging
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from samples import blob, texture
from sklbp.feature import lbp_top
from sklbp.learn import DescriptorTransformer, LBPHistogram

STACK = np.stack([texture((40, 48), seed) for seed in range(10)])
GREY, RGB, MASK = STACK[0], np.dstack(STACK[:3]), blob((40, 48))
IMAGES = LBPHistogram(color="channels", n_jobs=1)
VOLUMES = DescriptorTransformer(lbp_top, n_jobs=1)


@pytest.fixture(autouse=True)
def _silent_logs():
    """Programs often silence tifffile's log, so no check may rely on it."""
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


def by_pillow(pixels, **options):
    return lambda path: Image.fromarray(pixels).save(path, **options)


def frames(**options):
    more = [Image.fromarray(each) for each in STACK[1:]]
    return by_pillow(GREY, save_all=True, append_images=more, **options)


def by_tifffile(pixels, axes=None, **options):
    options |= {"metadata": {"axes": axes}, "photometric": "minisblack"} if axes else {}
    return lambda path: tifffile.imwrite(path, pixels, **options)


def by_gdal(driver="GTiff", **options):
    def save(path):
        place = rasterio.Affine(10, 0, 500, 0, -10, 400)
        profile = {"dtype": "uint8", "transform": place, **options}
        with rasterio.open(path, "w", driver, 48, 40, 3, **profile) as file:
            file.write(STACK[:3] * MASK)
            if "nodata" in options:
                # A later change makes GDAL write the tags again, at the end of the file.
                file.update_tags(note="changed")
            else:
                file.write_mask(MASK)

    return save


def scanimage(path):
    with tifffile.TiffWriter(path) as tiff:
        for frame in STACK:
            tiff.write(frame, description="state.configPath=''", metadata=None)


PICTURES = {
    **{
        f"colour.{suffix}": by_pillow(RGB)
        for suffix in ("png", "jpg", "jp2", "j2k", "avif", "webp", "gif", "bmp", "ppm", "tga")
    },
    **{f"colour.{suffix}": by_pillow(RGB) for suffix in ("pcx", "qoi", "sgi", "tif")},
    "bits.pbm": by_pillow(MASK),
    "progressive.jpg": by_pillow(RGB, progressive=True),
    "tiled.jp2": by_pillow(RGB, tile_size=(16, 16), num_resolutions=2),
    "deep.png": lambda path: path.write_bytes(imagecodecs.png_encode(RGB * np.uint16(200))),
    "array.npy": lambda path: np.save(path, RGB),
    "libtiff.tif": by_pillow(RGB, compression="tiff_lzw"),
    "tiles.tif": by_tifffile(RGB, tile=(16, 16)),
    "jpeg.tif": by_tifffile(RGB, compression="jpeg", rowsperstrip=16),
    "channels ome.tif": by_tifffile(STACK[:3], "CYX", ome=True),
    "channels imagej.tif": by_tifffile(STACK[:3], "CYX", imagej=True),
    "channels zlib.tif": by_tifffile(STACK[:3], "CYX", compression="zlib"),
    "mask page.tif": by_gdal(),
    "no data.tif": by_gdal(nodata=0, compress="deflate"),
    "cog.tif": by_gdal("COG", overview_count=1),
}
STACKS = {
    "array.npy": lambda path: np.save(path, STACK),
    "shaped.tif": by_tifffile(STACK),
    "bigtiff.tif": by_tifffile(STACK, bigtiff=True, compression="zlib"),
    "bare.tif": by_tifffile(STACK, metadata=None),
    "jpeg.tif": by_tifffile(STACK, metadata=None, compression="jpeg"),
    "tiles.tif": by_tifffile(STACK, metadata=None, tile=(16, 16)),
    "one directory.tif": by_tifffile(STACK, truncate=True),
    "volumetric.tif": by_tifffile(STACK, volumetric=True, tile=(2, 16, 16)),
    "imagej.tif": by_tifffile(STACK, "ZYX", imagej=True),
    "imagej zlib.tif": by_tifffile(STACK, "ZYX", imagej=True, compression="zlib"),
    "imagej one directory.tif": by_tifffile(STACK, "ZYX", imagej=True, truncate=True),
    "ome.tif": by_tifffile(STACK, "ZYX", ome=True),
    "ome zlib.tif": by_tifffile(STACK, "ZYX", ome=True, compression="zlib"),
    "scanimage.tif": scanimage,
    "pillow.tif": frames(),
    "libtiff.tif": frames(compression="tiff_lzw"),
}
ANIMATIONS = {f"frames.{suffix}": frames() for suffix in ("gif", "png", "webp", "avif")}


def features_or_none(model, path):
    try:
        return model.transform([path])
    except ValueError as error:
        message = str(error)
    assert path.name in message
    return None


@pytest.mark.parametrize(
    ("model", "name", "save"),
    [
        pytest.param(model, name, save, id=f"{kind} {name}")
        for kind, model, files in [
            ("image", IMAGES, PICTURES | ANIMATIONS),
            ("volume", VOLUMES, STACKS),
        ]
        for name, save in files.items()
    ],
)
def test_a_cut_file_gives_the_whole_ones_features_or_an_error(model, name, save, tmp_path):
    save(path := tmp_path / name)
    data, whole = path.read_bytes(), features_or_none(model, path)
    assert (whole is None) == (name in ANIMATIONS)
    # Tags and directories often come last, so the end gets more cuts.
    for end in [*np.linspace(1, len(data), 20, endpoint=False, dtype=int), -1, -5, -30, -100, -300]:
        path.write_bytes(data[:end])
        if (actual := features_or_none(model, path)) is not None:
            assert_array_equal(actual, whole, f"cut at {end} of {len(data)} bytes")


def overwrite(path, page=0, **tags):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, change in tags.items():
            tag = tiff.pages[page].tags[name]
            tag.overwrite(change(tag.value) if callable(change) else change)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("part", ["Strip", "Tile"])
@pytest.mark.parametrize("change", [lambda old: old[:4], lambda old: (*old[:-1], 0)])
def test_strips_or_tiles_that_are_not_listed(change, part, compression, tmp_path):
    layout = {"rowsperstrip": 1} if part == "Strip" else {"tile": (16, 16)}
    for model, pixels, page in (IMAGES, GREY, 0), (VOLUMES, STACK, 6):
        path = tmp_path / "a.tif"
        tifffile.imwrite(path, pixels, compression=compression, metadata=None, **layout)
        overwrite(path, page, **{f"{part}Offsets": change, f"{part}ByteCounts": change})
        with pytest.raises(ValueError, match=r"strips or tiles|incompatible keyframe"):
            model.transform([path])


@pytest.mark.parametrize("depth", [1, 5])
@pytest.mark.parametrize("is_complete", [True, False])
def test_an_ome_set_with_a_file_for_each_channel(depth, is_complete, tmp_path):
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="{depth}">'
        f'<UUID FileName="{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
    )
    for c in range(1 + is_complete):
        xml = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image><Pixels DimensionOrder="XYZCT" '
            f'SizeX="48" SizeY="40" SizeZ="{depth}" SizeC="2" SizeT="1">{planes}</Pixels></Image>'
            "</OME>"
        )
        pixels = STACK[c::2][:depth].squeeze()
        tifffile.imwrite(tmp_path / f"{c}.ome.tif", pixels, description=xml, metadata=None)
    path = tmp_path / f"{c}.ome.tif"
    if depth == 1:
        assert_array_equal(*IMAGES.transform([path, pixels]))
        return
    with pytest.raises(ValueError, match="kept in other files; pass a loader"):
        VOLUMES.transform([path])
    alone = DescriptorTransformer(lbp_top, loader=lambda path: tifffile.imread(path, is_ome=False))
    assert_array_equal(*alone.transform([path, pixels]))


def save_absurd_files(folder):
    """Save small files that declare 40000 x 40000 pixels or more, or 60,000 bands."""
    side = 40_000
    with open(folder / "a.npy", "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (140_000, 140_000)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(bytes(100))
    for name in "none", "zlib", "lzw", "zstd", "packbits", "jpeg":
        for kind, pixels, tags in [
            ("strips", GREY, {"ImageWidth": side, "ImageLength": side}),
            ("strip", GREY, {"ImageWidth": side, "ImageLength": side, "RowsPerStrip": side}),
            ("bands", np.dstack([texture((300, 300))] * 3), {"SamplesPerPixel": 60_000}),
        ]:
            path = folder / f"{name} {kind}.tif"
            tifffile.imwrite(path, pixels, compression=name, metadata=None)
            overwrite(path, **tags)
    for name, pixels in {"8": GREY, "16": GREY.astype("u2"), "48": RGB.astype("u2")}.items():
        data = imagecodecs.png_encode(pixels)
        chunk = b"IHDR" + side.to_bytes(4) * 2 + data[24:29]
        data = data[:12] + chunk + zlib.crc32(chunk).to_bytes(4) + data[33:]
        (folder / f"{name}.png").write_bytes(data)
    for suffix, old, new in [
        ("jpg", b"\0\x28\0\x30", side.to_bytes(2) * 2),
        ("j2k", b"\0\0\0\x30\0\0\0\x28", side.to_bytes(4) * 2),
        ("bmp", b"\x30\0\0\0\x28\0\0\0", side.to_bytes(4, "little") * 2),
        ("gif", b"\x30\0\x28\0", side.to_bytes(2, "little") * 2),
        ("pgm", b"48 40", b"40000 40000"),
    ]:
        Image.fromarray(GREY).save(path := folder / f"a.{suffix}")
        path.write_bytes(path.read_bytes().replace(old, new))


UNDER_A_CAP = """
import pathlib, resource, sys, time, warnings
import numpy as np
from sklbp.learn import LBPHistogram

model, good = LBPHistogram(on_error="nan", n_jobs=1), np.eye(20)
model.transform([good])
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in pathlib.Path(sys.argv[1]).iterdir():
    start = time.process_time()
    with warnings.catch_warnings(record=True, action="always") as caught:
        rows = model.transform([path, good])
    assert time.process_time() - start < 1, path
    assert np.isnan(rows[0]).all() and np.isfinite(rows[1]).all(), path
    assert any(path.name in str(each.message) for each in caught), path
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_an_absurd_size_is_that_items_error_within_a_second_and_2_gb(tmp_path):
    save_absurd_files(tmp_path)
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, tmp_path], capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
