"""Fixtures for the tests that run the real program.

The program is build/bin/halotile, or the one that HALOTILE_PROGRAM names.
"""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


class Program:
    """Runs halotile in one folder. Arguments may be paths or numbers."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def start(self, *args, env=None, **options):
        """Starts the program and returns its `Popen`. `env` adds to the environment."""
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.path, *map(str, args)],
            env=os.environ | (env or {}),
            text=True,
            errors="replace",
            **(defaults | options),
        )

    def __call__(self, *args, status=0, timeout=300, **options):
        """Runs the program to its end, and demands that exit status unless it is None."""
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        if status is not None:
            assert process.returncode == status, f"{process.args}\n{stdout}{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def fails(self, *args, status=1, **options):
        """Runs a command that must fail, and returns its message."""
        return self(*args, status=status, **options).stderr

    def result(self, source, *args, steps=("copy",), **options):
        """Filters a file and returns the pixels. What was said is in `stderr`."""
        filters = [f"--filter={step}" for step in steps]
        command = ["filter", source, "-o", "result.h5", "--overwrite", "--no-sync", *filters]
        self.stderr = self(*command, *args, **options).stderr
        with h5py.File(self.folder / "result.h5") as file:
            return file["data"][()]

    def refusal(self, source, *args, **options):
        """Copies a file that must be refused, and returns the message."""
        message = self.fails("filter", source, "-o", "no.h5", "-f", "copy", *args, **options)
        assert not list(self.folder.glob("*no.h5*"))
        assert len(message.splitlines()) <= 2
        return message

    def peak_megabytes(self, *args):
        """Runs a command, and returns its largest resident memory and what it said."""
        command = ["time", "-f", "%M", self.path, *map(str, args)]
        *said, peak = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
        return int(peak) / 1024, "\n".join(said)


@pytest.fixture(scope="session")
def program():
    """The path of the program."""
    path = Path(os.environ.get("HALOTILE_PROGRAM", ROOT / "build/bin/halotile")).resolve()
    assert path.is_file(), f"{path} is missing: run ./dev build"
    return path


@pytest.fixture
def noise():
    """Makes seeded pixels over most of their type's range."""

    def make(shape=(45, 70), dtype="uint16"):
        random = np.random.default_rng(np.prod(shape))
        if np.dtype(dtype).kind == "f":
            return random.normal(0, 1000, shape).astype(dtype)
        limits = np.iinfo(dtype)
        return random.integers(
            limits.min + 2, limits.max, shape, limits.dtype.newbyteorder("=")
        ).astype(dtype)

    return make


@pytest.fixture
def halotile(program, tmp_path, monkeypatch):
    """The program, with `tmp_path` as the current folder of both it and the test."""
    monkeypatch.chdir(tmp_path)
    return Program(program, tmp_path)
