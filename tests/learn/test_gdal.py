"""A file that GDAL wrote gives the features of what GDAL reads back, or an error that says why."""

import itertools

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_array_equal
from PIL import Image
from rasterio.enums import ColorInterp
from tifffile import COMPRESSION, TIFF

from samples import blob, texture
from sklbp._io import formats
from sklbp.learn import LBPHistogram

SHAPE = (70, 90)
#: The hidden part holds whole strips and tiles, which a sparse file leaves out.
VALID = blob(SHAPE) & (np.arange(70) >= 16)[:, None] & (np.arange(90) < 64)
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)}
PARAMS = {"method": "nri_uniform", "grid": (2, 2), "color": "channels", "n_jobs": 1}
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float32", "float64"]
#: Each compression, with the types and the numbers of bands that GDAL offers for it.
COMPRESSIONS = {
    **dict.fromkeys(["none", "lzw", "deflate", "packbits", "zstd", "lzma"], (TYPES, range(1, 6))),
    **dict.fromkeys(["lerc", "lerc_deflate", "lerc_zstd"], (TYPES[:6] + TYPES[7:], range(1, 6))),
    **dict.fromkeys(["ccittrle", "ccittfax3", "ccittfax4"], (["uint8"], [1])),
    "jpeg": (["uint8"], range(1, 5)),
    "webp": (["uint8"], [3]),
}
REGIONS = ["whole", "zero", "least", "greatest", "nan", "mask", "mask file", "alpha"]


def with_rasterio(path):
    """The loader that the manual gives."""
    with rasterio.open(path) as file:
        bands = [k for k in file.indexes if file.colorinterp[k - 1].name != "alpha"]
        return np.moveaxis(file.read(bands, masked=True), 0, -1)


def write(path, dtype="uint8", count=1, region="whole", driver="GTiff", **options):
    """Write a picture whose pixels outside `VALID` are hidden as `region` says."""
    bands = np.stack([texture(SHAPE, seed) // 2 + 1 for seed in range(count)]).astype(dtype)
    bands = bands // 64 if options.get("nbits") == 1 else bands
    limits = np.finfo(dtype) if bands.dtype.kind == "f" else np.iinfo(dtype)
    # GDAL passes no-data values as doubles, which cannot hold the ends of int64.
    least, greatest = (-9999, 9999) if dtype == "int64" else (limits.min, limits.max)
    nodata = {"zero": 0, "least": least, "greatest": greatest, "nan": np.nan}.get(region)
    if region != "whole":
        bands[:, ~VALID] = nodata or 0
    if region == "alpha":
        bands = np.concatenate([bands, (VALID * greatest).astype(dtype)[None]])
    profile = {"height": 70, "width": 90, "count": len(bands), "dtype": dtype, "nodata": nodata}
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=region != "mask file"),
        rasterio.open(path, "w", driver, **profile, **PLACE, **options) as file,
    ):
        if region == "alpha":
            file.colorinterp = [*file.colorinterp[:-1], ColorInterp.alpha]
        file.write(bands)
        if region.startswith("mask"):
            file.write_mask(VALID)


def assert_read_as_gdal_does(path):
    expected, actual = with_rasterio(path), np.ma.atleast_3d(formats.read_image(path))
    assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    assert_array_equal(actual.filled(0), expected.filled(0))
    assert_array_equal(*LBPHistogram(**PARAMS).transform([path, expected]))


def assert_read_as_libjpeg_turbo_does(path):
    """GDAL may be built with another libjpeg, which interpolates the colours differently."""
    actual = np.ma.getdata(formats.read_image(path))
    assert abs(actual - with_rasterio(path).data.astype(int)).mean() < 1.5
    with Image.open(path) as opened:
        assert_array_equal(actual, opened)


def assert_refused(path, cause):
    with pytest.raises(ValueError, match=f"{path.name}.*{cause}.*pass a loader"):
        LBPHistogram(**PARAMS).transform([path])
    assert np.isfinite(LBPHistogram(**PARAMS, loader=with_rasterio).transform([path])).any()


def cases(compress, rng):
    """Yield each layout with each region, and draw the other options."""
    types, counts = COMPRESSIONS[compress]
    for tiled, interleave, region in itertools.product([False, True], ["pixel", "band"], REGIONS):
        choices = {"nan": ["float32", "float64"], "alpha": ["uint8", "uint16"]}.get(region, types)
        dtype, count = str(rng.choice(choices)), int(rng.choice(counts))
        options = {"tiled": tiled, "blockxsize": 16, "blockysize": 16, "interleave": interleave}
        options |= {"sparse_ok": rng.random() < 0.5, "bigtiff": rng.choice(["yes", "no"])}
        options["endianness"] = rng.choice(["little", "big"])
        if region == "alpha":
            # GDAL takes alpha for a mask only after one band or three.
            count = 3 if count > 2 else 1
        options["photometric"] = rng.choice(["minisblack", "rgb"][: 1 + (count >= 3)])
        if compress in ("lzw", "deflate", "zstd"):
            options["predictor"] = rng.integers(1, 4 if "float" in dtype else 3)
        if "ccitt" in compress:
            options["nbits"] = 1
        if (compress, count, interleave) == ("jpeg", 3, "pixel") and region != "alpha":
            options["photometric"] = rng.choice(["minisblack", "rgb", "ycbcr"])
        is_offered = dtype in types and (compress, interleave) != ("webp", "band")
        if is_offered and not ("nbits" in options and region in ("alpha", "greatest")):
            yield {"dtype": dtype, "count": count, "region": region, **options}


@pytest.mark.parametrize("compress", COMPRESSIONS)
def test_a_geotiff(compress, tmp_path):
    rng = np.random.default_rng(list(compress.encode()))
    for case in cases(compress, rng):
        path = tmp_path / ("-".join(map(str, case.values())) + ".tif")
        write(path, compress=compress, **case)
        dtype, region = case["dtype"], case["region"]
        bands = case["count"] + (region == "alpha")
        kind = compress[:4], bands, case["interleave"], case["photometric"]
        if region == "mask file":
            assert_refused(path, r"its mask is kept in .*\.msk")
        elif "lerc" in compress and "float" in dtype:
            assert_refused(path, "floats in LERC")
        elif (compress[:4], dtype, region, kind[2]) == ("lerc", "uint8", "alpha", "pixel"):
            assert_refused(path, r"compression LERC\) do not decode")
        elif "ccitt" in compress and COMPRESSION.CCITT_T6 not in TIFF.DECOMPRESSORS:
            assert_refused(path, "compression CCITT")
        elif kind == ("jpeg", 3, "pixel", "minisblack"):
            assert_refused(path, "three bands in JPEG")
        elif kind == ("jpeg", 3, "band", "rgb"):
            assert_refused(path, r"compression JPEG\) do not decode")
        elif kind == ("jpeg", 3, "pixel", "ycbcr"):
            assert_read_as_libjpeg_turbo_does(path)
        else:
            assert_read_as_gdal_does(path)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_tiles_that_a_sparse_file_leaves_out(dtype, tmp_path):
    for region in "zero", "least", "greatest", "mask":
        path = tmp_path / f"{region}.tif"
        write(path, dtype, 2, region, sparse_ok=True, tiled=True, blockxsize=16, blockysize=16)
        assert_read_as_gdal_does(path)


@pytest.mark.parametrize("region", ["whole", "zero", "mask", "alpha"])
@pytest.mark.parametrize("count", [1, 3])
def test_overviews_are_skipped(count, region, tmp_path):
    write(tmp_path / "a.tif", "uint8", count, region)
    with rasterio.open(tmp_path / "a.tif", "r+") as file:
        file.build_overviews([2, 4])
    write(tmp_path / "cog.tif", "uint8", count, region, "COG", overview_count=2)
    for name in "a.tif", "cog.tif":
        assert_read_as_gdal_does(tmp_path / name)


@pytest.mark.parametrize(("dtype", "nbits"), [("uint8", 7), ("uint16", 12), ("float32", 16)])
def test_an_odd_number_of_bits(dtype, nbits, tmp_path):
    write(tmp_path / "a.tif", dtype, 2, "zero", nbits=nbits)
    assert_array_equal(
        *LBPHistogram(**PARAMS).transform([tmp_path / "a.tif", with_rasterio(tmp_path / "a.tif")])
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("reversible", [False, True])
def test_a_jpeg_2000_band_is_alpha_only_if_the_file_says_so(dtype, reversible, tmp_path):
    options = {"driver": "JP2OpenJPEG", "reversible": reversible, "quality": 100}
    for count, region in [*((n, "whole") for n in (1, 2, 3, 4)), (1, "alpha"), (3, "alpha")]:
        write(path := tmp_path / f"{count}-{region}.jp2", dtype, count, region, **options)
        assert_read_as_gdal_does(path)
    write(tmp_path / "bare.j2k", dtype, 4, codec="J2K", **options)
    assert_refused(tmp_path / "bare.j2k", "whether its last channel is alpha")


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_png(dtype, tmp_path):
    for count, region in itertools.product([1, 3], ["whole", "alpha"]):
        write(path := tmp_path / f"{count}-{region}.png", dtype, count, region, "PNG")
        assert_read_as_gdal_does(path)
    write(tmp_path / "zero.png", dtype, 1, "zero", "PNG")
    assert_read_as_gdal_does(tmp_path / "zero.png")


def test_no_data_that_is_not_in_the_usual_tag(tmp_path):
    write(tmp_path / "a.jp2", region="zero", driver="JP2OpenJPEG")
    assert_refused(tmp_path / "a.jp2", r"no-data value is kept in .*\.aux\.xml")
    write(tmp_path / "a.tif", count=3)
    with rasterio.open(tmp_path / "a.tif", "r+") as file:
        file.update_tags(NODATA_VALUES="1 2 3")
    assert_refused(tmp_path / "a.tif", "NODATA_VALUES")
