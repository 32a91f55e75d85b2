from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal


def test_options(halotile, noise):
    pixels = noise((3, 5, 7), ">i2")
    Path("in.raw").write_bytes(b"odd" + pixels.tobytes())
    options = ["--raw-dtype=int16", "--raw-endian=big", "--raw-offset=3"]
    assert_array_equal(halotile.result("in.raw", "--raw=7x5", *options), pixels)
    assert_array_equal(halotile.result("in.raw", "--raw=7", *options), pixels.reshape(15, 7))


def test_a_wrong_length(halotile, noise):
    Path("in.raw").write_bytes(noise((3, 5, 7)).tobytes()[:-4])
    assert "206 bytes" in halotile.refusal("in.raw", "--raw=7x5")
    assert "rows" in halotile.refusal("in.raw", "--raw=7")
    assert_array_equal(halotile.result("in.raw", "--raw=7x5", "--frames=0:2"), noise((3, 5, 7))[:2])


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\x89PNG....", "PNG"), (b"12345678", "--raw")]
)
def test_foreign_files(halotile, content, cause):
    Path("in.tif").write_bytes(content)
    assert cause in halotile.refusal("in.tif")


def test_a_header_is_not_read_as_pixels(halotile, noise):
    tifffile.imwrite("in.tif", noise())
    assert "TIFF" in halotile.refusal("in.tif", "--raw=1")


def sparse(name, side, marks):
    with open(name, "wb") as file:
        for index, value in marks.items():
            file.seek(2 * index)
            file.write(np.uint16(value).tobytes())
        file.truncate(2 * side * side)


def test_indices_past_2_to_the_31_and_32(halotile):
    side = 66000
    marks = {2**31: 11, 2**32: 22, side * side - 1: 33}
    sparse("in.raw", side, marks)
    for index, value in marks.items():
        y, x = divmod(index, side)
        found = halotile.result("in.raw", f"--raw={side}", f"--region={x - 1},{y - 1},2,2")
        assert_array_equal(found, [[0, 0], [0, value]])


def test_an_output_past_4_gib_is_bigtiff(halotile):
    side = 33000
    sparse("in.raw", side, {side * side - 1: 33})
    halotile("filter", "in.raw", f"--raw={side}", "-o", "out.tif", "-f", "copy", "--no-sync")
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.is_bigtiff
    assert_array_equal(tifffile.memmap("out.tif", mode="r")[-1, -2:], [0, 33])
    Path("out.tif").unlink()
