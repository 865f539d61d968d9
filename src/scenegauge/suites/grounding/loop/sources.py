"""Scenes for the closed loop: any scene of the grounding suite, and the folders of a closed-loop root."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.formats.rooms.room_metadata import place_of
from scenegauge.formats.vla3d.episodes import EPISODES, SCENE, TRAJECTORY, find_replay_folders
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.suites.grounding.loop.settings import EpisodeSettings
from scenegauge.suites.grounding.sources import (
    FolderScene,
    Scene,
    check_choice,
    find_sources,
    is_chosen,
)
from scenegauge.suites.grounding.splits.pool import PoolEntry, read_places


@dataclass(frozen=True, slots=True)
class LoopScene:
    scene: Scene
    replay_folder: Path | None  # its folder in a closed-loop root

    def given(self, part: str) -> Path | None:
        path = None
        if self.replay_folder:
            path = self.replay_folder / part
        if path and path.exists():
            return path
        return None

    @property
    def trajectory(self) -> Path | None:
        return self.given(TRAJECTORY)

    @property
    def has_episodes(self) -> bool:
        return self.given(f"{EPISODES}/manifest.json") is not None


def _load(scene: Callable[[], Scene], replay_folder: Path | None) -> LoopScene:
    return LoopScene(scene(), replay_folder)


def find_loop_scenes(
    inputs: Sequence[Path], scratch: Path, settings: EpisodeSettings
) -> list[SceneSource[LoopScene]]:
    """A scene and a closed-loop folder of the same name go together."""
    roots = {path: find_replay_folders(path) for path in inputs}
    replays = {
        check_scene_id(folder.name): folder for folders in roots.values() for folder in folders
    }
    if len({folder.parent for folders in roots.values() for folder in folders}) > 1:
        raise InputError(
            inputs[-1], "trajectories are used where they lie, so they must all be under one root"
        )
    found = find_sources(
        [path for path, folders in roots.items() if not folders],
        scratch,
        settings.places_file,
        scan_frames=settings.frames,
    )
    places = {}
    if settings.places_file:
        places = read_places(Path(settings.places_file))
    for name in sorted(replays.keys() - {entry.id for entry, _ in found}):
        entry = PoolEntry("replays", name, places.get(name) or place_of(name))
        folder = SceneFolder(replays[name] / SCENE, "replays", name)
        found.append(
            (entry, SceneSource(name, partial(FolderScene, entry, folder), (), entry.place))
        )
    check_choice([entry for entry, _ in found], settings)
    return [
        SceneSource(
            source.id,
            partial(_load, source.load, replays.get(source.id)),
            (*source.files, *([replays[source.id]] if source.id in replays else [])),
            source.place,
            source.more_files,
        )
        for entry, source in found
        if is_chosen(entry, settings) and not entry.folder_name
    ]
