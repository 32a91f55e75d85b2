"""halotile-mpi, with all ranks on this machine."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

STEPS = ["-f", "median:size=3", "-f", "gaussian:sigma=2"]
OUTPUTS = [("tif", "none"), ("tif", "zstd"), ("h5", "none"), ("h5", "deflate")]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def pixels_of(name):
    if name.endswith(".tif"):
        return tifffile.imread(name)
    with h5py.File(name) as file:
        return file["data"][()]


@pytest.fixture
def mpirun(halotile):
    """Runs `mpirun` as the `halotile` fixture runs the program."""
    launcher = type(halotile)(shutil.which("mpirun"), halotile.folder)
    launcher.on = lambda ranks: [*MPIRUN[1:], "-n", ranks, halotile.path.with_name("halotile-mpi")]
    return launcher


@pytest.mark.parametrize(("extension", "codec"), OUTPUTS)
def test_any_number_of_ranks_gives_the_bits_of_one_process(
    halotile, mpirun, scan, extension, codec
):
    scan("in.tif", (2100, 1500))
    expected = halotile.result("in.tif", *STEPS)
    for ranks in [1, 2, 3]:
        name = f"{ranks}.{extension}"
        mpirun(
            *mpirun.on(ranks),
            "filter",
            "in.tif",
            "-o",
            name,
            *STEPS,
            f"--compress={codec}",
            "--report=r.json",
        )
        assert_array_equal(pixels_of(name), expected)
        assert json.loads(Path("r.json").read_text())["pixels"] == expected.size
    assert (
        "up to date"
        in halotile("filter", "in.tif", "-o", name, *STEPS, f"--compress={codec}").stderr
    )
    assert not list(Path().glob(".*"))


def test_a_bad_input_hangs_no_rank(mpirun, scan):
    inputs = {f"{i}": scan(f"in/{i}.tif") for i in range(7)}
    Path("in/bad.tif").write_text("no image")
    error = mpirun.fails(
        *mpirun.on(3), "filter", "in/*.tif", "-o", "out/{stem}.tif", "-f", "copy", timeout=60
    )
    assert "bad.tif" in error
    assert {path.stem for path in Path("out").iterdir()} == set(inputs)
    for stem, pixels in inputs.items():
        assert_array_equal(pixels_of(f"out/{stem}.tif"), pixels)


def test_a_mistake_is_told_once(mpirun):
    error = mpirun.fails(*mpirun.on(3), "filter", "a.tif", "-o", "b.tif", "-f", "blur", status=2)
    assert error.count("is not a step") == 1


def test_a_dead_rank_ends_the_job_and_another_number_continues_it(
    halotile, mpirun, scan, slowly, await_progress
):
    pixels = scan("in.tif", (3000, 3000))
    command = ["filter", "in.tif", "-o", "out.tif", "-f", "copy"]
    with mpirun.start(*mpirun.on(3), *command, *slowly) as job:
        await_progress(job)
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        job.communicate(timeout=60)
    assert job.returncode != 0
    assert not Path("out.tif").exists()
    mpirun(*mpirun.on(2), *command)
    assert_array_equal(pixels_of("out.tif"), pixels)
    assert not list(Path().glob(".*"))


def test_scale_over_ranks(mpirun):
    mpirun(
        *mpirun.on(2),
        "scale",
        "-f",
        "copy",
        "--size=300x200",
        "--scans=4",
        "--repeats=1",
        "--json=s.json",
    )
    assert [run["devices"] for run in json.loads(Path("s.json").read_text())["runs"]] == [1, 2]


# Inside namespaces of its own: two nodes on a bridge, each with its own network and host name.
TWO_NODES = """
set -e
mount -t tmpfs none /run
ip link set lo up
ip link add hub type bridge
ip address add 10.9.0.1/24 dev hub
ip link set hub up
for n in 2 3; do
  ip netns add node$n
  ip link add port$n type veth peer name wire netns node$n
  ip link set port$n master hub up
  ip -n node$n address add 10.9.0.$n/24 dev wire
  ip -n node$n link set wire up
  ip -n node$n link set lo up
done
"$@"
"""
ENTER_NODE = """#!/bin/sh
node=node${1##*.}
shift
exec ip netns exec $node unshare --uts sh -c "hostname $node; $*"
"""


def test_ranks_in_separate_network_namespaces(halotile, scan):
    isolated = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", TWO_NODES, "sh"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no bridged network namespaces")
    Path("enter").write_text(ENTER_NODE)
    Path("enter").chmod(0o755)
    scan("in.tif", (2100, 1500))
    expected = halotile.result("in.tif", *STEPS)
    nodes = [
        "--host",
        "10.9.0.2,10.9.0.3:2",
        "--mca",
        "plm_rsh_agent",
        Path("enter").resolve(),
        "--mca",
        "plm_rsh_no_tree_spawn",
        "1",
    ]
    for extension, codec in OUTPUTS:
        name = f"{codec}.{extension}"
        command = ["filter", "in.tif", "-o", name, *STEPS, f"--compress={codec}", "--report=r.json"]
        subprocess.run(
            [*isolated, *MPIRUN, *nodes, halotile.path.with_name("halotile-mpi"), *command],
            check=True,
            timeout=120,
        )
        assert np.array_equal(pixels_of(name), expected)
        assert all(node in Path("r.json").read_text() for node in ["node2", "node3"])
