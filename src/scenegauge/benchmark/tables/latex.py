"""A table as LaTeX that needs only booktabs. It is no float, so the paper gives it its caption.

Without graphicx nothing can be scaled. A table that is too wide or too long for the plain article
class, whose page is among the narrowest, is therefore set as several, one below the other.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from scenegauge.benchmark.tables.latex_text import escaped, printed, unspellable
from scenegauge.benchmark.tables.record import (
    ResultCell,
    ResultColumn,
    ResultRow,
    ResultsTable,
    headings,
)
from scenegauge.core.notices import warn

_FIRST_LINE = r"% Written by scenegauge compare. It needs \usepackage{booktabs}."
SIGNATURE = re.escape(_FIRST_LINE) + ".*"

_PAGE_PT = 345
_GAP_PT = 6  # between columns
_NAME_PT = (72, 130)  # the least and the most that names are given, if they need it
_MOST_LINES = 44  # in the body of one tabular
_HEADER_LINES = 4
_TITLE_LETTERS = 5  # a title's lines are no longer than this, or than its longest word
_PIECE_PT = 62  # the most that is set without a place to break
# Of Computer Modern at 8 pt, rounded up.
_LETTER_PT = {
    **dict.fromkeys(" .,:;'!|()[]ijlft-", 3.0),
    **dict.fromkeys("rsI", 3.4),
    **dict.fromkeys("0123456789acegoz/", 4.3),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZw&+<>=@", 6.6),
    **dict.fromkeys("mMW%#", 8.8),
}
_OTHER_LETTER_PT = 4.8
_BOLD = 1.16
_SMALL = 0.82  # intervals and marks
_ARROWS = {"up": r"\,$\uparrow$", "down": r"\,$\downarrow$", None: ""}
_ARROW_PT = 6
_SETUP = (
    rf"\begingroup\footnotesize\setlength{{\tabcolsep}}{{{_GAP_PT / 2:g}pt}}",
    r"\def\sgTitle#1{\begin{tabular}[b]{@{}c@{}}#1\end{tabular}}%",
    r"\def\sgInterval#1#2{\begin{tabular}[t]{@{}c@{}}#1\\[-2pt]\fontsize{6}{7}\selectfont#2\end{tabular}}%",
)


def _width_pt(text: str) -> float:
    return sum(_LETTER_PT.get(letter, _OTHER_LETTER_PT) for letter in printed(text))


def _marks_pt(marks: Sequence[str]) -> float:
    return _SMALL * _width_pt(",".join(marks))


def _pieces(word: str) -> list[str]:
    """A name such as `hf:Qwen/Qwen2.5-VL` has no space, so a line may end after any of its signs."""
    if _width_pt(word) <= _PIECE_PT:
        return [word]
    pieces = [""]
    for letter in word:
        if pieces[-1].endswith(tuple("/:_-")) or _width_pt(pieces[-1] + letter) > _PIECE_PT:
            pieces.append("")
        pieces[-1] += letter
    return pieces


def _breakable(text: str) -> str:
    return " ".join(r"\allowbreak{}".join(map(escaped, _pieces(word))) for word in text.split())


def _title_lines(title: str) -> list[str]:
    words = [piece for word in title.split() for piece in _pieces(word)]
    if words != title.split():
        return words
    return textwrap.wrap(title, max(_TITLE_LETTERS, *map(len, words)), break_on_hyphens=False)


def _column_pt(table: ResultsTable, position: int) -> float:
    column = table.columns[position]
    widths = [_width_pt(line) for line in _title_lines(column.title)]
    widths[-1] += _ARROW_PT * bool(column.arrow)
    for row in table.rows:
        cell = row.cells[position]
        widths.append(_BOLD * _width_pt(cell.text) + _marks_pt(cell.marks))
        if table.shows_intervals:
            widths.append(_SMALL * _width_pt(cell.bounds))
    return max(widths) + _GAP_PT


def _span_pt(table: ResultsTable, positions: Sequence[int]) -> float:
    """Of some neighbouring columns, which a long heading may widen."""
    total = 0.0
    for over, under in groupby(positions, lambda position: table.columns[position].over):
        own = sum(_column_pt(table, position) for position in under)
        total += max(own, _width_pt(over) + _GAP_PT)
    return total


def _name_pt(row: ResultRow) -> float:
    return _width_pt(row.name) + _marks_pt(row.marks)


def _kept_together(table: ResultsTable, room_pt: float) -> Iterator[list[int]]:
    """The columns under one heading, where they fit; any other column alone."""
    every = range(len(table.columns))
    for over, under in groupby(every, lambda position: table.columns[position].over):
        positions = list(under)
        if over and _span_pt(table, positions) <= room_pt:
            yield positions
        else:
            yield from ([position] for position in positions)


def _panels(table: ResultsTable, room_pt: float) -> list[list[int]]:
    panels: list[list[int]] = []
    for positions in _kept_together(table, room_pt):
        if panels and _span_pt(table, panels[-1] + positions) <= room_pt:
            panels[-1] += positions
        else:
            panels.append(positions)
    return panels


def _layout(table: ResultsTable) -> tuple[list[list[int]], float]:
    """The columns of each tabular, and the room that is left for names. Names wrap to spare a tabular."""
    longest_pt = max(_width_pt("Model"), *map(_name_pt, table.rows))
    tight, roomy = (_panels(table, _PAGE_PT - min(longest_pt, given)) for given in _NAME_PT)
    panels = min(roomy, tight, key=len)
    return panels, _PAGE_PT - max(_span_pt(table, panel) for panel in panels)


def _lines(table: ResultsTable, row: ResultRow, room_pt: float) -> int:
    name_lines = 1
    if _name_pt(row) > room_pt:
        name_lines += int(1.3 * _name_pt(row) / room_pt)  # lines do not break at their very end
    return max(name_lines, 1 + table.shows_intervals)


def _row_blocks(table: ResultsTable, room_pt: float) -> Iterator[list[ResultRow]]:
    block: list[ResultRow] = []
    lines = 0
    for row in table.rows:
        needed = _lines(table, row, room_pt)
        if block and lines + needed > _MOST_LINES:
            yield block
            block = []
            lines = 0
        block.append(row)
        lines += needed
    yield block


def _marks(marks: Sequence[str]) -> str:
    if not marks:
        return ""
    return rf"\textsuperscript{{{','.join(marks)}}}"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _title(column: ResultColumn) -> str:
    lines = [escaped(line) for line in _title_lines(column.title)]
    lines[-1] += _ARROWS[column.arrow]
    if len(lines) == 1:
        return lines[0]
    return r"\sgTitle{" + r"\\".join(lines) + "}"


def _header(columns: Sequence[ResultColumn]) -> Iterator[str]:
    if any(column.over for column in columns):
        spans = [""]
        rules = []
        first = 2
        for over, count in headings(columns):
            spans.append(rf"\multicolumn{{{count}}}{{c}}{{{escaped(over)}}}")
            if over:
                rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
            first += count
        yield _line(spans)
        yield " ".join(rules)
    yield _line(["Model", *map(_title, columns)])


def _signed(numbers: str) -> str:
    return re.sub(r"(?<!e)-", "$-$", escaped(numbers))


def _figure(cell: ResultCell, with_interval: bool) -> str:
    text = _signed(cell.text)
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    text += _marks(cell.marks)
    if with_interval and cell.bounds:
        return rf"\sgInterval{{{text}}}{{{_signed(cell.bounds)}}}"
    return text


def _name(row: ResultRow, room_pt: float) -> str:
    if _name_pt(row) <= room_pt:
        return escaped(row.name) + _marks(row.marks)
    return rf"\raggedright {_breakable(row.name)}{_marks(row.marks)}"


def _body(
    rows: Sequence[ResultRow], panel: Sequence[int], with_intervals: bool, room_pt: float
) -> Iterator[str]:
    for _, alike in groupby(rows, lambda row: row.kind == "model"):
        yield r"\midrule"
        for row in alike:
            figures = [_figure(row.cells[position], with_intervals) for position in panel]
            yield _line([_name(row, room_pt), *figures])


def _tabulars(table: ResultsTable) -> Iterator[str]:
    panels, room_pt = _layout(table)
    panel_lines = _HEADER_LINES + sum(_lines(table, row, room_pt) for row in table.rows)
    if len(panels) * panel_lines > _HEADER_LINES + _MOST_LINES:
        warn("the table may be longer than a page; outside a float it can go on to the next")
    names = "l"
    if any(_name_pt(row) > room_pt for row in table.rows):
        # As wide as the document's own page allows.
        figures_pt = round(_PAGE_PT - room_pt)
        names = rf"p{{\dimexpr\textwidth-{figures_pt}pt\relax}}"
    for panel in panels:
        for rows in _row_blocks(table, room_pt):
            yield rf"\noindent\begin{{tabular}}{{@{{}}{names}{'c' * len(panel)}@{{}}}}"
            yield r"\toprule"
            yield from _header([table.columns[position] for position in panel])
            yield from _body(rows, panel, table.shows_intervals, room_pt)
            yield r"\bottomrule"
            yield r"\end{tabular}\par\vspace{4pt}"


def _notes(table: ResultsTable) -> Iterator[str]:
    notes = [rf"{_marks([mark])}\,{_breakable(text)}" for mark, text in table.footnotes.items()]
    notes += map(escaped, [" ".join(table.legend), *table.cautions])
    yield r"\scriptsize\raggedright"
    for note in notes:
        yield rf"{note}\par"


def write(table: ResultsTable) -> str:
    for name in (*(row.name for row in table.rows), *(each.full_title for each in table.columns)):
        if foreign := unspellable(name):
            warn(
                f"pdfLaTeX has no {foreign[0]} of {name!r}, and will print its code point; "
                "use XeLaTeX with a font that has it, or give another --name"
            )
    return "\n".join([_FIRST_LINE, *_SETUP, *_tabulars(table), *_notes(table), r"\endgroup", ""])
