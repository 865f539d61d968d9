"""Closed-loop episodes: `<root>/<id>/{scene, episodes, trajectory}`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.rooms.trajectory import POSES
from scenegauge.formats.tables.npy import read_array, write_array
from scenegauge.formats.vla3d.clouds import MAX_ARRAY_BYTES
from scenegauge.formats.vla3d.folders import GRAPH
from scenegauge.scene.graph import (
    MAX_COORDINATE_M,
    GraphObject,
    SceneGraph,
    Vector,
    fitted_region,
    vector,
)

TRAJECTORY = "trajectory"
SCENE = "scene"
EPISODES = "episodes"
METADATA = "metadata.json"
SURFACE = "gt_surface.npy"


class Utterance(msgspec.Struct, frozen=True, kw_only=True):
    timestep: Annotated[int, msgspec.Meta(ge=0)] = 0
    text: str
    anchor_object_ids: list[int] = []
    ambiguity: int = 0
    relation: str = "near"
    region_id: int = 0
    # Not of the published layout, and so written only of a sentence that was made to mislead.
    is_false: bool | msgspec.UnsetType = msgspec.UNSET


class SearchEpisode(msgspec.Struct, frozen=True, kw_only=True):
    """`metadata.json`."""

    episode_id: str
    scene_id: str
    target_object_id: int
    target_label: str
    target_xyz: Vector
    target_bbox: list[float] = []  # eight corners
    utterances: Annotated[list[Utterance], msgspec.Meta(min_length=1, max_length=100)]


class _ListedEpisode(msgspec.Struct):
    episode_id: str
    scene_id: str


class _EpisodeObject(msgspec.Struct):
    id: int
    label: str
    position: Vector
    bbox: Annotated[list[float], msgspec.Meta(min_length=6, max_length=6)] | None
    region_id: int
    nyu40_label: str = ""


class _EpisodeRegion(msgspec.Struct):
    id: int
    label: str
    position: Vector


class _EpisodeGraph(msgspec.Struct):
    objects: list[_EpisodeObject]
    regions: list[_EpisodeRegion] = []


def _is_scene(path: Path) -> bool:
    return (path / TRAJECTORY).is_dir() or (path / EPISODES / "manifest.json").is_file()


def find_replay_folders(path: Path) -> list[Path]:
    """The scene folders of a closed-loop root, or one of them; empty if `path` is neither."""
    if not path.is_dir():
        return []
    path = path.resolve()
    if path.name == TRAJECTORY and (path / POSES).is_file():
        return [path.parent]
    if _is_scene(path):
        return [path]
    return sorted(child for child in path.iterdir() if _is_scene(child))


def episode_folder(scene_folder: Path, scene: str, episode: str) -> Path:
    return scene_folder / EPISODES / check_scene_id(scene) / check_scene_id(episode)


def read_episodes(scene_folder: Path) -> Iterator[tuple[SearchEpisode, Path]]:
    """Each listed episode with its folder."""
    manifest = scene_folder / EPISODES / "manifest.json"
    for listed in read_typed(manifest, list[_ListedEpisode]):
        try:
            folder = episode_folder(scene_folder, listed.scene_id, listed.episode_id)
        except ScenegaugeError as error:
            raise InputError(manifest, str(error)) from None
        episode = read_typed(folder / METADATA, SearchEpisode)
        if episode.episode_id != listed.episode_id or not np.all(
            np.abs(episode.target_xyz) < MAX_COORDINATE_M
        ):
            raise InputError(
                folder / METADATA,
                f"needs the episode_id {listed.episode_id!r} and a finite target_xyz",
            )
        yield episode, folder


def read_surface(folder: Path) -> FloatArray:
    points = read_array(folder / SURFACE, MAX_ARRAY_BYTES).copy()
    if (
        points.ndim != 2
        or points.shape[1] != 3
        or points.dtype.kind != "f"
        or not np.isfinite(points).all()
    ):
        raise InputError(folder / SURFACE, "must hold finite x, y and z in three columns")
    return points


def read_episode_graph(folder: Path, scene: str) -> SceneGraph:
    """This file has axis-aligned boxes only, and no outline of a room."""
    raw = read_typed(folder / GRAPH, _EpisodeGraph)
    try:
        objects = [
            GraphObject(
                id=thing.id,
                label=thing.label,
                region=thing.region_id,
                nyu40_label=thing.nyu40_label,
                center=thing.position,
                size=vector(
                    np.subtract(thing.bbox[3:], thing.bbox[:3]) if thing.bbox else np.zeros(3)
                ),
            )
            for thing in raw.objects
        ]
        names = {thing.region: "room" for thing in objects}
        names |= {region.id: region.label for region in raw.regions if region.id in names}
        regions = (
            fitted_region([o for o in objects if o.region == key], key, name)
            for key, name in names.items()
        )
        return SceneGraph(id=scene, objects=tuple(objects), regions=tuple(regions))
    except ValueError as error:
        raise InputError(folder / GRAPH, str(error)) from None


def write_episode(
    scene_folder: Path, episode: SearchEpisode, graph: SceneGraph, surface: FloatArray
) -> None:
    """`graph` is without the target."""
    folder = episode_folder(scene_folder, episode.scene_id, episode.episode_id)
    objects = [
        _EpisodeObject(
            o.id, o.own_label, o.center, o.bounds().ravel().tolist(), o.region, o.nyu40_label
        )
        for o in graph.objects
    ]
    write_json(folder / METADATA, episode)
    write_json(
        folder / GRAPH,
        _EpisodeGraph(objects, [_EpisodeRegion(r.id, r.name, r.center) for r in graph.regions]),
        indent=0,
    )
    write_array(folder / SURFACE, surface.astype(np.float32).reshape(-1, 3))


def write_manifest(scene_folder: Path, episodes: Sequence[SearchEpisode]) -> None:
    write_json(
        scene_folder / EPISODES / "manifest.json",
        [_ListedEpisode(e.episode_id, e.scene_id) for e in episodes],
    )
