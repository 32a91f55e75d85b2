import argparse
import json
import random
import statistics
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path

from apps.bench import suites
from apps.bench.race import Row, Track
from apps.bench.survey import survey

SUITES = {
    suite.__name__: suite
    for suite in [
        suites.files,
        suites.codecs,
        suites.batches,
        suites.arrays,
        suites.resident,
        suites.sizes,
        suites.startup,
    ]
}


def parse_arguments() -> argparse.Namespace:
    listed = [
        f"  {name:<9} {suite.__doc__}" for name, suite in [*SUITES.items(), ("survey", survey)]
    ]
    parser = argparse.ArgumentParser(
        "./dev bench",
        description="Times halotile beside its best peer, and checks both results.",
        epilog="suites:\n" + "\n".join(listed),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", help="default: resident with a GPU, else files")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each case")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the survey")
    parser.add_argument("--cases", type=int, default=40, help="in the survey")
    parser.add_argument("--folder", default=".", help="where the scratch folder goes")
    parser.add_argument("--json", type=Path, help="write the rows to this file")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - {*SUITES, "survey"}:
        parser.error(f"no suite is called {unknown.pop()}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    subprocess.run(["halotile", "devices"], check=True)
    results: dict[str, list[Row]] = {}
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=arguments.folder) as folder:
        track = Track(Path(folder).resolve(), arguments.repeats)
        for name in arguments.suites or ["resident" if suites.has_gpu() else "files"]:
            drawn = name == "survey"
            print(f"\n{name}{f' of seed {arguments.seed}' * drawn}", flush=True)
            rows = results[name] = []
            for row in (
                survey(track, arguments.seed, arguments.cases) if drawn else SUITES[name](track)
            ):
                print(row, flush=True)
                rows.append(row)
            if drawn:
                print("\nworst first", *sorted(rows, key=lambda row: row.ratio)[:10], sep="\n")
            print(f"geometric mean {statistics.geometric_mean(row.ratio for row in rows):.2f}x")
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict, indent=1))


main()
