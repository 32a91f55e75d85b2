"""Filters images that are too large for memory on OpenCL devices.

Steps are texts as on the command line, such as ``"gaussian:sigma=2"``, or dictionaries as in a job
file, such as ``{"name": "kernel", "weights": w}``. Options are the command line's long options with
``_`` for ``-``. Sizes are (width, height) and regions (x, y, width, height), unlike NumPy's order.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping

from . import _core

# Importing NumPy, or even `typing` and `json`, takes longer than a small file takes to filter.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import ArrayLike, NDArray

__all__ = [
    "DeviceError",
    "Error",
    "Note",
    "UsageError",
    "apply",
    "devices",
    "filter",
    "info",
    "run",
]
__version__ = _core.version()

Path = str | os.PathLike[str]
Step = str | Mapping[str, object]
Progress = Callable[[int, int], object]


class Error(RuntimeError):
    """An input, an output or a device failed. The message is the command line's."""


class UsageError(Error, ValueError):
    """A step, an option, a kernel file or the job file is wrong."""


class DeviceError(Error):
    """A device is missing, failed or gave a wrong answer."""


class Note(UserWarning):
    """What the command line prints as a note, such as metadata that is not carried."""


def _text(key: str, value: Any) -> bytes:
    """A value as the command line spells it."""
    if isinstance(value, slice) and value.step in (None, 1):
        value = (value.start or 0, "" if value.stop is None else value.stop)
    if isinstance(value, tuple | list):
        separator = b":" if key.endswith("frames") else b"x" if key in ("tile", "raw") else b","
        return separator.join(_text(key, part) for part in value)
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if key.endswith("dtype") and isinstance(value, type):
        value = value.__name__
    text = os.fsencode(value if isinstance(value, str | bytes | os.PathLike) else str(value))
    if b"\0" in text:
        raise UsageError(f"{key}: {value!r} holds a zero byte")
    return text


def _settings(options: Mapping[str, Any]) -> dict[str, bytes]:
    return {key: _text(key, value) for key, value in options.items() if value is not None}


def _step(step: Step) -> tuple[bytes, dict[str, bytes], NDArray[Any] | None]:
    if isinstance(step, str):
        return _text("step", step), {}, None
    if not isinstance(step, Mapping) or "name" not in step:
        raise UsageError(f"a step is a text, or a dictionary with a 'name', not {step!r}")
    parameters: dict[str, Any] = dict(step)
    name, weights = parameters.pop("name"), parameters.pop("weights", None)
    if weights is not None:
        import numpy as np

        try:
            weights = np.atleast_2d(weights).astype("float64", casting="same_kind")
        except (TypeError, ValueError) as error:
            raise UsageError(f"{name}: weights: they are no matrix of numbers ({error})") from None
        if weights.ndim != 2 or weights.size == 0:
            raise UsageError(f"{name}: weights: the shape {weights.shape} is not that of a matrix")
    return _text("name", name), _settings(parameters), weights


def _steps(steps: Step | Iterable[Step]) -> list[tuple[bytes, dict[str, bytes], Any]]:
    return [_step(step) for step in ([steps] if isinstance(steps, str | Mapping) else steps)]


def _told(outcome: tuple[dict[str, Any], list[str]], options: Mapping[str, Any]) -> dict[str, Any]:
    report, notes = outcome
    for note in [] if options.get("quiet") else notes:
        import warnings

        warnings.warn(note, Note, stacklevel=3)
    return report


def filter(
    input: Path | Iterable[Path],
    output: Path,
    steps: Step | Iterable[Step],
    *,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Filters files as ``halotile filter`` does, and returns what ``--report`` would write.

    `input` is a file, a pattern or several of them; then `output` holds ``{stem}``. `progress` is
    called with the pixels that are done and the pixels in all. If an input fails, the others are
    finished before the `Error` is raised. After Ctrl-C, the same call continues the work.
    """
    inputs = [input] if isinstance(input, str | os.PathLike) else input
    names = [_text("input", name) for name in inputs], _text("output", output)
    return _told(_core.filter(*names, _steps(steps), _settings(options), progress), options)


def run(job: Path, *, progress: Progress | None = None, **options: Any) -> dict[str, Any]:
    """Runs a job file as ``halotile run`` does, and returns its report. Options win over it."""
    return _told(_core.run(_text("job", job), _settings(options), progress), options)


def _as_frames(out: NDArray[Any]) -> NDArray[Any] | None:
    """A view of frames, rows and columns that a device can write into, if there is one."""
    import numpy as np

    frames = np.asarray(out).reshape(-1, *out.shape[-2:])
    suits = frames.flags.aligned and frames.strides[2] == 4 and min(frames.strides) >= 0
    return frames if suits and np.may_share_memory(frames, out) else None


def apply(
    array: ArrayLike,
    steps: Step | Iterable[Step],
    out: NDArray[Any] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> NDArray[Any]:
    """Filters each frame of an array, and returns float32 or, with ``dtype="int32"``, int32.

    The last two axes are the image. In three or more dimensions, a last axis of up to 4 is a
    pixel's samples, and `channel` picks one. The array may have any strides and byte order, and is
    not copied. NaN, infinities, masked pixels and the value of `nodata` are nodata, and a masked
    array gives a masked array. `out` takes the result, and may be the array itself.
    """
    import numpy as np

    masked = hasattr(array, "mask") and np.ma.isMaskedArray(array)
    mask = np.ma.getmask(array) if masked else None
    pixels = np.asarray(array)
    if pixels.dtype.kind not in "buif":
        raise UsageError(f"an array of {pixels.dtype} cannot be filtered")
    if out is not None and out.dtype == "int32":
        options.setdefault("dtype", "int32")
    settings = _settings(options)
    dtype = "int32" if settings.get("dtype", b"").lower() == b"int32" else "float32"
    # Dask learns the type of a result from an empty array.
    shape = tuple(_core.result_shape(pixels, settings)) if pixels.size else pixels.shape
    result = np.empty(shape, dtype) if out is None else out
    if (result.shape, result.dtype, result.flags.writeable) != (shape, dtype, True):
        raise UsageError(f"out must be a writable {dtype} array of shape {shape}")
    if not pixels.size:
        return result

    in_place = None if np.may_share_memory(pixels, result) else _as_frames(result)
    frames = np.empty(shape, dtype).reshape(-1, *shape[-2:]) if in_place is None else in_place
    flags = mask if isinstance(mask, np.ndarray) else None
    _told(_core.apply(pixels, flags, frames, _steps(steps), settings, progress), options)
    if in_place is None:
        result[...] = frames.reshape(shape)
    if not masked and not hasattr(out, "mask"):
        return result
    result = result if np.ma.isMaskedArray(result) else result.view(np.ma.MaskedArray)
    missing = np.isnan(frames) if dtype == "float32" else frames == np.iinfo("int32").min
    result.mask = missing.reshape(shape)
    return result


def info(file: Path, **options: Any) -> dict[str, Any]:
    """What a file holds and how it was made, as ``halotile info --json`` gives it."""
    return _core.info(_text("file", file), _settings(options))


def devices() -> list[dict[str, Any]]:
    """The OpenCL devices. Their indices are those that the option `devices` takes."""
    return _core.devices()
