"""CSV tables with a header, as scripts write them and as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text
from scenegauge.core.limits import GIGABYTE

_SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20
MAX_HEAD_CHARACTERS = 128_000  # `csv` refuses a longer cell
# Not a spreadsheet's error value, such as #REF!.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$|#+$)")
_PLAIN_DECIMAL_COMMA = re.compile(r'"-?(0,\d+|\d+,(\d\d?|\d{4,}))"')  # cannot be a thousands mark
_DECIMAL_POINT = re.compile(r'(^|[,"])-?\d+\.\d+([,"]|$)', re.MULTILINE)
_BLANKS = " \t\xa0\u200b\ufeff"


@dataclass(frozen=True, slots=True)
class TableRow:
    """One line. A cell that is absent reads as empty text."""

    path: Path
    line: int
    cells: dict[str, str]
    decimal_comma: bool

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        text = self.text(column).replace("\u2212", "-")
        try:
            value = float(text.replace(",", ".") if self.decimal_comma else text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text[:40]!r}, but a finite number is needed")
        return value

    def whole(self, column: str) -> int:
        value = self.number(column)
        if not value.is_integer() or abs(value) > 2**53:
            raise self.error(
                f"{column} is {self.text(column)[:40]!r}, but a whole number is needed"
            )
        return int(value)

    def error(self, cause: str) -> InputError:
        return InputError(self.path, cause, self.line)


@dataclass(frozen=True, slots=True)
class TableHeader:
    """One way to read one of a file's first lines as column names."""

    line: int  # from 0
    separator: str
    names: list[str]


def column_name(cell: str) -> str:
    return cell.strip(_BLANKS + "\"'#").lower().replace(" ", "_").replace("-", "_")


def possible_headers(text: str) -> Iterator[TableHeader]:
    """Each of the first lines under each separator. A table is known by the names in its header."""
    lines = text[:MAX_HEAD_CHARACTERS].split("\n")[:MAX_TITLE_LINES]
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            yield TableHeader(number, separator, [column_name(cell) for cell in cells])


def _find_header(text: str, required: Sequence[str], path: Path) -> TableHeader:
    least_missing = list(required)
    for header in possible_headers(text):
        missing = [name for name in required if name not in header.names]
        if not missing:
            return header
        least_missing = min(least_missing, missing, key=len)
    raise InputError(
        path,
        f"has no header with the column{'s' * (len(least_missing) > 1)} {', '.join(least_missing)}",
    )


def read_table(path: Path, required: Sequence[str], limit: int = GIGABYTE) -> Iterator[TableRow]:
    """The rows under the header that has all `required` columns. Column names are taken in lower case."""
    text = read_text(path, limit)
    found = _find_header(text, required, path)
    start = found.line
    separator = found.separator
    decimal_comma = separator != "," or bool(
        _PLAIN_DECIMAL_COMMA.search(text) and not _DECIMAL_POINT.search(text)
    )
    reader = csv.reader(
        io.StringIO(text.split("\n", start)[-1]), delimiter=separator, skipinitialspace=True
    )
    try:
        header = [column_name(cell) for cell in next(reader)]
        for name in required:
            if header.count(name) > 1:
                raise InputError(path, f"has two columns named {name}", start + 1)
        for raw in reader:
            cells = [cell.strip(_BLANKS) for cell in raw]
            line = start + reader.line_num
            if not any(cells) or _COMMENT.match(cells[0]) or cells == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    path, f"has {len(cells)} cells, but the header names {len(header)}", line
                )
            yield TableRow(path, line, dict(zip(header, cells, strict=False)), decimal_comma)
    except csv.Error as error:
        raise InputError(path, f"is not a CSV table: {error}", start + reader.line_num) from None


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For other programs to read: cells are written as they are."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    write_text(path, text.getvalue())
