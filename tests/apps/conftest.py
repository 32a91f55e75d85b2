"""Small inputs, and ways to catch the program in the middle of its work."""

import json
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile


@pytest.fixture
def scan(halotile):
    """Writes a noisy uint16 TIFF whose pixels follow from its name, and returns them."""

    def write(name, shape=(24, 40)):
        pixels = np.random.default_rng(list(bytes(Path(name)))).integers(1, 60000, shape, "uint16")
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(name, pixels, photometric="minisblack")
        return pixels

    return write


@pytest.fixture
def reported(halotile, tmp_path_factory):
    """Runs a command, and returns its report. `outcomes` has each file's status by its stem."""

    def run(*args, **options):
        path = tmp_path_factory.mktemp("report") / "report.json"
        result = halotile(*args, "--report", path, **options)
        report = json.loads(path.read_text())
        outcomes = {Path(row["input"]).stem: row["status"] for row in report["files"]}
        return report | {"outcomes": outcomes, "stderr": result.stderr}

    return run


@pytest.fixture
def tree(tmp_path):
    """Gives the names of all files, hidden ones too."""
    return lambda: {str(p.relative_to(tmp_path)) for p in tmp_path.rglob("*") if p.is_file()}


@pytest.fixture
def no_opencl(tmp_path_factory):
    """The environment of a machine without an OpenCL driver."""
    return {"OCL_ICD_VENDORS": str(tmp_path_factory.mktemp("vendors")), "OCL_ICD_FILENAMES": ""}


@pytest.fixture
def slowly():
    """Run options that stretch a scan of four million pixels to seconds."""
    return ["--tile", "8x4", "--threads", "1"]


@pytest.fixture
def await_progress(tmp_path):
    """Waits until a process has written some pixels of an unfinished output."""

    def written():
        hidden = [*tmp_path.glob(".*.partial"), *tmp_path.glob(".*.progress/*")]
        return sum(np.count_nonzero(np.fromfile(path, "uint8", 1 << 19)) for path in hidden)

    def wait(process):
        deadline = time.monotonic() + 120
        while written() < 50_000:
            assert process.poll() is None and time.monotonic() < deadline, "no progress was seen"
            time.sleep(0.01)

    return wait
