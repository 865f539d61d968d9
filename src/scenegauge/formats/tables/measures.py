"""Finding the column of a length, a time or an angle, whose header may state its unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scenegauge.formats.tables.column_units import (
    METRES_PER_UNIT,
    RADIANS_PER_UNIT,
    SECONDS_PER_UNIT,
    split_unit,
)


@dataclass(frozen=True, slots=True)
class ColumnMeasure:
    """A kind of quantity. `usual` is the unit of a column that states none."""

    per_unit: Mapping[str, float]
    usual: str

    def columns_for(self, name: str, cells: Sequence[str]) -> list[tuple[int, str | None]]:
        """The position and unit of each cell that stands for `name` as well as any other does.

        A known unit comes first, then none, then any other. A last word such as that of `x_min` is no unit of a length.
        """
        ranks: list[list[tuple[int, str | None]]] = [[], [], []]
        for position, cell in enumerate(cells):
            bare, unit = split_unit(cell)
            if bare != name:
                continue
            if unit in self.per_unit:
                ranks[0].append((position, unit))
            elif unit is None:
                ranks[1].append((position, unit))
            elif unit == "px" or "(" in cell or "[" in cell:
                ranks[2].append((position, unit))
        return next(filter(None, ranks), [])

    def unit_fault(self, units: Mapping[str, str | None]) -> str | None:
        """Why columns of this measure, by name, cannot be converted."""
        for name, unit in units.items():
            if unit is not None and unit not in self.per_unit:
                return f"the column {name} is in {unit[:40]!r}, which is none of {', '.join(self.per_unit)}"
        unusual = [name for name, unit in units.items() if unit not in (None, self.usual)]
        silent = [name for name, unit in units.items() if unit is None]
        if unusual and silent:
            return (
                f"the column {unusual[0]} is in {units[unusual[0]]}, but {silent[0]} states no unit"
            )
        return None


LENGTH = ColumnMeasure(METRES_PER_UNIT, "m")
TIME = ColumnMeasure(SECONDS_PER_UNIT, "s")
ANGLE = ColumnMeasure(RADIANS_PER_UNIT, "rad")
