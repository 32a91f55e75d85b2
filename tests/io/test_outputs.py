"""Outputs as other programs see them."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

AWKWARD = "a \"b\" <c> & 'd'\nµm 日本"


def tool(*command):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def gdalinfo(name):
    return json.loads(tool("gdalinfo", "-json", name))


@pytest.fixture
def convert(halotile):
    def run(source, target, *options, step="copy"):
        return halotile("filter", source, "-o", target, "-f", step, "--overwrite", *options).stderr

    return run


@pytest.mark.parametrize("codec", ["none", "deflate", "zstd"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("width", [400, 1100])
def test_every_reader_gets_the_last_pixel(convert, codec, dtype, width):
    pixels = np.add.outer(np.arange(400), np.arange(width)).astype("uint16")
    tifffile.imwrite("in.tif", pixels)
    convert("in.tif", "out.tif", f"--compress={codec}", f"--dtype={dtype}")
    assert_array_equal(tifffile.imread("out.tif"), pixels.astype(dtype), strict=True)
    tool("gdal_translate", "-of", "ENVI", "out.tif", "gdal.raw")
    tool("vips", "rawsave", "out.tif", "vips.raw")
    for name in ["gdal.raw", "vips.raw"]:
        assert_array_equal(np.fromfile(name, dtype), pixels.ravel())
    if codec != "zstd":
        convert("in.tif", "out.h5", f"--compress={codec}", f"--dtype={dtype}")
        with h5py.File("out.h5") as file:
            assert_array_equal(file["data"][()], pixels.astype(dtype), strict=True)


@pytest.mark.parametrize("width", [700, 1030, 2500])
def test_deflate_suits_each_kind_of_byte_plane(convert, width):
    random = np.random.default_rng(width)
    noise = random.normal(3000, 20, (128, width))
    sparse = np.where(random.random(noise.shape) < 0.002, noise, 1)
    lopsided = np.where(np.arange(width) % 256 < 200, noise.round(), noise)
    bands = {"noise": noise, "whole": noise.round(), "flat": noise * 0, "sparse": sparse}
    bands |= {"lopsided": lopsided, "repeated": noise[:64].repeat(2, 0)}
    for name, band in bands.items():
        pixels = band.astype("float32")
        tifffile.imwrite("in.tif", pixels, compression="deflate", predictor=True)
        convert("in.tif", "out.tif", "--compress=deflate")
        convert("in.tif", "out.h5", "--compress=deflate")
        assert_array_equal(tifffile.imread("out.tif"), pixels, name)
        with h5py.File("out.h5") as file:
            assert_array_equal(file["data"][()], pixels, name)
        limit = 1.15 * Path("in.tif").stat().st_size + 0.03 * pixels.nbytes
        assert max(Path(f"out.{kind}").stat().st_size for kind in ["tif", "h5"]) < limit, name


def test_an_item_of_no_band_is_not_carried(convert, noise):
    item = f'<GDALMetadata><Item name="FAR" sample="{2**63 - 1}">1</Item></GDALMetadata>'
    tifffile.imwrite("in.tif", noise(), extratags=[(42112, "s", 0, item, True)])
    convert("in.tif", "out.tif")
    assert b"FAR" not in Path("out.tif").read_bytes()[-2000:]


GCPS = ["-gcp", 0, 0, 10, 50, "-gcp", 70, 0, 11, 50.1, "-gcp", 0, 45, 10.1, 49]


@pytest.mark.parametrize(
    "placing",
    [
        ["-a_ullr", 5e5, 4e6, 500700, 3999550],
        ["-a_ullr", 0, 45, 70, 0, "-mo", "AREA_OR_POINT=Point"],
        GCPS,
    ],
)
def test_a_region_lies_where_gdal_puts_it(convert, noise, placing):
    tifffile.imwrite("plain.tif", noise())
    tool("gdal_translate", "-a_srs", "EPSG:32633", *placing, "plain.tif", "in.tif")
    tool("gdal_translate", "-srcwin", 7, 5, 30, 20, "in.tif", "gdal.tif")
    convert("in.tif", "out.tif", "--region=7,5,30,20")
    ours, theirs = gdalinfo("out.tif"), gdalinfo("gdal.tif")
    assert "geoTransform" in theirs or "gcps" in theirs
    for key in ["geoTransform", "coordinateSystem", "gcps"]:
        assert ours.get(key) == theirs.get(key)


def test_rpcs_move_with_a_region(convert, noise):
    rpc = [0, 0, 20, 30, 50, 10, 0, 20, 30, 1, 1, 100, *np.linspace(1, 2, 80)]
    tifffile.imwrite("in.tif", noise(), extratags=[(50844, "d", 92, rpc)])
    convert("in.tif", "out.tif", "--region=7,5,30,20")
    moved = gdalinfo("out.tif")["metadata"]["RPC"]
    assert (moved["LINE_OFF"], moved["SAMP_OFF"]) == ("15", "23")


def test_gdal_items_stay_true(convert, noise):
    tifffile.imwrite("plain.tif", noise())
    values = ["-a_scale", 0.5, "-a_offset", 10, "-a_nodata", 3, "-stats", "-mo", f"NOTE={AWKWARD}"]
    tool("gdal_translate", *values, "plain.tif", "in.tif")
    np.savetxt("k.txt", [[1, 2]])
    convert("in.tif", "out.tif", step="kernel:file=k.txt")
    info = gdalinfo("out.tif")
    band = info["bands"][0]
    assert (band["scale"], band["offset"], band["noDataValue"]) == (0.5, 30, "NaN")
    assert info["metadata"][""]["NOTE"] == AWKWARD
    assert "minimum" not in band
    assert "scale" in convert("in.tif", "out.tif", step="sobel")
    assert "scale" not in gdalinfo("out.tif")["bands"][0]


def test_imagej_calibration(convert, noise):
    metadata = {
        "axes": "TZCYX",
        "unit": "um",
        "spacing": 2.5,
        "finterval": 3,
        "min": 5,
        "Info": AWKWARD,
    }
    metadata["Labels"] = [f"plane {i}" for i in range(24)]
    tifffile.imwrite(
        "in.tif", noise((4, 3, 2, 9, 8)), imagej=True, resolution=(4, 4), metadata=metadata
    )
    convert("in.tif", "out.tif", "--frames=2:4", "--channel=1")
    with tifffile.TiffFile("out.tif") as tiff:
        assert (tiff.series[0].axes, tiff.series[0].shape) == ("TZYX", (2, 3, 9, 8))
        assert tiff.pages[0].resolution == (4, 4)
        kept = tiff.imagej_metadata
    assert [kept[key] for key in ["unit", "spacing", "finterval", "Info"]] == [
        "um",
        2.5,
        3,
        AWKWARD,
    ]
    assert kept["Labels"] == [f"plane {i}" for i in range(13, 24, 2)]
    assert "min" not in kept

    convert("in.tif", "out.h5", "--channel=0")
    with h5py.File("out.h5") as file:
        assert_allclose(file["data"].attrs["element_size_um"], [2.5, 0.25, 0.25])
    convert("out.h5", "back.tif")
    with tifffile.TiffFile("back.tif") as tiff:
        assert (tiff.imagej_metadata["spacing"], tiff.pages[0].resolution) == (2.5, (4, 4))


def test_ome_calibration(convert, noise):
    metadata = {"axes": "TCZYX", "PhysicalSizeX": 0.2, "Description": AWKWARD}
    metadata |= {"Channel": {"Name": ["red", AWKWARD.replace("\n", " ")]}}
    pixels = noise((3, 2, 4, 9, 8))
    tifffile.imwrite("in.ome.tif", pixels, photometric="minisblack", metadata=metadata)
    convert("in.ome.tif", "out.tif", "--channel=1", "--frames=1:3", "--region=1,2,5,6")
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.series[0].axes == "TZYX"
        assert_array_equal(tiff.asarray(), pixels[1:3, 1, :, 2:8, 1:6])
        root = ElementTree.fromstring(tiff.ome_metadata)
    described = root.find(".//{*}Pixels")
    assert (described.get("Type"), described.get("PhysicalSizeX")) == ("float", "0.2")
    assert [c.get("Name") for c in described.findall("{*}Channel")] == [AWKWARD.replace("\n", " ")]
    assert root.find(".//{*}Description").text == AWKWARD


def test_hdf5_attributes_and_scales(convert, noise):
    with h5py.File("in.h5", "w") as file:
        file.attrs["history"] = AWKWARD
        data = file.create_dataset("group/t", data=noise((3, 45, 70)))
        data.attrs.update(units="K", long_name=AWKWARD, valid_range=[1, 9], add_offset=2.0)
        for axis, (name, size) in enumerate(zip(["time", "y", "x"], data.shape, strict=True)):
            scale = file.create_dataset(f"group/{name}", data=np.arange(size) / 2)
            scale.attrs["units"] = "s" if axis == 0 else "mm"
            scale.make_scale(name)
            data.dims[axis].attach_scale(scale)
    for name, path in [("out.h5", "data"), ("out.nxs", "entry/data/data")]:
        convert("in.h5", name, "--region=4,2,3,5", "--frames=1:3", step="box:size=3")
        with h5py.File(name) as file:
            data = file[path]
            assert (data.attrs["units"], data.attrs["long_name"]) == ("K", AWKWARD)
            assert data.attrs["add_offset"] == pytest.approx(2)
            assert "valid_range" not in data.attrs
            assert file.attrs["history"] == AWKWARD
            assert [list(data.dims[axis][0]) for axis in [0, 2]] == [[0.5, 1], [2, 2.5, 3]]
    with h5py.File("out.nxs") as file:
        group = file[file.attrs["default"]]["data"]
        assert (group.attrs["NX_class"], list(group.attrs["axes"])) == (
            "NXdata",
            ["time", "y", "x"],
        )
    assert "not carried" in convert("in.h5", "out.tif")


def test_a_description_stays_text_across_formats(convert, halotile, noise):
    tifffile.imwrite("in.tif", noise(), description=AWKWARD.encode(), metadata=None)
    convert("in.tif", "a.h5")
    convert("a.h5", "b.tif")
    convert("b.tif", "c.tif")
    for name in ["a.h5", "b.tif", "c.tif"]:
        assert json.loads(halotile("info", name, "--json").stdout)["description"] == AWKWARD


def test_a_corner_of_zeros_gets_a_note(convert, noise):
    tifffile.imwrite("plain.tif", np.triu(noise()))
    tool("gdal_translate", "-a_ullr", 0, 45, 70, 0, "plain.tif", "in.tif")
    assert "--nodata 0" in convert("in.tif", "out.tif")
    assert "--nodata 0" not in convert("in.tif", "out.tif", "--nodata=0")
    assert "--nodata 0" not in convert("plain.tif", "out.tif")
