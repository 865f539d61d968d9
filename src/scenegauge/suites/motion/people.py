"""The people of a file of tracks, or of a driving log."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from scenegauge.core.arrays import IntArray
from scenegauge.core.sources import SceneSource
from scenegauge.formats.folders import child, entries
from scenegauge.formats.motion import eth_ucy, stanford_drone, thor_magni, track_tables, trajnet
from scenegauge.formats.motion.track_rows import TableOptions
from scenegauge.scene.tracks import Track, unbroken_stretches
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.motion.records import MotionBuildSettings, Source
from scenegauge.suites.motion.track_files import TrackLayout, header_of, positions_of, stem_of

_DRIVING_GAP_S = 0.6
_KEY_FRAME_GAP_S = 0.75  # key frames are half a second apart
_SPRINT_MPS = 12.0


@dataclass(frozen=True, slots=True)
class People:
    """The tracks of a file, or of one scene: a person or, in a crowd, people who turn up one after another."""

    source: Source
    scenario: str
    tracks: list[Track]
    folder: Path | None = None  # where goals and maps may lie
    training_only: bool = False
    fold: str | None = None
    # Where the source chooses the windows: by person, the start and end of each.
    spans_s: Mapping[str, Sequence[tuple[float, float]]] | None = None
    # What the reader repaired or left out, counted.
    notes: Mapping[str, int] = field(default_factory=dict)
    # For the one scene that stores it: the tracks of all who share its clock, by scene.
    crowd: Mapping[str, Sequence[Track]] = field(default_factory=dict)
    bystanders: Sequence[Track] = ()  # in the file's crowd, but with no window of their own
    # The recording and the name of each person who may have been in another recording.
    in_doubt: Collection[tuple[str, str]] = ()


def _own_name(path: Path, common: str) -> str:
    """A file with the name that its dataset gives to every one goes by its folder."""
    stem = stem_of(path)
    return path.parent.name if stem.lower() == common and path.parent.name else stem


def _eth_ucy(name: str, tracks: list[Track]) -> People:
    known = next((each for each in eth_ucy.SCENES if name.lower().startswith(each)), None)
    scene = eth_ucy.SCENES[known] if known else name
    return People("eth_ucy", scene or name, tracks, training_only=scene is None)


def _drone(path: Path, settings: MotionBuildSettings, options: TableOptions) -> People:
    scene = name = _own_name(path, "annotations")
    if folders := stanford_drone.scene_and_video(path):
        scene = folders[0]
        name = "-".join(folders)
    if settings.scales_file:
        scale = stanford_drone.read_scale(Path(settings.scales_file), path)
        options = replace(options, metres_per_unit=scale)
    labels = [label.strip() for label in settings.labels.split(",")]
    read = stanford_drone.read_annotations(path, name, labels, options)
    notes = {"rows_out_of_view": read.lost_rows, "tracks_of_other_labels": read.other_labels}
    return People("stanford_drone", scene, read.tracks, notes=notes)


def _trajnet(path: Path, settings: MotionBuildSettings, options: TableOptions) -> People:
    name = stem_of(path)
    read = trajnet.read_trajnet(path, name, options)
    if settings.stride or not read.spans_s:
        return People("trajnet", name, read.tracks)
    tracked = {track.person for track in read.tracks}
    untracked = sum(len(spans) for person, spans in read.spans_s.items() if person not in tracked)
    notes = {"repeated_scenes": read.repeated_scenes, "scene_without_a_whole_window": untracked}
    primary = [track for track in read.tracks if track.person in read.spans_s]
    others = [track for track in read.tracks if track.person not in read.spans_s]
    return People("trajnet", name, primary, spans_s=read.spans_s, notes=notes, bystanders=others)


def read_people(path: Path, layout: TrackLayout, settings: MotionBuildSettings) -> People:
    name = stem_of(path)
    units = settings.seconds_per_unit, settings.metres_per_unit
    options = TableOptions(settings.step_s, *units, settings.max_gap_s)
    match layout:
        case "challenge":
            table = thor_magni.read_scenario(path, settings.check_counts)
            source: Source = "thor_magni" if table.published else "walkers"
            return People(source, table.name, table.tracks, path.parent, in_doubt=table.in_doubt)
        case "table":
            tracks = track_tables.read_track_table(path, name, header_of(path, settings), options)
            return People("table", name, tracks)
        case "positions":
            tracks = track_tables.read_by_position(path, name, positions_of(settings), options)
            return People("table", name, tracks)
        case "eth_ucy":
            columns = header_of(path, settings).columns
            order: Sequence[int] = eth_ucy.SHARED_ORDER
            if columns.keys() >= set(track_tables.NEEDED):
                order = [columns[meaning].position for meaning in track_tables.NEEDED]
            return _eth_ucy(name, eth_ucy.read_eth_ucy(path, name, options, order))
        case "obsmat":
            name = _own_name(path, "obsmat")
            return _eth_ucy(name, eth_ucy.read_obsmat(path, name, options))
        case "trajnet":
            return _trajnet(path, settings, options)
        case "stanford_drone":
            return _drone(path, settings, options)


def companions(people: People) -> list[Path]:
    """The goals and maps beside a scenario table."""
    if people.folder is None:
        return []
    goals = child(people.folder, thor_magni.GOALS)
    maps = child(people.folder, thor_magni.MAPS)
    return [*([goals] if goals else []), *sorted(file for file in entries(maps) if file.is_file())]


def _stretches(whole: Track, steps: IntArray, max_gap_s: float) -> Iterator[Track]:
    """`whole` has a row for every step of a log, of which `steps` are known."""
    speeds_mps = np.hypot(*np.diff(whole.positions_m[steps], axis=0).T)
    speeds_mps /= np.diff(whole.times_s[steps])
    # A pause is not bridged where nobody could have run that far in it.
    leaps = np.flatnonzero((np.diff(steps) > 1) & (speeds_mps > _SPRINT_MPS)) + 1
    for run in np.split(steps, leaps):
        times_s = whole.times_s[run]
        xy_m = whole.positions_m[run]
        for part in unbroken_stretches(times_s, xy_m, max_gap_s):
            yield replace(whole, times_s=times_s[part], positions_m=xy_m[part])


def pedestrians(source: SceneSource[Scenario], settings: MotionBuildSettings) -> People:
    """Nothing that rests on later steps is observed: no interpolated row, and no repair of a neighbour."""
    scenario = source.load()
    users = scenario.tracks
    max_gap_s = settings.max_gap_s or _DRIVING_GAP_S
    is_recorded = np.ones(scenario.steps, bool)
    if scenario.key_steps is not None:
        is_recorded = np.isin(np.arange(scenario.steps), scenario.key_steps)
        max_gap_s = settings.max_gap_s or _KEY_FRAME_GAP_S
    tracks = list[Track]()
    unrepaired = list[Track]()
    for row in np.flatnonzero(np.array(users.kinds) == "PEDESTRIAN"):
        name = users.ids[row]
        whole = Track(source.place or source.id, name, scenario.times_s, users.xy_m[row].copy())
        is_known = users.valid[row] & is_recorded
        tracks += _stretches(whole, np.flatnonzero(is_known), max_gap_s)
        for step, xy_m in scenario.jumped_xy_m.get(name, {}).items():
            whole.positions_m[step] = xy_m
            is_known[step] = True
        unrepaired += _stretches(whole, np.flatnonzero(is_known), max_gap_s)
    return People("driving", "driving", tracks, notes=scenario.notes, crowd={source.id: unrepaired})
