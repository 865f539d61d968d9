"""Reading an upload against the edition that it was made on, and setting it against the board's items of today."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST, Benchmark, read_benchmark_manifest
from scenegauge.benchmark.jobs import LocatedPrediction
from scenegauge.benchmark.line_index import ABSENT, LineIndex
from scenegauge.benchmark.records import Prediction
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.pipeline.item_digests import ASKED, ItemDigests, read_asked
from scenegauge.pipeline.opaque_ids import OpaqueIds
from scenegauge.pipeline.prediction_files import ReadOptions, take_files
from scenegauge.pipeline.predictions import Predictions
from scenegauge.pipeline.spool import Spool
from scenegauge.web.board.asked import UploadClues, asked_items
from scenegauge.web.board.contest import Contest, Served
from scenegauge.web.board.editions import EDITION_NOTE

_NO_PREDICTIONS = (runs.MANIFEST, MANIFEST, ASKED, *runs.REPORTS)
_OTHER_BENCHMARK = "This run was made on another benchmark. Download this board's, and run on that."


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an upload has a prediction, and what it calls the item."""

    path: Path
    place: str | int | None
    id: str


@dataclass(frozen=True)
class Upload:
    predictions: Predictions  # its rows are those that the board scores
    origins: dict[str, Origin]  # by the benchmark's own id
    not_asked: int  # scored items that its edition lacked, or had in another form
    unsure: int  # answers that do not count, since they may be to such another form

    @property
    def missing(self) -> int:
        return int((self.predictions.lines.offsets[self.predictions.rows] == ABSENT).sum())

    @property
    def surplus(self) -> int:
        """Predictions that do not count."""
        return len(self.origins) - (len(self.predictions.rows) - self.missing)

    def refuse_if_unsure(self) -> None:
        if self.unsure:
            raise ScenegaugeError(
                f"These predictions also fit an earlier download, in which {self.unsure:,} of their "
                f"items were different. Send the whole run, or add the {MANIFEST} of your download."
            )


class _UploadSpool(Spool):
    """It keeps the origin of each prediction."""

    def __init__(self, benchmark: Benchmark, path: Path, opaque: OpaqueIds) -> None:
        super().__init__(benchmark, path, opaque)
        self.origins: dict[str, Origin] = {}

    def _noted(self, located: Iterable[LocatedPrediction]) -> Iterator[LocatedPrediction]:
        for path, place, prediction in located:
            if name := self.own_id(prediction.id):
                self.origins.setdefault(name, Origin(path, place, prediction.id))
            yield path, place, prediction

    def take(self, located: Iterable[LocatedPrediction]) -> None:
        super().take(self._noted(located))

    def take_as_it_is(self, path: Path, kind: type[Prediction]) -> bool:
        return False

    def unknown(self, name: str) -> str:
        return f"no item of the benchmark has the id {name!r:.200}"


def _made_on(files: Sequence[Path]) -> set[str]:
    """An uploaded manifest is not trusted to say which items, rules or paths apply."""
    names = set()
    for path in files:
        if path.name == runs.MANIFEST:
            names.add(runs.read_run_manifest(path.parent).benchmark_id)
        elif path.name == MANIFEST:
            manifest = read_benchmark_manifest(path.parent)
            names |= {manifest.id, str(manifest.notes.get(EDITION_NOTE, manifest.id))}
    return names


def _is_named(served: Served, made_on: set[str]) -> bool:
    return not made_on.isdisjoint(served.names)


def _in_order_of_trial(served: Sequence[Served], made_on: set[str]) -> list[Served]:
    """The latest first, each set of items once. Only those that the upload names, if it names any."""
    named = [each for each in served if _is_named(each, made_on)]
    distinct: dict[str, Served] = {}
    for each in reversed(named or served):
        distinct.setdefault(each.edition.record.benchmark_id, each)
    return list(distinct.values())


def _read_against_first_fit(
    benchmark: Benchmark, trials: Sequence[Served], files: Sequence[Path], scratch: Path
) -> tuple[_UploadSpool, Served]:
    """Files may quote their questions, or go by the order of the items, so today's benchmark will not always do."""
    failures: list[tuple[int, ScenegaugeError]] = []
    for number, served in enumerate(trials):
        edition = served.edition
        items = benchmark
        if edition.record.benchmark_id != benchmark.id:
            items = open_benchmark(edition.folder)
        spool = _UploadSpool(items, scratch / f"predictions-{number}.jsonl", OpaqueIds(benchmark))
        try:
            take_files(spool, files, ReadOptions(is_upload=True))
        except ScenegaugeError as error:
            failures.append((len(spool.origins), error))
            continue
        # An earlier edition must not pass merely by lacking the item that is at fault.
        if not failures or spool.origins.keys() <= edition.ids:
            return spool, served
    # The reading that got furthest was against the right edition.
    raise max(failures, key=lambda each: each[0])[1]


def _prediction_files(files: Sequence[Path]) -> list[Path]:
    if not files:
        raise ScenegaugeError("The uploaded files are missing from the site's data folder.")
    found = [path for path in files if path.name not in _NO_PREDICTIONS]
    if not found:
        raise InputError(files[0], f"holds no prediction; send a run's {runs.PREDICTIONS}")
    return found


def _media_run_on(files: Sequence[Path]) -> list[int]:
    records = [read_asked(path.parent) for path in files if path.name == ASKED]
    return [digest for each in records if each for digest in each.items.media.tolist()]


def read_upload(
    benchmark: Benchmark, contest: Contest, digests: ItemDigests, folder: Path, scratch: Path
) -> Upload:
    """`digests` are those of all the benchmark's items."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = _prediction_files(files)
    made_on = _made_on(files)
    served = [
        each for each in contest.served if each.edition.record.suite == benchmark.manifest.suite
    ]
    if not served:
        raise ScenegaugeError(_OTHER_BENCHMARK)
    trials = _in_order_of_trial(served, made_on)
    spool, fitting = _read_against_first_fit(benchmark, trials, paths, scratch)
    if not spool.origins:
        raise InputError(paths[0], "holds no prediction")
    if made_on and not spool.opaque.seen and not _is_named(fitting, made_on):
        raise ScenegaugeError(_OTHER_BENCHMARK)
    if not spool.opaque.seen:
        served = [
            each for each in served if each.edition.record.build == fitting.edition.record.build
        ]
    clues = UploadClues(spool.origins.keys(), made_on, spool.opaque.handouts, _media_run_on(files))
    asked = asked_items(digests, served, clues)

    scored = contest.scored_rows(digests)
    offsets = np.full(len(benchmark), ABSENT)
    for row in scored[asked.perhaps[scored]].tolist():
        row_then = spool.benchmark.index.row_of.get(benchmark.index.ids[row])
        if row_then is not None:
            offsets[row] = spool.lines.offsets[row_then]
    if (offsets == ABSENT).all():
        raise ScenegaugeError("The upload answers none of the items that are scored.")
    unsure = int(((offsets != ABSENT) & ~asked.surely).sum())
    offsets[~asked.surely] = ABSENT
    lines = LineIndex(spool.lines.path, offsets, np.zeros(len(benchmark), np.int64))
    predictions = Predictions(benchmark, paths[0], lines, scored, whole=True, model="")
    return Upload(predictions, spool.origins, int((~asked.perhaps[scored]).sum()), unsure)
