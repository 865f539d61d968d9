"""Finding tracks of every format, and dividing them into scenes and folds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import decode, encode
from scenegauge.core.notices import warn
from scenegauge.core.reading import decode_text, read_head
from scenegauge.core.seeding import digest_of
from scenegauge.core.sources import SceneSource
from scenegauge.formats import thor_magni, track_tables
from scenegauge.formats.folders import child
from scenegauge.scene.tracks import Track, unbroken_stretches
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.motion.records import BuildSettings, Source

PEOPLE_FOLD = "people-"
_TABLE_ENDING = re.compile(r"\.(csv|tsv|txt)(\.(gz|xz|zip))?$", re.IGNORECASE)
_SCENES_PER_RECORDING = 32
_ROWS_PER_SCENE = 10_000
_PEOPLE_FOLDS = 5


@dataclass(frozen=True, slots=True)
class People:
    """One scene: a person of a recording or, in a crowded one, people who turn up one after another."""

    source: Source
    scenario: str
    tracks: list[Track]
    folder: Path | None = None  # where goals and maps may lie
    training_only: bool = False
    fold: str | None = None


@dataclass(frozen=True, slots=True)
class _Found:
    id: str
    scenario: str
    recording: str
    load: Callable[[], People]
    files: tuple[Path, ...]
    training_only: bool = False


def safe_name(text: str) -> str:
    """`text` as part of an id or a file name; two texts never share one."""
    plain = re.sub(r"[^\w.-]+", "_", text).lstrip(".")[:40]
    return plain if plain == text else f"{plain}-{digest_of(text, length=6)}"


def _head(path: Path) -> str:
    head = read_head(path, 16384)
    try:
        return decode_text(head, path)
    except InputError:
        return head.decode(errors="ignore").replace("\0", "")  # binary, or cut inside a character


def _kind(path: Path, settings: BuildSettings, named_by_user: bool) -> str | None:
    head = _head(path)
    columns = track_tables.find_columns(head, {str(key): name for key, name in settings.columns.items()})
    if not settings.columns and any("tracklet_id" in cells for cells in track_tables.header_lines(head)):
        return "challenge"
    missing = [name for name in (*track_tables.NEEDED, *settings.columns) if name not in columns]
    if not missing:
        return "table"
    if len(columns) < 2 and track_tables.looks_like_eth_ucy(head):
        return "eth_ucy"
    if len(columns) >= (1 if named_by_user and _TABLE_ENDING.search(path.name) else 3):
        cure = f"name it with --set columns.{missing[0]}=HEADER"
        raise InputError(path, f"has no column for {' or '.join(missing)}; {cure}")
    if re.match(r"scenario[ _-]?\d+\.", path.name, re.IGNORECASE) or _stem(path) in track_tables.ETH_UCY_SCENES:
        raise InputError(path, "is named like a file of tracks, but holds none")
    return None


def _stem(path: Path) -> str:
    return _TABLE_ENDING.sub("", path.name)


def _read_file(path: Path, kind: str, settings: BuildSettings) -> People:
    name, chosen = _stem(path), {str(key): header for key, header in settings.columns.items()}
    if kind == "challenge":
        table = thor_magni.read_scenario(path, settings.check_counts)
        return People("thor_magni" if table.published else "walkers", table.name, table.tracks, path.parent)
    units = settings.seconds_per_unit, settings.metres_per_unit
    options = track_tables.TableOptions(settings.step_s, *units, settings.max_gap_s)
    if kind == "table":
        columns = track_tables.find_columns(_head(path), chosen)
        return People("table", name, track_tables.read_track_table(path, name, columns, options))
    tracks = track_tables.read_eth_ucy(path, name, options)
    known = next((each for each in track_tables.ETH_UCY_SCENES if name.lower().startswith(each)), None)
    scene = track_tables.ETH_UCY_SCENES[known] if known else name
    return People("eth_ucy", scene or name, tracks, training_only=scene is None)


@lru_cache(maxsize=2)
def _scenes_of(path: Path, kind: str, settings: bytes, version: tuple[int, int]) -> dict[str, People]:
    """A file's scenes are loaded one after another, so it is parsed once. `version` notices that it has changed."""
    whole = _read_file(path, kind, decode(settings, BuildSettings, path))
    recordings: dict[str, dict[str, list[Track]]] = defaultdict(lambda: defaultdict(list))
    for track in whole.tracks:
        recordings[track.recording][track.person].append(track)
    scenes = {}
    for recording, by_person in recordings.items():
        people = list(by_person.values())
        if kind != "challenge":
            people.sort(key=lambda tracks: (tracks[0].times_s[0], tracks[0].person))
        rows = sum(len(track.times_s) for tracks in people for track in tracks)
        count = min(len(people), max(_SCENES_PER_RECORDING, rows // _ROWS_PER_SCENE))
        for number, part in enumerate(np.array_split(np.arange(len(people)), count), 1):
            tracks = [track for position in part for track in people[position]]
            scenes[f"{safe_name(recording)}-{number:02d}"] = replace(whole, tracks=tracks)
    return scenes


def _load_scene(scenes: Callable[[], dict[str, People]], name: str) -> People:
    return scenes()[name]


def _companions(people: People) -> list[Path]:
    """The goals and maps beside a scenario table."""
    if people.folder is None:
        return []
    found = child(people.folder, thor_magni.GOALS), child(people.folder, thor_magni.MAPS)
    goals, maps = (path if path and path.exists() else None for path in found)
    return [*([goals] if goals else []), *(sorted(filter(Path.is_file, maps.glob("*"))) if maps else [])]


def _in_file(path: Path, kind: str, settings: BuildSettings) -> Iterator[_Found]:
    scenes = partial(_scenes_of, path, kind, encode(settings), (path.stat().st_mtime_ns, path.stat().st_size))
    files: tuple[Path, ...] = ()
    for name, people in scenes().items():
        files = files or (path, *_companions(people))
        load = partial(_load_scene, scenes, name)
        yield _Found(name, people.scenario, people.tracks[0].recording, load, files, people.training_only)


def _pedestrians(source: SceneSource[Scenario], settings: BuildSettings) -> People:
    scenario, tracks = source.load(), []
    users = scenario.tracks
    for person, kind, xy_m, valid in zip(users.ids, users.kinds, users.xy_m, users.valid, strict=True):
        if kind == "PEDESTRIAN":
            times_s, seen_m = scenario.times_s[valid].astype(float), xy_m[valid].astype(float)
            for part in unbroken_stretches(times_s, seen_m, settings.max_gap_s or 0.6):
                tracks.append(Track(source.place or source.id, person, times_s[part], seen_m[part]))
    return People("driving", "driving", tracks)


def _tables_under(path: Path, settings: BuildSettings) -> list[tuple[Path, str]]:
    if path.is_file():
        kind = _kind(path, settings, named_by_user=True)
        return [(path, kind)] if kind else []
    tables = []
    for file in sorted(path.rglob("*")):
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
        if _TABLE_ENDING.search(file.name) and file.is_file() and not hidden:
            if kind := _kind(file, settings, named_by_user=False):
                tables.append((file, kind))
            elif file.name.lower() != thor_magni.GOALS and ".csv" in file.name.lower():
                warn(f"{file} is passed over: it has no columns for time, person, x and y")
    return tables


def _folds(found: Sequence[_Found], most: int) -> list[str | None]:
    """Scenarios; with only one, its recordings; with only one of those, fifths of its people."""
    tested = [each for each in found if not each.training_only]
    scenarios = {each.scenario for each in found}
    keys = {each.id: each.scenario if len(scenarios) > 1 else each.recording for each in tested}
    if len(scenarios) == 1 and len(set(keys.values())) == 1:
        count = min(_PEOPLE_FOLDS, most, len(tested))
        keys = {each.id: f"{PEOPLE_FOLD}{k * count // len(tested) + 1}" for k, each in enumerate(tested)}
    names = list(dict.fromkeys(keys.values()))
    shared = {name: f"fold-{k * most // len(names) + 1}" if len(names) > most else name for k, name in enumerate(names)}
    return [shared[keys[each.id]] if each.id in keys else None for each in found]


def _with_fold(load: Callable[[], People], fold: str | None) -> People:
    return replace(load(), fold=fold)


def find_people(paths: Sequence[Path], settings: BuildSettings, with_folds: bool) -> list[SceneSource[People]]:
    """The scenes under `paths`, whatever the order in which those are given."""
    tables: dict[Path, str] = {}
    others = []
    for path in paths:
        here = _tables_under(path.resolve(), settings)
        tables |= dict(here)
        others += [] if here else [path]
    found = [
        each
        for file in sorted(tables, key=lambda file: (file.name, file))
        for each in _in_file(file, tables[file], settings)
    ]
    if others:
        from scenegauge.formats.traffic_inputs import find_scenarios

        logs = find_scenarios(others)
        if not logs:
            wanted = "a challenge scenario, ETH/UCY text, a table of time, person, x and y, or a driving scenario"
            raise InputError(others[0], f"holds no tracks; give {wanted}")
        for log in logs:
            found.append(
                _Found(log.id, "driving", log.place or log.id, partial(_pedestrians, log, settings), log.files)
            )
    folds = _folds(found, settings.max_folds) if with_folds else [None] * len(found)
    one_recording = len({each.recording for each in found}) == 1
    return [
        SceneSource(
            each.id, partial(_with_fold, each.load, fold), each.files, None if one_recording else each.recording
        )
        for each, fold in zip(found, folds, strict=True)
    ]
