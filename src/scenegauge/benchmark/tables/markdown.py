"""A table in GitHub's Markdown."""

import re
from collections.abc import Sequence

from scenegauge.benchmark.tables.record import ResultCell, ResultsTable

_LAST_LINE = "<!-- scenegauge compare -->"
SIGNATURE = rf"\| Model .*\n{_LAST_LINE}\n"
# An underscore within a word means nothing, and names stay easier to read without its backslash.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _SPECIAL.sub(r"\\\g<0>", text)


def _marks(marks: Sequence[str]) -> str:
    if not marks:
        return ""
    return f"<sup>{','.join(marks)}</sup>"


def _cell(cell: ResultCell, with_interval: bool) -> str:
    text = cell.text
    if cell.is_best:
        text = f"**{text}**"
    if with_interval:
        text = f"{text} {cell.bounds}".strip()
    return text + _marks(cell.marks)


def _line(cells: Sequence[str], widths: Sequence[int]) -> str:
    name, *figures = cells
    padded = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
    return f"| {' | '.join(padded)} |"


def write(table: ResultsTable) -> str:
    header = ["Model", *(_escaped(each.full_title) + each.arrow_text for each in table.columns)]
    body = []
    for row in table.rows:
        cells = [_cell(cell, table.shows_intervals) for cell in row.cells]
        body.append([_escaped(row.name) + _marks(row.marks), *cells])
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rule = [":".ljust(widths[0], "-"), *(":".rjust(width, "-") for width in widths[1:])]
    grid = "\n".join(_line(cells, widths) for cells in (header, rule, *body))
    footnotes = [f"{_marks([mark])} {_escaped(text)}" for mark, text in table.footnotes.items()]
    legend = _escaped(" ".join(table.legend))
    cautions = map(_escaped, table.cautions)
    return "\n\n".join([grid, *footnotes, legend, *cautions, _LAST_LINE]) + "\n"
