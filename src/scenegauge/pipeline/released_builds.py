"""Before a benchmark of release 0.1.0 is replaced, keep what its runs, reports and copies did not record."""

from contextlib import suppress
from pathlib import Path

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.ledger import STATE
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.execution.staleness import has_sources, record_sources
from scenegauge.pipeline.item_digests import (
    ASKED,
    AskedItems,
    build_of,
    item_digests,
    read_asked,
    write_asked,
)
from scenegauge.pipeline.participant import remember_released_copy


def _home(folder: Path, benchmark_id: str) -> Path:
    return folder / STATE / "released-builds" / digest_of(benchmark_id)


def _watch_reports_nearby(benchmark: Benchmark) -> None:
    """Nothing points to them, but most runs lie beside their benchmark."""
    for pattern in ("*/report.json", "runs/*/report.json"):
        for run in (path.parent for path in benchmark.folder.parent.glob(pattern)):
            with suppress(ScenegaugeError, OSError):
                if runs.benchmark_of(run) == benchmark.folder and not has_sources(run, "report"):
                    record_sources(run, "report", [benchmark.folder, run])


def keep_released_build(folder: Path) -> None:
    """Does nothing where the folder holds anything else."""
    with suppress(ScenegaugeError):
        benchmark = open_benchmark(folder)
        home = _home(benchmark.folder, benchmark.manifest.id)
        if benchmark.is_of_first_release and not (home / ASKED).exists():
            remember_released_copy(benchmark)
            _watch_reports_nearby(benchmark)
            write_asked(
                home,
                AskedItems(build_of(benchmark), item_digests(benchmark, benchmark.index.rows())),
            )


def released_items(benchmark: Benchmark, benchmark_id: str) -> AskedItems | None:
    """Every item of the build with that id, if this folder once held it."""
    return read_asked(_home(benchmark.folder, benchmark_id))
