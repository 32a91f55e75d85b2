import json
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def write(pixels, name="in.h5", path="data", attrs=None, **options):
    with h5py.File(name, "a") as file:
        file.pop(path, None)
        file.create_dataset(path, data=pixels, **options).attrs.update(attrs or {})
    return pixels.astype("float32")


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">u2", ">i2", "<i4", ">u4", "<i8", "<f2", ">f4", ">f8"]
)
def test_types_and_layouts(halotile, noise, dtype):
    chunks = {"chunks": (16, 32)}
    for options in [
        {},
        chunks,
        chunks | {"compression": 4, "shuffle": True},
        chunks | {"fletcher32": True},
    ]:
        expected = write(noise(dtype=dtype), **options)
        assert_array_equal(halotile.result("in.h5", "--tile=40x13"), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "gzip"},
        {"shuffle": True},
        {"compression": "lzf"},
        {"scaleoffset": 0},
        hdf5plugin.Blosc(),
        hdf5plugin.Bitshuffle(),
        hdf5plugin.LZ4(),
    ],
)
def test_filters_on_chunks_across_frames(halotile, noise, options):
    expected = write(noise((3, 5, 45, 70)) // 64, chunks=(2, 3, 16, 50), **options)
    assert_array_equal(halotile.result("in.h5"), expected)
    assert_array_equal(
        halotile.result("in.h5", "--frames=1:3", "--region=9,8,50,30"), expected[1:, :, 8:38, 9:59]
    )


def test_a_missing_plugin_is_named(halotile, noise):
    write(noise(), **hdf5plugin.Blosc())
    assert "plugin 32001 (blosc)" in halotile.refusal("in.h5", env={"HDF5_PLUGIN_PATH": "."})


def test_a_short_last_axis_is_samples(halotile, noise):
    for options in [{}, {"chunks": (9, 9, 2)}]:
        expected = write(noise((20, 30, 3)), **options)
        assert "--channel" in halotile.refusal("in.h5")
        assert_array_equal(halotile.result("in.h5", "--channel=2"), expected[..., 2])
    expected = write(noise((20, 3)))
    assert_array_equal(halotile.result("in.h5"), expected)


def test_a_user_block_and_a_compact_layout(halotile, noise):
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    for options in [{}, {"dcpl": compact}]:
        with h5py.File("in.mat", "w", userblock_size=512) as file:
            file.create_dataset("x", data=noise(), **options)
        assert_array_equal(halotile.result("in.mat"), noise())


def test_which_dataset_is_taken(halotile, noise):
    write(noise(), path="entry/a/image")
    write(np.arange(5), path="entry/a/times")
    assert_array_equal(halotile.result("in.h5"), noise())
    write(noise() // 2, path="entry/b/image")
    assert "/entry/a/image (70x45), /entry/b/image" in halotile.refusal("in.h5")
    assert "/entry/c" in halotile.refusal("in.h5:/entry/c")
    assert "2 axes" in halotile.refusal("in.h5:/entry/a/times")
    assert len(json.loads(halotile("info", "in.h5", "--json").stdout)["datasets"]) == 3
    with h5py.File("in.h5", "a") as file:
        file.attrs["default"], file["entry"].attrs["default"] = "entry", "b"
        file["entry/b"].attrs["signal"] = "image"
    assert_array_equal(halotile.result("in.h5"), noise() // 2)


def test_fill_values_and_unsigned(halotile):
    attrs = {"_Unsigned": "true", "_FillValue": np.int16(-1), "missing_value": np.int16(7)}
    write(np.array([[-1, -2, 7, 8]], "int16"), attrs=attrs)
    assert_array_equal(halotile.result("in.h5"), [[np.nan, 65534, np.nan, 8]])


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}, {"compression": "lzf"}])
def test_unallocated_chunks(halotile, options):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", (8, 8), "uint16", chunks=(4, 4), fillvalue=3, **options)[
            :4, :4
        ] = 1
    assert_array_equal(halotile.result("in.h5")[::4, ::4], [[1, 3], [3, 3]])
    assert "3 of its tiles or chunks" in halotile.stderr
    assert_array_equal(
        halotile.result("in.h5", "--nodata=9")[::4, ::4], [[1, np.nan], [np.nan, np.nan]]
    )


def test_external_links(halotile, noise):
    Path("sub").mkdir()
    write(noise(), "sub/far.h5")
    with h5py.File("sub/in.h5", "w") as file:
        file["entry/data"] = h5py.ExternalLink("far.h5", "/data")
    assert_array_equal(halotile.result("sub/in.h5"), noise())
    assert "never replaced" in halotile.fails(
        "filter", "sub/in.h5", "-o", "result.h5", "-f", "copy", "--report", "sub/in.h5"
    )
    Path("sub/far.h5").unlink()
    for name in ["sub/in.h5", "sub/in.h5:/entry/data"]:
        assert "far.h5" in halotile.refusal(name)


def test_virtual_datasets(halotile, noise):
    stack = noise((2, 45, 70))
    layout = h5py.VirtualLayout(stack.shape, stack.dtype)
    for i, frame in enumerate(stack):
        write(frame, f"part{i}.h5", chunks=(20, 20), compression="gzip")
        layout[i] = h5py.VirtualSource(f"part{i}.h5", "data", frame.shape)
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    assert_array_equal(halotile.result("in.h5"), stack)
    write(noise(), "part1.h5", path="other")
    with h5py.File("part1.h5", "a") as file:
        del file["data"]
    assert "part1.h5" in halotile.refusal("in.h5")
    Path("part1.h5").unlink()
    assert "part1.h5" in halotile.refusal("in.h5")


def test_cycles_are_refused(halotile, noise):
    layout = h5py.VirtualLayout((9, 9), "uint16")
    layout[:] = h5py.VirtualSource(".", "virtual", (9, 9))
    with h5py.File("in.h5", "w") as file:
        file["soft"] = h5py.SoftLink("/soft")
        file["far"] = h5py.ExternalLink("in.h5", "/far")
        file["group/up"] = file["/"]
        file["group/again"] = h5py.ExternalLink("in.h5", "/")
        file.create_virtual_dataset("virtual", layout)
    for path in ["", ":/soft", ":/far", ":/virtual"]:
        assert "in.h5" in halotile.refusal(f"in.h5{path}", timeout=20)


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_corrupt_chunk_is_named(halotile, noise, options):
    write(noise(), chunks=(16, 32), **options)
    with h5py.File("in.h5") as file:
        offset = file["data"].id.get_chunk_info_by_coord((16, 32)).byte_offset
    with open("in.h5", "r+b") as file:
        file.seek(offset + 50)
        file.write(b"damage")
    assert "in.h5:/data: the chunk at [16, 32] is corrupt" in halotile.refusal("in.h5")


def test_absurd_and_truncated_files(halotile, noise):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", (2**30, 2**30), "uint8", chunks=(64, 64))
    assert "limits" in halotile.refusal("in.h5")
    write(noise(), "cut.h5")
    Path("cut.h5").write_bytes(Path("cut.h5").read_bytes()[:-100])
    assert "truncated" in halotile.refusal("cut.h5")


def test_a_chunk_beyond_the_memory_names_what_is_needed(halotile, noise):
    expected = write(noise((2000, 2000)), chunks=(2000, 2000), compression=1)
    needed = halotile.refusal("in.h5", "--memory=4M").split("--memory ")[-1].strip()
    assert_array_equal(halotile.result("in.h5", f"--memory={needed}"), expected)
