"""One pass over a trajectory, for all the episodes that share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.fusion import Fusion
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.records import Step
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.target import Target
from scenegauge.suites.grounding.loop.view_map import LabelledDepth
from scenegauge.suites.grounding.mixture import Mixture


@dataclass(frozen=True, slots=True)
class SearchTask:
    """One episode, ready to replay."""

    label: str
    target: Target
    # Each sentence's first frame, and its mixture; empty for vision alone.
    heard: Sequence[tuple[int, Mixture]]


class EpisodeReplay:
    """The beliefs of several episodes under one set of rules, and their steps so far."""

    def __init__(
        self,
        grid: Grid,
        tasks: Sequence[SearchTask],
        settings: FusionSettings,
        similarity: ClassSimilarity,
    ) -> None:
        self.tasks = tasks
        trust_names = settings.vision == "evidence"
        sought = [tuple(similarity.to_classes(task.label, trust_names)) for task in tasks]
        kinds = sorted(set(sought))
        self.fusion = Fusion(grid, settings, [np.array(kind) for kind in kinds])
        alone = {kind: self.fusion.new_belief(number) for number, kind in enumerate(kinds)}
        self._alone = [alone[kind] for kind in sought]
        self.beliefs = [self.fusion.new_belief(kinds.index(kind)) for kind in sought]
        self.steps: list[list[Step]] = [[] for _ in tasks]

    def advance(self, number: int, frame: LabelledDepth) -> None:
        self.fusion.see(frame)
        for row, task in enumerate(self.tasks):
            belief = self.beliefs[row]
            if any(start == number for start, _ in task.heard):
                in_order = sorted(task.heard, key=lambda pair: pair[0])
                belief.listen([mixture for start, mixture in in_order if start <= number])
            self.steps[row].append(task.target.step(belief, self._alone[row]))


def replay(trajectory: Trajectory, replays: Sequence[EpisodeReplay]) -> Iterator[int]:
    """Yields each frame's number once every belief has taken it in."""
    for number, pose in enumerate(trajectory.world_from_camera):
        images = trajectory.depth_m(number), trajectory.labels(number)
        frame = LabelledDepth(trajectory.camera, pose, *images)
        for each in replays:
            each.advance(number, frame)
        yield number
