"""The one fusion of vision and language, on which a live belief, a replay and a search are all built."""

from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.suites.grounding.loop.belief import Belief
from scenegauge.suites.grounding.loop.evidence import EvidenceVision
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.view_map import LabelledDepth
from scenegauge.suites.grounding.loop.vision import PublishedVision, Vision


class Fusion:
    """One map, and any number of beliefs. Those that seek one kind of thing share its vision scores.

    A kind is given by how like it each class is, from 0 to 1.
    """

    def __init__(self, grid: Grid, settings: FusionSettings, kinds: Sequence[FloatArray]) -> None:
        self.grid = grid
        self.settings = settings
        self.vision: Vision
        if settings.vision == "evidence":
            self.vision = EvidenceVision(grid, len(kinds))
        else:
            self.vision = PublishedVision(grid, len(kinds))
        self._beliefs: list[Belief] = []
        self.seek(kinds)

    def seek(self, kinds: Sequence[FloatArray]) -> None:
        """Put as many other kinds in place of those before. What was seen so far counts for them too."""
        self.vision.seek(kinds)
        for belief in self._beliefs:
            belief.sums.refresh(np.arange(len(self.grid.valid)))

    def new_belief(self, kind: int) -> Belief:
        """One that has heard nothing yet, and that follows every frame."""
        belief = Belief(self.grid, self.vision.scores[kind], self.settings)
        self._beliefs.append(belief)
        return belief

    def see(self, frame: LabelledDepth) -> None:
        changed = self.vision.see(frame)
        for belief in self._beliefs:
            belief.sums.refresh(changed)
