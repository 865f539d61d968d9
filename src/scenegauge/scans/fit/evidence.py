"""What can show whether poses are right."""

from abc import ABC, abstractmethod
from enum import Flag, auto
from typing import ClassVar

from scenegauge.scans.conventions import Conventions


class Aspect(Flag):
    """What a reading of the files can have wrong."""

    POSES = auto()  # quaternions, direction and the camera's axes
    DEPTH = auto()  # its turn, frame and scale
    COLORS = auto()  # their turn and frame
    WORLD = auto()  # the poses' frame, against the geometry's


class FitEvidence(ABC):
    """One test of a reading. docs/poses.md has the fits of real and generated rooms beside these marks."""

    name: ClassVar[str]
    claim: ClassVar[str]  # what a good fit means, for messages
    tells: ClassVar[Aspect]
    good: ClassVar[float]  # a fit from here up confirms a reading, unless another fits far better
    sure: ClassVar[float]  # from here up, no other reading is tried
    lead: ClassVar[float]  # what "far better" is
    poor: ClassVar[float]  # below this there is a warning, even if no other reading fits
    frames: int

    @abstractmethod
    def fit(self, reading: Conventions) -> float | None:
        """Up to 1; None if too little is in view to tell."""

    def is_far_better(self, fit: float, than: float | None) -> bool:
        return fit >= max(self.good, (than or 0) + self.lead)
