"""Many inputs: patterns, bad files, full disks, signals, and several runs at once."""

import os
import resource
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

BATCH = ["filter", "in/*", "-o", "out/{stem}.tif", "-f", "copy"]
ONE = ["filter", "a.tif", "-o", "out.tif", "-f", "copy"]
LARGE = (2048, 2048)


def test_inputs_may_differ_and_a_bad_one_stops_nothing(scan, reported, tree):
    expected = {"a": scan("in/a.tif"), "c.x": scan("in/c.x.tif", (3, 50, 7))}
    Path("in/b.tif").write_bytes(Path("in/a.tif").read_bytes()[:500])
    expected["d"] = np.linspace(-1, 1, 99, dtype="float32").reshape(9, 11)
    with h5py.File("in/d.h5", "w") as file:
        file["x"] = expected["d"]
    report = reported(*BATCH, status=1)
    assert report["outcomes"] == {"a": "done", "b": "failed", "c.x": "done", "d": "done"}
    assert "in/b.tif" in report["files"][1]["error"]
    assert "in/b.tif" in report["stderr"].split("3 done, 0 skipped, 1 failed")[1]
    for stem, pixels in expected.items():
        np.testing.assert_array_equal(tifffile.imread(f"out/{stem}.tif"), pixels)
    assert len(tree()) == 4 + 3

    scan("in/b.tif")
    os.utime("in/a.tif", (0, 0))
    outcomes = reported(*BATCH, "--update")["outcomes"]
    assert outcomes == {"a": "done", "b": "done", "c.x": "skipped", "d": "skipped"}


@pytest.mark.parametrize(
    ("inputs", "output", "status", "message"),
    [
        (["x/a.tif", "y/a.tif"], "out/{stem}.tif", 2, "x/a.tif and y/a.tif"),
        (["x/a.tif", "y/a.tif"], "out.tif", 2, "{stem}"),
        (["x/a.tif", "z/*.tif"], "out/{stem}.tif", 1, "z/*.tif"),
    ],
)
def test_refused_before_any_work(halotile, scan, inputs, output, status, message):
    scan("x/a.tif")
    scan("y/a.tif")
    assert message in halotile.fails("filter", *inputs, "-o", output, "-f", "copy", status=status)
    assert sorted(os.listdir()) == ["x", "y"]


def test_patterns(scan, reported):
    for name in ["in/a.tif", "in/deep/er/b.tif", "in/.hidden.tif", "c[1].tif", "c1.tif"]:
        scan(name)
    report = reported("filter", "in/**/*.tif", "in/?.tif", "c[1].tif", *BATCH[2:])
    assert [row["input"] for row in report["files"]] == ["in/a.tif", "in/deep/er/b.tif", "c[1].tif"]


def test_own_outputs_are_known_by_their_record(halotile, scan, reported):
    scan("a.tif")
    scan("b_f.tif")  # named like an output
    scan("other/x.tif")
    halotile("filter", "other/x.tif", "-o", "c_f.tif", "-f", "copy")  # another job's
    job = ["filter", "*.tif", "-o", "{stem}_f.tif", "-f", "copy"]
    for more, outcome in [([], "done"), ([], "skipped"), (["-f", "copy", "--update"], "done")]:
        assert reported(*job, *more)["outcomes"] == dict.fromkeys(["a", "b_f", "c_f"], outcome)


@pytest.mark.parametrize("more", [[], ["--compress", "deflate"]])
def test_a_full_disk_stops_the_batch(scan, reported, tree, halotile, more):
    scan("in/00.tif", (1500, 1000))
    for i in range(1, 40):
        os.link("in/00.tif", f"in/{i:02}.tif")
    halotile("filter", "in/00.tif", "-o", "warm.tif", "-f", "copy")  # a driver writes its cache
    before = tree()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    report = reported(*BATCH, *more, "--threads", "2", status=1, preexec_fn=limit)
    assert report["stderr"].count("It needs") == 1
    assert list(report["outcomes"].values()).count("unfinished") > 30
    assert tree() == before


def test_memory_and_descriptors_stay_flat(halotile, scan, reported):
    def peak_kilobytes(count):
        for i in range(len(os.listdir("in")), count):
            os.link("in/0.tif", f"in/{i}.tif")
        arguments = [*BATCH, "--overwrite", "--no-sync", "--threads", "2"]
        with halotile.start(*arguments, preexec_fn=limit) as process:
            summary = process.stderr.read()
            usage = os.wait4(process.pid, 0)[2]
        assert f"{count} done" in summary
        return usage.ru_maxrss

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    scan("in/0.tif")
    peak_kilobytes(2)  # builds the program
    assert peak_kilobytes(200) + 4000 > peak_kilobytes(2000)
    assert set(reported(*BATCH)["outcomes"].values()) == {"skipped"}


def test_two_runs_of_one_batch_damage_nothing(halotile, scan, tree, reported):
    expected = [scan(f"in/{i}.tif", (100, 200)) for i in range(60)]
    for process in [halotile.start(*BATCH) for _ in range(2)]:
        error = process.communicate()[1]
        assert process.returncode == 0 or "another run is writing" in error
    for i, pixels in enumerate(expected):
        np.testing.assert_array_equal(tifffile.imread(f"out/{i}.tif"), pixels)
    assert len(tree()) == 120


def test_a_live_run_holds_its_output_and_a_dead_one_does_not(
    halotile, scan, tree, slowly, await_progress
):
    pixels = scan("a.tif", LARGE)
    with halotile.start(*ONE, *slowly) as process:
        try:
            await_progress(process)
            process.send_signal(signal.SIGSTOP)
            assert "another run" in halotile.fails(*ONE, "--overwrite")
        finally:
            process.kill()
    assert not Path("out.tif").exists()
    halotile(*ONE)
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels)
    assert tree() == {"a.tif", "out.tif"}


@pytest.fixture
def interrupt(halotile, slowly, await_progress):
    def run(*arguments, number=signal.SIGTERM, **options):
        with halotile.start(*arguments, *slowly, **options) as process:
            await_progress(process)
            process.send_signal(number)
            sent = time.monotonic()
            error = process.communicate()[1]
        assert time.monotonic() - sent < 2
        assert process.returncode == 128 + number
        assert "unfinished" in error

    return run


@pytest.mark.parametrize(
    ("number", "more"), [(signal.SIGINT, []), (signal.SIGTERM, ["--overwrite", "--no-sync"])]
)
def test_a_signal_keeps_the_progress(scan, tree, reported, interrupt, number, more):
    pixels = scan("a.tif", LARGE)
    interrupt(*ONE, *more, number=number)
    assert not Path("out.tif").exists()
    report = reported(*ONE, *more)
    assert 0 < report["pixels"] < pixels.size
    assert report["pixels"] + report["files"][0]["resumed_pixels"] == pixels.size
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels)
    assert tree() == {"a.tif", "out.tif"}


def test_the_progress_of_another_input_is_recomputed(scan, reported, interrupt):
    pixels = scan("a.tif", LARGE)
    interrupt(*ONE)
    tifffile.imwrite("a.tif", pixels + 1)
    assert reported(*ONE)["pixels"] == pixels.size
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels + 1)


def test_an_input_that_changes_during_the_run_fails(halotile, scan, tree, slowly, await_progress):
    scan("a.tif", (512, 1024))
    with halotile.start(*ONE, *slowly) as process:
        await_progress(process)
        os.utime("a.tif", (0, 0))
        error = process.communicate()[1]
    assert process.returncode == 1
    assert "a.tif: it changed during the run" in error
    assert tree() == {"a.tif"}


def test_an_fft_runs_on_one_kind_of_device(halotile, scan, reported):
    scan("a.tif", (300, 300))
    np.savetxt("k.txt", np.random.default_rng(1).normal(size=(65, 65)))
    two_kinds = {"POCL_DEVICES": "pthread basic"}
    job = ["filter", "a.tif", "-o", "out.tif", "--devices", "cpu", "--overwrite"]
    direct = reported(*job, "-f", "copy", env=two_kinds)
    if len({device["name"] for device in direct["devices"]}) < 2:
        pytest.skip("needs PoCL's two drivers")
    fft = reported(*job, "-f", "kernel:file=k.txt", env=two_kinds)
    assert [device["name"] for device in fft["devices"]] == [direct["devices"][0]["name"]]
    assert "FFT" in fft["stderr"] and "FFT" not in direct["stderr"]
