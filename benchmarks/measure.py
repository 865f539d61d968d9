"""What benchmark scripts share. Each `bench_*.py` has `figures()`, which yields `Figure`s, and runs on its own."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

SAMPLES = Path(environ.get("SCENEGAUGE_SAMPLES", Path(__file__).resolve().parents[2] / "shared" / "data")).resolve()

_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(use.ru_maxrss / 1024, use.ru_utime + use.ru_stime)"
)


@dataclass(frozen=True)
class Figure:
    """One row of docs/performance.md."""

    what: str
    ours: str
    baseline: str  # the peer and its figure from the same run, or "none"
    result: str  # the ratio, or the figure that the target names
    target: str = "none"
    met: bool = True
    _: KW_ONLY
    headline: bool = False  # it stands under "What users wait for"
    quality: bool = False  # it measures results, not time or memory

    def row(self) -> str:
        cells = (self.what, self.ours, self.baseline, self.result, self.target + ("" if self.met else " (**not met**)"))
        return f"| {' | '.join(cells)} | {self.kind()}"

    def kind(self) -> str:
        """The word that ends a printed row, by which table.py places it."""
        if self.headline:
            return "headline"
        return "quality" if self.quality else "cost"


@dataclass(frozen=True)
class Usage:
    peak_mb: float  # of the largest process
    cpu_s: float
    wall_s: float


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of `repeats` calls, which leaves out compilation and cold caches."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def python_usage(arguments: Sequence[object]) -> Usage:
    """Run Python with `arguments` in a process of its own, such as ["-m", "scenegauge", "build", ...]."""
    start = time.perf_counter()
    command = [sys.executable, "-c", _PEAK, sys.executable, *map(str, arguments)]
    # An installed package has its bytecode, so no process should be timed compiling it again.
    environment = environ | {"PYTHONDONTWRITEBYTECODE": ""}
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
    peak_mb, cpu_s = map(float, printed.split())
    return Usage(peak_mb, cpu_s, time.perf_counter() - start)


def command_usage(*arguments: object) -> Usage:
    """A whole scenegauge command, on one worker."""
    return python_usage(["-m", "scenegauge", *arguments, "--workers", 1])


@contextmanager
def empty_cache() -> Iterator[None]:
    """No floor, index or digest of an earlier command is in the user's cache. Compiled kernels are kept elsewhere."""
    with TemporaryDirectory() as cache, mock.patch.dict(environ, SCENEGAUGE_CACHE=cache):
        yield


def quickest(*works: Callable[[int], Usage], repeats: int = 3) -> list[Usage]:
    """The quickest run of each, given the number of the round. They take turns, since a machine's speed drifts."""
    rounds: list[list[Usage]] = [[] for _ in works]
    for number in range(repeats):
        for runs, work in zip(rounds, works, strict=True):
            with empty_cache():
                runs.append(work(number))
    return [min(runs, key=lambda usage: usage.cpu_s) for runs in rounds]


def show_for_guide(guide: str, rows: Iterable[Sequence[object]]) -> None:
    """A breakdown that stands in a guide, on standard error, to be compared with it."""
    print(f"For {guide}:", file=sys.stderr)
    for row in rows:
        print(f"  | {' | '.join(map(str, row))} |", file=sys.stderr)


def show(figures: Iterable[Figure]) -> None:
    with empty_cache():
        for figure in figures:
            print(figure.row(), flush=True)
