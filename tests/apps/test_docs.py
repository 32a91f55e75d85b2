"""Runs the examples of the README and of docs/. Those of docs/cpp.md run in tests/install."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
# These build, install or need a cluster.
ELSEWHERE = (
    "./dev",
    "cmake",
    "pip",
    "sudo",
    "sbatch",
    "#!",
    "docker",
    "micromamba",
    "echo",
    "mkdir",
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def example_files(halotile, scan):
    for name in ["scan.tif", "flat.tif", "dark.tif", "scans/a.tif", "scans/b.tif"]:
        pixels = scan(name, (300, 400))
    tifffile.imwrite("psf.tif", pixels[:9, :9])
    np.savetxt("k.txt", [[1, 2, 1]])
    with h5py.File("run.h5", "w") as file:
        file["entry/frames"] = file["entry/flats"] = np.stack([pixels] * 20)
    Path("night.toml").write_text(blocks(ROOT / "docs/jobs.md", "toml")[0])
    shutil.copytree(ROOT / "configs", "configs")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(halotile, example_files, page):
    env = os.environ | {"PATH": f"{halotile.path.parent}:{os.environ['PATH']}"}
    env |= {f"OMPI_ALLOW_RUN_AS_ROOT{end}": "1" for end in ["", "_CONFIRM"]}
    env["OMPI_MCA_rmaps_base_oversubscribe"] = "1"
    for block in blocks(page, "sh"):
        if not block.startswith(ELSEWHERE):
            done = subprocess.run(["bash", "-ec", block], env=env, capture_output=True, text=True)
            assert done.returncode == 0, block + done.stderr
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
