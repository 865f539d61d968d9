"""A table as CSV: unrounded numbers, and in the last column what the marks of its row say."""

import csv
import io

from scenegauge.benchmark.tables.record import ResultCell, ResultRow, ResultsTable
from scenegauge.formats.tables.spreadsheet import as_cell

SIGNATURE = r"Model,[^\n]*,Notes\n.*"


def _numbers(cell: ResultCell, with_interval: bool) -> list[float | None]:
    numbers: list[float | None] = [None, None, None]
    if cell.estimate is not None:
        numbers = [cell.estimate.value, cell.estimate.low, cell.estimate.high]
    if with_interval:
        return numbers
    return numbers[:1]


def _notes(table: ResultsTable, row: ResultRow) -> str:
    notes = [table.footnotes[mark] for mark in row.marks]
    for column, cell in zip(table.columns, row.cells, strict=True):
        notes += [f"{column.full_title}: {table.footnotes[mark]}" for mark in cell.marks]
    return " ".join([*notes, *table.cautions])


def write(table: ResultsTable) -> str:
    endings = [""]
    if table.shows_intervals:
        endings += [" low", " high"]
    titles = [column.full_title + ending for column in table.columns for ending in endings]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_cell, ["Model", *titles, "Notes"]))
    for row in table.rows:
        numbers = [each for cell in row.cells for each in _numbers(cell, table.shows_intervals)]
        writer.writerow(map(as_cell, (row.name, *numbers, _notes(table, row))))
    return text.getvalue()
