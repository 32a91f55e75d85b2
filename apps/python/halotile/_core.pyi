from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

_Settings = dict[str, bytes]
_Steps = list[tuple[bytes, _Settings, NDArray[Any] | None]]
_Progress = Callable[[int, int], object] | None
_ReportAndNotes = tuple[dict[str, Any], list[str]]

def filter(
    inputs: list[bytes], output: bytes, steps: _Steps, settings: _Settings, progress: _Progress, /
) -> _ReportAndNotes: ...
def run(job_file: bytes, settings: _Settings, progress: _Progress, /) -> _ReportAndNotes: ...
def apply(
    array: NDArray[Any],
    mask: NDArray[Any] | None,
    out: NDArray[Any],
    steps: _Steps,
    settings: _Settings,
    progress: _Progress,
    /,
) -> _ReportAndNotes: ...
def result_shape(array: NDArray[Any], settings: _Settings, /) -> list[int]: ...
def info(file: bytes, settings: _Settings, /) -> dict[str, Any]: ...
def devices() -> list[dict[str, Any]]: ...
def version() -> str: ...
