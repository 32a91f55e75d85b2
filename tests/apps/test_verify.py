"""`halotile verify` passes right outputs, and names the pixel of a wrong one."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

BLUR = ["filter", "a.tif", "-o", "out.tif", "-f", "gaussian:sigma=2"]
VERIFY = ["verify", "a.tif", "out.tif"]


def test_a_fault_at_a_corner_an_edge_or_a_seam_is_found(halotile, scan):
    scan("a.tif", (3, 700, 900))
    halotile(*BLUR)
    assert "windows agree" in halotile(*VERIFY).stdout
    stored = tifffile.memmap("out.tif")

    def error_with(where, change, *more):
        right = stored[where].copy()
        stored[where] += change
        error = halotile.fails(*VERIFY, *more)
        stored[where] = right
        return error

    for frame, y, x in [(0, 0, 0), (1, 0, 899), (2, 699, 0), (2, 699, 899)]:
        assert f"pixel {x},{y} of frame {frame}" in error_with((frame, y, x), 2)
    assert "is nodata" in error_with((0, 0, 0), np.nan)
    assert "pixel 899,333" in error_with(np.s_[:, 333, 899], 2)
    assert ",211 of" in error_with(np.s_[:, 211, 1:-1], 2)
    assert "pixel 577," in error_with(np.s_[:, 1:-1, 577], 2)
    assert "pixel 401,302 of frame 1" in error_with((1, 302, 401), 2, "--all")


def test_the_record_gives_steps_and_options(halotile):
    random = np.random.default_rng(3)
    with h5py.File("a.h5", "w") as file:
        file["frames"] = random.integers(0, 50, (4, 30, 40), "uint16")
        file["flats"] = random.integers(900, 999, (2, 30, 40), "uint16")
    steps = ["-f", "flatfield:flat=:/flats", "-f", "gaussian:sigma=2"]
    options = ["--frames", "1:3", "--region", "37,5,3,20", "--nodata", "0", "--border", "wrap"]
    halotile(
        "filter", "a.h5:/frames", "-o", "x/out.h5:/y", *steps, *options, "--compress", "deflate"
    )
    assert "all 120 pixels" in halotile("verify", "../a.h5", "out.h5", cwd="x").stdout


def test_exact_integers_are_checked_to_the_last_digit(halotile, scan):
    scan("a.tif")
    Path("k.txt").write_text("9001 9002 9003\n")
    halotile("filter", "a.tif", "-o", "out.tif", "-f", "kernel:file=k.txt", "--dtype", "int32")
    halotile(*VERIFY)
    stored = tifffile.memmap("out.tif")
    assert stored[0, 0] > 2**25
    stored[0, 0] += 1
    assert "pixel 0,0" in halotile.fails(*VERIFY)


def test_the_kernel_file_is_read_again(halotile, scan):
    scan("a.tif")
    Path("k.txt").write_text("1 2 1\n")
    halotile("filter", "a.tif", "-o", "out.tif", "-f", "kernel:file=k.txt")
    Path("k.txt").write_text("1 2 2\n")
    assert "k.txt have changed" in halotile.fails(*VERIFY)
    os.remove("k.txt")
    assert "k.txt" in halotile.fails(*VERIFY)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["other.tif", "out.tif"], "the reference gives"),
        (["small.tif", "out.tif"], "cannot have been made from"),
        (["a.tif", "other.tif"], "no record"),
        (["a.tif", "absent.tif"], "No such file"),
    ],
)
def test_files_that_do_not_belong_together(halotile, scan, files, message):
    scan("a.tif")
    scan("other.tif")
    scan("small.tif", (9, 9))
    halotile(*BLUR)
    assert message in halotile.fails("verify", *files)
