"""The cells of an xlsx workbook."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scenegauge.core.errors import InputError
from scenegauge.core.files import is_zip, open_zip
from scenegauge.core.jsonio import id_text
from scenegauge.core.limits import GIGABYTE, MEGABYTE, spoken_size

# A date stays one, since a spreadsheet may have made it from text such as "3-4".
Cell = str | datetime.date | datetime.time | datetime.timedelta
NumberedRow = tuple[int, list[Cell]]

MAX_CELLS = 20_000_000  # with the empty ones before the last of each row
_MAX_ROWS = 1_048_576  # the format's own limit
_MAX_EXPANSION = 200  # real sheets unpack to 5 to 30 times their size
_ALWAYS_ALLOWED_BYTES = 64 * MEGABYTE


def is_workbook(path: Path) -> bool:
    if not is_zip(path):
        return False
    with open_zip(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def _check_size(path: Path) -> None:
    """`zipfile` never unpacks more than a member declares."""
    with open_zip(path) as archive:
        size = sum(member.file_size for member in archive.filelist)
    limit = min(GIGABYTE, max(_ALWAYS_ALLOWED_BYTES, _MAX_EXPANSION * path.stat().st_size))
    if size > limit:
        raise InputError(path, f"expands to {spoken_size(size)}; the limit is {spoken_size(limit)}")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl

    # As a stream, or the library would go by the name's ending. Its warnings are about styles.
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the library has no error class of its own for a damaged file
            cause = str(error).partition("\n")[0]
            raise InputError(path, f"is not a readable xlsx workbook: {cause:.200}") from None


def _cell(value: Any) -> Cell:
    from openpyxl.utils.escape import unescape

    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return value
    return str(id_text(value))


def read_workbook(path: Path) -> dict[str, list[NumberedRow]]:
    """Each sheet's rows that are not empty. Numbers become text, and a formula its last value."""
    _check_size(path)
    sheets: dict[str, list[NumberedRow]] = {}
    cells = 0
    with _opened(path) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            rows = sheets[sheet.title] = []
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells += len(values) or 1
                if cells > MAX_CELLS or number > _MAX_ROWS:
                    raise InputError(
                        path, f"has more than {MAX_CELLS:,} cells or {_MAX_ROWS:,} rows"
                    )
                if values.count(None) < len(values):
                    rows.append((number, ["" if each is None else _cell(each) for each in values]))
    return sheets
