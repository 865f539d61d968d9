"""CSV tables with a header, as scripts write them and as spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text
from scenegauge.core.limits import GIGABYTE
from scenegauge.formats.tables.measures import ColumnMeasure
from scenegauge.formats.tables.thousands_marks import ThousandsMarks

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
    # Metres, seconds or radians to one unit of each measured column.
    scales: Mapping[str, float] = field(default_factory=dict)

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def label(self, column: str) -> str:
        """A name, the same however its accents and blanks were encoded."""
        return unicodedata.normalize("NFKC", self.text(column))

    def number(self, column: str) -> float:
        text = self.text(column).replace("\u2212", "-")
        try:
            value = float(text.replace(",", ".") if self.decimal_comma else text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text[:40]!r}, but a finite number is needed")
        return value

    def measured(self, column: str) -> float:
        """In metres, seconds or radians."""
        return scaled(self.number(column), self.scales[column])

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
    cells: list[str] = field(default_factory=list)  # as they were written


def scaled(value: float, scale: float) -> float:
    """Divided where the scale is a fraction, so that 6064 mm is the same number as 6.064 m."""
    if scale < 1:
        return value / (1 / scale)
    return value * scale


def column_name(cell: str) -> str:
    return cell.strip(_BLANKS + "\"'#").lower().replace(" ", "_").replace("-", "_")


def possible_headers(text: str) -> Iterator[TableHeader]:
    """Each of the first lines under each separator. A table is known by the names in its header."""
    lines = text[:MAX_HEAD_CHARACTERS].split("\n")[:MAX_TITLE_LINES]
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            yield TableHeader(number, separator, [column_name(cell) for cell in cells], cells)


def has_decimal_commas(text: str, separator: str | None) -> bool:
    """Whether a comma in a number is its decimal mark."""
    if separator != ",":
        return True
    return bool(_PLAIN_DECIMAL_COMMA.search(text) and not _DECIMAL_POINT.search(text))


def _names(cells: Sequence[str], measures: Mapping[str, ColumnMeasure]) -> list[str]:
    """A measured column goes by its name without the unit, and no other column does."""
    names = ["" if name in measures else name for name in map(column_name, cells)]
    for name, measure in measures.items():
        for position, _ in measure.columns_for(name, cells):
            names[position] = name
    return names


def _scales(
    header: TableHeader, measures: Mapping[str, ColumnMeasure], path: Path
) -> dict[str, float]:
    units = {
        name: unit
        for name, measure in measures.items()
        for _, unit in measure.columns_for(name, header.cells)
    }
    for name in units:
        alike = {other: unit for other, unit in units.items() if measures[other] is measures[name]}
        if fault := measures[name].unit_fault(alike):
            raise InputError(path, fault, header.line + 1)
    return {
        name: measures[name].per_unit[unit or measures[name].usual] for name, unit in units.items()
    }


def _find_header(
    text: str, required: Sequence[str], measures: Mapping[str, ColumnMeasure], path: Path
) -> TableHeader:
    least_missing = list(required)
    for header in possible_headers(text):
        names = _names(header.cells, measures)
        missing = [name for name in required if name not in names]
        if not missing:
            return header
        least_missing = min(least_missing, missing, key=len)
    raise InputError(
        path,
        f"has no header with the column{'s' * (len(least_missing) > 1)} {', '.join(least_missing)}",
    )


def read_table(
    path: Path,
    required: Sequence[str],
    limit: int = GIGABYTE,
    measures: Mapping[str, ColumnMeasure] | None = None,
) -> Iterator[TableRow]:
    """The rows under the header that has all `required` columns. Column names are taken in lower case.

    The columns of `measures` may state a unit, which `TableRow.measured` obeys.
    """
    measures = measures or {}
    text = read_text(path, limit)
    found = _find_header(text, required, measures, path)
    scales = _scales(found, measures, path)
    yield from without_thousands_marks(_rows(path, text, found, required, measures, scales), scales)


def without_thousands_marks(
    rows: Iterable[TableRow], scales: Mapping[str, float]
) -> Iterator[TableRow]:
    """The rows, and then an error if a column in a small unit has such marks."""
    fine = [column for column, scale in scales.items() if scale < 1]
    marks = ThousandsMarks()
    row = None
    for row in rows:
        for column in fine:
            marks.see(column, row.text(column))
        yield row
    if row and (fault := marks.fault()):
        raise InputError(row.path, fault)


def _rows(
    path: Path,
    text: str,
    found: TableHeader,
    required: Sequence[str],
    measures: Mapping[str, ColumnMeasure],
    scales: Mapping[str, float],
) -> Iterator[TableRow]:
    start = found.line
    separator = found.separator
    decimal_comma = has_decimal_commas(text, separator)
    reader = csv.reader(
        io.StringIO(text.split("\n", start)[-1]), delimiter=separator, skipinitialspace=True
    )
    try:
        written = next(reader)
        header = _names(written, measures)
        again = [list(map(column_name, written)), [cell.strip(_BLANKS) for cell in written]]
        for name in (*required, *measures):
            if header.count(name) > 1:
                raise InputError(path, f"has two columns named {name}", start + 1)
        for raw in reader:
            cells = [cell.strip(_BLANKS) for cell in raw]
            line = start + reader.line_num
            if not any(cells) or _COMMENT.match(cells[0]) or cells in again:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    path, f"has {len(cells)} cells, but the header names {len(header)}", line
                )
            yield TableRow(
                path, line, dict(zip(header, cells, strict=False)), decimal_comma, scales
            )
    except csv.Error as error:
        raise InputError(path, f"is not a CSV table: {error}", start + reader.line_num) from None


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For other programs to read: cells are written as they are."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    write_text(path, text.getvalue())
