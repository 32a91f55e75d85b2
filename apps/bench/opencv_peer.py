"""The job as an expert would write it with OpenCV, tifffile and h5py.

    python -m apps.bench.opencv_peer WORK_JSON INPUT OUTPUT [INPUT OUTPUT]...

Libraries are imported where they are needed, because whole processes are timed.
"""

import functools
import json
import os
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from apps.bench.work import Array, Step, Work, bell, reach

BORDERS = {
    "reflect": cv2.BORDER_REFLECT,
    "mirror": cv2.BORDER_REFLECT_101,
    "nearest": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
    "wrap": cv2.BORDER_WRAP,
}
CORES = len(os.sched_getaffinity(0))


def read(path: str, work: Work) -> Array:
    pixels: Array
    if path.endswith(".raw"):
        width, height = map(int, work.raw["raw"].split("x"))
        pixels = np.fromfile(path, work.raw["raw_dtype"]).reshape(-1, height, width)
    elif path.endswith(".h5"):
        import h5py

        pixels = h5py.File(path)["data"][()]
    else:
        import tifffile

        pixels = tifffile.imread(path, maxworkers=CORES)
    return pixels


def write(path: str, pixels: Array, compress: str) -> None:
    if path.endswith(".h5"):
        import h5py

        packing = {"compression": 1, "shuffle": True} if compress != "none" else {}
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=pixels, **packing)
    else:
        import tifffile

        codec = {"compression": compress, "compressionargs": {"level": 1}, "predictor": True}
        options: dict[str, Any] = codec | {"maxworkers": CORES} if compress != "none" else {}
        tifffile.imwrite(path, pixels, photometric="minisblack", **options)


@functools.cache
def load(path: str) -> Array:
    return np.loadtxt(path, ndmin=2) if path.endswith(".txt") else read(path, Work([]))


def skipping_nodata(linear: Callable[[Array], Array], x: Array, total: float) -> Array:
    missing = np.isnan(x)
    valid = linear((~missing).astype("float32"))
    with np.errstate(all="ignore"):
        result: Array = linear(np.where(missing, np.float32(0), x)) * (np.float32(total) / valid)
    result[missing] = np.nan
    return result


def median(x: Array, size: int) -> Array:
    if size <= 5 or x.dtype == "uint8":
        return np.asarray(cv2.medianBlur(x, size))
    import scipy.ndimage

    return np.asarray(scipy.ndimage.median_filter(x, size, mode="nearest"))


def run_step(x: Array, step: Step, border: int, nodata: bool) -> Array:
    def separable(across: Array, down: Array) -> Callable[[Array], Array]:
        return lambda v: cv2.sepFilter2D(v, cv2.CV_32F, across, down, borderType=border)

    def smooth(linear: Callable[[Array], Array], total: float = 1) -> Array:
        return skipping_nodata(linear, x, total) if nodata else linear(x)

    def blur(sigma: float) -> Array:
        return smooth(separable(bell(sigma), bell(sigma)))

    sigma, size = step.get("sigma", 0), step.get("size", 0)
    result: Array = x
    match step["name"]:
        case "kernel":
            w = load(step["file"])[::-1, ::-1].astype("float32")
            anchor = ((w.shape[1] - 1) // 2, (w.shape[0] - 1) // 2)
            result = smooth(
                lambda v: cv2.filter2D(v, cv2.CV_32F, w, anchor=anchor, borderType=border), w.sum()
            )
        case "gaussian":
            result = blur(sigma)
        case "box":
            result = smooth(lambda v: cv2.boxFilter(v, cv2.CV_32F, (size, size), borderType=border))
        case "sobel":
            slope, mean = np.array([-1.0, 0, 1]), np.array([1.0, 2, 1])
            result = cv2.magnitude(separable(slope, mean)(x), separable(mean, slope)(x))
        case "laplace":
            result = cv2.Laplacian(x, cv2.CV_32F, borderType=border)
        case "log":
            result = separable(bell(sigma, 2), bell(sigma))(x)
            result += separable(bell(sigma), bell(sigma, 2))(x)
        case "dog":
            result = blur(sigma)
            result -= blur(1.6 * sigma)
        case "unsharp":
            result = cv2.addWeighted(x, 2, blur(sigma), -1, 0, dtype=cv2.CV_32F)
        case "median":
            result = median(x, size)
        case "fill" if nodata:
            result = np.where(np.isnan(x), median(np.nan_to_num(x), size), x)
        case "flatfield":
            dark = load(step["dark"])
            gain = cv2.subtract(load(step["flat"]), dark, dtype=cv2.CV_32F)
            result = cv2.divide(cv2.subtract(x, dark, dtype=cv2.CV_32F), gain)
    return result


def filter_frame(x: Array, work: Work) -> Array:
    if work.nodata is not None:
        x = np.where(x == work.nodata, np.float32("nan"), x.astype("float32"))
    elif x.dtype.name not in ("uint8", "uint16", "int16", "float32"):
        x = x.astype("float32")
    for step in work.steps:
        # OpenCV's filters do not wrap, and its median knows only the nearest border.
        border, r = BORDERS[work.border], reach(step)
        is_nearest = work.border == "nearest" or (work.border == "reflect" and r == 1)
        pads = not is_nearest if step["name"] == "median" else work.border == "wrap"
        if pads and step["name"] not in ("copy", "flatfield"):
            padded = cv2.copyMakeBorder(x, r, r, r, r, border)
            x = run_step(padded, step, cv2.BORDER_REPLICATE, work.nodata is not None)
            x = x[r : x.shape[0] - r, r : x.shape[1] - r]
        else:
            x = run_step(x, step, border, work.nodata is not None)
    return (np.rint(x) if work.dtype == "int32" else x).astype(work.dtype, copy=False)


def filter_array(pixels: Array, work: Work) -> Array:
    """A region is cut out with its halo first, where the steps allow it."""
    x, y, width, height = work.region or (0, 0, pixels.shape[-1], pixels.shape[-2])
    if work.border != "wrap" and all(step["name"] != "flatfield" for step in work.steps):
        r = sum(map(reach, work.steps)) if work.region else 0
        pixels = pixels[..., max(y - r, 0) : y + height + r, max(x - r, 0) : x + width + r]
        x, y = min(x, r), min(y, r)
    if pixels.ndim == 2 or len(pixels) == 1:
        return filter_frame(pixels.reshape(pixels.shape[-2:]), work)[y : y + height, x : x + width]
    result = np.empty((len(pixels), height, width), work.dtype)

    def fill(frames: range) -> None:
        for i in frames:
            result[i] = filter_frame(pixels[i], work)[y : y + height, x : x + width]

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(fill, [range(first, len(pixels), CORES) for first in range(CORES)]))
    return result


def filter_file(work: Work, source: str, target: str) -> None:
    write(target, filter_array(read(source, work), work), work.compress)


def main() -> None:
    work = Work(**json.loads(sys.argv[1]))
    jobs = [(work, *names) for names in zip(sys.argv[2::2], sys.argv[3::2], strict=True)]
    if len(jobs) == 1:
        return filter_file(*jobs[0])
    import multiprocessing

    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        pool.starmap(filter_file, jobs)


if __name__ == "__main__":
    main()
