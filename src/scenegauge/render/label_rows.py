"""Keeping the labels of one picture clear of each other."""

from math import ceil


class LabelRows:
    """The labels so far. Two whose columns overlap are clear if their rows are at least `gap_px` apart."""

    def __init__(self) -> None:
        self._labels: list[tuple[float, float, float]] = []  # left, right and row

    def is_clear(self, left: float, right: float, row: float, gap_px: int) -> bool:
        return not any(
            left < end and start < right and abs(row - other) < gap_px
            for start, end, other in self._labels
        )

    def take(self, left: float, right: float, wanted: float, rows: range, gap_px: int) -> int:
        """The clear one of `rows` that is nearest to `wanted`, or with none clear the nearest."""
        row = ceil(wanted - 0.5)
        if row not in rows or not self.is_clear(left, right, row, gap_px):
            nearest = sorted(rows, key=lambda row: abs(row - wanted)) or [round(wanted)]
            clear = (row for row in nearest if self.is_clear(left, right, row, gap_px))
            row = next(clear, nearest[0])
        self._labels.append((left, right, row))
        return row
