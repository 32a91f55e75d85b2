"""Runs everything in configs/."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from scipy import ndimage

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def random(halotile):
    """A seeded generator, in a copy of configs/."""
    shutil.copytree(CONFIGS, ".", dirs_exist_ok=True)
    return np.random.default_rng(5)


def test_every_job_has_a_test():
    assert all(f"test_{job.stem}" in globals() for job in CONFIGS.glob("*.toml"))


def test_detector_frames(halotile, random):
    frames = random.integers(200, 900, (3, 30, 40), "uint16")
    flats = random.integers(1000, 1200, (4, 30, 40), "uint16")
    darks = random.integers(90, 110, (2, 30, 40), "uint16")
    flats[:, 10, 20] = 0
    os.mkdir("frames")
    with h5py.File("frames/a.h5", "w") as file:
        file.update({"exchange/data": frames, "exchange/data_white": flats})
        file["exchange/data_dark"] = darks
    halotile("run", "detector_frames.toml")

    expected = (frames - darks.mean(0)) / (flats.mean(0) - darks.mean(0))
    neighbours = np.delete(expected[:, 9:12, 19:22].reshape(3, 9), 4, axis=1)
    expected[:, 10, 20] = np.sort(neighbours)[:, 4]
    expected = ndimage.median_filter(expected, (1, 3, 3), mode="mirror")
    expected = ndimage.gaussian_filter(expected, (0, 0.8, 0.8), mode="mirror")
    with h5py.File("clean/a.nxs") as file:
        np.testing.assert_allclose(file["entry/data/data"], expected, atol=1e-5)


def test_satellite(halotile, random):
    pixels = random.integers(5000, 9000, (60, 80), "uint16")
    valid = np.add.outer(np.arange(60), np.arange(80)) > 30
    pixel_scale, tiepoint = (30.0, 30.0, 0.0), (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)
    tags = [(33550, "d", 3, pixel_scale), (33922, "d", 6, tiepoint)]
    os.mkdir("scenes")
    tifffile.imwrite("scenes/a.tif", pixels * valid, extratags=tags)
    halotile("run", "satellite.toml")

    x = np.where(valid, pixels, 0.0)
    weight = np.where(valid, ndimage.gaussian_filter(valid * 1.0, 1.5), np.nan)
    expected = x + 0.8 * (x - ndimage.gaussian_filter(x, 1.5) / weight)
    with tifffile.TiffFile("sharp/a.tif") as file:
        np.testing.assert_allclose(file.asarray(), expected, atol=0.2, equal_nan=True)
        assert file.pages[0].tags[33922].value == tiepoint


def test_psf(halotile, scan, random):
    pixels = scan("fields/a.tif", (90, 120))
    psf = random.random((65, 65), "float32")
    tifffile.imwrite("psf.tif", psf)
    halotile("run", "psf.toml")
    expected = ndimage.convolve(pixels * 1.0, psf / psf.sum(dtype=float), mode="nearest")
    with h5py.File("blurred/a.h5") as file:
        np.testing.assert_allclose(file["data"], expected, atol=1e-5 * pixels.max())


def test_line_scan_edges(halotile, random):
    pixels = random.integers(0, 65536, (112, 9216), "uint16")
    os.mkdir("lines")
    pixels.tofile("lines/a.raw")
    halotile("run", "line_scan_edges.toml")
    expected = ndimage.convolve(
        pixels.astype(int), np.outer([3, 10, 3], [1, 0, -1]), mode="nearest"
    )
    edges = tifffile.imread("edges/a.tif")
    assert edges.dtype == "int32"
    np.testing.assert_array_equal(edges, expected)


@pytest.mark.parametrize("kernel", sorted(CONFIGS.glob("kernels/*")), ids=lambda path: path.stem)
def test_kernels(halotile, scan, kernel):
    pixels = scan("a.tif")
    halotile("filter", "a.tif", "-o", "out.tif", "-f", f"kernel:file={kernel}")
    weights = np.loadtxt(kernel)
    tolerance = 1e-5 * np.abs(weights).sum() * pixels.max()
    expected = ndimage.convolve(pixels * 1.0, weights)
    np.testing.assert_allclose(tifffile.imread("out.tif"), expected, atol=tolerance)


def test_the_slurm_script_requeues_until_the_job_is_done(program, scan, slowly, await_progress):
    pixels = scan("a.tif", (2048, 2048))
    Path("job.toml").write_text('input = "a.tif"\noutput = "out.tif"\nfilter = "copy"\n')
    os.mkdir("bin")
    os.symlink(program, "bin/halotile")
    Path("bin/scontrol").write_text('#!/bin/sh\necho "$@" >> asked\n')
    os.chmod("bin/scontrol", 0o755)
    env = os.environ | {
        "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}",
        "SLURM_JOB_ID": "7",
    }
    script = ["bash", CONFIGS / "requeue.sbatch", "job.toml"]

    with subprocess.Popen([*script, *slowly], env=env) as process:
        await_progress(process)
        process.send_signal(signal.SIGUSR1)
    assert not Path("out.tif").exists()
    second = subprocess.run(script, env=env, check=True, capture_output=True, text=True)
    assert "resumed" in second.stderr
    assert Path("asked").read_text() == "requeue 7\n"
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels)
