"""The fixed cases. Each suite gives rows as it measures them."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.ndimage

from apps.bench import ndimage_peer
from apps.bench.inputs import Inputs, Scan
from apps.bench.race import (
    Row,
    Timer,
    Track,
    best_of,
    demand_alike,
    device_timer,
    window_of,
    window_of_file,
)
from apps.bench.work import Array, Step, Work, bell

GAUSSIAN: Step = {"name": "gaussian", "sigma": 2}
# From 2 to 129, with both sides of each change of method or of block.
SIDES = [
    2,
    3,
    4,
    5,
    7,
    8,
    9,
    11,
    13,
    15,
    17,
    19,
    20,
    23,
    27,
    33,
    34,
    41,
    49,
    50,
    65,
    66,
    81,
    97,
    113,
    129,
]


def has_gpu() -> bool:
    return " gpu " in subprocess.run(["halotile", "devices"], capture_output=True, text=True).stdout


def table(inputs: Inputs) -> dict[str, Work]:
    median: Step = {"name": "median", "size": 3}
    cases = {f"dense {n}x{n}": [inputs.dense(n)] for n in [3, 7, 15, 31, 63, 255]}
    cases |= {f"median {n}": [median | {"size": n}] for n in [3, 5]}
    cases |= {f"Gaussian {sigma}": [GAUSSIAN | {"sigma": sigma}] for sigma in [2, 8]}
    cases["flatfield, median 3, Gaussian 2"] = [inputs.flatfield(Scan()), median, GAUSSIAN]
    return {name: Work(steps) for name, steps in cases.items()}


def files(track: Track) -> Iterator[Row]:
    """The reference scan from TIFF to TIFF. `copy` is the share that a plain copy takes."""
    for name, work in table(track.inputs).items():
        yield track.files(name, Scan(), work, durable=name == "Gaussian 2")


def codecs(track: Track) -> Iterator[Row]:
    """A Gaussian of sigma 2, compressed in and out."""
    for layout, extension, codec in [
        ("hdf5 gzip", ".h5", "deflate"),
        ("tiff deflate", ".tif", "deflate"),
        ("tiff zstd", ".tif", "zstd"),
    ]:
        yield track.files(layout, Scan(layout=layout), Work([GAUSSIAN], compress=codec), extension)


def disk_seconds(folder: Path, count: int, size: int) -> float:
    """What the disk takes for durable files of this size, eight at a time."""
    block = os.urandom(1 << 23)

    def write(number: int) -> None:
        with open(folder / f"{number}.probe", "wb", buffering=0) as file:
            for done in range(0, size, len(block)):
                file.write(block[: size - done])
            os.fsync(file.fileno())

    os.sync()
    begin = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(count)))
    return time.perf_counter() - begin


def batch(track: Track, scan: Scan, count: int, peers: dict[str, str]) -> Row:
    folder = track.inputs.folder / "batch"
    folder.mkdir()
    sources = [shutil.copy(track.inputs.path(scan), folder / f"{i}.tif") for i in range(count)]
    work = Work([GAUSSIAN])
    commands = {
        name: track.halotile(f"{folder}/*.tif", track.outputs / name / "{stem}.tif", work)
        for name in ["halotile", "durable"]
    }
    commands["durable"].remove("--no-sync")
    for name, module in peers.items():
        commands[name] = track.peer(
            module, work, [(str(s), track.outputs / name / Path(s).name) for s in sources]
        )
    windows = {}

    def check(name: str) -> None:
        windows[name] = window_of_file(track.outputs / name / f"{count - 1}.tif")

    seconds = track.processes(commands, check, count * scan.pixels // 4)
    row = best_of(f"{count} files of {scan.width}x{scan.height}", seconds)
    demand_alike(windows["halotile"], windows[row.peer], row.peer)
    disk = disk_seconds(folder, count, 4 * scan.pixels)
    row.more["durable"] = (
        f"{seconds['durable']:.2f} s, {disk / seconds['durable']:.0%} of the disk's rate"
    )
    shutil.rmtree(folder)
    return row


def batches(track: Track) -> Iterator[Row]:
    """Many files or frames, beside a pool of workers."""
    if has_gpu():
        yield batch(track, Scan(), 32, {"OpenCV": "opencv_peer", "CuPy": "gpu_peers"})
        return
    yield batch(track, Scan(512, 512), 2000, {"OpenCV": "opencv_peer"})
    yield track.files("3000 frames of 64x64", Scan(64, 64, 3000), Work([GAUSSIAN]))


def with_scipy(pixels: Array, work: Work, dtype: str = "float32") -> Array:
    for step in work.steps:
        pixels = ndimage_peer.run_step(np, scipy.ndimage, pixels, step, work.border, dtype)
    return pixels


def arrays(track: Track) -> Iterator[Row]:
    """`halotile.apply`, from NumPy array to NumPy array."""
    work = Work([GAUSSIAN])
    if has_gpu():
        from apps.bench import gpu_peers

        yield track.arrays("reference scan", Scan(), work, {"CuPy": gpu_peers.filter_array})
    else:
        yield track.arrays("reference scan", Scan(), work)
    track.repeats *= 50
    yield track.arrays("256x256", Scan(256, 256), work, {"SciPy": with_scipy})
    track.repeats //= 50


def multiply_adds(step: Step) -> float:
    """For each pixel, by the cheaper of a direct sum and two transforms of 2^16 points."""
    if step["name"] == "kernel":
        return min(np.loadtxt(step["file"]).size, 80)
    return 2 * len(bell(step["sigma"])) if "sigma" in step else 0


def resident_row(
    track: Track, timer: Timer, case: str, scan: Scan, work: Work, streamed: bool = False
) -> Row:
    from apps.bench import gpu_peers, opencv_peer

    ours = timer(track.inputs.path(scan), work, streamed)
    pixels = track.inputs.array(scan)
    peer, peer_seconds, result = gpu_peers.best_resident(pixels, work)
    y, x = 3 * scan.height // 5, 3 * scan.width // 5
    expected = opencv_peer.filter_array(
        pixels, Work(work.steps, work.border, region=(x, y, 24, 24))
    )
    demand_alike(expected, window_of(result, pixels.shape), peer)

    sides = 4 * sum(step["name"] == "flatfield" for step in work.steps)
    moving = ((2 if scan.dtype in ("uint8", "uint16") else 4) + 4 + sides) / gpu_peers.memory_rate()
    computing = sum(map(multiply_adds, work.steps)) / gpu_peers.multiply_add_rate()
    row = Row(case, ours["resident"], peer, peer_seconds)
    row.more["limit"] = f"{scan.pixels * max(moving, computing) / row.seconds:.0%}"
    if streamed:
        row.more["pinned to pinned"] = (
            f"{1000 * ours['streamed']:.2f} ms, bus {1000 * ours['download']:.2f} ms"
        )
    return row


def resident(track: Track) -> Iterator[Row]:
    """The reference scan on the GPU. `limit` is the share that memory or arithmetic needs."""
    with device_timer() as timer:
        for name, work in table(track.inputs).items():
            yield resident_row(
                track, timer, name, Scan(), work, name in ("Gaussian 2", "dense 7x7")
            )


def sizes(track: Track) -> Iterator[Row]:
    """Dense kernels from 2x2 to 129x129: resident on a GPU, else from file to file."""
    with device_timer() as timer:
        for side in SIDES:
            case, work = f"dense {side}x{side}", Work([track.inputs.dense(side)])
            yield (
                resident_row(track, timer, case, Scan(), work)
                if has_gpu()
                else track.files(case, Scan(), work)
            )


def startup(track: Track) -> Iterator[Row]:
    """Whole processes that have little to do."""
    track.repeats *= 5
    yield track.files("512x512", Scan(512, 512), Work([GAUSSIAN]))
    commands = {"halotile": ["halotile", "--help"], "Python": [sys.executable, "-c", ""]}
    calls = {
        name: lambda c=command: subprocess.run(c, check=True, capture_output=True)
        for name, command in commands.items()
    }
    yield best_of("--help", track.medians(dict(calls)))
    track.repeats //= 5
