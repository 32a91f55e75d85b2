"""Fixtures for the tests that run the real program.

The program is build/bin/halotile, or the one that HALOTILE_PROGRAM names.
"""

import os
import subprocess
from pathlib import Path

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


@pytest.fixture(scope="session")
def program():
    """The path of the program."""
    path = Path(os.environ.get("HALOTILE_PROGRAM", ROOT / "build/bin/halotile")).resolve()
    assert path.is_file(), f"{path} is missing: run ./dev build"
    return path


@pytest.fixture
def halotile(program, tmp_path, monkeypatch):
    """The program, with `tmp_path` as the current folder of both it and the test."""
    monkeypatch.chdir(tmp_path)
    return Program(program, tmp_path)
