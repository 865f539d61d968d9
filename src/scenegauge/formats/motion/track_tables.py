"""Tracks as plain tables: ETH/UCY text, and any table with columns for time, person, x and y."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text
from scenegauge.core.notices import warn
from scenegauge.formats.tables.csv_table import TableRow, column_name, possible_headers, read_table
from scenegauge.formats.tables.number_text import MAX_TEXT_BYTES, to_number, to_numbers
from scenegauge.scene.tracks import Track, unbroken_stretches

# File -> test scene; None for the two files that serve for training only.
ETH_UCY_SCENES = {
    "biwi_eth": "eth",
    "biwi_hotel": "hotel",
    "students001": "univ",
    "students003": "univ",
    "crowds_zara01": "zara1",
    "crowds_zara02": "zara2",
    "crowds_zara03": None,
    "uni_examples": None,
}
_ETH_UCY_FRAME_S = 0.04
_NAMES = {
    "time": ("time", "t", "timestamp", "seconds", "frame", "frame_id"),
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
_UNIT = re.compile(r"_*[(\[](s|m)[)\]]$|_(s|m)$")
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_FASTEST_USUAL_MPS = 15.0
_SLOWEST_BRISK_MPS = 0.02  # of the fastest hundredth of all steps
_SLOWEST_RATE_S = 2.5

# (recording, person) -> time, x, y and perhaps z of each row, flat.
_Rows = dict[tuple[str, str], "array[float]"]


@dataclass(frozen=True, slots=True)
class TableOptions:
    step_s: float = 0.4
    seconds_per_unit: float | None = None
    metres_per_unit: float = 1.0
    max_gap_s: float | None = None


def find_columns(head: str, chosen: Mapping[str, str]) -> dict[str, str]:
    """Meaning -> column, from the line that comes nearest to being a header. Some of `NEEDED` may be absent."""
    best: dict[str, str] = {}
    for header in possible_headers(head):
        cells = header.names
        bare = {_UNIT.sub("", cell): cell for cell in cells} | {cell: cell for cell in cells}
        found = {}
        for meaning, usual in _NAMES.items():
            names = [column_name(chosen[meaning])] if meaning in chosen else usual
            present = [bare[name] for name in names if name in bare]
            if present:
                found[meaning] = present[0]
        best = max(best, found, key=len)
    return best


def _words(line: str) -> list[str]:
    line = line.partition("#")[0].replace('"', "").strip()
    # Commas are then decimal marks.
    if ";" in line or ("," in line and re.search(r"\d\s+[-\d]", line)):
        line = line.replace(",", ".")
    return re.sub("[;,|]", " ", line).split()


def looks_like_eth_ucy(head: str) -> bool:
    """Whether the first lines, a title aside, are four numbers each."""
    rows = [words for line in head.split("\n")[:-1][:40] if (words := _words(line))]
    fitting = [len(words) == 4 and None not in map(to_number, words) for words in rows]
    return sum(fitting) > len(rows) / 2


def read_eth_ucy(path: Path, name: str, options: TableOptions) -> list[Track]:
    """Lines of frame, person, x and y, unless a header has another order. Ten frames are 0.4 s by default."""
    rows: _Rows = defaultdict(lambda: array("d"))
    order = [0, 1, 2, 3]
    for number, line in enumerate(read_text(path, MAX_TEXT_BYTES).split("\n"), 1):
        words = _words(line)
        if not words:
            continue
        if not rows and sum(to_number(word) is not None for word in words) < 3:
            named = find_columns(",".join(words), {})
            if len(words) == 4 and set(named) == set(NEEDED):
                order = [list(map(column_name, words)).index(named[meaning]) for meaning in NEEDED]
            continue
        if len(words) != 4:
            raise InputError(
                path, f"has {len(words)} values, expected frame, person, x and y", number
            )
        frame, person, x, y = to_numbers([words[column] for column in order], path, number)
        if not (math.isfinite(frame) and person.is_integer()):
            raise InputError(
                path, "the first two values must be a frame and a person's whole number", number
            )
        rows[name, str(int(person))].extend((frame, x, y))
    if options.seconds_per_unit is None and (usual := _usual_interval(rows, 3)) not in (None, 10):
        cause = f"a person's frames are {usual:g} apart, not 10 as in ETH/UCY"
        raise InputError(
            path, f"{cause}; give the length of a frame with --set seconds_per_unit=..."
        )
    return _tracks(path, rows, 3, {}, options.seconds_per_unit or _ETH_UCY_FRAME_S, options)


def _coordinate(row: TableRow, column: str) -> float:
    if row.text(column).lower() in _MISSING:
        return math.nan
    return row.number(column)


def read_track_table(
    path: Path, name: str, columns: Mapping[str, str], options: TableOptions
) -> list[Track]:
    """Rows in any order. A row with an empty coordinate breaks its person's track."""
    if columns["time"].startswith("frame") and options.seconds_per_unit is None:
        raise InputError(
            path, "counts time in frames; give the length of one with --set seconds_per_unit=..."
        )
    axes = [columns[axis] for axis in "xyz" if axis in columns]
    rows: _Rows = defaultdict(lambda: array("d"))
    roles: dict[tuple[str, str], str] = {}
    for row in read_table(path, list(columns.values())):
        person = re.sub(r"(?<=\d)[.,]0+$", "", row.text(columns["person"]))
        if not person:
            raise row.error(f"{columns['person']} is empty")
        key = f"{name}-{row.text(columns['recording'])}" if "recording" in columns else name, person
        rows[key].extend((row.number(columns["time"]), *(_coordinate(row, axis) for axis in axes)))
        if "role" in columns and not roles.get(key):
            roles[key] = row.text(columns["role"])
    return _tracks(path, rows, 1 + len(axes), roles, options.seconds_per_unit or 1.0, options)


def _usual_interval(rows: _Rows, width: int) -> float | None:
    intervals = np.concatenate([[], *(np.diff(np.unique(flat[::width])) for flat in rows.values())])
    if not len(intervals):
        return None
    return float(np.median(intervals))


def _tracks(
    path: Path,
    rows: _Rows,
    width: int,
    roles: Mapping[tuple[str, str], str],
    unit_s: float,
    options: TableOptions,
) -> list[Track]:
    usual_s = (_usual_interval(rows, width) or 0) * unit_s
    if not usual_s:
        raise InputError(path, "has no person with rows at two times")
    if usual_s > max(_SLOWEST_RATE_S, 2 * options.step_s):
        cause = f"a person's rows are {usual_s:g} s apart"
        raise InputError(
            path, f"{cause}; if time is not in seconds, add --set seconds_per_unit=..."
        )
    if usual_s > 1.5 * options.step_s:
        warn(
            f"{path}: rows are {usual_s:g} s apart, so steps of {options.step_s:g} s are mostly interpolated"
        )
    max_gap_s = options.max_gap_s or max(1.5 * usual_s, options.step_s)
    tracks = []
    for (recording, person), flat in sorted(rows.items()):
        table = np.array(flat).reshape(-1, width)
        table = table[np.argsort(table[:, 0], kind="stable")]
        again = np.flatnonzero(np.diff(table[:, 0]) == 0)
        clash = again[(np.abs(table[again] - table[again + 1]) > 0).any(axis=1)]
        if len(clash):
            cause = f"is in two places at time {table[clash[0], 0]:g}; tell recordings apart by a `recording` column"
            raise InputError(path, cause, f"person {person}")
        table = np.delete(table, again, axis=0)
        times_s = table[:, 0] * unit_s
        positions_m = table[:, 1:] * options.metres_per_unit
        role = roles.get((recording, person)) or None
        for part in unbroken_stretches(times_s, positions_m, max_gap_s * (1 + 1e-6)):
            tracks.append(Track(recording, person, times_s[part], positions_m[part], role))
    if not tracks:
        raise InputError(path, f"has no row with all of {', '.join('xyz'[: width - 1])}")
    _check_plausible(path, tracks)
    return tracks


def _check_plausible(path: Path, tracks: Sequence[Track]) -> None:
    """Other units or axes would give errors that look sound."""
    speeds = np.concatenate(
        [np.hypot(*np.diff(each.positions_m[:, :2].T)) / np.diff(each.times_s) for each in tracks]
    )
    if len(speeds) and (usual_mps := float(np.median(speeds))) > _FASTEST_USUAL_MPS:
        cause = f"people move at {usual_mps:.0f} m/s"
        raise InputError(
            path, f"{cause}; if x and y are not in metres, add --set metres_per_unit=..."
        )
    if len(speeds) and 0 < (brisk_mps := float(np.quantile(speeds, 0.99))) < _SLOWEST_BRISK_MPS:
        cure = "project degrees to metres first, or add --set metres_per_unit=..."
        raise InputError(path, f"hardly anyone moves faster than {brisk_mps:.2g} m/s; {cure}")
    spans_m = np.mean([np.ptp(each.positions_m, axis=0) for each in tracks], axis=0)
    if len(spans_m) == 3 and spans_m[2] > max(1.0, 3 * spans_m[1]):
        cure = "if y is the height, add --set columns.y=z --set columns.z=y"
        warn(
            f"{path}: people move {spans_m[2]:.1f} m in z but {spans_m[1]:.1f} m in y, and z is not scored; {cure}"
        )
