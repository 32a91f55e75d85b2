"""Resident memory, above that of a job with almost no pixels."""

import h5py
import numpy as np
import pytest
import tifffile

LAYOUTS = {
    "one strip": {
        "compression": "deflate",
        "rowsperstrip": 1 << 20,
        "compressionargs": {"level": 1},
    },
    "one LZW strip": {"compression": "lzw", "rowsperstrip": 1 << 20},
    "one-row strips": {"compression": "zstd", "rowsperstrip": 1},
    "tiles": {"compression": "zstd", "tile": (512, 512)},
    "chunks": None,
}


@pytest.fixture
def growth(halotile, noise):
    def run(source, *options):
        command = ["filter", source, "-o", "out.h5", "-f", "gaussian:sigma=2", "--overwrite"]
        megabytes, said = halotile.peak_megabytes(*command, "--no-sync", "--devices=cpu", *options)
        assert "done" in said
        return megabytes

    tifffile.imwrite("tiny.tif", noise())
    run("tiny.tif")  # builds the program
    least = run("tiny.tif")
    return lambda *args: run(*args) - least


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_bound_holds(growth, noise, layout):
    pixels = np.tile(noise((600, 6000)), (8, 1))
    if LAYOUTS[layout]:
        tifffile.imwrite("in", pixels, **LAYOUTS[layout])
    else:
        with h5py.File("in", "w") as file:
            file.create_dataset("data", data=pixels, chunks=(300, 1000), shuffle=True)
    # Codecs and threads take a few megabytes that are no pixels.
    assert growth("in", "--memory=16M", "--threads=2") < 16 + 5


def test_ten_times_the_rows_take_the_same_memory(growth, halotile):
    for height in [2000, 20000]:
        halotile("synth", f"{height}.tif", f"--size=4000x{height}", "--no-sync")
    assert growth("20000.tif", "--threads=2") < growth("2000.tif", "--threads=2") + 10
