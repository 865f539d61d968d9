"""Tables that give class numbers their names: ScanNet's label table, and the lists that users write."""

import re
from dataclasses import dataclass
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text
from scenegauge.core.jsonio import parse_json
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.formats.tables.csv_table import possible_headers, read_table

_NYU40 = """none, wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, blinds,
    desk, shelf, curtain, dresser, pillow, mirror, floor mat, clothes, ceiling, books, refrigerator, television, paper,
    towel, shower curtain, box, whiteboard, person, nightstand, toilet, sink, lamp, bathtub, bag, otherstructure,
    otherfurniture, otherprop"""
NYU40 = tuple(name.strip() for name in _NYU40.split(","))
_NUMBER_COLUMNS = ("id", "index", "class_id", "label_id", "number", "value", "label", "class")
_NAME_COLUMNS = ("category", "name", "class_name", "label_name", "class", "label")
_PADDING = " \t\"'\u200b\xa0\ufeff,;"
_CONTROL_CODES = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f]")
_NUMBER_FIRST = re.compile(
    r"""["']?(?P<number>-?\d{1,18})(?:\.0*)?["']?(?:\s*[,;:=|]\s*|\s+)(?P<name>.+)"""
)
_NUMBER_LAST = re.compile(r"""(?P<name>.+?)(?:\s*[,;:=|]\s*|\s+)["']?(?P<number>-?\d{1,18})""")


@dataclass(frozen=True, slots=True)
class LabelTable:
    by_raw_label: dict[str, str]  # -> category
    # -> category; ids repeat in the table, and the first row is the plain one.
    by_id: dict[int, str]


def read_label_table(path: Path) -> LabelTable:
    """`scannetv2-labels.combined.tsv`, or the table of version 1, which has no `raw_category`."""
    table = LabelTable({}, {})
    for row in read_table(path, ("id", "category"), MAX_SETTINGS_BYTES):
        category = row.text("category") or row.text("raw_category")
        table.by_raw_label.setdefault(row.text("raw_category") or category, category)
        table.by_id.setdefault(row.whole("id"), category)
    return table


@dataclass(frozen=True, slots=True)
class ClassNames:
    by_number: dict[int, str]
    numbered: bool  # false for a bare list, whose first name is class 0


def _from_json(value: object, path: Path) -> ClassNames:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return ClassNames(dict(enumerate(value)), False)
    if isinstance(value, dict) and all(type(number) is int for number in value.values()):
        return ClassNames({number: name for name, number in value.items()}, True)
    if isinstance(value, dict) and all(
        re.fullmatch(r"-?[0-9]{1,18}", k) and isinstance(v, str) for k, v in value.items()
    ):
        return ClassNames({int(number): name for number, name in value.items()}, True)
    raise InputError(
        path, 'must be a list of names, or an object such as {"1": "chair"} or {"chair": 1}'
    )


def _columns(text: str) -> tuple[str, str] | None:
    """The columns of numbers and names, if one of the first lines is a header."""
    for header in possible_headers(text):
        number = next((name for name in _NUMBER_COLUMNS if name in header.names), None)
        name = next(
            (name for name in _NAME_COLUMNS if name in header.names and name != number), None
        )
        if number and name:
            return number, name
    return None


def read_class_names(path: Path) -> ClassNames:
    """JSON, a table with a header, lines of `number name`, or a bare list with one name to a line."""
    names = _parse(read_text(path, MAX_SETTINGS_BYTES), path)
    named = {
        n: clean
        for n, name in names.by_number.items()
        if (clean := _CONTROL_CODES.sub("", name).strip())
    }
    if 2 * sum(name.isdigit() for name in named.values()) >= len(named):
        raise InputError(path, "holds no class names; expected a number and a name on each line")
    return ClassNames(named, names.numbered)


def _numbered_names(
    lines: list[tuple[int, str]], pattern: re.Pattern[str], path: Path
) -> dict[int, str] | None:
    """None unless most of the lines fit the pattern."""
    matches = [(number, pattern.fullmatch(line)) for number, line in lines]
    if 2 * sum(match is not None for _, match in matches) <= len(lines):
        return None
    if matches[0][1] is None:
        del matches[0]  # a title
    names: dict[int, str] = {}
    for line_number, match in matches:
        if match is None:
            raise InputError(path, "this line has no class number, though others do", line_number)
        name = re.split(r"[,;\t]|\s#", match["name"])[0].strip(_PADDING)
        if names.setdefault(int(match["number"]), name) != name:
            raise InputError(path, f"class {match['number']} has two names", line_number)
    return names


def _parse(text: str, path: Path) -> ClassNames:
    if text.lstrip().startswith(("[", "{")):
        return _from_json(parse_json(text.encode(), path), path)
    lines = [(number, line.strip(_PADDING)) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not lines or max(len(line) for _, line in lines) > 2000:
        raise InputError(path, "is not a list of class names")
    columns = _columns("\n".join(line for _, line in lines[:8]))
    if columns:
        rows = list(read_table(path, columns, MAX_SETTINGS_BYTES))
        return ClassNames(
            {row.whole(columns[0]): row.text(columns[1]) for row in reversed(rows)}, True
        )
    for pattern in (_NUMBER_FIRST, _NUMBER_LAST):
        names = _numbered_names(lines, pattern, path)
        if names is not None:
            return ClassNames(names, True)
    return ClassNames({index: line for index, (_, line) in enumerate(lines)}, False)
