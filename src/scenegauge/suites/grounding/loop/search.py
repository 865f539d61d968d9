"""Active search: a live belief chooses where to walk. Only the scorer runs it, from the mixtures that it is given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import to_plain
from scenegauge.core.settings import as_recorded
from scenegauge.geometry.polylines import arc_lengths
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.suites.grounding.loop.grid import VOXEL_M
from scenegauge.suites.grounding.loop.live import LiveBelief
from scenegauge.suites.grounding.loop.noise import CameraNoise, Labeller, noise_of
from scenegauge.suites.grounding.loop.records import (
    LoopBenchmark,
    LoopCase,
    SearchEvidence,
    SearchStart,
    search_folder,
)
from scenegauge.suites.grounding.loop.search_world import SearchWorld
from scenegauge.suites.grounding.loop.settings import EPISODE_SETTINGS, FusionSettings
from scenegauge.suites.grounding.loop.standing import walk_planner
from scenegauge.suites.grounding.loop.steps import mixtures_of
from scenegauge.suites.grounding.records import graph_of

_FRAME_EVERY_M = 0.6
_THINK_EVERY_M = 1.8
_CHOICES_PER_M = 3  # of the limit; a robot that only turns on the spot must end too
_WALKING_PITCH_RAD = math.radians(-20)


@dataclass(slots=True)
class Searched:
    """One search, as far as it has gone."""

    shortest_m: float
    limit_m: float
    found: bool = False
    walked_m: float = 0.0
    path_xy: list[FloatArray] = field(default_factory=list)
    views: list[Pose] = field(default_factory=list)

    @property
    def spl(self) -> float:
        if not self.found:
            return 0.0
        if self.walked_m <= self.shortest_m:
            return 1.0
        return self.shortest_m / self.walked_m

    @property
    def counted_m(self) -> float:
        """Giving up early must not pass for a short walk."""
        if self.found:
            return self.walked_m
        return self.limit_m


def _leg(world: SearchWorld, path_xy: FloatArray, view: Pose) -> Iterator[tuple[int, Pose]]:
    """The frames on the way to a view, each with its place in the path. A long way is left for a new choice."""
    along_m = arc_lengths(path_xy)
    last = 0
    for step in range(1, len(path_xy) - 1):
        if along_m[step] - along_m[last] < _FRAME_EVERY_M:
            continue
        last = step
        x, y = path_xy[min(step + 8, len(path_xy) - 1)] - path_xy[step - 1]
        yield step, camera_pose(world.eyes(path_xy[step]), math.atan2(y, x), _WALKING_PITCH_RAD)
        if _THINK_EVERY_M <= along_m[step] <= along_m[-1] - _FRAME_EVERY_M:
            return
    yield len(path_xy) - 1, view


def walk_search(
    world: SearchWorld, labeller: Labeller, belief: LiveBelief, start: SearchStart, limit_m: float
) -> Searched:
    planner = walk_planner(world.floor)
    here = planner.nearest(start.position[:2])
    search = Searched(start.shortest_m, limit_m, path_xy=[planner.positions[here]])

    def finds(pose: Pose) -> bool:
        raster = world.raster(pose)
        frame = labeller.frame(raster, pose)
        belief.see(frame.depth_m, frame.labels, pose, frame.camera)
        search.views.append(pose)
        search.found = world.shows(raster, pose, start.goal_ids)
        return search.found

    if finds(camera_pose(start.position, start.yaw_rad, _WALKING_PITCH_RAD)):
        return search
    for _ in range(math.ceil(_CHOICES_PER_M * limit_m)):
        stops = np.append(here, world.stops)
        view = belief.next_view(
            world.eyes(planner.positions[stops]), planner.costs_from(here)[stops]
        )
        path_xy = planner.path(here, planner.nearest(view.translation[:2]))
        done = 0
        for step, pose in _leg(world, path_xy, view):
            more_m = float(arc_lengths(path_xy[done : step + 1])[-1])
            if search.walked_m + more_m > limit_m:
                return search
            search.walked_m += more_m
            search.path_xy.extend(path_xy[done + 1 : step + 1])
            done = step
            if finds(pose):
                return search
        here = planner.nearest(path_xy[done])
    return search


class SceneSearches:
    """The searches of one scene of a benchmark."""

    def __init__(self, benchmark: LoopBenchmark, scene: str, fusion: FusionSettings) -> None:
        self.benchmark = benchmark
        self.scene = scene
        self.fusion = fusion
        manifest = benchmark.manifest
        self._built = as_recorded(EPISODE_SETTINGS[manifest.rules], manifest.settings)
        self._labellers: dict[CameraNoise | None, Labeller] = {}

    @cached_property
    def _world(self) -> SearchWorld:
        return SearchWorld.read(search_folder(self.benchmark.folder, self.scene))

    def _labeller(self, evidence: SearchEvidence) -> Labeller:
        """With the camera of the scene's walk. A recorded trajectory has no noise of ours."""
        noise = None
        if evidence.trajectory == "walk":
            noise = noise_of(self._built, self.benchmark.manifest.seed or 0, self.scene)
        if noise not in self._labellers:
            self._labellers[noise] = Labeller(self._world.mesh, self._world.classes, noise)
        return self._labellers[noise]

    def walk(self, case: LoopCase) -> Searched | None:
        """None for an episode that has no search. One without mixtures fails where it stands."""
        evidence = SearchEvidence.behind(case.answer)
        start = evidence.start
        if start is None:
            return None
        item = case.item
        limit_m = self._built.search_limit_m
        if case.prediction is None or case.status != "ok" or case.prediction.mixtures is None:
            return Searched(start.shortest_m, limit_m)
        # A robot on the floor of a low scan has its camera above all of it.
        low, high = np.array(item.bounds)
        high[2] = max(high[2], start.position[2] + VOXEL_M)
        graph = graph_of(self.benchmark, item)
        fusion = to_plain(self.fusion)
        belief = LiveBelief(graph, item.target_label, bounds=(low, high), fusion=fusion)
        for mixture in mixtures_of(item, case.prediction):
            belief.hear(mixture)
        return walk_search(self._world, self._labeller(evidence), belief, start, limit_m)
