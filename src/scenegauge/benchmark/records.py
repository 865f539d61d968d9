"""The records of `items.jsonl`, `answers.jsonl` and `predictions.jsonl`. Suites subclass them."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self

import msgspec
from typing_extensions import TypeVar

from scenegauge.core.jsonio import JsonObject, JsonRecord

ReplyStatus = Literal["ok", "cut_off", "refused", "failed"]
Status = Literal["ok", "cut_off", "refused", "failed", "unreadable", "missing"]


class Item(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """All that a model is given. `media` lists every file that the item needs, relative to the benchmark."""

    id: str
    scene: str
    task: str
    split: str = "test"
    fold: str | None = None
    media: list[str] = []


class Answer(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The truth for one item; `evidence` is enough to check it and to draw it."""

    id: str
    answer: Any = None
    evidence: JsonObject = {}


class Prediction(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """A model's output for one item. Every field that a suite adds needs a default, for failed predictions."""

    id: str
    status: ReplyStatus = "ok"
    error: str | None = None


class Outcome(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """How one item scored.

    A metric of a report is the weighted mean, over strata, of the mean of `values[metric]`: one stratum gives the
    plain mean. An item that lacks a metric is left out of it. The item counts in each of its `groups`: a bare name for
    the suite's main grouping (task, split or scenario) and `family/name` for any other, such as `domain/real`.
    """

    id: str
    status: Status
    values: dict[str, float]
    groups: tuple[str, ...] = ()
    stratum: str = ""
    # By the published scorer, when other rules are in force.
    published: dict[str, float] | None = None
    # Under the corrected rules, when a reply is read as the published scorer does.
    read_in_full: dict[str, float] | None = None
    # With the reply read in full by the rules alone, when a second reader is at work.
    without_second_reader: dict[str, float] | None = None
    reading: str | None = None  # how a reply was read, for people
    details: JsonObject = {}  # small per-item figures for `Suite.summarise`
    pair: str | None = None  # that it is a twin of


ItemT = TypeVar("ItemT", bound=Item, default=Item)
AnswerT = TypeVar("AnswerT", bound=Answer, default=Answer)
PredictionT = TypeVar("PredictionT", bound=Prediction, default=Prediction)
# For what is only read: a benchmark of questions will do where any benchmark is wanted.
ItemT_co = TypeVar("ItemT_co", bound=Item, default=Item, covariant=True)
AnswerT_co = TypeVar("AnswerT_co", bound=Answer, default=Answer, covariant=True)
PredictionT_co = TypeVar("PredictionT_co", bound=Prediction, default=Prediction, covariant=True)


class Evidence(JsonRecord, frozen=True, kw_only=True):
    """Base of a suite's typed `Answer.evidence`."""

    stored_in: ClassVar[str] = "answers.jsonl"

    @classmethod
    def behind(cls, answer: Answer) -> Self:
        return cls.of(answer.evidence, f"the evidence of {answer.id}")


@dataclass(frozen=True, slots=True)
class Candidate(Generic[ItemT_co, AnswerT_co]):
    """An item that could go into a benchmark. `hints` (JSON) help selection and are not written."""

    item: ItemT_co
    answer: AnswerT_co
    hints: JsonObject = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skip:
    """Candidates that were not made, for the counts in `benchmark.json`."""

    reason: str
    task: str = "all"
    count: int = 1


@dataclass(frozen=True, slots=True)
class Case(Generic[ItemT_co, AnswerT_co, PredictionT_co]):
    """One item with its truth and what the model gave, which is None when it is missing."""

    item: ItemT_co
    answer: AnswerT_co
    prediction: PredictionT_co | None

    @property
    def status(self) -> Status:
        if self.prediction is None:
            return "missing"
        return self.prediction.status
