"""The runs and the reports that the arguments of `compare` name."""

from collections.abc import Sequence
from pathlib import Path

from scenegauge.benchmark import runs
from scenegauge.core.errors import InputError

REPORT, PAGE = runs.REPORTS
_DEPTH = 2  # as in DIR/<model>/<benchmark>


def _is_result(folder: Path) -> bool:
    return runs.is_run(folder) or (folder / REPORT).is_file()


def _results_in(folder: Path, depth: int) -> list[Path]:
    if _is_result(folder):
        return [folder]
    if depth == 0:
        return []
    below = [each for each in sorted(folder.iterdir()) if each.is_dir()]
    return [found for each in below for found in _results_in(each, depth - 1)]


def result_folders(paths: Sequence[Path]) -> list[Path]:
    """Each once, in the order given. A folder that is neither a run nor a report stands for those in it."""
    found = []
    for path in paths:
        if path.is_file() and path.name != REPORT:
            cure = "score it with `scenegauge score BENCH FILE -o DIR`, and compare DIR"
            raise InputError(path, f"is no run and no {REPORT}; {cure}")
        if path.is_file():
            found.append(path.parent)
        elif inside := _results_in(path, _DEPTH):
            found += inside
        else:
            cause = f"it has no {runs.MANIFEST} or {REPORT}, and holds no folder that has"
            raise InputError(path, f"is not a run: {cause}")
    by_target: dict[Path, Path] = {}
    for folder in found:
        by_target.setdefault(folder.resolve(), folder)
    return list(by_target.values())
