"""Records: what is skipped, what is stale, and what is never replaced."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

SAMPLES = Path(__file__).parent / "samples"
JOB = ["filter", "in/a.tif", "-o", "out/a.h5", "-f", "flatfield:flat=flat.tif"]
JOB += ["-f", "kernel:file=k.txt"]


def copy(source, output, *more):
    return ["filter", source, "-o", output, "-f", "copy", *more]


@pytest.fixture
def finished(halotile, scan):
    """JOB has run."""
    scan("in/a.tif")
    scan("flat.tif")
    Path("k.txt").write_text("1 2 1\n")
    halotile(*JOB)


def touch(name):
    os.utime(name, ns=(0, os.stat(name).st_mtime_ns + 1))


def grow(name):
    time = os.stat(name).st_mtime_ns
    os.truncate(name, os.stat(name).st_size + 1)
    os.utime(name, ns=(0, time))


def test_what_leaves_the_pixels_alone_is_no_reason_to_recompute(finished, reported):
    Path("k.txt").write_text("# the same weights\n1.0, 2e0, 1\n")
    for more in [
        ["--update"],
        ["--tile", "7x5", "--threads", "1", "--memory", "1G", "--devices", "cpu", "--no-sync"],
        ["--border", "reflect", "--dtype", "float32", "--compress", "none"],
    ]:
        report = reported(*JOB, *more)
        assert (report["outcomes"], report["pixels"]) == ({"a": "skipped"}, 0)
    assert reported(*JOB, "--overwrite")["outcomes"] == {"a": "done"}


def test_a_tree_may_be_moved_and_named_otherwise(finished, reported):
    os.mkdir("moved")
    for name in ["in", "out", "flat.tif", "k.txt"]:
        os.rename(name, f"moved/{name}")
    os.symlink("moved", "link")
    steps = ["-f", "flatfield:flat=link/flat.tif", "-f", "kernel:file=./moved/k.txt"]
    report = reported("filter", Path("moved/in/a.tif").resolve(), "-o", "link/out/a.h5", *steps)
    assert report["outcomes"] == {"a": "skipped"}


@pytest.mark.parametrize(
    ("change", "more", "reason"),
    [
        (lambda: touch("in/a.tif"), [], "in/a.tif has changed"),
        (lambda: grow("in/a.tif"), [], "in/a.tif has changed"),
        (lambda: touch("flat.tif"), [], "flat"),
        (lambda: Path("k.txt").write_text("1 3 1\n"), [], "weights"),
        (lambda: None, ["-f", "copy"], "other steps"),
        (lambda: None, ["--border", "wrap"], "--border reflect"),
        (lambda: None, ["--region", "0,0,9,9"], "without --region"),
        (lambda: None, ["--nodata", "7"], "without --nodata"),
        (lambda: None, ["--compress", "deflate"], "--compress none"),
    ],
)
def test_a_stale_output_waits_for_update(finished, halotile, reported, change, more, reason):
    change()
    before = Path("out/a.h5").read_bytes()
    error = halotile.fails(*JOB, *more)
    assert all(part in error for part in [reason, "--update", "--overwrite"])
    assert Path("out/a.h5").read_bytes() == before
    assert reported(*JOB, *more, "--update")["outcomes"] == {"a": "done"}
    assert reported(*JOB, *more)["outcomes"] == {"a": "skipped"}


def test_datasets_are_part_of_the_record(halotile):
    with h5py.File("a.h5", "w") as file:
        file["x"] = file["y"] = np.ones((5, 6))
    halotile(*copy("a.h5:/x", "out.h5"))
    assert "/x" in halotile.fails(*copy("a.h5:/y", "out.h5"))
    assert "/data" in halotile.fails(*copy("a.h5:/x", "out.h5:/other"))


def test_a_linked_file_counts_as_read(halotile, scan):
    scan("a.tif")
    halotile(*copy("a.tif", "pixels.h5"))
    with h5py.File("master.h5", "w") as file:
        file["data"] = h5py.ExternalLink("pixels.h5", "/data")
    assert "never replaced" in halotile.fails(*copy("master.h5", "pixels.h5", "--overwrite"))
    halotile(*copy("master.h5", "out.tif"))
    touch("pixels.h5")
    assert "pixels.h5 has changed" in halotile.fails(*copy("master.h5", "out.tif"))


@pytest.mark.parametrize("output", ["out.tif", "out.h5"])
def test_a_shortened_output_is_not_up_to_date(halotile, scan, output):
    scan("a.tif", (100, 100))
    halotile(*copy("a.tif", output))
    os.truncate(output, os.stat(output).st_size - 5000)
    assert output in halotile.fails(*copy("a.tif", output))


def test_only_overwrite_replaces_a_foreign_tiff(halotile, scan):
    pixels, foreign = scan("a.tif"), scan("out.tif")
    for more in [[], ["--update"]]:
        error = halotile.fails(*copy("a.tif", "out.tif", *more))
        assert "--update" in error and "--overwrite" in error
    np.testing.assert_array_equal(tifffile.imread("out.tif"), foreign)
    halotile(*copy("a.tif", "out.tif", "--overwrite"))
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels)


@pytest.mark.parametrize("read", ["a.tif", "flat.tif", "k.tif"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_a_file_that_is_read_is_never_replaced(halotile, scan, read, link):
    for name in ["a.tif", "flat.tif", "k.tif"]:
        scan(name)
    before = Path(read).read_bytes()
    if link:
        link(read, "other.tif")
    output = "other.tif" if link else f"./{read}"
    steps = ["-f", "flatfield:flat=flat.tif", "-f", "kernel:file=k.tif,normalize=true"]
    assert "never replaced" in halotile.fails(
        "filter", "a.tif", "-o", output, *steps, "--overwrite"
    )
    assert Path(output).read_bytes() == before


def test_no_input_is_replaced_by_the_output_of_another(halotile, scan, reported):
    scan("a.tif")
    second = scan("a_f.tif")
    report = reported(
        "filter", "*.tif", "-o", "{stem}_f.tif", "-f", "copy", "--overwrite", status=1
    )
    assert report["outcomes"] == {"a": "failed", "a_f": "done"}
    np.testing.assert_array_equal(tifffile.imread("a_f.tif"), second)


@pytest.mark.parametrize("option", ["--report", "--trace"])
@pytest.mark.parametrize("name", ["a.tif", "b.tif", "out.tif"])
def test_a_report_replaces_no_image(halotile, scan, tree, option, name):
    scan("a.tif")
    scan("b.tif")
    result = halotile(*copy("a.tif", "out.tif", option, name), status=None)
    assert result.returncode != 0 and name in result.stderr
    assert tree() == {"a.tif", "b.tif"}
    assert tifffile.imread("a.tif").shape == tifffile.imread("b.tif").shape


@pytest.mark.parametrize("ours", [False, True])
def test_hdf5_with_other_data_is_never_replaced(halotile, scan, ours):
    scan("a.tif")
    if ours:
        halotile(*copy("a.tif", "out.h5"))
    with h5py.File("out.h5", "a") as file:
        file["precious"] = [1, 2, 3]
    before = Path("out.h5").read_bytes()
    for option in ["--update", "--overwrite"]:
        assert "out.h5" in halotile.fails(*copy("a.tif", "out.h5", "--border", "wrap", option))
    assert Path("out.h5").read_bytes() == before


def test_the_stored_record_of_format_1(halotile, scan, reported):
    """An output that an earlier version wrote is read, verified and skipped."""
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    stored = json.loads(Path("record_v1.json").read_text())
    for file in stored["input"]["files"] + stored["step_files"]:
        os.utime(file["path"], ns=(0, file["mtime_ns"]))
    assert json.loads(halotile("info", "result_v1.tif", "--json").stdout)["record"] == stored
    assert stored["version"] not in halotile("--version").stdout
    assert reported("run", "job_v1.toml")["outcomes"] == {"scan": "skipped"}
    halotile("verify", "scan.raw", "result_v1.tif")

    halotile("run", "job_v1.toml", "--overwrite")
    fresh = json.loads(halotile("info", "result_v1.tif", "--json").stdout)["record"]
    assert fresh | {"version": stored["version"]} == stored


def test_a_record_of_a_later_format_is_not_trusted(halotile, scan):
    scan("a.tif")
    halotile(*copy("a.tif", "out.tif"))
    output = Path("out.tif")
    output.write_bytes(output.read_bytes().replace(b'"format":1', b'"format":9'))
    assert "format 9" in halotile.fails(*copy("a.tif", "out.tif"))
    assert "format 9" in halotile.fails("verify", "a.tif", "out.tif")
