"""Cells for CSV files that people open in a spreadsheet."""

MAX_CELL_CHARACTERS = 32_767  # a spreadsheet cuts longer text


def _needs_mark(text: str) -> bool:
    """Also where the text has apostrophes of its own, so that `from_cell` can tell ours."""
    bare = text.lstrip("'")
    return bare.startswith(("\t", "\r", "\n")) or bare.lstrip().startswith(tuple("=+-@"))


def as_cell(value: str | float | None) -> str | float:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which keeps it text."""
    if value is None:
        return ""
    if isinstance(value, str) and _needs_mark(value):
        return f"'{value}"
    return value


def from_cell(cell: str) -> str:
    """The text that `as_cell` was given."""
    if cell.startswith("'") and _needs_mark(cell):
        return cell[1:]
    return cell
