"""Runs halotile and its peers in turn, checks their results and compares their medians."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile

from apps.bench import opencv_peer
from apps.bench.inputs import Inputs, Scan
from apps.bench.work import Array, Step, Work, bell

Command = list[str]


@dataclass
class Row:
    case: str
    seconds: float
    peer: str
    peer_seconds: float
    more: dict[str, str] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        more = "".join(f"  {key} {value}" for key, value in self.more.items())
        times = f"{1000 * self.seconds:9.3f} ms  {self.peer:>8} {1000 * self.peer_seconds:9.3f} ms"
        return f"{self.case:<34}{times} {self.ratio:6.2f}x{more}"


def demand_alike(ours: Array, theirs: Array, peer: str) -> None:
    """Compares two windows. Peers treat the pixels next to nodata in their own ways."""
    both = np.isfinite(ours) & np.isfinite(theirs)
    # Differences of smooth data are small beside the rounding of what they came from.
    tolerance = 1e-3 * np.abs(ours[both]).max(initial=0) + 0.05 * ours[both].std()
    tolerance += ours.dtype == "int32"
    if both.mean() < 0.5 or np.mean(np.abs(ours[both] - theirs[both]) > tolerance) > 0.2:
        raise RuntimeError(f"{peer} and halotile disagree")


def window_of(pixels: Any, shape: tuple[int, ...] = ()) -> Array:
    """Some pixels of the last frame, far from the borders and from a scan's gaps."""
    height, width = (shape or pixels.shape)[-2:]
    y, x = 3 * height // 5, 3 * width // 5
    rows = (*[-1] * (len(pixels.shape) - 2), slice(y, y + 24), slice(x, x + 24))
    window = pixels[rows]
    return np.asarray(window.get() if hasattr(window, "get") else window)


def window_of_file(path: Path) -> Array:
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return window_of(file["data"])
    with tifffile.TiffFile(path) as tiff:
        return window_of(tiff.pages[-1].asarray())


def evict(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    os.close(descriptor)


def warm_memory(pixels: int) -> None:
    """Touches and frees about as much memory as any program here takes for these pixels.

    A virtual machine hands idle pages back to its host. Whoever ran after a slow program would pay
    for getting them again.
    """
    np.ones(min(24 * pixels, 12 << 30), "uint8")


class Track:
    """A scratch folder, and the rules by which things are timed in it."""

    def __init__(self, folder: Path, repeats: int) -> None:
        self.inputs = Inputs(folder)
        self.outputs = folder / "out"
        self.repeats = repeats

    def medians(
        self,
        calls: dict[str, Callable[[], object]],
        before: Callable[[str], None] = lambda name: None,
        check: Callable[[str], None] = lambda name: None,
    ) -> dict[str, float]:
        """One round warms up, and the next is checked. Peers at twice the best are not repeated."""
        samples: dict[str, list[float]] = {name: [] for name in calls}
        for round_number in range(self.repeats + 1):
            for name, call in calls.items():
                peers = [min(s) for other, s in samples.items() if s and other[0].isupper()]
                if round_number > 1 and name[0].isupper() and min(samples[name]) > 2 * min(peers):
                    continue
                before(name)
                begin = time.perf_counter()
                call()
                samples[name].append(time.perf_counter() - begin)
                if round_number == 1:
                    check(name)
        return {name: statistics.median(times[1:]) for name, times in samples.items()}

    def processes(
        self,
        commands: dict[str, Command],
        check: Callable[[str], None],
        pixels: int,
        cold: str = "",
    ) -> dict[str, float]:
        """Each command writes into the folder of its name.

        All outputs are removed before each run. The kernel would otherwise slow one program down to
        the disk's rate for the pages that the others have left unwritten.
        """

        def prepare(name: str) -> None:
            shutil.rmtree(self.outputs, ignore_errors=True)
            (self.outputs / name).mkdir(parents=True)
            if name == "durable":
                os.sync()
            if cold:
                evict(cold)
            warm_memory(pixels)

        def call_of(command: Command) -> Callable[[], object]:
            return lambda: subprocess.run(command, check=True)

        os.sync()
        seconds = self.medians({name: call_of(c) for name, c in commands.items()}, prepare, check)
        shutil.rmtree(self.outputs)
        return seconds

    def halotile(
        self, source: str, target: Path, work: Work, interface: str = "command"
    ) -> Command:
        options = work.options() | {"no_sync": "true", "quiet": "true"}
        if interface == "job file":
            job = options | {"input": source, "output": str(target), "filter": work.step_texts()}
            path = self.inputs.folder / "job.toml"
            path.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in job.items()))
            return ["halotile", "run", str(path)]
        if interface == "Python":
            call = f"halotile.filter({source!r}, {str(target)!r}, {work.step_texts()}, **{options})"
            return [sys.executable, "-c", f"import halotile; {call}"]
        if interface == "C++":
            pairs = [f"{key}={value}" for key, value in options.items()]
            return ["halotile-bench-library", source, str(target), *pairs, "--", *work.step_texts()]
        return [
            "halotile",
            "filter",
            source,
            f"--output={target}",
            *work.arguments(),
            "--no-sync",
            "--quiet",
        ]

    def peer(self, module: str, work: Work, names: list[tuple[str, Path]]) -> Command:
        files = [str(name) for pair in names for name in pair]
        return [sys.executable, "-m", f"apps.bench.{module}", work.to_json(), *files]

    def vips(self, source: str, target: Path, work: Work) -> Command | None:
        """libvips has only the nearest border, which does not matter to its speed."""
        step = work.steps[0]
        plain = work.nodata is None and not work.region and work.dtype == "float32"
        both_tiff = source.endswith(".tif") and target.suffix == ".tif"
        if not (shutil.which("vips") and plain and both_tiff and len(work.steps) == 1):
            return None
        codec = f"[compression={work.compress},predictor=float,level=1]"
        names = [source, f"{target}{codec if work.compress != 'none' else ''}"]
        if step["name"] == "copy":
            return ["vips", "cast", *names, "float"]
        if step["name"] not in ("gaussian", "kernel"):
            return None
        separable = step["name"] == "gaussian"
        w = (
            bell(step["sigma"])[None]
            if separable
            else np.loadtxt(step["file"], ndmin=2)[::-1, ::-1]
        )
        if not separable and (w.size > 49 or w.shape[0] % 2 + w.shape[1] % 2 < 2):
            return None  # it takes several times as long as OpenCV, or has another centre
        matrix = self.inputs.folder / "weights.mat"
        np.savetxt(matrix, w, header=f"{w.shape[1]} {w.shape[0]}", comments="")
        return [
            "vips",
            "convsep" if separable else "conv",
            *names,
            str(matrix),
            "--precision=float",
        ]

    def files(
        self,
        case: str,
        scan: Scan,
        work: Work,
        extension: str = ".tif",
        interface: str = "command",
        cold: bool = False,
        durable: bool = False,
    ) -> Row:
        source = self.inputs.path(scan)
        if scan.layout == "raw":
            work = replace(
                work, raw={"raw": f"{scan.width}x{scan.height}", "raw_dtype": scan.dtype}
            )

        def target(name: str) -> Path:
            return self.outputs / name / f"result{extension}"

        copy: list[Step] = [{"name": "copy"}]
        commands = {
            "halotile": self.halotile(source, target("halotile"), work, interface),
            "copy": self.halotile(source, target("copy"), replace(work, steps=copy)),
            "OpenCV": self.peer("opencv_peer", work, [(source, target("OpenCV"))]),
        }
        suits_vips = scan.frames == 1 and scan.dtype != "float64"
        if suits_vips and (vips := self.vips(source, target("Vips"), work)):
            commands["Vips"] = vips
        if durable:
            commands["durable"] = self.halotile(source, target("durable"), work)
            commands["durable"].remove("--no-sync")
        windows, sizes = {}, {}

        def check(name: str) -> None:
            if name == "halotile":
                verify = ["halotile", "verify", source, str(target(name))]
                subprocess.run(verify, check=True, stdout=subprocess.DEVNULL)
            if name == "halotile" or name[0].isupper():
                windows[name], sizes[name] = (
                    window_of_file(target(name)),
                    target(name).stat().st_size,
                )

        seconds = self.processes(commands, check, scan.pixels, source if cold else "")
        row = best_of(case, seconds)
        demand_alike(windows["halotile"], windows[row.peer], row.peer)
        row.more["copy"] = f"{seconds['copy'] / row.seconds:.0%}"
        if durable:
            row.more["durable"] = f"{1000 * seconds['durable']:.0f} ms"
        if work.compress != "none":
            row.more["size"] = f"{sizes['halotile'] / sizes[row.peer]:.0%}"
        return row

    def arrays(
        self,
        case: str,
        scan: Scan,
        work: Work,
        peers: dict[str, Callable[[Array, Work], Array]] | None = None,
    ) -> Row:
        import halotile

        pixels = self.inputs.array(scan)
        options: dict[str, Any] = work.options()
        peers = peers or {"OpenCV": opencv_peer.filter_array}

        def call_of(peer: Callable[[Array, Work], Array]) -> Callable[[], Array]:
            def call() -> Array:
                """Like `apply`, it gives an array of its own, even where nothing changes."""
                result = peer(pixels, work)
                return result.copy() if np.may_share_memory(result, pixels) else result

            return call

        calls = {name: call_of(peer) for name, peer in peers.items()}
        # Like the peer, it gets weights that have been read already.
        steps = [
            {"name": "kernel", "weights": opencv_peer.load(step["file"])}
            if "file" in step
            else step
            for step in work.steps
        ]
        calls["halotile"] = lambda: halotile.apply(pixels, steps, **options)
        calls["copy"] = lambda: halotile.apply(pixels, ["copy"], **options)
        seconds = self.medians(dict(calls))
        row = best_of(case, seconds)
        demand_alike(window_of(calls["halotile"]()), window_of(calls[row.peer]()), row.peer)
        row.more["copy"] = f"{seconds['copy'] / row.seconds:.0%}"
        return row


def best_of(case: str, seconds: dict[str, float]) -> Row:
    """Peers are those whose names start with a capital."""
    peer_seconds, peer = min((s, name) for name, s in seconds.items() if name[0].isupper())
    return Row(case, seconds["halotile"], peer, peer_seconds)


Timer = Callable[..., dict[str, Any]]


@contextmanager
def device_timer() -> Iterator[Timer]:
    """Gives a function that has `halotile-bench` time a file's pixels on the device."""
    with subprocess.Popen(
        ["halotile-bench"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(source: str, work: Work, streamed: bool = False, **options: str) -> dict[str, Any]:
            assert process.stdin and process.stdout
            request = {"input": source, "steps": work.step_texts(), "streamed": streamed}
            print(
                json.dumps(request | {"options": work.options() | options}),
                file=process.stdin,
                flush=True,
            )
            answer: dict[str, Any] = json.loads(process.stdout.readline())
            if "error" in answer:
                raise RuntimeError(answer["error"])
            return answer

        yield ask
