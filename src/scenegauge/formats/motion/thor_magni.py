"""The files of the THÖR-MAGNI challenge: scenario tables, goals, maps and their offsets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import read_typed
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.core.notices import warn
from scenegauge.formats.tables.csv_table import TableRow, read_table, write_table
from scenegauge.formats.tables.measures import LENGTH, TIME, ColumnMeasure
from scenegauge.scene.floor_map import FloorMap
from scenegauge.scene.tracks import Track

ROWS = 20
STEP_S = 0.4
GOALS = "goals_positions.csv"
MAPS = "maps"
OFFSETS = "offsets.json"
PUBLISHED_COUNTS = {
    "Scenario_1": 2935,
    "Scenario_2": 1459,
    "Scenario_3": 3023,
    "Scenario_4": 974,
    "Scenario_5": 502,
}
REQUIRED = ("time", "x", "y", "ag_id", "tracklet_id")
_MEASURES = {"time": TIME} | dict.fromkeys("xyz", LENGTH)
_GOAL_MEASURES = dict.fromkeys("xy", ColumnMeasure(LENGTH.per_unit, "mm"))
_LONGEST_STEP_M = 5.0
_PUBLISHED_DAYS = ("1205", "1305", "1705", "1805", "3009")
_HEADER = (
    *("Time", "frame_id", "x", "y", "z", "ag_id", "data_label", "map_name"),
    *(
        "Time_delta",
        "x_delta",
        "y_delta",
        "z_delta",
        "x_speed",
        "y_speed",
        "z_speed",
        "2D_speed",
        "3D_speed",
    ),
    "tracklet_id",
)


@dataclass(frozen=True, slots=True)
class ScenarioTable:
    """Tracklets that continue each other are joined, so each track is a whole number of them."""

    name: str
    tracks: list[Track]
    published: bool  # recorded on the dataset's days, not generated
    # The recording and helmet of those whom the order of the table would fit into another recording too.
    in_doubt: frozenset[tuple[str, str]] = frozenset()


@dataclass(frozen=True, slots=True)
class _Tracklet:
    first: TableRow
    values: FloatArray  # (20, 3 or 4) time, x, y and perhaps z


def _tracklets(path: Path) -> list[_Tracklet]:
    values: dict[int, list[list[float]]] = defaultdict(list)
    firsts: dict[int, TableRow] = {}
    columns: tuple[str, ...] = ()
    for row in read_table(path, REQUIRED, measures=_MEASURES):
        columns = columns or ("time", "x", "y", *(["z"] if "z" in row.cells else []))
        number = row.whole("tracklet_id")
        values[number].append([row.measured(column) for column in columns])
        first = firsts.setdefault(number, row)
        if row.text("ag_id").casefold() != first.text("ag_id").casefold():
            raise row.error(
                f"tracklet {number} is of {first.text('ag_id')!r} and of {row.text('ag_id')!r}"
            )
    if not values:
        raise InputError(path, "has a header but no tracklet")
    tracklets = []
    for number in sorted(values):
        if len(values[number]) != ROWS:
            raise firsts[number].error(
                f"tracklet {number} has {len(values[number])} rows, expected {ROWS}"
            )
        rows = np.array(sorted(values[number]))
        steps_s = np.diff(rows[:, 0])
        if abs(odd_s := steps_s[np.abs(steps_s - STEP_S).argmax()] - STEP_S) > STEP_S / 4:
            raise firsts[number].error(
                f"tracklet {number} has a step of {odd_s + STEP_S:g} s, expected {STEP_S} s"
            )
        tracklets.append(_Tracklet(firsts[number], rows))
    longest_m = np.array([np.abs(np.diff(each.values[:, 1:3], axis=0)).max() for each in tracklets])
    jumps = np.flatnonzero(longest_m > _LONGEST_STEP_M)
    if len(jumps):
        cure = "check that x and y are metres, and that no decimal mark was lost"
        cause = f"this tracklet jumps by {longest_m[jumps[0]]:g} m in one step ({len(jumps)} do); {cure}"
        fault = tracklets[jumps[0]].first.error(cause)
        if len(jumps) > len(tracklets) / 2:  # a few may be the tracker's own glitches
            raise fault
        warn(str(fault))
    return tracklets


def _goes_on(before: _Tracklet, after: _Tracklet) -> bool:
    is_same = all(
        before.first.text(column) == after.first.text(column) for column in ("ag_id", "map_name")
    )
    return is_same and after.values[0, 0] > before.values[0, 0]


def _longest_recordings(listed: Sequence[TableRow]) -> Iterator[int]:
    """Numbers from 1 for helmets in turn: one that comes again, or another map, begins a new recording."""
    recording = 1
    helmets = set[str]()
    map_name = listed[0].text("map_name")
    for row in listed:
        if row.text("ag_id") in helmets or row.text("map_name") != map_name:
            recording += 1
            helmets = set()
        helmets.add(row.text("ag_id"))
        map_name = row.text("map_name")
        yield recording


def _recordings(tracklets: Sequence[_Tracklet]) -> tuple[IntArray, BoolArray]:
    """Each tracklet's recording, and whether that is in doubt. The tables list a recording helmet by helmet.

    Read forward, each recording ends as late as it can, and read backward, as early. A helmet for which the two
    differ fits either side.
    """
    begins = [True, *(not _goes_on(*pair) for pair in pairwise(tracklets))]
    listed = [each.first for each, is_first in zip(tracklets, begins, strict=True) if is_first]
    forward = np.fromiter(_longest_recordings(listed), int)
    from_the_end = np.fromiter(_longest_recordings(listed[::-1]), int)[::-1]
    is_in_doubt = forward != forward[-1] + 1 - from_the_end
    is_in_doubt |= [not row.text("ag_id") for row in listed]
    starts_s = [each.values[0, 0] for each in tracklets]
    # A table in which helmets seldom go on, though they come again, is in some other order.
    if forward[-1] > 1 and np.mean(begins) > 0.5 and np.ptp(starts_s) > ROWS * STEP_S:
        is_in_doubt[:] = True
    turns = np.cumsum(begins) - 1
    return forward[turns], is_in_doubt[turns]


def read_scenario(path: Path, check_counts: bool = True) -> ScenarioTable:
    """A table whose name and days are those of a published scenario must have that scenario's number of tracklets."""
    tracklets = _tracklets(path)
    stem = re.sub(r"(\.(csv|tsv|txt))?(\.(gz|xz|zip))?$", "", path.name, flags=re.I)
    published = all(each.first.text("map_name")[:4] in _PUBLISHED_DAYS for each in tracklets)
    name = stem
    match = re.search(r"scenario[ _-]?(\d+)", stem, re.IGNORECASE)
    if match:
        official = f"Scenario_{int(match[1])}"
        expected = PUBLISHED_COUNTS.get(official)
        if (
            match[0] == stem
            and published
            and check_counts
            and expected not in (None, len(tracklets))
        ):
            counts = (
                f"{official} has {len(tracklets)} tracklets, but the published one has {expected}"
            )
            raise InputError(
                path, f"{counts}; to use a part on purpose, add --set check_counts=false"
            )
        published |= expected == len(tracklets) and not tracklets[0].first.text("map_name")
        if match[0] == stem or expected == len(tracklets):
            name = official
        else:
            name = stem
    runs: list[tuple[tuple[str, ...], int, list[FloatArray]]] = []
    recordings, is_in_doubt = _recordings(tracklets)
    in_doubt = frozenset(
        (f"{name}-r{recordings[number]}", tracklets[number].first.label("ag_id"))
        for number in np.flatnonzero(is_in_doubt).tolist()
    )
    for number, (tracklet, recording) in enumerate(zip(tracklets, recordings, strict=True)):
        labels = (
            f"{name}-r{recording}",
            *map(tracklet.first.label, ("ag_id", "data_label")),
            tracklet.first.text("map_name"),
        )
        if (
            runs
            and runs[-1][0] == labels
            and abs(tracklet.values[0, 0] - runs[-1][2][-1][0, 0] - ROWS * STEP_S) < 0.1
        ):
            runs[-1][2].append(tracklet.values)
        else:
            runs.append((labels, number, [tracklet.values]))
    tracks = []
    for (place, helmet, role, map_name), number, parts in runs:
        rows = np.concatenate(parts)
        times_s = rows[0, 0] + STEP_S * np.arange(len(rows))
        tracks.append(
            Track(place, helmet, times_s, rows[:, 1:], role or None, map_name or None, number)
        )
    return ScenarioTable(name, tracks, published, in_doubt)


def write_scenario(path: Path, tracks: Iterable[Track]) -> int:
    """Cut tracks with heights, sampled every 0.4 s, into back-to-back tracklets, and return their number."""
    rows: list[list[object]] = []
    for track in tracks:
        for start in range(0, len(track.times_s) - ROWS + 1, ROWS):
            times_s = track.times_s[start : start + ROWS]
            xyz = track.positions_m[start : start + ROWS].round(6)
            deltas = np.diff(
                np.column_stack([times_s, xyz]), axis=0, prepend=[[times_s[0], *xyz[0]]]
            )
            speeds = deltas[:, 1:] / STEP_S
            norms = [np.linalg.norm(speeds[:, :axes], axis=1) for axes in (2, 3)]
            derived = np.column_stack([deltas, speeds, *norms]).round(7).tolist()
            number = float(len(rows) // ROWS)
            labels = track.person, track.role, track.map_name
            for time_s, position, rest in zip(times_s.tolist(), xyz.tolist(), derived, strict=True):
                rows.append(
                    [round(time_s, 2), round(time_s * 100), *position, *labels, *rest, number]
                )
    write_table(path, _HEADER, rows)
    return len(rows) // ROWS


def read_goals(path: Path) -> dict[str, list[tuple[float, float]]]:
    """Day (DDMM) -> goals in metres, in the order of their numbers. The file usually has millimetres."""
    days: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
    for row in read_table(path, ("day", "goal", "x", "y"), MAX_SETTINGS_BYTES, _GOAL_MEASURES):
        day = f"{row.whole('day'):04d}"
        goal = row.whole("goal")
        if goal in days[day]:
            raise row.error(f"goal {goal} of day {day} is listed twice")
        dotted = [
            row.text(axis) for axis in "xy" if re.fullmatch(r"-?\d{1,2}[.,]\d{3}", row.text(axis))
        ]
        if dotted and row.scales["x"] == LENGTH.per_unit["mm"]:
            raise row.error(
                f"{dotted[0]} may be metres or have a thousands mark; write plain millimetres"
            )
        days[day][goal] = row.measured("x"), row.measured("y")
    for day, goals in days.items():
        if len(goals) > 1 and np.ptp(list(goals.values()), axis=0).max() < 0.1:
            cause = f"the goals of day {day} lie within 10 cm of each other"
            cure = "x and y are millimetres, unless the header names a unit"
            raise InputError(path, f"{cause}; {cure}")
    return {day: [goals[number] for number in sorted(goals)] for day, goals in days.items()}


def write_goals(path: Path, days: Mapping[str, Sequence[Sequence[float]]]) -> None:
    rows = [
        (day, number, round(x * 1000), round(y * 1000))
        for day, goals in days.items()
        for number, (x, y) in enumerate(goals, 1)
    ]
    write_table(path, ("day", "goal", "x", "y"), rows)


def read_offset(path: Path, map_name: str) -> tuple[float, float]:
    """A map's offset in pixels, from `offsets.json`."""
    month = "May"
    if map_name.startswith("3009"):
        month = "September"
    offsets = {
        key.title(): value
        for key, value in read_typed(path, dict[str, tuple[float, float]]).items()
    }
    if month not in offsets or not np.isfinite(offsets[month]).all():
        raise InputError(path, f"has no offset for {month}, which the map {map_name} needs")
    return offsets[month]


def read_map(path: Path, offset_px: tuple[float, float]) -> FloorMap:
    from scenegauge.formats.media.images import read_color

    pixels = np.ascontiguousarray(read_color(path)[::-1])
    pixels.flags.writeable = False  # one map serves many windows
    return FloorMap(pixels, offset_px)
