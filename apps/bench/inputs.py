"""Noisy test files, made once in a scratch folder."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile

from apps.bench.work import Array, Step

REFERENCE = (9216, 7824)

# Each layout's extension, and the options of tifffile or h5py that write it.
LAYOUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "tiff": (".tif", {}),
    "tiff big-endian": (".tif", {"byteorder": ">"}),
    "tiff tiles": (".tif", {"tile": (256, 256)}),
    "tiff deflate": (".tif", {"compression": "deflate", "predictor": True}),
    "tiff deflate tiles": (".tif", {"compression": "deflate", "tile": (512, 512)}),
    "tiff one strip": (".tif", {"compression": "deflate", "rowsperstrip": 1 << 30}),
    "tiff lzw": (".tif", {"compression": "lzw", "predictor": True, "rowsperstrip": 1}),
    "tiff zstd": (".tif", {"compression": "zstd", "predictor": True}),
    "hdf5": (".h5", {}),
    "hdf5 chunks": (".h5", {"chunks": True}),
    "hdf5 gzip": (".h5", {"compression": 1, "shuffle": True}),
    "raw": (".raw", {}),
}


@dataclass(frozen=True)
class Scan:
    width: int = REFERENCE[0]
    height: int = REFERENCE[1]
    frames: int = 1
    dtype: str = "uint16"
    layout: str = "tiff"
    seed: int = 0
    gaps: bool = False  # zeros in a wedge at the top left, as around a swath

    def __str__(self) -> str:
        frames = f"x{self.frames}" if self.frames > 1 else ""
        return f"{self.width}x{self.height}{frames} {self.dtype} {self.layout}"

    @property
    def pixels(self) -> int:
        return self.width * self.height * self.frames


class Inputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, scan: Scan) -> str:
        extension, options = LAYOUTS[scan.layout]
        path = self.folder / f"{scan} {scan.seed} {scan.gaps}{extension}".replace(" ", "_")
        if path.exists():
            return str(path)
        if (scan.dtype, scan.layout, scan.gaps) == ("uint16", "tiff", False):
            size = [f"--size={scan.width}x{scan.height}", f"--frames={scan.frames}"]
            command = ["halotile", "synth", str(path), *size, f"--seed={scan.seed}"]
            subprocess.run([*command, "--no-sync", "--quiet"], check=True)
        elif extension == ".tif":
            options = options | {"photometric": "minisblack", "bigtiff": scan.pixels > 2e8}
            if "tile" in options:  # no writer pads small frames to many times their size
                sides = zip(options["tile"], (scan.height, scan.width), strict=True)
                options["tile"] = [min(tile, -(-side // 16) * 16) for tile, side in sides]
            tifffile.imwrite(path, self.array(scan), **options)
        elif extension == ".h5":
            with h5py.File(path, "w") as file:
                file.create_dataset("data", data=self.array(scan), **options)
        else:
            self.array(scan).tofile(path)
        return str(path)

    def array(self, scan: Scan) -> Array:
        plain = Scan(scan.width, scan.height, scan.frames, seed=scan.seed)
        pixels: Array = tifffile.imread(self.path(plain))
        pixels = pixels >> {"uint8": 8, "int16": 1}.get(scan.dtype, 0)
        if scan.gaps:
            np.maximum(pixels, 1, out=pixels)
            for y in range(scan.height // 3):
                pixels[..., y, : scan.width // 3 - y * scan.width // scan.height] = 0
        return pixels.astype(scan.dtype, copy=False)

    def dense(self, width: int, height: int = 0, whole: bool = False) -> Step:
        """A kernel of positive weights that is no product of a row and a column."""
        shape = (height or width, width)
        random = np.random.default_rng(shape)
        weights = (
            random.integers(1, 9, shape) if whole else random.random(shape) * 2 / np.prod(shape)
        )
        path = self.folder / f"dense_{width}x{shape[0]}{'_whole' * whole}.txt"
        np.savetxt(path, weights)
        return {"name": "kernel", "file": str(path)}

    def flatfield(self, scan: Scan) -> Step:
        step: Step = {"name": "flatfield"}
        for key, low, high in [("flat", 30_000, 40_000), ("dark", 90, 110)]:
            step[key] = str(self.folder / f"{key}_{scan.width}x{scan.height}.tif")
            shape = (scan.height, scan.width)
            tifffile.imwrite(
                step[key], np.random.default_rng(low).integers(low, high, shape, "uint16")
            )
        return step
