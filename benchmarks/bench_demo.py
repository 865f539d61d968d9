"""The first command that a new user runs."""

from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from measure import Figure, python_usage, show


def figures():
    with TemporaryDirectory() as folder, mock.patch.dict(environ, NUMBA_CACHE_DIR=f"{folder}/kernels"):
        used = python_usage(["-m", "scenegauge", "demo", "-o", Path(folder, "demo")])
    seconds = f"{used.wall_s:.0f} s by the clock"
    yield Figure("`demo` on all cores, with no kernel compiled yet", seconds, "none", seconds)


if __name__ == "__main__":
    show(figures())
