"""NPP, CuPy and PyTorch on a scan that is resident on the GPU.

As a program it filters files with CuPy on pinned streams, with the arguments of `opencv_peer`.
"""

import functools
import json
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import cupyx
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import numpy as np
import tifffile

from apps.bench import ndimage_peer, npp
from apps.bench.work import Array, Step, Work, bell

Way = Callable[[Any], Any]
# Direct methods take seconds beyond this, and cannot be the fastest.
MOST_DIRECT_TAPS = 33 * 33


def on_device(step: Step) -> Step:
    files = {
        key: cupy.asarray(tifffile.imread(step[key])) for key in ["flat", "dark"] if key in step
    }
    if "file" in step:
        files["file"] = cupy.asarray(np.loadtxt(step["file"], "float32", ndmin=2))
    return step | files


def with_cupy(step: Step, border: str) -> Way:
    return lambda x: ndimage_peer.run_step(cupy, cupyx.scipy.ndimage, x, step, border, "float32")


def with_torch(*kernels: Any) -> Way:
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    flipped = [torch.as_tensor(w[::-1, ::-1].copy())[None, None] for w in kernels]

    def run(x: Any) -> Any:
        tensor = torch.as_tensor(npp.to_float(x))[None, None]
        for w in flipped:
            tensor = torch.nn.functional.conv2d(tensor, w, padding="same")
        return cupy.asarray(tensor[0, 0])

    return run


def ways_of(step: Step, border: str) -> dict[str, Way]:
    step = on_device(step)
    ways = {"CuPy": with_cupy(step, border)}
    if step["name"] == "kernel":
        w = step["file"]
        ways = ways | {"NPP": lambda x: npp.convolve(x, w), "PyTorch": with_torch(w)}
        ways = ways if w.size <= MOST_DIRECT_TAPS else {}
        if w.size > 100:
            convolve = cupyx.scipy.signal.fftconvolve
            top, left = w.shape[0] // 2, w.shape[1] // 2
            ways["CuPy FFT"] = lambda x: convolve(npp.to_float(x), w)[
                top : top + x.shape[0], left : left + x.shape[1]
            ]
    elif step["name"] == "gaussian":
        taps = cupy.asarray(bell(step["sigma"]), "float32")
        ways["NPP"] = lambda x: npp.separable(x, taps)
        ways["PyTorch"] = with_torch(taps[None], taps[:, None])
    elif step["name"] == "median":
        ways["NPP"] = lambda x: npp.median(x, step["size"])
    return ways


def seconds_of(way: Way, x: Any) -> float:
    def once() -> float:
        begin, end = cupy.cuda.Event(), cupy.cuda.Event()
        begin.record()
        way(x)
        end.record()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(begin, end)) / 1000

    once()
    return statistics.median(once() for _ in range(5))


def best_resident(pixels: Array, work: Work) -> tuple[str, float, Any]:
    """Takes the fastest peer for each step. Gives their names, the seconds and the result."""
    x = cupy.asarray(pixels)
    names, seconds = [], 0.0
    for step in work.steps:
        ways = ways_of(step, work.border)
        best, name = min((seconds_of(way, x), name) for name, way in ways.items())
        x = ways[name](x)
        names.append(name)
        seconds += best
    return "+".join(names), seconds, x


@functools.cache
def memory_rate() -> float:
    """Bytes read plus bytes written in a second."""
    x = cupy.random.random(1 << 28, "float32")
    y = cupy.empty_like(x)
    return float(2 * x.nbytes / seconds_of(lambda v: y.data.copy_from_device(v.data, v.nbytes), x))


def multiply_add_rate() -> float:
    card = cupy.cuda.Device().attributes
    return float(card["MultiProcessorCount"] * 128 * card["ClockRate"] * 1000)


def filter_array(pixels: Array, work: Work) -> Array:
    x = cupy.asarray(pixels)
    for step in work.steps:
        x = with_cupy(on_device(step), work.border)(x)
    return np.asarray(x.get())


def filter_files(work: Work, names: list[tuple[str, str]]) -> None:
    with tifffile.TiffFile(names[0][0]) as first:
        pixels = cupyx.empty_pinned(first.pages[0].shape, first.pages[0].dtype)
    result = cupyx.empty_pinned(pixels.shape, "float32")
    with cupy.cuda.Stream(non_blocking=True):
        for source, target in names:
            x = cupy.asarray(tifffile.imread(source, out=pixels))
            for step in work.steps:
                x = with_cupy(on_device(step), work.border)(x)
            tifffile.imwrite(target, x.get(out=result))


def main() -> None:
    streams = 4
    work = Work(**json.loads(sys.argv[1]))
    names = list(zip(sys.argv[2::2], sys.argv[3::2], strict=True))
    with ThreadPoolExecutor(streams) as pool:
        list(pool.map(lambda i: filter_files(work, names[i::streams]), range(streams)))


if __name__ == "__main__":
    main()
