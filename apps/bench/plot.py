"""Draws the suite `sizes`: python -m apps.bench.plot PICTURE.svg TITLE=ROWS.json..."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    panels = [argument.rsplit("=", 1) for argument in sys.argv[2:]]
    plt.rcParams["svg.fonttype"] = "none"
    figure = plt.figure(figsize=(4.6 * len(panels), 3.4), layout="constrained")
    for number, (title, path) in enumerate(panels, 1):
        rows = json.loads(Path(path).read_text())["sizes"]
        sides = [int(row["case"].rsplit("x")[-1]) for row in rows]
        axes = figure.add_subplot(1, len(panels), number, title=title, xlabel="Side of the kernel")
        for key, label in [("peer_seconds", "best peer"), ("seconds", "halotile")]:
            axes.plot(sides, [1000 * row[key] for row in rows], ".-", label=label)
        ticks = [2, 4, 8, 16, 32, 64, 128]
        axes.set(ylabel="Milliseconds", xscale="log", ylim=(0, None))
        axes.set_xticks(ticks, list(map(str, ticks)))
        axes.legend()
    figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})


main()
