import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

QUICK = ["--devices=0,0", "--repeats=1", "--json=s.json"]
STAGES = {"read", "upload", "compute", "download", "write"}


@pytest.mark.parametrize("weak", [[], ["--weak"]])
def test_steps_from_memory(halotile, tree, weak):
    steps = ["-f", "gaussian:sigma=2", "--size=500x300", "--scans=4"]
    table = halotile("scale", *steps, *QUICK, *weak, "--csv=s.csv", "--plot=s.svg").stdout
    one, two = json.loads(Path("s.json").read_text())["runs"]
    assert (one["devices"], one["efficiency"], two["devices"]) == (1, 1, 2)
    assert two["efficiency"] == pytest.approx(one["seconds"] / two["seconds"] / (1 if weak else 2))
    assert two["bottleneck"] in STAGES and two["bottleneck"] in table
    assert [row["devices"] for row in csv.DictReader(Path("s.csv").read_text().splitlines())] == [
        "1",
        "2",
    ]
    assert ElementTree.parse("s.svg").getroot().tag.endswith("svg")
    assert tree() == {"s.json", "s.csv", "s.svg"}


def test_a_job_runs_into_scratch_outputs(halotile, scan, tree):
    scan("a <&>.tif", (300, 500))
    Path("job <&>.toml").write_text("input = '*.tif'\noutput = 'out/{stem}.h5'\nfilter = 'laplace'")
    before = tree()
    halotile("scale", "job <&>.toml", *QUICK, "--plot=s.svg")
    assert len(json.loads(Path("s.json").read_text())["runs"]) == 2
    assert "<&>" in "".join(ElementTree.parse("s.svg").getroot().itertext())
    assert tree() == before | {"s.json", "s.svg"}
