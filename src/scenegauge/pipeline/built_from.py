"""Where a benchmark's scenes and corrections lay, so that it and its scenes share one file of corrections."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.ledger import STATE
from scenegauge.core.notices import warn
from scenegauge.pipeline.execution.staleness import way_to


class _BuiltFrom(msgspec.Struct, frozen=True):
    """Paths from the benchmark's folder. They stay out of its manifest, which is the same on any machine."""

    inputs: list[str] = []
    corrections: list[str] = []


def _record_path(benchmark: Path) -> Path:
    return benchmark / STATE / "built-from.json"


def _read(benchmark: Path) -> _BuiltFrom:
    # Without the record, a benchmark only has a file of its own.
    with suppress(InputError, OSError):
        return read_typed(_record_path(benchmark), _BuiltFrom)
    return _BuiltFrom()


def _found(benchmark: Path, ways: Sequence[str]) -> list[Path]:
    return [Path(os.path.normpath(benchmark.resolve() / way)) for way in ways]


def record_origin(benchmark: Path, inputs: Sequence[Path], corrections: Sequence[Path]) -> None:
    home = benchmark.resolve()
    record = _BuiltFrom(
        [way_to(path.resolve(), home) for path in inputs],
        [way_to(path.resolve(), home) for path in corrections],
    )
    if record != _read(home):
        write_json(_record_path(home), record)


def _beside(path: Path, elsewhere: Path) -> Path:
    """Its file lies beside it or, as with a dataset that may only be read, in the folder `elsewhere`."""
    path = path.resolve()
    file = path.with_name(f"{path.name}-corrections.json")
    if file.exists() or os.access(path.parent, os.W_OK):
        return file
    return elsewhere / file.name


def corrections_of_benchmark(benchmark: Path) -> Path:
    """The file that it was built with, or that it already has, or else that of its scenes."""
    record = _read(benchmark)
    own = _beside(benchmark, Path.cwd())
    given = _found(benchmark, record.corrections)[-1:]
    for file in (*given, own):
        if file.suffix.lower() == ".json" and file.is_file():
            return file
    for scenes in _found(benchmark, record.inputs):
        if scenes.exists():
            return _beside(scenes, own.parent)
    return own


def _benchmarks_of(scenes: Path) -> Iterator[Path]:
    """Those that lie beside the scenes or in the working folder."""
    for parent in dict.fromkeys((scenes.parent, Path.cwd())):
        for record in sorted(parent.glob(str(_record_path(Path("*"))))):
            benchmark = record.parent.parent
            if scenes in _found(benchmark, _read(benchmark).inputs):
                yield benchmark


def corrections_of_scenes(scenes: Path) -> Path:
    """The file of the benchmarks that were built from them, where those agree on one, or else their own."""
    own = _beside(scenes, Path.cwd())
    shared = set(map(corrections_of_benchmark, _benchmarks_of(scenes.resolve())))
    if len(shared) == 1:
        return shared.pop()
    return own


def warn_of_unused_corrections(inputs: Sequence[Path], given: Sequence[Path]) -> None:
    """A rebuild that forgets a review would silently bring its wrong questions back."""
    used = {path.resolve() for path in given}
    for file in dict.fromkeys(_beside(path, Path.cwd()) for path in inputs):
        if file.is_file() and file not in used:
            warn(
                f"{file} holds corrections of these scenes; give it with --corrections to use them"
            )
