"""What benchmark scripts share. Each `bench_*.py` has `figures()`, which yields `Figure`s, and runs on its own."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import environ
from pathlib import Path

SAMPLES = Path(environ.get("SCENEGAUGE_SAMPLES", Path(__file__).resolve().parents[2] / "shared" / "data")).resolve()

_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(use.ru_maxrss / 1024, use.ru_utime + use.ru_stime)"
)


@dataclass(frozen=True)
class Figure:
    """One row of the table in docs/performance.md."""

    what: str
    ours: str
    baseline: str  # the peer and its figure; say so if that came from another run
    result: str  # the ratio, or the figure that the target names
    target: str
    met: bool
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
    peak_mb, cpu_s = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split())
    return Usage(peak_mb, cpu_s, time.perf_counter() - start)


def show(figures: Iterable[Figure]) -> None:
    for figure in figures:
        print(figure.row(), flush=True)
