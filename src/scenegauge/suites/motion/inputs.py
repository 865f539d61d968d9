"""Tracks of every format, divided into scenes and folds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.core.jsonio import decode, encode
from scenegauge.core.sources import SceneSource
from scenegauge.scene.tracks import Track
from scenegauge.suites.motion.names import safe_name
from scenegauge.suites.motion.people import People, companions, pedestrians, read_people
from scenegauge.suites.motion.records import MotionBuildSettings
from scenegauge.suites.motion.track_files import TrackLayout, check_settings_apply, tables_under

PEOPLE_FOLD = "people-"
_SCENES_PER_RECORDING = 32
_ROWS_PER_SCENE = 10_000
_PEOPLE_FOLDS = 5


@dataclass(frozen=True, slots=True)
class _FoundPeople:
    id: str
    scenario: str
    recording: str
    load: Callable[[], People]
    files: tuple[Path, ...]
    training_only: bool = False


@lru_cache(maxsize=2)
def _scenes_of(
    path: Path, layout: TrackLayout, settings: bytes, versions: tuple[int, ...]
) -> dict[str, People]:
    """A file's scenes are loaded one after another, so it is parsed once. `versions` notice a changed file."""
    whole = read_people(path, layout, decode(settings, MotionBuildSettings, path))
    recordings: dict[str, dict[str, list[Track]]] = defaultdict(lambda: defaultdict(list))
    for track in whole.tracks:
        recordings[track.recording][track.person].append(track)
    scenes: dict[str, People] = {}
    for recording, by_person in recordings.items():
        people = list(by_person.values())
        if layout != "challenge":
            people.sort(key=lambda tracks: (tracks[0].times_s[0], tracks[0].person))
        rows = sum(len(track.times_s) for tracks in people for track in tracks)
        count = min(len(people), max(_SCENES_PER_RECORDING, rows // _ROWS_PER_SCENE))
        parts = {
            f"{safe_name(recording)}-{number:02d}": [track for at in part for track in people[at]]
            for number, part in enumerate(np.array_split(np.arange(len(people)), count), 1)
        }
        for number, (name, tracks) in enumerate(parts.items()):
            # The file's counts go with its first scene, and a recording's crowd with its first.
            notes = {} if scenes else whole.notes
            crowd = {} if number else parts
            scenes[name] = replace(whole, tracks=tracks, notes=notes, crowd=crowd)
    return scenes


def _load_scene(scenes: Callable[[], dict[str, People]], name: str) -> People:
    return scenes()[name]


def _in_file(
    path: Path, layout: TrackLayout, settings: MotionBuildSettings
) -> Iterator[_FoundPeople]:
    files_read = [path, *([Path(settings.scales_file)] if settings.scales_file else [])]
    versions = tuple(map(file_version, files_read))
    scenes = partial(_scenes_of, path, layout, encode(settings), versions)
    files: tuple[Path, ...] = ()
    for name, people in scenes().items():
        files = files or (path, *companions(people))
        load = partial(_load_scene, scenes, name)
        yield _FoundPeople(
            name, people.scenario, people.tracks[0].recording, load, files, people.training_only
        )


def _in_files(
    tables: Mapping[Path, TrackLayout], settings: MotionBuildSettings
) -> list[_FoundPeople]:
    found: dict[str, _FoundPeople] = {}
    for file in sorted(tables, key=lambda file: (file.name, file)):
        for each in _in_file(file, tables[file], settings):
            other = found.setdefault(each.id, each).files[0]
            if other != file:
                cause = f"is the recording {each.recording}, and so is {other}"
                raise InputError(file, f"{cause}; give one of them, or rename one")
    return list(found.values())


def _folds(found: Sequence[_FoundPeople], most: int) -> list[str | None]:
    """Scenarios; with only one, its recordings; with only one of those, fifths of its people."""
    tested = [each for each in found if not each.training_only]
    scenarios = {each.scenario for each in found}
    keys = {each.id: each.scenario if len(scenarios) > 1 else each.recording for each in tested}
    if len(scenarios) == 1 and len(set(keys.values())) == 1:
        count = min(_PEOPLE_FOLDS, most, len(tested))
        keys = {
            each.id: f"{PEOPLE_FOLD}{k * count // len(tested) + 1}" for k, each in enumerate(tested)
        }
    names = list(dict.fromkeys(keys.values()))
    shared = {
        name: f"fold-{k * most // len(names) + 1}" if len(names) > most else name
        for k, name in enumerate(names)
    }
    return [shared[keys[each.id]] if each.id in keys else None for each in found]


def _with_fold(load: Callable[[], People], fold: str | None) -> People:
    return replace(load(), fold=fold)


def find_people(
    paths: Sequence[Path], settings: MotionBuildSettings, with_folds: bool
) -> list[SceneSource[People]]:
    """The scenes under `paths`, whatever the order in which those are given."""
    tables: dict[Path, TrackLayout] = {}
    others = []
    for path in paths:
        here = tables_under(path.resolve(), settings)
        tables |= dict(here)
        if not here:
            others.append(path)
    check_settings_apply(list(tables.values()), settings)
    found = _in_files(tables, settings)
    if others:
        from scenegauge.formats.driving.traffic_inputs import find_scenarios

        logs = find_scenarios(others)
        if not logs:
            datasets = "files of THÖR-MAGNI, ETH/UCY, TrajNet++ or Stanford Drone"
            wanted = f"{datasets}, a table of time, person, x and y, or a driving scenario"
            raise InputError(others[0], f"holds no tracks; give {wanted}")
        for log in logs:
            found.append(
                _FoundPeople(
                    log.id,
                    "driving",
                    log.place or log.id,
                    partial(pedestrians, log, settings),
                    log.files,
                )
            )
    if not found:
        raise InputError(paths[0], "holds no track to make a window from")
    if with_folds:
        folds = _folds(found, settings.max_folds)
    else:
        folds = [None] * len(found)
    # People of one recording walk together, so it is one place, unless a split has to divide it.
    is_divided = not with_folds and len({each.recording for each in found}) == 1
    return [
        SceneSource(
            each.id,
            partial(_with_fold, each.load, fold),
            each.files,
            None if is_divided else each.recording,
        )
        for each, fold in zip(found, folds, strict=True)
    ]
