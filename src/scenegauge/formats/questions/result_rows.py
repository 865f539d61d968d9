"""A record of results as an id, a reply, and what it states about its question."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, NamedTuple

from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonObject, id_text
from scenegauge.formats.questions import result_fields as known
from scenegauge.formats.questions.result_fields import ResultFields
from scenegauge.formats.questions.result_files import Place, ResultFile
from scenegauge.formats.tables.csv_table import column_name

_NOTHING = {"", "nan", "none", "null", "na", "n/a", "#n/a", "-", "[]"}
_ROLES = {
    "ids": known.IDS,
    "numbers": known.ROW_NUMBERS,
    "questions": known.QUESTIONS,
    "prompts": known.PROMPTS,
    "scenes": known.SCENES,
    "videos": known.VIDEOS,
    "options": known.OPTIONS,
    "truths": (*known.TRUTHS, "answer"),
    "tasks": known.TASKS,
    "models": known.MODELS,
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_ONE_WORD = re.compile(r"[!-~]+")


class Stated(NamedTuple):
    """A value, and the field that holds it."""

    field: str
    value: Any


@dataclass(slots=True)
class ReplyRow:
    place: Place
    cells: JsonObject  # all its fields, by plain name
    reply: Stated | None
    ids: Sequence[Stated] = ()
    numbers: Sequence[Stated] = ()  # that may only count rows
    questions: Sequence[Stated] = ()
    prompts: Sequence[Stated] = ()
    scenes: Sequence[Stated] = ()
    videos: Sequence[Stated] = ()
    options: Sequence[Stated] = ()
    truths: Sequence[Stated] = ()
    tasks: Sequence[Stated] = ()
    models: Sequence[Stated] = ()


def is_blank(value: object) -> bool:
    """Nothing, as JSON, a data frame or a spreadsheet spells it."""
    if isinstance(value, str):
        return value.strip().lower() in _NOTHING
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or value == []


def text_of(value: object) -> str:
    return str(id_text(value)).strip()


def _says_something(role: str, value: object) -> bool:
    """A prompt of one word is a template's name, or a file's."""
    if role == "prompts" and not isinstance(value, list | dict) and _ONE_WORD.fullmatch(str(value)):
        return False
    return not is_blank(value)


def _plain(record: JsonObject) -> JsonObject:
    return {column_name(name): value for name, value in record.items()}


def _at(cells: JsonObject, name: str) -> Stated | None:
    if name in cells:
        return Stated(name, cells[name])
    head, _, rest = name.partition(".")
    if isinstance(cells.get(head), dict) and (found := _at(_plain(cells[head]), rest)):
        return Stated(name, found.value)
    return None


def _documents(cells: JsonObject) -> Iterator[JsonObject]:
    """Where a sample of lmms-eval keeps its question: in `doc`, or in the value of a metric."""
    if isinstance(cells.get("doc"), dict):
        yield _plain(cells["doc"])
    elif "filtered_resps" in cells or "resps" in cells:
        yield from (_plain(each) for each in cells.values() if isinstance(each, dict))


class RowReader:
    """Reads one file's records. The first that has a reply settles which field holds them all."""

    def __init__(self, file: ResultFile, fields: ResultFields) -> None:
        self._file = file
        self._id_field = fields.id_field and column_name(fields.id_field)
        self._named_reply = fields.reply_field and column_name(fields.reply_field)
        self._ignored = set(fields.ignored())
        self.reply_field = self._named_reply
        self._better: set[str] = set()
        self.passed_over: list[str] = []  # other fields that look like replies
        self.unmet = {self._id_field, self._named_reply, *self._ignored} - {None, ""}

    def _settle_reply(self, cells: JsonObject) -> None:
        self.reply_field = known.reply_field(cells)
        if self.reply_field:
            self._better = known.better_replies(self.reply_field)
        others = set(known.REPLIES) - {self.reply_field, *known.SAMPLE_REPLIES}
        self.passed_over = [name for name in cells if name in others]

    def _kept(self, cells: JsonObject) -> JsonObject:
        if not self._ignored:
            return cells
        self.unmet -= self._ignored & cells.keys()
        return {name: value for name, value in cells.items() if name not in self._ignored}

    def _statements(self, cells: JsonObject) -> dict[str, list[Stated]]:
        found: dict[str, list[Stated]] = {}
        for table in (cells, *map(self._kept, _documents(cells))):
            for name, value in table.items():
                role = _ROLE_OF.get(name)
                is_reply = table is cells and name == self.reply_field
                if role and not is_reply and _says_something(role, value):
                    found.setdefault(role, []).append(Stated(name, value))
            if "a" in table and "b" in table:
                lettered = {name: table[name] for name in ascii_lowercase if name in table}
                found.setdefault("options", []).append(Stated("a", lettered))
        # Beside a field that is surely the truth, `answer` may be what a tool read from the reply.
        sure = [each for each in found.get("truths", ()) if each.field != "answer"]
        if sure:
            found["truths"] = sure
        return found

    def _row(self, place: Place, record: JsonObject) -> ReplyRow:
        cells = self._kept(_plain(record))
        if not self.reply_field:
            self._settle_reply(cells)
        if better := self._better.intersection(cells):
            raise ScenegaugeError(
                f"it has the field {min(better)}, but earlier records have only {self.reply_field}; "
                f"{known.NAME_THE_REPLY}"
            )
        reply = _at(cells, self.reply_field) if self.reply_field else None
        if reply and self._named_reply:
            self.unmet.discard(reply.field)
        row = ReplyRow(place, cells, reply, **self._statements(cells))
        if self._id_field:
            given = _at(cells, self._id_field)
            if given is None:
                raise ScenegaugeError(f"has no field {self._id_field}; {listed(cells)}")
            self.unmet.discard(given.field)
            row.ids = [given]
        for name in self._file.repeated:
            if name in _ROLE_OF or name in (self.reply_field, self._id_field):
                raise ScenegaugeError(f"the table has two columns named {name}")
        return row

    def rows(self) -> Iterator[ReplyRow]:
        for place, record in self._file.records:
            try:
                if not isinstance(record, dict):
                    raise ScenegaugeError("expected an object with an id and a reply")
                row = self._row(place, record)
            except ScenegaugeError as error:
                raise InputError(self._file.path, str(error), place) from None
            yield row


def listed(cells: JsonObject) -> str:
    return f"its fields are {', '.join(filter(None, cells)) or 'none':.300}"
