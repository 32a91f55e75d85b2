"""Kills a batch at seeded moments. HALOTILE_SOAK_KILLS sets how often, for each kind of output."""

import os
import random
import shutil
import time
from pathlib import Path

import h5py
import pytest
import tifffile

KILLS = int(os.environ.get("HALOTILE_SOAK_KILLS", "5"))


def contents():
    def pixels(path):
        if path.suffix == ".tif":
            return tifffile.imread(path).tobytes()
        with h5py.File(path) as file:
            return file["data"][()].tobytes()

    return {path.name: hash(pixels(path)) for path in Path("out").glob("[!.]*")}


@pytest.mark.parametrize(
    ("extension", "codec"), [("tif", "none"), ("tif", "deflate"), ("h5", "none"), ("h5", "deflate")]
)
def test_a_name_holds_nothing_the_old_output_or_the_new_one(halotile, scan, extension, codec):
    for name in "abc":
        scan(f"in/{name}.tif", (1200, 1100))
    job = [
        "filter",
        "in/*.tif",
        "-o",
        f"out/{{stem}}.{extension}",
        f"--compress={codec}",
        "--update",
        "--tile=300x100",
    ]
    halotile(*job, "-f", "laplace")
    Path(f"out/c.{extension}").unlink()
    old = contents()
    shutil.copytree("out", "old")
    job += ["-f", "gaussian:sigma=2"]
    halotile(*job)
    new = contents()
    begin = time.monotonic()
    halotile(*job, "--overwrite")
    seconds = time.monotonic() - begin

    dice = random.Random(extension + codec)
    for _ in range(KILLS):
        shutil.rmtree("out")
        shutil.copytree("old", "out")
        with halotile.start(*job) as process:
            time.sleep(dice.uniform(0.1, 1) * seconds)
            process.kill()
        left = contents()
        assert left.keys() >= old.keys()
        assert all(pixels in (old.get(name), new[name]) for name, pixels in left.items())
        halotile(*job)
        assert contents() == new
        assert sorted(os.listdir("out")) == sorted(new)
