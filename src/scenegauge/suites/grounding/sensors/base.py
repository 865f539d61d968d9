"""The two halves of a sensor, and how they are joined."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from scenegauge.benchmark.manifests import RunNotes
from scenegauge.core.jsonio import JsonObject
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.mixture import Mixture


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One meaning of a sentence. Without anchors it says only which region the target is in."""

    text: str
    region: int
    anchors: tuple[int, ...] = ()
    confidence: float = 1.0


@dataclass(slots=True)
class SensorInput:
    """One sentence about one graph. `fallbacks` gathers what had to be repaired on the way to an answer."""

    graph: SceneGraph
    text: str
    fallbacks: list[str] = field(default_factory=list)


Proposer = Callable[[SensorInput], list[Hypothesis]]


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


class TwoStageSensor(Sensor):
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
            hypotheses = [known]
        else:
            hypotheses = self.proposer(question)
        parts = self.placer.place(question, hypotheses)
        confidences = [hypothesis.confidence for hypothesis in hypotheses]
        return Mixture.blend(
            parts, [math.exp(c) for c in confidences] if self.softmax else confidences
        ), hypotheses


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
