"""Tracks in any table with columns for time, person, x and y, which go by name or by position."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.formats.motion.track_rows import TableOptions, TrackRows
from scenegauge.formats.tables.column_units import split_unit
from scenegauge.formats.tables.csv_table import (
    TableRow,
    column_name,
    possible_headers,
    read_table,
    without_thousands_marks,
)
from scenegauge.formats.tables.measures import LENGTH, TIME, ColumnMeasure
from scenegauge.formats.tables.plain_table import PlainTable, blank_separated_headers
from scenegauge.scene.tracks import Track

_NAMES = {
    "time": (
        "time",
        "t",
        "timestamp",
        "time_stamp",
        "seconds",
        "frame",
        "frame_id",
        "frame_number",
    ),
    "person": (
        *("person", "person_id", "pedestrian", "pedestrian_id", "ped", "ped_id"),
        *("track", "track_id", "agent", "agent_id", "ag_id", "id"),
    ),
    "x": ("x", "pos_x", "position_x"),
    "y": ("y", "pos_y", "position_y"),
    "z": ("z", "pos_z", "position_z"),
    "role": ("role", "data_label"),
    "recording": ("recording", "recording_id", "session"),
}
NEEDED = ("time", "person", "x", "y")
BY_POSITION = " ".join(f"--set columns.{name}={k}" for k, name in enumerate(NEEDED, 1))
_MEASURES = {"time": TIME} | dict.fromkeys("xyz", LENGTH)
_LABEL = ColumnMeasure({}, "")
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")


@dataclass(frozen=True, slots=True)
class TrackColumn:
    position: int  # from 0
    cell: str = ""  # in the header, if there is one
    rival: str | None = None  # another cell of the header that means the same

    @property
    def name(self) -> str:
        return column_name(self.cell) or f"column {self.position + 1}"

    @property
    def counts_frames(self) -> bool:
        name, unit = split_unit(self.cell)
        return (unit or name).startswith("frame")


@dataclass(frozen=True, slots=True)
class TrackHeader:
    columns: dict[str, TrackColumn]  # by meaning; some of `NEEDED` may be absent
    is_blank_separated: bool = False


def _column(cells: Sequence[str], meaning: str, chosen: str | None) -> TrackColumn | None:
    names = list(map(column_name, cells))
    if chosen is not None and column_name(chosen) in names:
        position = names.index(column_name(chosen))
        return TrackColumn(position, cells[position])
    for name in _NAMES[meaning] if chosen is None else [column_name(chosen)]:
        found = _MEASURES.get(meaning, _LABEL).columns_for(name, cells)
        if found:
            first, *others = (position for position, _ in found)
            return TrackColumn(first, cells[first], cells[others[0]] if others else None)
    return None


def find_header(head: str, chosen: Mapping[str, str]) -> TrackHeader:
    """From the line that comes nearest to being a header."""
    lines = [(header.cells, False) for header in possible_headers(head)]
    lines += [(cells, True) for cells in blank_separated_headers(head)]
    best = TrackHeader({})
    for cells, is_blank_separated in lines:
        found = {meaning: _column(cells, meaning, chosen.get(meaning)) for meaning in _NAMES}
        columns = {meaning: column for meaning, column in found.items() if column}
        # Between blanks, a word or two of a title would pass for names.
        is_enough = not is_blank_separated or len(columns) >= 3
        if is_enough and len(columns) > len(best.columns):
            best = TrackHeader(columns, is_blank_separated)
    return best


def _unit_scales(
    path: Path,
    columns: Sequence[TrackColumn],
    measure: ColumnMeasure,
    setting: str,
    given: float | None,
) -> list[float]:
    """Seconds or metres to one unit of each column. The setting serves where the header names no known unit."""
    units = {column.name: split_unit(column.cell)[1] for column in columns}
    if given is None:
        if fault := measure.unit_fault(units):
            raise InputError(path, f"{fault}; give the scale with --set {setting}=...")
        return [measure.per_unit[unit or measure.usual] for unit in units.values()]
    for name, unit in units.items():
        if unit and unit in measure.per_unit and not math.isclose(measure.per_unit[unit], given):
            raise InputError(path, f"the column {name} is in {unit}, but {setting} is {given:g}")
    return [given] * len(columns)


def _coordinate(row: TableRow, column: str) -> float:
    if row.text(column).lower() in _MISSING:
        return math.nan
    return row.number(column)


def _check_distinct(path: Path, columns: Mapping[str, TrackColumn]) -> None:
    meanings: dict[int, str] = {}
    for meaning, column in columns.items():
        if column.rival is not None:
            cause = f"has two columns for {meaning}, {column.cell} and {column.rival}"
            raise InputError(path, f"{cause}; choose with --set columns.{meaning}=HEADER")
        other = meanings.setdefault(column.position, meaning)
        if other != meaning and {other, meaning} <= _MEASURES.keys() | {"person"}:
            cause = f"{column.name} would be both {other} and {meaning}"
            raise InputError(path, f"{cause}; give each its own with --set columns.{meaning}=...")


def _tracks(
    path: Path,
    name: str,
    table: Iterable[TableRow],
    columns: Mapping[str, TrackColumn],
    options: TableOptions,
) -> list[Track]:
    _check_distinct(path, columns)
    if columns["time"].counts_frames and options.seconds_per_unit is None:
        raise InputError(
            path, "counts time in frames; give the length of one with --set seconds_per_unit=..."
        )
    axes = [columns[axis] for axis in "xyz" if axis in columns]
    given_m = None if options.metres_per_unit == 1 else options.metres_per_unit
    (unit_s,) = _unit_scales(
        path, [columns["time"]], TIME, "seconds_per_unit", options.seconds_per_unit
    )
    units_m = _unit_scales(path, axes, LENGTH, "metres_per_unit", given_m)
    names = {meaning: column.name for meaning, column in columns.items()}
    coordinates = [axis.name for axis in axes]
    rows = TrackRows(path, len(axes))
    scales = dict(zip([names["time"], *coordinates], [unit_s, *units_m], strict=True))
    for row in without_thousands_marks(table, scales):
        person = re.sub(r"(?<=\d)[.,]0+$", "", row.label(names["person"]))
        if not person:
            raise row.error(f"{names['person']} is empty")
        recording = name
        if "recording" in names:
            recording = f"{name}-{row.label(names['recording'])}"
        values = row.number(names["time"]), *(_coordinate(row, axis) for axis in coordinates)
        rows.add(recording, person, values, row.label(names["role"]) if "role" in names else "")
    is_unnamed = not columns["time"].cell and options.seconds_per_unit is None
    if is_unnamed and rows.usual_interval().is_integer():
        cause = f"{names['time']} goes in whole steps, which may be frames or seconds"
        raise InputError(path, f"{cause}; give the length of one with --set seconds_per_unit=...")
    return rows.tracks(unit_s, units_m, options)


def _plain_rows(table: PlainTable, columns: Mapping[str, TrackColumn]) -> Iterable[TableRow]:
    return table.rows({column.name: column.position for column in columns.values()})


def read_track_table(
    path: Path, name: str, header: TrackHeader, options: TableOptions
) -> list[Track]:
    """Rows in any order. A row with an empty coordinate breaks its person's track."""
    columns = header.columns
    if header.is_blank_separated:
        table = _plain_rows(PlainTable.read(path, [columns["time"].position]), columns)
    else:
        table = read_table(path, [column.name for column in columns.values()])
    return _tracks(path, name, table, columns, options)


def read_by_position(
    path: Path, name: str, positions: Mapping[str, int], options: TableOptions
) -> list[Track]:
    """`positions` count from 0. A header, if there is one after all, still gives the units."""
    table = PlainTable.read(path, [positions["time"]])
    for meaning, position in positions.items():
        if position >= table.width:
            cause = f"has {table.width} columns, but columns.{meaning} is {position + 1}"
            raise InputError(path, cause)
    cells = table.header or [""] * table.width
    columns = {meaning: TrackColumn(at, cells[at]) for meaning, at in positions.items()}
    return _tracks(path, name, _plain_rows(table, columns), columns, options)
