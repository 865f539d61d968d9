"""Scenes for grounding: VLA-3D folders, and every kind of room that the indoor suite reads."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import with_changes
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.formats.vla3d.clouds import read_cloud
from scenegauge.formats.vla3d.folders import CLOUD, STATEMENTS, SceneFolder, find_scene_folders
from scenegauge.formats.vla3d.graphs import read_graph
from scenegauge.scene.graph import SceneGraph
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import Room
from scenegauge.suites.grounding.settings import LanguageSettings, names_in
from scenegauge.suites.grounding.splits.pool import PoolEntry, place_by_id, read_places


class Scene(ABC):
    """Nothing is read until it is asked for."""

    entry: PoolEntry

    @cached_property
    def graph(self) -> SceneGraph:
        return self._read_graph()

    @abstractmethod
    def _read_graph(self) -> SceneGraph: ...

    @abstractmethod
    def geometry(self) -> LabelledMesh | None: ...

    def statements_file(self) -> Path | None:
        return None


class FolderScene(Scene):
    def __init__(self, entry: PoolEntry, folder: SceneFolder) -> None:
        self.entry = entry
        self.folder = folder

    def _read_graph(self) -> SceneGraph:
        if self.entry.folder_name:
            raise InputError(
                self.folder.path, "is no scene, but counts in the pool; move it out of the dataset"
            )
        return read_graph(self.folder)

    def geometry(self) -> LabelledMesh | None:
        if not self.folder.find(CLOUD):
            return None
        return read_cloud(self.folder)

    def statements_file(self) -> Path | None:
        path = self.folder.find(STATEMENTS)
        if path is None:
            warn(
                f"{self.folder.path} has no statements file, so its statements are made anew; their order may differ"
            )
        return path


class RoomScene(Scene):
    def __init__(self, entry: PoolEntry, source: SceneSource[Room]) -> None:
        self.entry = entry
        self.source = source

    @cached_property
    def room(self) -> Room:
        return self.source.load()

    @cached_property
    def _mesh(self) -> LabelledMesh | None:
        from scenegauge.scans.rooms import load_geometry

        return load_geometry(self.room)

    def _read_graph(self) -> SceneGraph:
        from scenegauge.suites.grounding.room_graphs import graph_of_room

        if not self.room.objects:
            warn(f"scene {self.room.id} has no labelled objects, so no sentence can be about it")
        return graph_of_room(self.room, self._mesh)

    def geometry(self) -> LabelledMesh | None:
        return self._mesh


Found = tuple[PoolEntry, SceneSource[Scene]]


def _folder_sources(folders: Sequence[SceneFolder], places: dict[str, str]) -> Iterator[Found]:
    for folder in folders:
        try:
            name = check_scene_id(folder.id)
            entry = PoolEntry(
                folder.dataset, name, places.get(name) or place_by_id(folder.dataset, name)
            )
        except ScenegaugeError:
            entry = PoolEntry(
                folder.dataset,
                f"stray-{digest_of(folder.dataset, folder.id, length=8)}",
                None,
                folder.id,
            )
        yield (
            entry,
            SceneSource(entry.id, partial(FolderScene, entry, folder), (folder.path,), entry.place),
        )


def _room_sources(
    paths: Sequence[Path], scratch: Path, places: dict[str, str], frames: int
) -> Iterator[Found]:
    from scenegauge.scans.rooms import find_rooms, scan_settings

    for source in (
        find_rooms(paths, scratch, with_changes(scan_settings("corrected"), {"frames": frames}))
        if paths
        else ()
    ):
        place = places.get(source.id) or source.place or source.id
        # An ARKitScenes video is named by eight digits, which do not say what visit it belongs to.
        is_video = place == source.id and len(place) == 8 and place.isdigit()
        if is_video:
            entry = PoolEntry("ARKitScenes", source.id)
        else:
            entry = PoolEntry("rooms", source.id, place)
        yield (
            entry,
            SceneSource(
                source.id,
                partial(RoomScene, entry, source),
                source.files,
                entry.place,
                source.more_files,
            ),
        )


def find_sources(
    inputs: Sequence[Path], scratch: Path, places_file: str | None = None, scan_frames: int = 2
) -> list[Found]:
    """In the order of the pool. `scan_frames` are read from a raw scan; a graph needs none."""
    places = {}
    if places_file:
        places = read_places(Path(places_file))
    folders = {path: find_scene_folders(path) for path in inputs}
    found = list(_folder_sources([folder for each in folders.values() for folder in each], places))
    found += _room_sources(
        [path for path, each in folders.items() if not each], scratch, places, scan_frames
    )
    return sorted(found, key=lambda pair: pair[0].rank())


def check_choice(pool: Sequence[PoolEntry], settings: LanguageSettings) -> None:
    datasets = {entry.dataset for entry in pool}
    scenes = {entry.id for entry in pool}
    for name in names_in(settings.datasets):
        if name.lower() not in {dataset.lower() for dataset in datasets}:
            raise unknown_name("dataset", name, datasets)
    for name in names_in(settings.scenes):
        if name not in scenes:
            raise ScenegaugeError(
                f"the scene {name!r} is not among the {len(scenes):,} that were found"
            )


def is_chosen(entry: PoolEntry, settings: LanguageSettings) -> bool:
    datasets = [name.lower() for name in names_in(settings.datasets)]
    scenes = names_in(settings.scenes)
    if datasets and entry.dataset.lower() not in datasets:
        return False
    return not scenes or entry.id in scenes
