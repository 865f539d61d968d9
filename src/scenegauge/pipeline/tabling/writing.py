"""The formats of a table, and its way into a file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scenegauge.benchmark.tables import comma_separated, html, latex, markdown
from scenegauge.benchmark.tables.record import ResultsTable
from scenegauge.core.errors import InputError, unknown_name
from scenegauge.core.limits import MEGABYTE

_LARGEST_TABLE_BYTES = 16 * MEGABYTE


@dataclass(frozen=True)
class TableFormat:
    name: str
    endings: tuple[str, ...]
    write: Callable[[ResultsTable, Path], str]  # with the folder where the text will lie
    signature: str  # a pattern for the whole of such a text


_FORMATS = (
    TableFormat(
        "markdown", ("md", "markdown"), lambda table, _: markdown.write(table), markdown.SIGNATURE
    ),
    TableFormat("latex", ("tex", "latex"), lambda table, _: latex.write(table), latex.SIGNATURE),
    TableFormat(
        "csv", ("csv",), lambda table, _: comma_separated.write(table), comma_separated.SIGNATURE
    ),
    TableFormat("html", ("html", "htm"), html.write, html.SIGNATURE),
)
_BY_ENDING = {ending: each for each in _FORMATS for ending in each.endings}


def format_named(name: str) -> TableFormat:
    if name.lower() not in _BY_ENDING:
        raise unknown_name("table format", name, [each.name for each in _FORMATS])
    return _BY_ENDING[name.lower()]


def format_of(output: Path) -> TableFormat:
    ending = output.suffix.lower().removeprefix(".")
    if ending not in _BY_ENDING:
        endings = ", ".join(f".{each.endings[0]}" for each in _FORMATS)
        names = "|".join(each.name for each in _FORMATS)
        raise InputError(output, f"does not end in one of {endings}; add --to {names}")
    return _BY_ENDING[ending]


def _is_our_table(path: Path) -> bool:
    if path.stat().st_size > _LARGEST_TABLE_BYTES:
        return False
    text = path.read_text(encoding="utf-8", errors="replace")
    return not text or any(re.fullmatch(each.signature, text, re.DOTALL) for each in _FORMATS)


def check_target(output: Path, overwrite: bool) -> None:
    """An earlier table is replaced without asking, since tables are written again as runs come in."""
    if output.is_dir():
        raise InputError(output, "is a folder; name a file for the table")
    if output.exists() and not output.is_file():
        raise InputError(output, "is no plain file; without -o the table is printed")
    if output.exists() and not overwrite and not _is_our_table(output):
        cause = "already exists, and is no table that `compare` wrote"
        raise InputError(output, f"{cause}; choose another path, or add --overwrite")
