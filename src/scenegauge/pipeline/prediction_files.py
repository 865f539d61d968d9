"""Files of predictions, read in whichever format they have: a suite's, or our own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.jobs import LocatedPrediction, ReadJob, Submission
from scenegauge.benchmark.records import Prediction
from scenegauge.benchmark.suite import Suite, suite_of
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject, convert, id_text, parse_json, read_records
from scenegauge.core.settings import changed_names
from scenegauge.formats.questions.result_fields import ResultFields
from scenegauge.pipeline.spool import Spool, own_fields

_ENDINGS = re.compile(r"(\.(jsonl?|ndjson|[ct]sv|txt|xlsx|gz|xz|zip))+$", re.IGNORECASE)
_DATED_LOG = re.compile(r"[\d_T.-]+_samples_.+")  # lmms-eval's, in a folder named after the model
_PLAIN_NAMES = ("predictions", "results", "samples", "responses", "data")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    fields: ResultFields = field(default_factory=ResultFields)
    answered_only: bool = False
    is_upload: bool = False  # to a leaderboard, from someone who may not see the benchmark

    def refuse_fields(self, path: Path, why: str) -> None:
        for name in changed_names(self.fields, ResultFields()):
            raise InputError(path, f"{why}, so the setting {name} has no effect; leave it out")


USUAL_OPTIONS = ReadOptions()


def _text_fields(kind: type[Prediction]) -> list[str]:
    return [each.name for each in msgspec.structs.fields(kind) if each.type in (str, str | None)]


def _with_text_for_numbers(record: JsonObject, text_fields: Sequence[str]) -> None:
    """Data frames write the reply "3" and the id "12" as numbers."""
    if "id" in record:
        record["id"] = id_text(record["id"])
    for name in text_fields:
        if type(record.get(name)) in (int, float):
            record[name] = str(record[name])


def own_records(path: Path, kind: type[Prediction]) -> Iterator[LocatedPrediction]:
    fields = own_fields(kind)
    text_fields = [name for name in _text_fields(kind) if name in fields]
    records: Iterable[tuple[str | int, Any]]
    if path.is_dir():
        path = path / runs.PREDICTIONS
        records = (
            (number, parse_json(line, path, number)) for number, _, line in runs.whole_lines(path)
        )
    else:
        records = read_records(path)
    for place, record in records:
        if isinstance(record, dict):
            _with_text_for_numbers(record, text_fields)
        prediction = convert(record, kind, path, place)
        if prediction.status == "ok" and record.keys().isdisjoint(fields):
            raise InputError(
                path,
                f"the prediction has none of this suite's fields ({', '.join(fields)})",
                place,
            )
        yield path, place, prediction


def _accepted(suite: Suite) -> str:
    own = f"a run's folder, or its {runs.PREDICTIONS}"
    return f"The {suite.name} suite accepts {'; '.join([own, *suite.submission_formats])}"


def _own_file(path: Path, suite: Suite) -> Iterator[LocatedPrediction]:
    """A fault in the very first record suggests another format."""
    if path.is_dir() and not (path / runs.PREDICTIONS).is_file():
        cause = f"holds no {runs.PREDICTIONS} and no submission of the {suite.name} suite"
        raise InputError(path, f"{cause}. {_accepted(suite)}")
    records = own_records(path, suite.prediction_type)
    try:
        yield from islice(records, 1)
    except InputError as error:
        raise InputError(error.path, f"{error.cause}. {_accepted(suite)}", error.place) from None
    yield from records


def take_files(spool: Spool, paths: Sequence[Path], options: ReadOptions) -> Submission:
    """Put the files' predictions into `spool`, and return what else they say."""
    benchmark = spool.benchmark
    suite = suite_of(benchmark)
    submission = suite.read_submission(paths, benchmark)
    if submission is not None:
        options.refuse_fields(paths[0], f"is in a format of the {suite.name} suite")
        spool.take((paths[0], None, prediction) for prediction in submission.predictions)
        return submission
    knows_order = not options.is_upload or suite.truth_is_public(benchmark)
    job = ReadJob(options.fields, spool.own_id, _accepted(suite), options.is_upload, knows_order)
    reader = suite.result_reader(benchmark, job)
    for path in paths:
        if (path / runs.PREDICTIONS).is_file() and not runs.is_run(path):
            path = path / runs.PREDICTIONS
        if reader is None or path.is_dir():
            options.refuse_fields(path, "is read in our own format")
            if not spool.take_as_it_is(path, suite.prediction_type):
                spool.take(_own_file(path, suite))
        else:
            spool.take(reader.read(path))
    if reader is None:
        return Submission(())
    if any(map(runs.is_run, paths)):  # the files do not speak for all
        return replace(reader.submission(), item_ids=None)
    return reader.submission()


def model_named_by(path: Path) -> str:
    """For predictions that name no model: the file's name, or its folder's where that says more."""
    if path.name == runs.PREDICTIONS and runs.is_run(path.parent):
        with suppress(InputError):
            return runs.read_run_manifest(path.parent).model
    name = _ENDINGS.sub("", path.name) or path.name
    if _DATED_LOG.fullmatch(name) and path.parent.name:
        return path.parent.name
    if name.lower() in _PLAIN_NAMES:
        return f"{path.parent.name}/{name}"
    return name
