"""One pass over a trajectory, for all the episodes that share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scenegauge.core.arrays import IntArray
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.suites.grounding.loop.belief import Belief, Target
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.language_factor import language_factor
from scenegauge.suites.grounding.loop.records import Step
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.sums import BlockSums
from scenegauge.suites.grounding.loop.tsdf import SemanticMap
from scenegauge.suites.grounding.loop.vision import EvidenceVision, PublishedVision
from scenegauge.suites.grounding.mixture import Mixture


@dataclass(frozen=True, slots=True)
class SearchTask:
    """One episode, ready to replay."""

    label: str
    target: Target
    # Each sentence's first frame, and its mixture; empty for vision alone.
    heard: Sequence[tuple[int, Mixture]]


class Fusion:
    """The beliefs of several episodes under one set of rules. Episodes that seek one kind share its vision scores."""

    def __init__(
        self,
        grid: Grid,
        tasks: Sequence[SearchTask],
        settings: FusionSettings,
        similarity: ClassSimilarity,
    ) -> None:
        self.grid = grid
        self.tasks = tasks
        self.settings = settings
        labels = sorted({task.label for task in tasks})
        accumulates = settings.vision == "evidence"
        similarities = [similarity.to_classes(label, trust_names=accumulates) for label in labels]
        self.vision = (EvidenceVision if accumulates else PublishedVision)(grid, similarities)
        silence = language_factor(grid, [], settings)
        self._alone = {
            label: BlockSums(scores, silence)
            for label, scores in zip(labels, self.vision.scores, strict=True)
        }
        self.beliefs = [
            Belief(grid, self._alone[task.label].scores, task.target, silence) for task in tasks
        ]
        self.steps: list[list[Step]] = [[] for _ in tasks]

    def advance(self, frame: int, world: SemanticMap, touched: IntArray) -> None:
        changed = self.vision.update(world, touched)
        for sums in self._alone.values():
            sums.refresh(changed)
        for row, task in enumerate(self.tasks):
            alone = self._alone[task.label]
            if any(start == frame for start, _ in task.heard):
                heard = [
                    mixture
                    for start, mixture in sorted(task.heard, key=lambda pair: pair[0])
                    if start <= frame
                ]
                language = language_factor(self.grid, heard, self.settings)
                self.beliefs[row] = Belief(self.grid, alone.scores, task.target, language)
            else:
                self.beliefs[row].sums.refresh(changed)
            self.steps[row].append(self.beliefs[row].step(alone.total))


def replay(trajectory: Trajectory, world: SemanticMap, fusions: Sequence[Fusion]) -> Iterator[int]:
    """Yields each frame's number once the map and every belief have taken it in."""
    for frame, pose in enumerate(trajectory.world_from_camera):
        touched = world.integrate(
            trajectory.camera, pose, trajectory.depth_m(frame), trajectory.labels(frame)
        )
        for fusion in fusions:
            fusion.advance(frame, world, touched)
        yield frame
