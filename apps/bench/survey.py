"""Cases drawn from a seed, so that each run brings some that nobody has tuned for."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace

from apps.bench.inputs import LAYOUTS, REFERENCE, Inputs, Scan
from apps.bench.race import Row, Track, device_timer
from apps.bench.suites import has_gpu, resident_row
from apps.bench.work import Step, Work, reach

BORDERS = ["reflect", "mirror", "nearest", "wrap", "constant"]
TYPES = ["uint16"] * 6 + ["uint8", "int16", "int32", "float32", "float32", "float64"]
STEPS = ["kernel"] * 4 + ["gaussian"] * 2
STEPS += ["copy", "box", "sobel", "laplace", "log", "dog", "unsharp", "median", "flatfield", "fill"]


def between(dice: random.Random, low: float, high: float) -> float:
    """Each factor of two is equally likely."""
    return math.exp(dice.uniform(math.log(low), math.log(high)))


def draw_scan(dice: random.Random, least: float, most: float) -> Scan:
    pixels = between(dice, least, most)
    frames = int(between(dice, 2, max(pixels / 64**2, 2))) if dice.random() < 0.2 else 1
    aspect = between(dice, 1 / 400, 400) if dice.random() < 0.25 else between(dice, 0.5, 2)
    width = max(int(min(math.sqrt(pixels / frames * aspect), pixels / frames / 64)), 64)
    return Scan(width, max(int(pixels / frames / width), 64), frames, dice.choice(TYPES))


def draw_step(dice: random.Random, inputs: Inputs, scan: Scan, whole: bool) -> Step:
    name = dice.choice(STEPS)
    if name == "kernel":
        width = int(between(dice, 2, 20 if whole else 130))
        return inputs.dense(width, dice.choice([width, width, dice.randint(1, width)]), whole)
    if name == "flatfield":
        return inputs.flatfield(scan) if not whole else {"name": "laplace"}
    if name in ("gaussian", "log", "dog", "unsharp"):
        return {
            "name": name,
            "sigma": round(between(dice, 0.7, 20 if name == "gaussian" else 6), 1),
        }
    sizes = {"box": int(between(dice, 2, 100)), "median": dice.choice([3, 3, 5, 5, 7]), "fill": 3}
    return {"name": name} | ({"size": sizes[name]} if name in sizes else {})


def draw_work(dice: random.Random, inputs: Inputs, scan: Scan, whole: bool = False) -> Work:
    """Windows stay smaller than the image, because peers do not pad beyond it as NumPy does."""
    while True:
        count = 1 if whole else dice.choice([1, 1, 1, 2, 3])
        steps = [draw_step(dice, inputs, scan, whole) for _ in range(count)]
        if 3 * sum(map(reach, steps)) < min(scan.width, scan.height):
            return Work(steps, dice.choice(BORDERS), "int32" if whole else "float32")


def name_of(scan: Scan, work: Work, *more: str) -> str:
    def step_name(step: Step) -> str:
        if step["name"] == "kernel":
            return str(step["file"]).rsplit("/")[-1].removesuffix(".txt").replace("_", " ")
        return f"{step['name']} {step.get('sigma', step.get('size', ''))}".strip()

    flags = [work.border, *["nodata"] * scan.gaps, *["region"] * bool(work.region), *more]
    flags += ["int32"] * (work.dtype == "int32")
    return f"{scan}; {', '.join(map(step_name, work.steps))}; {', '.join(flags)}\n{'':34}"


def file_case(track: Track, dice: random.Random) -> Row:
    scan = draw_scan(dice, 64**2, 10 * math.prod(REFERENCE))
    # The peer holds several copies of the image in memory, and SciPy's median takes minutes.
    scan = replace(scan, dtype="uint16") if scan.pixels > 2e8 else scan
    work = draw_work(dice, track.inputs, scan, whole=dice.random() < 0.12)
    for step in work.steps:
        if step["name"] == "median" and scan.pixels > 1e7:
            step["size"] = min(step["size"], 5)
    if dice.random() < 0.15 and scan.pixels < 2e8 and work.dtype == "float32":
        scan, work = replace(scan, gaps=True), replace(work, nodata=0)
    if dice.random() < 0.15:
        x, y = dice.randrange(scan.width // 3), dice.randrange(scan.height // 3)
        work = replace(work, region=(x, y, scan.width // 2, scan.height // 2))
    interface = dice.choice(["command", "command", "job file", "Python", "C++", "array"])
    if interface == "array":
        return track.arrays(name_of(replace(scan, layout="array"), work), scan, work)
    scan = replace(scan, layout=dice.choice(list(LAYOUTS)))
    extension, codec = dice.choice(
        [(".tif", "none"), (".h5", "none")] * 2
        + [(".tif", "deflate"), (".tif", "zstd"), (".h5", "deflate")]
    )
    cold = dice.random() < 0.2
    name = name_of(scan, work, f"to {extension} {codec}", interface, *["cold"] * cold)
    return track.files(name, scan, replace(work, compress=codec), extension, interface, cold)


def survey(track: Track, seed: int, count: int) -> Iterator[Row]:
    """Drawn cases: resident on a GPU, else from file to file and from array to array."""
    with device_timer() as timer:
        for number in range(count):
            dice = random.Random(f"{seed} {number}")
            if has_gpu():
                scan = replace(draw_scan(dice, 4e6, 1.2e8), frames=1)
                work = draw_work(dice, track.inputs, scan)
                yield resident_row(track, timer, name_of(scan, work), scan, work)
            else:
                yield file_case(track, dice)
            for path in track.inputs.folder.glob("*.*"):
                path.unlink()
