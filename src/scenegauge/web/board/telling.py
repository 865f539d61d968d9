"""What an entrant is told of an error: their own files, lines and ids, and nothing of the host's."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.records import Case
from scenegauge.core.errors import InputError, ScenegaugeError, describe
from scenegauge.pipeline.outcomes import score_cases
from scenegauge.web.board.reading import Origin, Upload

SITE_FAULT = "Scoring failed for a cause that lies with this site. Its host has been told."
_MOST_CHARACTERS = 1000


class SiteFault(ScenegaugeError):
    """Its message is for the host alone."""


def _is_within(path: str | os.PathLike[str], folder: Path) -> bool:
    return Path(path).is_relative_to(folder)


def is_site_fault(error: ScenegaugeError, upload: Path) -> bool:
    if isinstance(error, InputError):
        return not _is_within(error.path, upload)
    return isinstance(error, SiteFault)


def without_paths(message: str, upload: Path, benchmarks: Sequence[Path]) -> str:
    """An error as its uploader may see it."""
    message = message.replace(f"{upload}{os.sep}", "").replace(f"{upload}/", "")
    message = message.replace(str(upload), "the upload")
    for folder in benchmarks:
        message = message.replace(str(folder), "the benchmark")
    return "".join(each if each.isprintable() else " " for each in message[:_MOST_CHARACTERS])


def _failure(benchmark: Benchmark, job: ScoreJob, cases: Sequence[Case]) -> Exception | None:
    try:
        score_cases(benchmark, job, cases)
    except MemoryError:
        raise
    except Exception as error:
        return error
    return None


def _in_own_terms(error: Exception, item_id: str, origin: Origin) -> InputError:
    """Only our own messages are known to quote no answer."""
    if not isinstance(error, ScenegaugeError) or isinstance(error, InputError):
        cause = f"item {item_id}: this prediction cannot be scored ({type(error).__name__})"
    else:
        cause = str(error)
    name = origin.id
    if origin.place is None and name == item_id:
        name = "without an id"  # the file goes by order, and the id is ours
    cause = re.sub(rf"\bitem {re.escape(item_id)}(?!\w)", lambda _: f"item {name}", cause)
    # A bare number in a message need not be an id.
    if not item_id.isdecimal():
        cause = re.sub(rf"(?<![\w-]){re.escape(item_id)}(?![\w-])", lambda _: name, cause)
    return InputError(origin.path, cause, origin.place)


def _fault_in(upload: Upload, job: ScoreJob, row: int, origin: Origin) -> InputError | None:
    predictions = upload.predictions
    try:
        (case,) = predictions.cases([row])
    except InputError as unreadable:  # such as a NaN, which is null once it is stored
        return InputError(origin.path, unreadable.cause, origin.place)
    error = _failure(predictions.benchmark, job, [case])
    if error is None:
        return None
    told = _in_own_terms(error, case.item.id, origin)
    told.__cause__ = error
    return told


def traced(upload: Upload, job: ScoreJob, rows: Sequence[int]) -> ScenegaugeError:
    """Why `rows` could not be scored: the first prediction at fault, or else the site."""
    benchmark = upload.predictions.benchmark
    pairs = zip(benchmark.items_at(rows), benchmark.answers_at(rows), strict=True)
    # What fails without any prediction is no fault of theirs.
    if error := _failure(benchmark, job, [Case(item, answer, None) for item, answer in pairs]):
        return SiteFault(describe(error))
    offsets = upload.predictions.lines.offsets
    for row in sorted((row for row in rows if offsets[row] != ABSENT), key=offsets.__getitem__):
        if fault := _fault_in(upload, job, row, upload.origins[benchmark.index.ids[row]]):
            return fault
    scene = benchmark.index.scene[rows[0]]
    return SiteFault(f"scoring failed in the scene {scene}, but on no single item")
