"""Building a closed-loop benchmark. Its `private/` folder takes the published layout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.core.arrays import FloatArray
from scenegauge.core.atomic import copy_file
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import changed_names
from scenegauge.core.sources import SceneSource
from scenegauge.formats.rooms.trajectory import PUBLISHED_TURN_DEG, Trajectory
from scenegauge.formats.vla3d import episodes as layout
from scenegauge.formats.vla3d.clouds import write_cloud
from scenegauge.formats.vla3d.episodes import SearchEpisode
from scenegauge.formats.vla3d.folders import CLOUD, GRAPH, OBJECT_SPLIT
from scenegauge.formats.vla3d.graphs import write_graph_file
from scenegauge.geometry.surfaces import surface_points
from scenegauge.scene.graph import SceneGraph, vector
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.grounding.exporting import all_relations
from scenegauge.suites.grounding.facts import scene_records
from scenegauge.suites.grounding.language.relations import scene_relations
from scenegauge.suites.grounding.loop.episodes import (
    choose_episodes,
    eligible_records,
    target_surface,
)
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.hard_episodes import episode_groups
from scenegauge.suites.grounding.loop.noise import noise_of
from scenegauge.suites.grounding.loop.recording import mesh_of_boxes, record_frames, record_walk
from scenegauge.suites.grounding.loop.records import (
    EpisodeHints,
    Search,
    SearchEvidence,
    SearchStart,
    Sentence,
    scene_folder,
    search_folder,
)
from scenegauge.suites.grounding.loop.search_world import SearchWorld, choose_start
from scenegauge.suites.grounding.loop.settings import (
    EPISODE_SETTINGS,
    PLAIN_EPISODES,
    EpisodeSettings,
)
from scenegauge.suites.grounding.loop.sightings import check_fit, first_sightings
from scenegauge.suites.grounding.loop.sources import LoopScene
from scenegauge.suites.grounding.loop.stowing import StowedScene
from scenegauge.suites.grounding.records import write_graph
from scenegauge.suites.grounding.sources import FolderScene, RoomScene

Job = BuildJob[EpisodeSettings]
Made = Candidate[Search, Answer]
_HEADROOM_M = 0.5
_CLOUD_SPACING_M = 0.04
_OF_CHOSEN_EPISODES = ("targets", "false_share")
_OF_A_WALK = ("key_views", "walk_share", "noisy_share", "label_noise", "depth_noise_m")


def _warn_if_changed(names: Sequence[str], job: Job, cause: str) -> None:
    """A setting that is turned off does what was asked."""
    for name in changed_names(job.settings, EPISODE_SETTINGS[job.rules]):
        if name in names and getattr(job.settings, name) != PLAIN_EPISODES.get(name):
            warn(f"{name} has no effect {cause}")


def check_settings(scenes: Sequence[str], job: Job) -> None:
    if not any(noise_of(job.settings, job.seed, scene) for scene in scenes):
        cause = "since no scene was drawn to be noisy; raise noisy_share"
        _warn_if_changed(("label_noise", "depth_noise_m"), job, cause)
    if not job.settings.search:
        _warn_if_changed(("search_limit_m",), job, "without search=true")


def _loaded(source: SceneSource[LoopScene], job: Job) -> LoopScene:
    loop = source.load()
    scene = loop.scene
    if job.settings.targets == "furniture" or loop.replay_folder:
        return loop
    if not (isinstance(scene, RoomScene) and scene.room.dataset == "generated"):
        return loop
    return LoopScene(StowedScene(scene, job.seed), None)


def candidates(source: SceneSource[LoopScene], job: Job) -> Iterator[Made | Skip]:
    """What depends on geometry and frames is filled in by `finish_scene`."""
    loop = _loaded(source, job)
    if loop.has_episodes and loop.replay_folder:
        _warn_if_changed(_OF_CHOSEN_EPISODES, job, "on a scene that brings its own episodes")
        listed = [
            (episode, str(folder)) for episode, folder in layout.read_episodes(loop.replay_folder)
        ]
    else:
        graph = loop.scene.graph
        records = scene_records(loop.scene, job.settings, job.seed)
        groups = eligible_records(records, graph, job.settings)
        chosen = choose_episodes(groups, graph, job.settings, job.seed, records)
        listed = [(episode, "") for episode in chosen]
    if not listed:
        yield Skip("no_eligible_target")
    heights = [episode.target_xyz[2] for episode, _ in listed]
    for episode, folder in listed:
        name = episode.episode_id
        task = episode.utterances[0].relation
        item = Search(
            id=name, scene=source.id, task=task, target_label=episode.target_label, sentences=[]
        )
        root = None
        if loop.trajectory:
            root = str(loop.trajectory.parent.parent)
        hints = EpisodeHints(
            episode=episode, folder=folder, root=root, heights=(min(heights), max(heights))
        ).as_json()
        yield Candidate(item, Answer(id=name, answer=episode.target_xyz), hints)


def select(pool: Pool[Search, Answer]) -> Selection:
    roots = (EpisodeHints.of(made.hints).root for task in pool.counts for made in pool.read(task))
    return Selection(media_root=next((Path(root) for root in roots if root), None))


def _graph(loop: LoopScene, made: Made) -> SceneGraph:
    """The whole scene's where there is one; a closed-loop folder may have only each episode's own."""
    scene = loop.scene
    folder = EpisodeHints.of(made.hints).folder
    if folder and isinstance(scene, FolderScene) and not scene.folder.has_graph():
        return layout.read_episode_graph(Path(folder), made.item.scene)
    return scene.graph


def _record(
    loop: LoopScene, folder: Path, geometry: LabelledMesh, graph: SceneGraph, job: Job
) -> str:
    room = None
    if isinstance(loop.scene, RoomScene):
        room = loop.scene.room
    frames = room.recording.frames if room and room.recording else ()
    measured = bool(
        room and room.dataset != "generated" and room.recording and room.recording.continuous
    )
    if job.settings.trajectory == "recorded" or (
        job.settings.trajectory == "auto" and measured and frames and frames[0].depth
    ):
        record_frames(folder, frames, geometry, graph, job.settings)
        return "recorded"
    record_walk(folder, geometry, graph, job.settings, job.seed)
    return "walk"


def _cloud_of(geometry: LabelledMesh) -> LabelledMesh:
    if not len(geometry.faces):
        return geometry
    points, nearest = surface_points(geometry.vertices, geometry.faces, _CLOUD_SPACING_M)
    colors = None
    if geometry.colors is not None:
        colors = geometry.colors[nearest]
    return LabelledMesh(points, geometry.faces[:0], geometry.instance_ids[nearest], colors=colors)


def _write_scene(
    loop: LoopScene, folder: Path, cloud: LabelledMesh, graph: SceneGraph, job: Job
) -> None:
    stored = None
    if isinstance(loop.scene, FolderScene):
        stored = loop.scene.folder
    write_graph_file(folder / GRAPH, graph, all_relations(graph, job.settings.near_gap_m))
    if stored is None or not (stored.find(CLOUD) and stored.find(OBJECT_SPLIT)):
        write_cloud(folder, "", cloud, graph)
        return
    copy_file(stored.need(OBJECT_SPLIT), folder / OBJECT_SPLIT)
    copy_file(stored.need(CLOUD), folder / CLOUD)


def _bounds(geometry: LabelledMesh, heights: Sequence[float]) -> FloatArray:
    low = geometry.vertices.min(axis=0)
    high = geometry.vertices.max(axis=0)
    bounds = np.array(
        [
            [*low[:2], min(low[2], heights[0]) - _HEADROOM_M],
            [*high[:2], max(high[2], heights[1]) + _HEADROOM_M],
        ]
    )
    Grid(bounds)  # refuses a scene that is too large
    return bounds


def _timed(made: Made, frames: int) -> SearchEpisode:
    hints = EpisodeHints.of(made.hints)
    episode = hints.episode
    said = episode.utterances
    if not hints.folder:
        said = [
            msgspec.structs.replace(each, timestep=n * frames // len(said))
            for n, each in enumerate(said)
        ]
    elif (last := max(each.timestep for each in said)) >= frames:
        raise InputError(
            Path(hints.folder, layout.METADATA),
            f"timestep {last} is past the last of {frames} frames",
        )
    return msgspec.structs.replace(episode, utterances=said, scene_id=made.item.scene)


def _surface(hints: EpisodeHints, geometry: LabelledMesh) -> FloatArray:
    if hints.folder:
        return layout.read_surface(Path(hints.folder))
    return target_surface(geometry, hints.episode.target_object_id)


def _groups(episode: SearchEpisode, graph: SceneGraph, origin: str, job: Job) -> list[str]:
    """None for plain episodes, whose reports have the paper's groups alone."""
    settings = job.settings
    if all(getattr(settings, name) == value for name, value in PLAIN_EPISODES.items()):
        return []
    groups = episode_groups(episode, graph)
    if origin != "walk":
        return groups
    if noise_of(settings, job.seed, graph.id):
        return [*groups, "camera/noisy"]
    return [*groups, "camera/exact"]


def _starts(
    episodes: Sequence[SearchEpisode], geometry: LabelledMesh, graph: SceneGraph, job: Job
) -> list[SearchStart | None]:
    world = None
    if job.settings.search:
        world = SearchWorld.of(geometry, graph)
    if world is None:
        return [None] * len(episodes)
    world.write(search_folder(job.output, episodes[0].scene_id))
    relations = scene_relations(graph, job.settings.near_gap_m).values()
    contents = {key: inside for each in relations for key, inside in each.targets["in"].items()}
    starts = []
    for episode in episodes:
        holders = [key for key, inside in contents.items() if episode.target_object_id in inside]
        rng = rng_for(job.seed, "start", episode.episode_id)
        starts.append(choose_start(world, episode, holders, job.settings.search_limit_m, rng))
    return starts


def finish_scene(source: SceneSource[LoopScene], kept: list[Made], job: Job) -> list[Made]:
    loop = _loaded(source, job)
    private = scene_folder(job.output, source.id)
    name = f"media/{source.id}/{layout.TRAJECTORY}"
    graph = _graph(loop, kept[0])
    real = loop.scene.geometry()
    if real is None:
        warn(
            f"{source.id} has no point cloud or mesh, so its objects' boxes stand in for their surfaces"
        )
    geometry = real or mesh_of_boxes(graph)
    bounds = _bounds(geometry, EpisodeHints.of(kept[0].hints).heights)
    cloud = _cloud_of(geometry)
    if loop.trajectory:
        origin = "given"
        turn_deg = job.settings.turn_deg
        trajectory = Trajectory(loop.trajectory, turn_deg)
        check_fit(trajectory, turn_deg, bounds, cloud.vertices if real else None)
    else:
        origin = _record(loop, job.output / name, geometry, graph, job)
        trajectory = Trajectory(job.output / name)
        turn_deg = PUBLISHED_TURN_DEG
    if origin != "walk":
        _warn_if_changed(_OF_A_WALK, job, "on a trajectory that was recorded")
    episodes = [_timed(made, len(trajectory)) for made in kept]
    surfaces = [_surface(EpisodeHints.of(made.hints), geometry) for made in kept]
    sightings = first_sightings(trajectory, surfaces)
    starts = _starts(episodes, geometry, graph, job)
    finished = []
    for made, episode, surface, seen, start in zip(
        kept, episodes, surfaces, sightings, starts, strict=True
    ):
        if not len(surface):
            warn(
                f"the target of {episode.episode_id} has no points, so only the grid point at its centre counts"
            )
        shown = _graph(loop, made)
        target = episode.target_object_id
        if target in shown.object_by_id:
            shown = shown.without(target)
        media = f"media/{source.id}/{episode.episode_id}.json.gz"
        layout.write_episode(private, episode, shown, surface)
        write_graph(job.output / media, shown)
        item = msgspec.structs.replace(
            made.item,
            media=[media],
            sentences=[
                Sentence(timestep=each.timestep, text=each.text) for each in episode.utterances
            ],
            bounds=(vector(bounds[0]), vector(bounds[1])),
            trajectory=name,
            turn_deg=turn_deg,
            frames=len(trajectory),
        )
        evidence = SearchEvidence(
            target_id=target,
            utterances=episode.utterances,
            first_seen_frame=seen,
            surface_points=len(surface),
            trajectory=origin,
            geometry="scene" if real else "boxes",
            groups=_groups(episode, graph, origin, job),
            start=start,
        ).as_json()
        finished.append(Candidate(item, msgspec.structs.replace(made.answer, evidence=evidence)))
    layout.write_manifest(private, episodes)
    if any(episode.target_object_id in graph.object_by_id for episode in episodes):
        _write_scene(loop, private / layout.SCENE, cloud, graph, job)
    return finished
