"""Finding driving scenes under any mix of files, folders and archives, without loading them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes, read_head
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.core.unpickle import MAX_PICKLE_BYTES, looks_like_pickle, unpickle
from scenegauge.formats.archives.paths import archived_files, is_archive
from scenegauge.formats.driving import nuscenes, scenarionet, waymo
from scenegauge.formats.driving.street_episodes import StoredEpisode, frame_folders
from scenegauge.formats.driving.tfrecord import RecordSpan, looks_like_tfrecord
from scenegauge.formats.folders import entries
from scenegauge.scene.street_photos import StreetRecording
from scenegauge.scene.traffic import Scenario

FORMATS = ("scenarionet", "waymo", "nuscenes", "metavqa")
StreetScene = Scenario | StreetRecording | StoredEpisode
_SCENARIO_NAME = re.compile(r"(sd_.*|\d+)\.pkl(\.gz|\.xz)?")
_ENDING = re.compile(r"(\.pkl|\.pickle)?(\.gz|\.xz)?$")
_PLACE = re.compile(
    r"scene-\d{4}(?!\d)|(?<![0-9a-z])[0-9a-f]{13,16}(?![0-9a-z])|street-[0-9a-f]{8}-\d+"
)
_ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz", ".txz", ".tar.xz")
_MAX_FOLDER_DEPTH = 8


@dataclass(frozen=True, slots=True)
class FoundStreetScene:
    format: str
    source: SceneSource[StreetScene]
    # Tells a scene that was given twice from another of the same name.
    origin: Path | RecordSpan | str


def place_of(name: str) -> str:
    """A recording, its scenario, their episodes and any adversarial variant carry the same id in their names."""
    match = _PLACE.search(name)
    if match:
        return match[0]
    return re.sub(r"_adv(_\d+)?$", "", name)


def _found(
    kind: str,
    name: str,
    load: Callable[[], StreetScene],
    files: tuple[Path, ...],
    origin: Path | RecordSpan | str,
) -> FoundStreetScene:
    return FoundStreetScene(
        kind, SceneSource(check_scene_id(name), load, files, place_of(name)), origin
    )


def _bytes_of(file: Path | RecordSpan) -> bytes:
    if isinstance(file, RecordSpan):
        return file.read()
    return read_bytes(file, MAX_PICKLE_BYTES)


def read_scenario(file: Path) -> Scenario:
    """One ScenarioNet file."""
    return scenarionet.parse_scenario(_bytes_of(file), str(file))


def _scenario_file(file: Path, archive: Path | None = None) -> FoundStreetScene:
    name = _ENDING.sub("", file.name, count=1)
    on_disk = archive or file
    files = (on_disk,) if on_disk.exists() else ()
    return _found("scenarionet", name, partial(read_scenario, file), files, file)


def _starts_like_a_scenario(file: Path) -> bool:
    with file.open("rb") as stream:
        head = stream.read(64)
    return looks_like_pickle(head) and b"\x02id" in head


def _listed_order(members: Sequence[Path]) -> dict[str, int]:
    """File name -> its place in the dataset's summary."""
    summary = {member.name: member for member in members}.get(scenarionet.SUMMARY)
    if summary is None:
        return {}
    listed = unpickle(_bytes_of(summary), str(summary))
    if not isinstance(listed, dict):
        return {}
    return {name: rank for rank, name in enumerate(listed)}


def _in_archive(path: Path) -> Iterator[FoundStreetScene]:
    archive = path.resolve()
    members = archived_files(archive)
    order = _listed_order(members)
    for member in sorted(members, key=lambda member: order.get(member.name, len(order))):
        if (
            _SCENARIO_NAME.fullmatch(member.name)
            or member.name in order
            or _starts_like_a_scenario(member)
        ):
            yield _scenario_file(member, archive)


def _in_file(path: Path, named_by_user: bool) -> Iterator[FoundStreetScene]:
    if path.name in (scenarionet.SUMMARY, scenarionet.MAPPING):
        if named_by_user:
            yield from _in_folder(path.parent, 0)
    elif _SCENARIO_NAME.fullmatch(path.name):
        yield _scenario_file(path)
    elif (
        not named_by_user
        and not re.search(r"\.pkl|\.pickle|\.tfrecord", path.name)
        and not path.name.endswith(_ARCHIVE_ENDINGS)
    ):
        return
    elif is_archive(path):
        yield from _in_archive(path)
    elif looks_like_tfrecord(head := read_head(path)):
        for record in waymo.list_records(path):
            yield _found("waymo", record.name, partial(waymo.read_record, record), (path,), record)
    elif (looks_like_pickle(head) or path.suffix == ".pkl") and (
        named_by_user or b"tracks" in head
    ):
        yield _scenario_file(path)


def _in_folder(folder: Path, depth: int) -> Iterator[FoundStreetScene]:
    if (folder / scenarionet.SUMMARY).is_file():
        yield from map(_scenario_file, scenarionet.dataset_files(folder))
    elif nuscenes.holds_tables(folder):
        names, files = nuscenes.scene_names(folder)
        for number, name in enumerate(names):
            load = partial(nuscenes.read_recording, folder, number)
            found = _found("nuscenes", name, load, files, f"{folder}:{number}")
            yield replace(
                found,
                source=replace(
                    found.source, more_files=partial(nuscenes.photo_files, folder, number)
                ),
            )
    elif frame_folders(folder):
        yield _found("metavqa", folder.name, partial(StoredEpisode, folder), (folder,), str(folder))
    elif depth < _MAX_FOLDER_DEPTH:
        children = entries(folder)
        tables = [child for child in children if child.is_dir() and nuscenes.holds_tables(child)]
        for child in children:
            if tables and child.name in ("samples", "sweeps", "maps"):
                continue
            if child.is_dir():
                yield from _in_folder(child, depth + 1)
            else:
                yield from _in_file(child, named_by_user=False)


def _same(first: FoundStreetScene, second: FoundStreetScene) -> bool:
    one = first.origin
    other = second.origin
    # The mini tables repeat scenes of the full ones.
    if one == other or first.format == second.format == "nuscenes":
        return True
    if (
        isinstance(one, str)
        or isinstance(other, str)
        or not (first.source.files and second.source.files)
    ):
        return False
    return _bytes_of(one) == _bytes_of(other)


def find_street_inputs(
    paths: Sequence[Path], formats: Collection[str] = FORMATS
) -> list[FoundStreetScene]:
    """Every driving scene under `paths`, in a repeatable order. An error if only some paths have one."""
    kept: dict[str, FoundStreetScene] = {}
    barren = []
    repeats = 0
    for given in paths:
        if not given.exists():
            raise InputError(given, "no such file or folder")
        path = given.absolute()
        if path.is_dir():
            everything = _in_folder(path.resolve(), 0)
        else:
            everything = _in_file(path, named_by_user=True)
        here = [found for found in everything if found.format in formats]
        if not here:
            barren.append(given)
        for found in here:
            name = found.source.id
            if name in kept and _same(kept[name], found):
                repeats += 1
                continue
            if name in kept:
                name = f"{name}-{digest_of(name, len(kept), length=6)}"
                warn(
                    f"{found.origin}: another scene is called {found.source.id}, so this one is {name}"
                )
            kept[name] = replace(found, source=replace(found.source, id=name))
    if kept and barren:
        raise InputError(
            barren[0], f"holds no driving scene in any of these formats: {', '.join(formats)}"
        )
    if repeats:
        warn(f"{repeats} scene(s) were given twice and are read once")
    return list(kept.values())


def _recording_as_scenario(source: SceneSource[StreetRecording]) -> Scenario:
    return nuscenes.as_scenario(source.load())


def _as_scenario(found: FoundStreetScene) -> SceneSource[Scenario]:
    source = found.source
    if found.format != "nuscenes":
        return cast(SceneSource[Scenario], source)
    load = partial(_recording_as_scenario, cast(SceneSource[StreetRecording], source))
    return SceneSource(source.id, load, source.files, source.place)


def find_scenarios(paths: Sequence[Path]) -> list[SceneSource[Scenario]]:
    """The traffic scenarios under `paths`: ScenarioNet files, Waymo records, and nuScenes scenes as 10 Hz tracks."""
    return [
        _as_scenario(found)
        for found in find_street_inputs(paths, ("scenarionet", "waymo", "nuscenes"))
    ]
