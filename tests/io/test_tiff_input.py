import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32", "float64"]


def write(pixels, name="in.tif", **options):
    tifffile.imwrite(name, pixels, **({"photometric": "minisblack"} | options))
    return pixels.astype("float32")


def patch(name, tag, value, page=0):
    with tifffile.TiffFile(name, mode="r+") as tiff:
        tiff.pages[page].tags[tag].overwrite(value)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("byteorder", "<>")
def test_types_in_either_byte_order(halotile, noise, dtype, byteorder):
    layouts = [
        {},
        {"tile": (16, 32), "bigtiff": True},
        {"compression": "deflate", "predictor": True, "rowsperstrip": 7},
    ]
    for options in layouts:
        expected = write(noise(dtype=dtype), byteorder=byteorder, **options)
        assert_array_equal(halotile.result("in.tif"), expected)


@pytest.mark.parametrize("codec", ["lzw", "deflate", "zstd", "lzma", "packbits", "lerc"])
def test_codecs(halotile, noise, codec):
    pixels = noise((3, 150, 170)) // 64
    pixels[:, 20:90] = 7  # long runs
    for options in [{"rowsperstrip": 1}, {"tile": (64, 48)}, {"predictor": codec != "lerc"}]:
        expected = write(pixels, compression=codec, **options)
        assert_array_equal(halotile.result("in.tif", "--tile=100x33"), expected)


@pytest.mark.parametrize("codec", ["lzw", "deflate", "zstd", "packbits"])
@pytest.mark.parametrize("rows", [1013, 5000])
def test_large_strips_are_streamed(halotile, noise, codec, rows):
    expected = write(noise((2500, 1100)) // 256, compression=codec, rowsperstrip=rows)
    assert_array_equal(halotile.result("in.tif", "--memory=4M"), expected)
    assert_array_equal(
        halotile.result("in.tif", "--region=5,2300,50,60"), expected[2300:2360, 5:55]
    )
    wrapped = halotile.result("in.tif", "--border=wrap", "--memory=4M", steps=["box:size=2"])
    assert wrapped[0, 0] == expected[[0, -1]][:, [0, -1]].mean()


@pytest.mark.parametrize("bits", [1, 4, 10, 12, 14, 17, 24])
def test_packed_depths(halotile, noise, bits):
    pixels = noise((40, 37), "uint32") >> (32 - bits)
    write(pixels.astype("uint8" if bits < 8 else "uint16" if bits < 16 else "uint32"), "wide.tif")
    place = ["-a_ullr", "0", "1", "1", "0"]
    subprocess.run(
        ["gdal_translate", "-q", "-co", f"NBITS={bits}", *place, "wide.tif", "in.tif"], check=True
    )
    assert_array_equal(halotile.result("in.tif"), pixels)


def test_fill_order_2_and_mixed_pages(halotile, noise):
    expected = write(noise(), "plain.tif")
    for codec in ["none", "lzw"]:
        subprocess.run(["tiffcp", "-f", "lsb2msb", "-c", codec, "plain.tif", "in.tif"], check=True)
        assert_array_equal(halotile.result("in.tif"), expected)
    with tifffile.TiffWriter("in.tif") as tiff:
        for i, options in enumerate([{}, {"compression": "zstd"}, {"tile": (16, 16)}, {}]):
            tiff.write(noise() + i, **options)
    assert_array_equal(halotile.result("in.tif"), [noise() + i for i in range(4)])


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw", "predictor": True, "tile": (16, 16)}]
)
def test_samples(halotile, noise, planar, options):
    pixels = noise((2, 45, 70, 3))
    stored = pixels if planar == "contig" else np.moveaxis(pixels, -1, 1)
    write(stored, photometric="rgb", planarconfig=planar, **options)
    assert "--channel" in halotile.refusal("in.tif")
    assert "0 to 2" in halotile.refusal("in.tif", "--channel=3")
    assert_array_equal(halotile.result("in.tif", "--channel=1"), pixels[..., 1])
    assert_array_equal(
        halotile.result("in.tif", "--channel=mean", "--frames=1:2"),
        pixels[1:].mean(-1).astype("float32"),
    )


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
def test_hyperstacks(halotile, noise, kind):
    expected = write(noise((4, 3, 2, 20, 30)), metadata={"axes": "TZCYX"}, **kind)
    assert_array_equal(halotile.result("in.tif"), expected)
    assert_array_equal(
        halotile.result("in.tif", "--channel=1", "--frames=1:3"), expected[1:3, :, 1]
    )
    assert "only 4 frames" in halotile.refusal("in.tif", "--frames=3:5")


def test_a_stack_with_one_directory(halotile, noise):
    for kind in [{"imagej": True}, {}]:
        expected = write(noise((10, 20, 30)), truncate=True, **kind)
        assert_array_equal(halotile.result("in.tif"), expected)
        Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-1500])
        assert "truncated" in halotile.refusal("in.tif")


def test_a_page_cut_out_of_a_stack_is_one_frame(halotile, noise):
    expected = write(noise((10, 20, 30)), "stack.tif", imagej=True)
    subprocess.run(["tiffcp", "stack.tif,0", "in.tif"], check=True)
    assert_array_equal(halotile.result("in.tif"), expected[0])
    assert "ImageJ description" in halotile.stderr


@pytest.mark.parametrize("frames", ["22222222222222222222223", "1.5", '"2"'])
def test_a_shape_of_no_whole_numbers_is_only_text(halotile, noise, frames):
    write(noise((4, 8)), description=f'{{"shape": [{frames}, 4, 8]}}', metadata=None)
    assert_array_equal(halotile.result("in.tif"), noise((4, 8)))


@pytest.mark.parametrize(("stored", "step"), [(11, 2.5), (0x400C, 1)])
def test_a_pixel_scale_of_another_type(halotile, noise, stored, step):
    write(noise(), extratags=[(33550, "f", 3, (2.5, 2.5, 0), True)])
    entries = [struct.pack("<HHI", 33550, kind, 3) for kind in (11, stored)]
    Path("in.tif").write_bytes(Path("in.tif").read_bytes().replace(*entries))
    x = json.loads(halotile("info", "in.tif", "--json").stdout)["axes"][-1]
    assert x.get("step", 1) == step


def test_ome_planes_in_other_files(halotile, noise):
    planes = noise((2, 20, 30))
    data = "".join(
        f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="{z}.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(2)
    )
    size = 'SizeX="30" SizeY="20" SizeZ="2" SizeC="1" SizeT="1" DimensionOrder="XYZCT"'
    for z, plane in enumerate(planes):
        xml = f'<OME UUID="urn:uuid:{z}"><Image><Pixels {size}>{data}</Pixels></Image></OME>'
        write(plane, f"{z}.tif", description=xml, metadata=None)
    assert_array_equal(halotile.result("1.tif"), planes)
    Path("0.tif").unlink()
    assert "0.tif" in halotile.refusal("1.tif")


def test_overviews_masks_and_previews_are_no_frames(halotile, noise):
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(noise((8, 8, 3), "uint8"), photometric="rgb")
        tiff.write(noise())
        tiff.write(noise()[::2, ::2], subfiletype=1)
        tiff.write(noise() > 9, subfiletype=4, photometric="mask")
    assert_array_equal(halotile.result("in.tif"), noise())


def test_several_series_need_a_choice(halotile, noise):
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(noise())
        tiff.write(noise((5, 50, 50)))
    assert "--series" in halotile.refusal("in.tif")
    assert_array_equal(halotile.result("in.tif", "--series=1"), noise((5, 50, 50)))
    assert len(json.loads(halotile("info", "in.tif", "--json").stdout)["series"]) == 2


def test_sparse_tiles(halotile):
    tile = np.full((16, 16), 5, "uint16")
    for tags, hole in [([], 0), ([(42113, "s", 0, "9")], np.nan)]:
        tiles = iter([tile, None, None, tile])
        tifffile.imwrite(
            "in.tif", tiles, shape=(32, 32), dtype="uint16", tile=(16, 16), extratags=tags
        )
        assert_array_equal(halotile.result("in.tif")[::16, ::16], [[5, hole], [hole, 5]])
        assert ("2 of its tiles" in halotile.stderr) == (hole == 0)


def test_nodata_is_matched_on_stored_values(halotile):
    lowest = np.finfo("float32").min
    write(
        np.array([[lowest, np.inf, 3, 0]], "float32"), extratags=[(42113, "s", 0, "-3.40282e+38")]
    )
    assert_array_equal(halotile.result("in.tif"), [[np.nan, np.nan, 3, 0]])
    assert_array_equal(halotile.result("in.tif", "--nodata=none"), [[lowest, np.nan, 3, 0]])
    write(np.array([[2**31 - 1, 2**31 - 2]], "int32"))
    assert_array_equal(halotile.result("in.tif", f"--nodata={2**31 - 1}"), [[np.nan, 2**31]])


@pytest.mark.parametrize(
    ("dtype", "options", "cause"),
    [
        ("uint8", {"compression": "jpeg"}, "JPEG"),
        ("uint8", {"photometric": "palette", "colormap": np.zeros((3, 256), "uint16")}, "palette"),
        ("complex64", {}, "complex"),
    ],
)
def test_what_is_not_read_is_refused_by_name(halotile, dtype, options, cause):
    tifffile.imwrite("in.tif", np.ones((16, 16), dtype), **options)
    assert cause in halotile.refusal("in.tif")


@pytest.mark.parametrize("options", [{}, {"compression": "deflate"}, {"tile": (16, 16)}])
@pytest.mark.parametrize("frames", [1, 5])
def test_a_truncated_file_is_refused(halotile, noise, options, frames):
    write(noise((frames, 45, 70)), **options)
    whole = Path("in.tif").read_bytes()
    for size in [3, 9, 150, len(whole) // 2, len(whole) - 600]:
        Path("in.tif").write_bytes(whole[:size])
        assert "in.tif" in halotile.refusal("in.tif")


@pytest.mark.parametrize("codec", ["deflate", "zstd", "lzw", "lzma"])
def test_a_corrupt_tile_is_named(halotile, noise, codec):
    write(noise() // 256, compression=codec, tile=(32, 32))
    with tifffile.TiffFile("in.tif") as tiff:
        offset = tiff.pages[0].dataoffsets[4]
    with open("in.tif", "r+b") as file:
        file.seek(offset + 4)
        file.write(b"\xff" * 40)
    assert "in.tif: tile 4 of page 0 is corrupt" in halotile.refusal("in.tif")


@pytest.mark.parametrize(
    "options", [{}, {"compression": "deflate"}, {"tile": (16, 16)}, {"rowsperstrip": 1}]
)
@pytest.mark.parametrize("side", [1_000_000, 4_000_000_000])
def test_an_absurd_size_is_refused_in_little_memory(halotile, noise, options, side):
    write(noise(), metadata=None, **options)
    for tag in ["ImageWidth", "ImageLength"] + ["RowsPerStrip"] * (
        not options or "compression" in options
    ):
        patch("in.tif", tag, side)
    megabytes, said = halotile.peak_megabytes("filter", "in.tif", "-o", "no.h5", "-f", "copy")
    assert "in.tif" in said and "done" not in said
    assert megabytes < 200


def test_a_cycle_of_directories_is_refused(halotile, noise):
    write(noise(), metadata=None)
    data = bytearray(Path("in.tif").read_bytes())
    struct.pack_into("<I", data, 10 + 12 * struct.unpack_from("<H", data, 8)[0], 8)
    Path("in.tif").write_bytes(data)
    assert "in.tif" in halotile.refusal("in.tif")
