"""A run as the published files: `<set>/<split>.json` for the server, `<set>/<split>.txt` with the result line."""

from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Generic, TypeVar

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.benchmark.records import Answer
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.settings import with_changes
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.nonrigid.matches import encode_entry, result_line, write_split_file
from scenegauge.suites.matching.records import (
    PairItem,
    PairPrediction,
    PairScoreSettings,
    matched_of,
)
from scenegauge.suites.matching.scoring import score_pairs

T = TypeVar("T")


class _BySplit(Generic[T]):
    """A value for each pair. The published files have no way to say that a pair was left out."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, int], dict[int, T]] = defaultdict(dict)

    def add(self, item: PairItem, value: T) -> None:
        name = f"{check_scene_id(item.dataset)}/{check_scene_id(item.task)}"
        self._values[name, item.split_size][item.position] = value

    def whole(self) -> Iterator[tuple[str, list[T]]]:
        short = [
            f"{name} has {len(each)} of {size} pairs"
            for (name, size), each in self._values.items()
            if len(each) < size
        ]
        if len(short) == len(self._values):
            raise ScenegaugeError(
                f"the run covers no split whole ({short[0]}); run it without --limit, on a whole build"
            )
        if short:
            warn(
                f"{len(short)} splits are left out, since the run covers only a part of them: {short[0]}"
            )
        for (name, size), each in self._values.items():
            if len(each) == size:
                yield name, [each[position] for position in range(size)]


def _write_submission(job: ExportJob[PairItem, Answer, PairPrediction]) -> int:
    places = _BySplit[int]()
    written = 0
    unanswered = 0
    # Cases come by scene, and files go by split.
    with TemporaryFile(dir=job.output.parent) as spool:

        def line_at(offset: int) -> bytes:
            spool.seek(offset)
            return spool.readline().rstrip()

        for case in (case for scene in job.cases() for case in scene):
            places.add(case.item, spool.tell())
            spool.write(encode_entry(matched_of(case.item, case.prediction)) + b"\n")
            unanswered += case.status != "ok"
        for name, offsets in places.whole():
            write_split_file(job.output / f"{name}.json", map(line_at, offsets))
            written += len(offsets)
    if unanswered:
        warn(
            f"{unanswered:,} pairs failed or have no prediction; their entries are empty and will score 0"
        )
    return written


def _write_results(job: ExportJob[PairItem, Answer, PairPrediction]) -> int:
    job.benchmark.require_answers()
    settings = with_changes(PairScoreSettings(bounded=False), job.changes)
    scores = _BySplit[dict[str, float]]()
    count = 0
    for cases in job.cases():
        for case, outcome in zip(cases, score_pairs(job.benchmark, cases, settings), strict=True):
            scores.add(case.item, outcome.values)
    for name, rows in scores.whole():
        write_text(job.output / f"{name}.txt", result_line(rows))
        count += 1
    return count


EXPORTERS = {
    "submission": Exporter(
        _write_submission,
        "<set>/<split>.json, as the benchmark's server takes them",
        True,
        takes_settings=False,
        follows_rules=False,
    ),
    "results": Exporter(
        _write_results,
        "<set>/<split>.txt with the published scorer's line: ms,ma,rr",
        True,
        follows_rules=False,
    ),
}
