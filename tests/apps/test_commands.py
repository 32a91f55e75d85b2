"""The command line: help, wrong commands, info, devices, synth, reports."""

import json
import os
import pty
import re
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

COPY = ["filter", "a.tif", "-o", "out.tif", "-f", "copy"]


@pytest.mark.parametrize("command", ["", "filter", "run", "info", "devices", "synth", "verify"])
def test_help_has_examples(halotile, command):
    result = halotile(*command.split(), "--help")
    assert f"  halotile {command}" in result.stdout.split("Example")[1]
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["filtre"], "did you mean 'filter'"),
        (["filter", "a.tif", "-f", "copy"], "--output is required"),
        (["filter", "a.tif", "-o", "out.tif"], "--filter is required"),
        (["filter", "a.tif", "-o", "out.png", "-f", "copy"], ".tif"),
        (["filter", "a.tif", "-o", "out.h5", "-f", "copy", "--compress", "zstd"], "zstd"),
        (["filter", "a.tif", "-o", "out.tif", "-f", "gaussian:sigma=-1"], "sigma"),
        ([*COPY, "--boarder", "wrap"], "did you mean --border"),
        ([*COPY, "--border", "around"], "reflect, mirror, nearest, wrap, constant"),
        ([*COPY, "--cval", "nan"], "--cval"),
        ([*COPY, "--dtype", "uint8"], "--dtype"),
        ([*COPY, "--region", "1,2,3"], "X,Y,W,H"),
        ([*COPY, "--region", "0,0,41,1"], "40x24"),
        ([*COPY, "--frames", "3:3"], "--frames"),
        ([*COPY, "--raw-dtype", "int16"], "need --raw"),
        ([*COPY, "--tile", "0x4"], "--tile"),
        ([*COPY, "--memory", "lots"], "512M"),
        ([*COPY, "--threads", "0"], "--threads"),
        ([*COPY, "--devices", "fastest"], "--devices"),
        (["synth", "out.tif", "--size", "12"], "WIDTHxHEIGHT"),
        (["run", "absent.toml"], "absent.toml"),
    ],
)
def test_a_wrong_command_has_status_2(halotile, scan, tree, arguments, message):
    scan("a.tif")
    result = halotile(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert tree() == {"a.tif"}


def ragged_kernel():
    Path("k.txt").write_text("1 2 3\n4 5\n")


@pytest.mark.parametrize(
    ("spoil", "more", "status", "message"),
    [
        (lambda: os.remove("a.tif"), [], 1, r"a\.tif.*No such file"),
        (lambda: os.truncate("a.tif", 0), [], 1, r"a\.tif.*empty"),
        (lambda: os.truncate("a.tif", 1000), [], 1, r"a\.tif.*1000"),
        (lambda: Path("a.tif").write_text("not an image\n" * 9), [], 1, r"(?s)a\.tif.*--raw"),
        (lambda: Path("a.tif").write_bytes(bytes(101)), ["--raw", "10x5"], 1, r"a\.tif.*101"),
        (ragged_kernel, ["-f", "kernel:file=k.txt"], 2, r"k\.txt.*line 2"),
        (lambda: None, ["--memory", "1"], 1, r"--memory \d+K"),
        (lambda: None, ["--devices", "99"], 1, r"no device 99"),
    ],
    ids=["missing", "empty", "truncated", "foreign", "raw", "ragged", "memory", "device"],
)
def test_a_failure_is_a_short_message_and_no_file(
    halotile, scan, tree, spoil, more, status, message
):
    scan("a.tif")
    spoil()
    before = tree()
    error = halotile.fails(*COPY, *more, status=status)
    assert re.search(message, error)
    assert len(error.splitlines()) <= 2
    assert tree() == before


@pytest.mark.parametrize("command", [COPY, ["devices"]])
def test_a_machine_without_a_device(halotile, scan, tree, no_opencl, command):
    scan("a.tif")
    error = halotile.fails(*command, env=no_opencl)
    assert "no OpenCL device" in error
    assert len(error.splitlines()) == 1
    assert tree() == {"a.tif"}


def test_opencl_starts_only_for_work(halotile, scan):
    def loads_a_driver(*arguments):
        log = halotile(*arguments, env={"LD_DEBUG": "files"}).stderr
        return bool(re.search(r"dynamically loaded by \S*libOpenCL", log))

    scan("a.tif")
    assert loads_a_driver(*COPY)
    for command in [COPY, ["--help"], ["info", "out.tif"], ["verify", "a.tif", "out.tif"]]:
        assert not loads_a_driver(*command), command


@pytest.mark.parametrize(
    ("output", "dataset"),
    [
        ("new/deep/OUT.TIFF", None),
        ("out.H5", "/data"),
        ("out.hdf5:/entry/x", "/entry/x"),
        ("out.nxs", "/entry/data/data"),
    ],
)
def test_the_extension_gives_the_format(halotile, scan, output, dataset):
    pixels = scan("input.h5")  # a TIFF all the same
    assert halotile("filter", "input.h5", "-o", output, "-f", "copy").stdout == ""
    if dataset:
        with h5py.File(output.split(":")[0]) as file:
            result = file[dataset][...]
    else:
        result = tifffile.imread(output)
    assert result.dtype == "float32"
    np.testing.assert_array_equal(result, pixels)


@pytest.mark.parametrize(("frames", "cut"), [("1:3", slice(1, 3)), ("2:", slice(2, None))])
def test_region_and_frames(halotile, scan, frames, cut):
    pixels = scan("a.tif", (5, 24, 40))
    halotile(*COPY, "--frames", frames, "--region", "3,4,20,10")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels[cut, 4:14, 3:23])


def test_summary_report_and_trace(halotile, scan, reported):
    pixels = scan("a.tif")
    more = ["--nodata", pixels[0, 0], "--tile", "20x12", "--trace", "logs/trace.json"]
    report = reported(*COPY, *more)
    assert re.search(
        r"out\.tif done: .*Mpx/s, bottleneck: " + report["bottleneck"], report["stderr"]
    )
    assert report["pixels"] == pixels.size
    assert report["nodata_pixels"] == np.sum(pixels == pixels[0, 0])
    assert set(report["stages"]) == {"read", "upload", "compute", "download", "write"}
    assert 0 < report["stages"]["compute"] < report["seconds"]
    assert sum(device["tiles"] for device in report["devices"]) == 4
    assert all(d["name"] and d["upload"] in ("image", "buffer") for d in report["devices"])
    events = json.loads(Path("logs/trace.json").read_text())["traceEvents"]
    computed = {e["args"]["region"] for e in events if e["name"] == "compute"}
    assert computed == {"0,0,20,12", "20,0,20,12", "0,12,20,12", "20,12,20,12"}


def test_quiet_prints_errors_only(halotile, scan):
    scan("a.tif")
    assert halotile(*COPY, "--quiet").stderr == ""
    assert "out.tif" in halotile.fails(*COPY, "--quiet", "--border", "wrap")


def test_the_bar_needs_a_terminal(halotile, scan, slowly):
    scan("a.tif", (2048, 2048))
    screen, terminal = pty.openpty()
    shown = b""
    with halotile.start(*COPY, *slowly, stderr=terminal, env={"TERM": "xterm"}) as process:
        os.close(terminal)
        while b"left" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert re.search(rb"\r\[#* *\] +\d+%  [\d.]+ Mpx/s  [\d.]+ \w+ left", shown)
    assert len(halotile(*COPY).stderr.splitlines()) == 1


def test_names_stay_text(halotile, scan, reported):
    name = os.fsdecode(b'a "b" <&> \xc3\xa9 \xff \x1b[2J.tif')
    scan(name)
    command = ["filter", name, "-o", "out/{stem}.h5", "-f", "copy"]
    assert list(reported(*command)["outcomes"].values()) == ["done"]
    again = reported(*command)
    assert list(again["outcomes"].values()) == ["skipped"]
    assert "\x1b" not in again["stderr"]


def test_info_shows_the_image_and_its_record(halotile, scan):
    scan("a.tif")
    halotile("filter", "a.tif", "-o", "out/b.h5", "-f", "gaussian:sigma=2", "--border", "wrap")
    text = halotile("info", "out/b.h5").stdout
    assert all(part in text for part in ["40", "24", "float32", "gaussian:", "border: wrap"])
    record = json.loads(halotile("info", "out/b.h5", "--json").stdout)["record"]
    status = os.stat("a.tif")
    assert record["input"]["files"] == [
        {"path": "../a.tif", "dataset": "", "size": status.st_size, "mtime_ns": status.st_mtime_ns}
    ]
    assert record["dataset"] == "/data"
    assert halotile("--version").stdout == f"halotile {record['version']}\n"
    assert "record" not in json.loads(halotile("info", "a.tif", "--json").stdout)


def test_devices_have_indices_and_pass_their_check(halotile):
    devices = json.loads(halotile("devices", "--json", "--check").stdout)
    assert devices
    assert [(d["index"], d["check"]) for d in devices] == [(i, "ok") for i in range(len(devices))]
    assert f"0  {devices[0]['kind']}  {devices[0]['name']}" in halotile("devices").stdout


def test_synth_is_noisy_and_follows_its_seed(halotile, no_opencl):
    size = ["--size", "2100x300", "--frames", "2"]
    halotile("synth", "a.tif", *size, "--seed", "1", env=no_opencl)
    halotile("synth", "a.h5", *size, "--seed", "1", "--compress", "deflate", "--threads", "1")
    halotile("synth", "b.tif", *size, "--seed", "2")
    a, b = tifffile.imread("a.tif"), tifffile.imread("b.tif")
    assert (a.shape, a.dtype) == ((2, 300, 2100), "uint16")
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["data"], a)
    for one, other in [(a, b), (a[0], a[1]), (a[..., 1:], a[..., :-1])]:
        assert np.mean(one == other) < 0.01


def test_synth_keeps_the_rules_of_outputs(halotile, scan):
    assert "done" in halotile("synth", "a.tif", "--size", "9x7").stderr
    assert "skipped" in halotile("synth", "a.tif", "--size", "9x7").stderr
    assert "--update" in halotile.fails("synth", "a.tif", "--size", "9x8")
    pixels = scan("mine.tif")
    assert "--overwrite" in halotile.fails("synth", "mine.tif", "--size", "9x8", "--update")
    np.testing.assert_array_equal(tifffile.imread("mine.tif"), pixels)


def test_two_devices_of_one_name_share_the_work(halotile, scan, reported):
    twins = {"POCL_DEVICES": "pthread pthread"}
    listed = json.loads(halotile("devices", "--json", env=twins).stdout)
    first, second = [device for device in listed if device["platform"].startswith("Portable")]
    assert first["name"] == second["name"]

    scan("a.tif", (1000, 1000))
    both = [f"--devices={first['index']},{second['index']}", "--tile=100x50"]
    report = reported("filter", "a.tif", "-o", "out.tif", "-f", "laplace", *both, env=twins)
    assert [device["tiles"] > 0 for device in report["devices"]] == [True, True]
    np.testing.assert_array_equal(
        tifffile.imread("out.tif"), halotile.result("a.tif", steps=["laplace"])
    )
