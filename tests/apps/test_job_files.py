"""`halotile run`."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

HEAD = 'input = "in/*.tif"\noutput = "out/{stem}.tif"\n'
COPY = '[[filter]]\nname = "copy"\n'


def test_paths_start_at_the_job_file_however_it_was_saved(halotile, scan, reported):
    folder = Path("my [night] é")
    pixels = scan(folder / "scans ü/a b.tif")
    (folder / "k.txt").write_text("1 2 3\n")
    job = """\
        input = ["scans ü/*.tif"]  # a comment
        output = "out/{stem}.tif"
        border = "constant"
        cval = 7
        region = [2, 3, 30, 20]
        no_sync = true
        report = "report.json"

        [[filter]]
        name = "kernel"
        file = "k.txt"
        correlate = true

        [[filter]]
        name = "kernel"
        weights = [[1, 0], [0.5, -1]]
        """
    (folder / "job.toml").write_text(job, encoding="utf-8-sig", newline="\r\n")
    halotile("run", folder / "job.toml")
    expected = ndimage.correlate(pixels.astype(float), [[1, 2, 3]], mode="constant", cval=7)
    expected = ndimage.convolve(expected, [[1, 0], [0.5, -1]], mode="constant", cval=7)
    np.testing.assert_array_equal(tifffile.imread(folder / "out/a b.tif"), expected[3:23, 2:32])
    assert (folder / "report.json").is_file()

    (folder / "job.toml").write_text(job)
    assert reported("run", "job.toml", cwd=folder)["outcomes"] == {"a b": "skipped"}


def test_a_job_file_and_a_command_make_the_same_record(halotile, scan, reported):
    scan("in/a.tif")
    Path("job.toml").write_text(HEAD + 'nodata = 0\n[[filter]]\nname = "gaussian"\nsigma = 2.0\n')
    halotile("run", "job.toml")
    command = ["filter", "in/a.tif", "-o", "out/a.tif", "-f", "gaussian:sigma=2", "--nodata", "0.0"]
    assert reported(*command)["outcomes"] == {"a": "skipped"}


def test_run_options_on_the_command_line_win(halotile, scan, reported):
    scan("in/a.tif")
    Path("job.toml").write_text(HEAD + 'devices = "99"\ntile = [4, 4]\noverwrite = true\n' + COPY)
    assert "99" in halotile.fails("run", "job.toml")
    report = reported("run", "job.toml", "--devices", "0", "--tile", "40x12")
    assert report["devices"][0]["tiles"] == 2
    assert reported("run", "job.toml", "--update")["outcomes"] == {"a": "skipped"}
    assert "--border" in halotile.fails("run", "job.toml", "--border", "wrap", status=2)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (HEAD + 'boarder = "wrap"\n' + COPY, ["line 3", "'boarder'", "'border'"]),
        (HEAD + "no-sync = true\n" + COPY, ["line 3", "'no_sync'"]),
        (HEAD + 'border = "around"\n' + COPY, ["line 3", "mirror"]),
        (HEAD + "threads = 1.5\n" + COPY, ["line 3", "threads"]),
        (HEAD + "format = 2\n" + COPY, ["line 3", "format = 1"]),
        (HEAD + "[[=filter]]\n", ["line 3"]),
        (HEAD + "é = 1\n", ["line 3"]),
        (HEAD + "border = wrap\n" + COPY, ["line 3"]),
        (HEAD + COPY + 'border = "wrap"\n', ["line 5", "above the first [[filter]]"]),
        (HEAD + '[[filter]]\nname = "gausian"\n', ["line 4", "'gaussian'"]),
        (HEAD + '[[filter]]\nname = "gaussian"\nsigam = 2\n', ["line 5", "'sigma'"]),
        (HEAD + "[[filter]]\nsigma = 2\n", ["line 3", "name"]),
        (HEAD + '[[filter]]\nname = "kernel"\nweights = [[1, 2], [3]]\n', ["line 5"]),
        (HEAD + '[[filters]]\nname = "copy"\n', ["line 3", "'filter'"]),
        (HEAD, ["[[filter]]"]),
        ("", ["no input"]),
        ("a." * 100_000 + "b = 1\n", ["line 1", "nested"]),
        ("a = " + "[" * 100_000, ["line 1", "nested"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_wrong_job_file(halotile, scan, text, parts):
    scan("in/a.tif")
    Path("job.toml").write_text(text)
    error = halotile.fails("run", "job.toml", status=2)
    assert all(part in error for part in ["job.toml", *parts]), error
    assert not Path("out").exists()


def test_a_dry_run_foresees_the_run(halotile, scan, reported, tree, no_opencl):
    def foresee(*more, status):
        before = tree()
        more = [*more, "--dry-run", "--report", "report.json"]
        lines = halotile("run", "job.toml", *more, status=status, env=no_opencl).stdout.splitlines()
        assert tree() == before
        assert all(
            f"in/{s}.tif -> out/{s}.tif" in line for s, line in zip("abcd", lines, strict=False)
        )
        return [line.split()[0] for line in lines]

    scan("in/a.tif")
    scan("in/b.tif")
    Path("job.toml").write_text(HEAD + COPY)
    assert foresee(status=0) == ["create", "create"]
    assert not Path("out").exists()
    halotile("run", "job.toml")
    os.utime("in/b.tif", (0, 0))
    scan("in/c.tif")
    assert foresee(status=1) == ["skip", "fail", "create"]
    assert foresee("--overwrite", status=0) == ["replace", "replace", "create"]
    Path("in/d.tif").write_text("broken")
    assert foresee("--update", status=1) == ["skip", "replace", "create", "fail"]
    outcomes = reported("run", "job.toml", "--update", status=1)["outcomes"]
    assert list(outcomes.values()) == ["skipped", "done", "done", "failed"]
