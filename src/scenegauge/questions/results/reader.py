"""Files of replies as predictions: our own lines, and the results of other tools."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from scenegauge.benchmark.jobs import LocatedPrediction, ReadJob, Submission
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import convert
from scenegauge.core.settings import RULES
from scenegauge.formats.questions.result_fields import NAME_THE_REPLY, UNSURE_REPLIES
from scenegauge.formats.questions.result_files import ResultFile
from scenegauge.formats.questions.result_rows import ReplyRow, RowReader, listed, text_of
from scenegauge.questions.records import QuestionBenchmark, Response
from scenegauge.questions.results import replies
from scenegauge.questions.results.checking import RowChecker
from scenegauge.questions.results.row_numbers import RowPlacer, row_number

_WHOLE_FLOAT = re.compile(r"(\d+)\.0+")
_ABOUT_REPLIES = {
    replies.CUT_BY_SPREADSHEET: "were {}, and count as cut off; the tool's TSV or JSON has them whole",
    replies.SEVERAL_REPLIES: "are each {} that the file has for an item",
}


class ReplyReader:
    """The `ResultReader` of question suites."""

    def __init__(
        self,
        benchmark: QuestionBenchmark,
        job: ReadJob,
        kind: type[Response],
        open_file: Callable[[Path], ResultFile | None],
    ) -> None:
        self._benchmark = benchmark
        self._job = job
        self._kind = kind
        self._own_fields = frozenset(kind.__struct_fields__)
        self._open_file = open_file
        self._checker = RowChecker(benchmark, job.is_upload)
        self._notes: list[str] = []
        self._reply_notes = Counter[str]()
        self._models: list[str] = []
        self._exported_ids: set[str] = set()
        self._exported_rules: set[str] = set()
        self._is_all_exported = True
        self._has_known_id = False

    def _position(self, name: str) -> int | None:
        return self._benchmark.index.row_of.get(self._job.item_id(name) or "")

    def _spelling(self, value: object, row: ReplyRow) -> str:
        """A data frame writes 12 as 12.0, and an import puts the task before ids that repeat."""
        given = value if isinstance(value, str) else text_of(value)
        if self._job.item_id(given):
            return given
        name = given.strip()
        if whole := _WHOLE_FLOAT.fullmatch(name):
            name = whole[1]
        choices = (name, *(f"{task.value}:{name}" for task in row.tasks))
        return next(filter(self._job.item_id, choices), name)

    def _id(self, path: Path, row: ReplyRow) -> str | None:
        given = row.ids or [each for each in row.numbers if row_number(each.value) is None]
        if not given:
            return None
        names = {self._spelling(each.value, row): each.field for each in given}
        known = list(filter(self._job.item_id, names))
        if len(known) > 1:
            fields = " and ".join(names[name] for name in known)
            cause = f"the fields {fields} name different items; choose one with --set id_field=NAME"
            raise InputError(path, cause, row.place)
        return (known or list(names))[0]

    def _lacks_reply(self, row: ReplyRow) -> bool:
        """A failure needs none, and a plug-in's prediction may have fields of its own in its place."""
        if row.reply is not None or row.cells.get("error"):
            return False
        if replies.stated_status(row) not in ("", "ok"):
            return False
        given = row.cells.keys() - {"id", "status", "error"}
        if self._kind is Response and not given <= self._own_fields:
            return True
        return given.isdisjoint(self._own_fields)

    def _no_reply(self, file: ResultFile, row: ReplyRow, field: str | None) -> InputError:
        lack = f"no field {field}" if field else "no reply under a usual name"
        cause = (
            f"the prediction has none of this suite's fields: it has {lack}, and {listed(row.cells)}; "
            f"{NAME_THE_REPLY}"
        )
        if field is None:
            cause += f". {self._job.accepted}"
        return InputError(file.path, cause, row.place)

    def _predictions(
        self, file: ResultFile, row: ReplyRow, name: str
    ) -> Iterator[LocatedPrediction]:
        """None for an item that our export lists as missing."""
        is_table = file.layout == "table"
        is_exported = replies.is_exported(row)
        if is_exported:
            self._exported_ids.add(name)
            self._exported_rules.add(text_of(row.cells.get("rules")))
        else:
            self._is_all_exported = False
        if is_exported and replies.stated_status(row) == "missing":
            if not self._job.item_id(name):  # to be refused by its id
                yield file.path, row.place, self._kind(id=name, status="failed")
            return
        try:
            fields = replies.prediction_fields(row, self._own_fields, is_table)
        except ScenegaugeError as error:
            raise InputError(file.path, str(error), row.place) from None
        prediction = convert(fields | {"id": name}, self._kind, file.path, row.place)
        if prediction.note in _ABOUT_REPLIES:
            self._reply_notes[str(prediction.note)] += 1
        yield file.path, row.place, prediction

    def _with_id(self, file: ResultFile, row: ReplyRow, name: str) -> Iterator[LocatedPrediction]:
        position = self._position(name)  # the pipeline refuses an unknown id
        if position is None and file.layout == "keyed" and not self._has_known_id:
            # Any JSON object can pass for replies by id.
            cause = f"no item has the id {name!r:.80}, so this may be no file of replies"
            raise InputError(file.path, f"{cause}. {self._job.accepted}", row.place)
        self._has_known_id |= position is not None
        if position is not None:
            self._checker.check(file.path, row, name, position)
        return self._predictions(file, row, name)

    def _without_ids(self, file: ResultFile, rows: list[ReplyRow]) -> Iterator[LocatedPrediction]:
        if not self._job.knows_order:
            cause = (
                "it has no id, and this board goes by ids alone: give each reply its item's `id`"
            )
            raise InputError(file.path, cause, rows[0].place)
        placed = RowPlacer(file.path, rows, self._checker).place()
        self._notes.append(placed.note)
        for row, position in zip(rows, placed.positions, strict=True):
            yield from self._predictions(file, row, self._benchmark.index.ids[position])

    def _note_fields(self, path: Path, reader: RowReader) -> None:
        if reader.unmet:
            raise InputError(
                path, f"has no field {min(map(str, reader.unmet))}, which a setting names"
            )
        field = reader.reply_field
        if reader.passed_over:
            others = " or ".join(reader.passed_over)
            self._notes.append(
                f"Replies were taken from the field {field}, not {others}; --set reply_field=NAME chooses another."
            )
        elif field in UNSURE_REPLIES or self._job.fields.reply_field:
            self._notes.append(f"Replies were taken from the field {field}.")

    def read(self, path: Path) -> Iterator[LocatedPrediction]:
        file = self._open_file(path)
        if file is None:
            raise InputError(path, f"is in no known format. {self._job.accepted}")
        reader = RowReader(file, self._job.fields)
        model = file.model
        without_ids = []
        for row in reader.rows():
            if self._lacks_reply(row):
                raise self._no_reply(file, row, reader.reply_field)
            if model is None and row.models and isinstance(row.models[0].value, str):
                model = row.models[0].value
            name = self._id(path, row)
            if name is None:
                without_ids.append(row)
            else:
                yield from self._with_id(file, row, name)
            if len(without_ids) > len(self._benchmark):
                cause = f"has more rows without an id than the benchmark has items ({len(self._benchmark):,})"
                raise InputError(path, f"{cause}; are these replies to another?")
        if without_ids:
            yield from self._without_ids(file, without_ids)
        self._note_fields(path, reader)
        if model:
            self._models.append(" ".join(model.split())[-200:])

    def submission(self) -> Submission[Response]:
        notes = list(dict.fromkeys(self._notes))
        for note, count in self._reply_notes.items():
            notes.append(f"{count:,} replies {_ABOUT_REPLIES[note].format(note)}.")
        if ignored := self._job.fields.ignored():
            notes.append(
                f"These fields were not checked against the benchmark: {', '.join(ignored)}."
            )
        model = " + ".join(dict.fromkeys(self._models)) or None
        if not self._is_all_exported:
            return Submission((), model=model, notes=notes)
        # Our export lists every item that its run set out to answer.
        rules = next((each for each in RULES if self._exported_rules == {each}), None)
        return Submission((), frozenset(self._exported_ids), model, notes, rules)
