"""A user's file of camera poses: matrices, or positions with quaternions. A header is obeyed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.formats.rooms.quaternion_order import QuaternionOrder
from scenegauge.formats.tables.column_units import split_unit
from scenegauge.formats.tables.measures import LENGTH, TIME, ColumnMeasure
from scenegauge.formats.tables.named_columns import NamedColumn, NumberTable, read_number_table
from scenegauge.formats.tables.number_text import (
    pose_from_quaternion,
    pose_or_lost,
    to_number,
    to_numbers,
)
from scenegauge.geometry.poses import Pose

_PLACE = "(?:pos|position|trans|translation|loc|location)"
_TURN = "(?:q|quat|quaternion|ori|orientation|r|rot|rotation)"
# The first group is the axis.
_MEANINGS = (
    ("file", r"((color|colour|rgb|image|img|frame)_?)?(file_?name|file_?path|file|name|path)"),
    ("file", r"image|img|rgb"),
    ("frame", r"(frame|image|img)_?(id|idx|index|no|nr|num|number)|frames?"),
    ("row", r"id|idx|index"),
    (
        "time",
        r"(.*_)?(time_?stamps?|time|stamp)|t|ts|elapsed|secs?|(milli|micro|nano)?seconds|[mun]s",
    ),
    ("{}", rf"(?:.*_)?{_PLACE}_?([xyz])"),
    ("{}", r"(?:[tp]|cam|camera|pose|world|p_[a-z]+_[a-z]+)?_?([xyz])"),
    ("{}", rf"([xyz])_{_PLACE}"),
    ("q{}", rf"(?:.*_)?{_TURN}_?([wxyz])"),
    ("q{}", r"q_[a-z]+_([wxyz])"),
    ("q{}", rf"([wxyz])_{_TURN}"),
    ("quaternion", r"(q|quat|quaternion)_?[0-4]"),
    ("angles", r"(.*_)?(yaw|pitch|roll|heading|omega|phi|kappa)"),
)
_MATRIX_ENTRY = re.compile(r"[a-z_]*?([0-4])_?([0-4])")
_W_FIRST = re.compile(r"\bq?_?w[\s,]*q?_?x[\s,]*q?_?y", re.IGNORECASE)
_EXPECTED = (
    "expected a 4x4 or 3x4 matrix, perhaps after a frame name, or `time x y z qx qy qz qw`; "
    "a header may name such columns in any order"
)
_LATEST_S = 1e11


@dataclass(frozen=True, slots=True, eq=False)
class PoseRow:
    line: int
    frame: str | None  # a number or a file's name, as written
    time_s: float | None
    pose: Pose | None  # None where tracking was lost


@dataclass(frozen=True, slots=True)
class PoseTable:
    rows: Sequence[PoseRow]
    quaternions: QuaternionOrder | None  # the order that they were read in; None for matrices
    states_order: bool
    in_metres: bool  # because the header gives the positions' unit
    states_time_unit: bool


@dataclass(frozen=True, slots=True)
class _PoseColumns:
    """Where in a row each part lies."""

    rotation: Sequence[int]  # w, x, y and z; or 9, 12 or 16 entries of a matrix, row by row
    position: Sequence[int] = ()  # empty if the matrix has it
    metres_per_unit: Sequence[float] | None = None
    frame: int | None = None
    time: int | None = None
    seconds_per_unit: float | None = None
    states_order: bool = False


def _meaning(name: str) -> str | None:
    for meaning, pattern in _MEANINGS:
        match = re.fullmatch(pattern, name)
        if match:
            return meaning.format(*match.groups())
    return None


def _factors(
    table: NumberTable, columns: Sequence[NamedColumn], measure: ColumnMeasure
) -> list[float] | None:
    """To metres or seconds; None if no column states its unit."""
    fault = measure.unit_fault({column.name: column.unit for column in columns})
    if fault:
        raise table.error(fault)
    if not any(column.unit for column in columns):
        return None
    return [measure.per_unit[column.unit or measure.usual] for column in columns]


def _seconds_per_unit(table: NumberTable, time: NamedColumn) -> float | None:
    """A column may be named by its unit alone."""
    unit = time.unit or split_unit(f"time_{time.name}")[1]
    factors = _factors(table, [replace(time, unit=unit)], TIME)
    return factors[0] if factors else None


def _matrix_entries(columns: Sequence[NamedColumn]) -> list[NamedColumn] | None:
    """Row by row, if names such as m00 or r11 give each entry of a matrix."""
    matches = ((_MATRIX_ENTRY.fullmatch(column.name), column) for column in columns)
    entries = {(int(match[1]), int(match[2])): column for match, column in matches if match}
    rows, across = ({place[axis] for place in entries} for axis in (0, 1))
    is_whole = len(entries) == len(rows) * len(across)
    if is_whole and (len(rows), len(across)) in ((3, 3), (3, 4), (4, 4)):
        return [entries[place] for place in sorted(entries)]
    return None


def _named_rotation(table: NumberTable, order: QuaternionOrder | None) -> list[NamedColumn]:
    parts = [column for axis in "wxyz" if (column := table.column(f"q{axis}"))]
    if len(parts) == 4:
        return parts
    numbered = [column for column in table.columns if column.meaning == "quaternion"]
    if len(numbered) == 4:
        if order is None:
            raise table.error(
                f"{', '.join(column.written for column in numbered)} do not say which is w; "
                "name them qw, qx, qy and qz, or set quaternions=wxyz or quaternions=xyzw"
            )
        return [numbered[order.index(axis)] for axis in "wxyz"]
    unknown = [column for column in table.columns if column.meaning is None and column.name]
    matrix = _matrix_entries(unknown) or unknown
    if len(matrix) in (9, 12, 16):
        return matrix
    if table.column("qw") or any(column.name.startswith("q") for column in parts):
        raise table.error("a quaternion needs all of the columns qw, qx, qy and qz")
    angles = parts + [column for column in table.columns if column.meaning == "angles"]
    if len(angles) >= 3:
        raise table.error(
            f"{', '.join(column.written for column in angles)} do not say about which axes, in "
            "which order, the camera is turned; give a quaternion (qw, qx, qy, qz) or a matrix"
        )
    names = ", ".join(column.written for column in table.columns)
    raise table.error(f"none of the columns {names} are qw, qx, qy and qz, or a matrix")


def _frame_column(table: NumberTable) -> NamedColumn | None:
    """A column that is the same in every row names something else, as ROS's `frame_id` does."""
    for meaning in ("file", "frame", "row"):
        column = table.column(meaning)
        if column is None:
            continue
        values = {cells[column.position] for _, cells in table.rows}
        if len(values) > 1 or len(table.rows) == 1:
            return column
    return None


def _by_name(table: NumberTable, order: QuaternionOrder | None) -> _PoseColumns:
    rotation = _named_rotation(table, order)
    position = []
    if len(rotation) in (4, 9):
        position = [column for axis in "xyz" if (column := table.column(axis))]
        numbered = [column for column in table.columns if re.fullmatch(r"[tp]_?[0-3]", column.name)]
        position = position or sorted(numbered, key=lambda column: column.name)
        if len(position) != 3:
            names = ", ".join(column.written for column in table.columns)
            raise table.error(f"the columns {names} do not include x, y and z")
    frame = _frame_column(table)
    time = table.column("time")
    return _PoseColumns(
        [column.position for column in rotation],
        [column.position for column in position],
        _factors(table, position or rotation[3:12:4], LENGTH),
        frame.position if frame else None,
        time.position if time else None,
        _seconds_per_unit(table, time) if time else None,
        states_order=len(rotation) == 4,
    )


def _by_position(table: NumberTable, order: QuaternionOrder | None) -> _PoseColumns:
    first = table.rows[0][1]
    for line, cells in table.rows:
        if len(cells) != len(first) or len(cells) not in (7, 8, 12, 13, 16, 17):
            raise InputError(
                table.path, f"has {len(cells)} values; on every line, {_EXPECTED}", line
            )
    if len(first) > 8:
        named = len(first) % 4
        return _PoseColumns(range(named, len(first)), frame=0 if named else None)
    remarked = bool(_W_FIRST.search(table.remarks))
    order = "wxyz" if remarked else order or "xyzw"
    start = len(first) - 7
    columns = _PoseColumns(
        [start + 3 + order.index(axis) for axis in "wxyz"],
        range(start, start + 3),
        states_order=remarked,
    )
    if not start:
        return columns
    if to_number(first[0]) is None:
        return replace(columns, frame=0)
    return replace(columns, time=0)


def _pose(cells: Sequence[str], columns: _PoseColumns, path: Path, line: int) -> Pose | None:
    """Empty cells are lost tracking."""
    rotation = to_numbers([cells[at] or "nan" for at in columns.rotation], path, line)
    position = to_numbers([cells[at] or "nan" for at in columns.position], path, line)
    if len(rotation) == 4:
        pose = pose_from_quaternion(rotation, position)
        if pose is None and any(rotation) and np.isfinite([*rotation, *position]).all():
            cause = f"the quaternion has length {np.linalg.norm(rotation):.3g}, not 1; {_EXPECTED}"
            raise InputError(path, cause, line)
    elif len(rotation) == 9:
        pose = pose_or_lost(np.column_stack([np.reshape(rotation, (3, 3)), position]), path, line)
    else:
        pose = pose_or_lost(rotation, path, line)
    if pose and columns.metres_per_unit:
        return Pose(pose.rotation, pose.translation * columns.metres_per_unit)
    return pose


def _row(cells: Sequence[str], columns: _PoseColumns, path: Path, line: int) -> PoseRow:
    time_s = None
    if columns.time is not None:
        time_s = to_numbers([cells[columns.time]], path, line)[0] * (columns.seconds_per_unit or 1)
        if not abs(time_s) < _LATEST_S:
            cause = f"{cells[columns.time][:40]} is no time in seconds"
            raise InputError(
                path, f"{cause}; give its unit in a header, as time_ms or time_ns", line
            )
    frame = None if columns.frame is None else cells[columns.frame]
    return PoseRow(line, frame, time_s, _pose(cells, columns, path, line))


def _joined_blocks(table: NumberTable) -> NumberTable:
    """A matrix on four lines becomes one row."""
    if any(len(cells) != 4 for _, cells in table.rows):
        return table
    blocks = [table.rows[at : at + 4] for at in range(0, len(table.rows), 4)]
    rows = [(block[0][0], [cell for _, cells in block for cell in cells]) for block in blocks]
    return replace(table, columns=[], rows=rows)


def read_pose_table(path: Path, order: QuaternionOrder | None) -> PoseTable:
    """`order` is for quaternions whose file does not name their parts."""
    table = _joined_blocks(read_number_table(path, _meaning))
    if not table.rows:
        raise InputError(path, f"holds no pose; {_EXPECTED}")
    is_matrix = len(table.rows[0][1]) in (12, 13, 16, 17)
    is_named = any(column.meaning for column in table.columns) or _matrix_entries(table.columns)
    if is_named or (table.columns and not is_matrix):
        columns = _by_name(table, order)
    else:
        columns = _by_position(table, order)
    quaternions: QuaternionOrder | None = None
    if len(columns.rotation) == 4:
        quaternions = "wxyz" if columns.rotation[0] == min(columns.rotation) else "xyzw"
    return PoseTable(
        [_row(cells, columns, path, line) for line, cells in table.rows],
        quaternions,
        columns.states_order,
        in_metres=columns.metres_per_unit is not None,
        states_time_unit=columns.seconds_per_unit is not None,
    )
