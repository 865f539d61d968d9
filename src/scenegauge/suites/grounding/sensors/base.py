"""The two halves of a sensor, and how they are joined."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import msgspec

from scenegauge.benchmark.manifests import RunNotes
from scenegauge.core.jsonio import JsonObject
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.mixture import Mixture, shares
from scenegauge.suites.grounding.places.spots import Spot, narrowed
from scenegauge.suites.grounding.places.viewpoints import Speaker

_PIECES = 64  # Gaussians, shared out among the hypotheses that are narrowed


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One meaning of a sentence. Without anchors it says only which region the target is in."""

    text: str
    region: int
    anchors: tuple[int, ...] = ()
    confidence: float = 1.0
    spot: Spot | None = None  # what else the sentence says, which no predictor is told

    @property
    def needs_predictor(self) -> bool:
        return self.spot is None or self.spot.zone is None


@dataclass(slots=True)
class SensorInput:
    """One sentence about one graph. `fallbacks` gathers what had to be repaired on the way to an answer."""

    graph: SceneGraph
    text: str
    fallbacks: list[str] = field(default_factory=list)
    speaker: Speaker | None = None
    unread: list[str] = field(default_factory=list)  # the words that could not be used


class Proposer(Protocol):
    def __call__(self, question: SensorInput) -> list[Hypothesis]:
        """What the sentence could mean."""

    def as_meant(self, question: SensorInput, true: Hypothesis) -> list[Hypothesis]:
        """The same, for someone who is told the true anchors."""


class Placer(Protocol):
    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        """Where the target is if each hypothesis is the right one."""


class SensorNotes(RunNotes, kw_only=True, frozen=True):
    """What a run records of its sensor."""

    proposer: str | None = None  # None for a sensor that has none
    prompt: str | None = None
    fitted_relations: list[str] | None = None
    rescaling: JsonObject | None = None
    label_similarity: str | None = None  # in the closed loop


class Sensor(ABC):
    threads: int = 1
    # Weigh hypotheses by the exponential of their confidence, as the published loop does.
    softmax: bool = False
    notes: SensorNotes

    def describe(self) -> SensorNotes:
        """With what was fitted during the run."""
        return self.notes

    @abstractmethod
    def sense(
        self, question: SensorInput, known: Hypothesis | None = None
    ) -> tuple[Mixture, list[Hypothesis] | None]:
        """The mixture and the hypotheses behind it. `known` takes the place of the proposer."""


def _at_anchors_only(hypothesis: Hypothesis) -> Hypothesis:
    if hypothesis.anchors:
        return replace(hypothesis, spot=None)
    return hypothesis


class TwoStageSensor(Sensor):
    narrows: bool = True  # False for a baseline that is to know the anchors and nothing else

    def __init__(
        self, proposer: Proposer, placer: Placer, notes: SensorNotes, threads: int = 1
    ) -> None:
        self.proposer = proposer
        self.placer = placer
        self.notes = notes
        self.threads = threads

    def describe(self) -> SensorNotes:
        return msgspec.structs.replace(
            self.notes, rescaling=getattr(self.placer, "rescaling", None)
        )

    def sense(
        self, question: SensorInput, known: Hypothesis | None = None
    ) -> tuple[Mixture, list[Hypothesis]]:
        if known:
            hypotheses = self.proposer.as_meant(question, known)
        else:
            hypotheses = self.proposer(question)
        if not self.narrows:
            hypotheses = [_at_anchors_only(hypothesis) for hypothesis in hypotheses]
        confidences = [hypothesis.confidence for hypothesis in hypotheses]
        if self.softmax:
            confidences = [math.exp(confidence) for confidence in confidences]
        asked = [hypothesis for hypothesis in hypotheses if hypothesis.needs_predictor]
        placed = iter(self.placer.place(question, asked) if asked else ())
        parts = []
        narrow = shares([each.confidence * (each.spot is not None) for each in hypotheses])
        for hypothesis, share in zip(hypotheses, narrow, strict=True):
            part = next(placed) if hypothesis.needs_predictor else None
            if hypothesis.spot is not None:
                part = narrowed(hypothesis.spot, part, _PIECES * share)
            parts.append(part)
        return Mixture.blend(list(filter(None, parts)), confidences), hypotheses


class DirectSensor(Sensor):
    """A sensor without a proposer, to which the true anchors are never shown."""

    def __init__(
        self, locate: Callable[[SensorInput], Mixture], notes: SensorNotes, threads: int = 1
    ) -> None:
        self.locate = locate
        self.notes = notes
        self.threads = threads

    def sense(self, question: SensorInput, known: Hypothesis | None = None) -> tuple[Mixture, None]:
        return self.locate(question), None
