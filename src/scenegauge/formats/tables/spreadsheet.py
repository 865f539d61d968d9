"""Cells for CSV files that people open in a spreadsheet."""


def as_cell(value: str | float | None) -> str | float:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which keeps it text."""
    if value is None:
        return ""
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(tuple("=+-@"))
    ):
        return f"'{value}"
    return value
