"""The steps in `scipy.ndimage`, or in CuPy's copy of it."""

from types import ModuleType
from typing import Any

from apps.bench.work import Step


def run_step(
    xp: ModuleType, ndimage: ModuleType, x: Any, step: Step, border: str, dtype: str
) -> Any:
    """`step` holds its weights, flat and dark as arrays of `xp`."""
    options = {"mode": border, "output": dtype}
    sigma = step.get("sigma", 0)
    match step["name"]:
        case "kernel":
            return ndimage.convolve(x, step["file"], **options)
        case "gaussian":
            return ndimage.gaussian_filter(x, sigma, **options)
        case "box":
            return ndimage.uniform_filter(x, step["size"], **options)
        case "sobel":
            return xp.hypot(ndimage.sobel(x, 0, **options), ndimage.sobel(x, 1, **options))
        case "laplace":
            return ndimage.laplace(x, **options)
        case "log":
            return ndimage.gaussian_laplace(x, sigma, **options)
        case "dog":
            wide = ndimage.gaussian_filter(x, 1.6 * sigma, **options)
            return ndimage.gaussian_filter(x, sigma, **options) - wide
        case "unsharp":
            return x + (x - ndimage.gaussian_filter(x, sigma, **options))
        case "median":
            return ndimage.median_filter(x, step["size"], **options)
        case "flatfield":
            gain = xp.subtract(step["flat"], step["dark"], dtype=dtype)
            return xp.subtract(x, step["dark"], dtype=dtype) / gain
    return x.astype(dtype)
