"""NVIDIA's NPP on CuPy arrays. It filters only the pixels that need no border."""

import ctypes
import functools
import shutil
from ctypes import c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import cupy


class Pair(ctypes.Structure):
    _fields_ = [("x", c_int), ("y", c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", c_void_p),
        ("device", c_int),
        ("processors", c_int),
        ("threads_per_processor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("flags", c_uint),
        ("reserved", c_int),
    ]


@functools.cache
def context() -> StreamContext:
    card = cupy.cuda.runtime.getDeviceProperties(0)
    keys = ["multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock"]
    keys += ["sharedMemPerBlock", "major", "minor"]
    return StreamContext(None, 0, *(card[key] for key in keys))


@functools.cache
def library(name: str) -> ctypes.CDLL:
    toolkit = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
    return ctypes.CDLL(f"{toolkit}/lib64/libnpp{name}.so")


def call(name: str, function: str, *arguments: Any) -> None:
    status = getattr(library(name), f"nppi{function}_C1R_Ctx")(*arguments, context())
    if status < 0:
        raise RuntimeError(f"nppi{function} gave status {status}")


def pointer(array: Any) -> c_void_p:
    return c_void_p(array.data.ptr)


def interior(x: Any, out: Any, margin: int) -> list[Any]:
    """The source, the target and the size with which every filter's arguments start."""
    inner = x[margin : x.shape[0] - margin, margin : x.shape[1] - margin]
    target = out[margin:, margin:]
    return [pointer(inner), x.strides[0], pointer(target), out.strides[0], Pair(*inner.shape[::-1])]


def to_float(x: Any) -> Any:
    if x.dtype != "uint16":
        return x.astype("float32", copy=False)
    out = cupy.empty(x.shape, "float32")
    call("idei", "Convert_16u32f", *interior(x, out, 0))
    return out


def convolve(x: Any, weights: Any) -> Any:
    x = to_float(x)
    out = cupy.empty_like(x)
    height, width = weights.shape
    arguments = [pointer(weights), Pair(width, height), Pair(width // 2, height // 2)]
    call("if", "Filter_32f", *interior(x, out, max(height, width) // 2), *arguments)
    return out


def separable(x: Any, taps: Any) -> Any:
    x = to_float(x)
    for function in ["FilterRow_32f", "FilterColumn_32f"]:
        out = cupy.empty_like(x)
        call(
            "if",
            function,
            *interior(x, out, len(taps) // 2),
            pointer(taps),
            len(taps),
            len(taps) // 2,
        )
        x = out
    return x


def median(x: Any, size: int) -> Any:
    x = x if x.dtype == "uint16" else to_float(x)
    kind = "16u" if x.dtype == "uint16" else "32f"
    out = cupy.empty_like(x)
    arguments = [*interior(x, out, size // 2), Pair(size, size)]
    needed = c_uint()
    call("if", f"FilterMedianGetBufferSize_{kind}", *arguments[-2:], ctypes.byref(needed))
    scratch = cupy.empty(needed.value + 1, "uint8")
    call("if", f"FilterMedian_{kind}", *arguments, Pair(size // 2, size // 2), pointer(scratch))
    return to_float(out)
