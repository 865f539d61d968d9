"""A task is one kind of question, with its wording, geometry and reasons to skip. Indoor and driving share it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Generic, Literal

from msgspec import UNSET, Struct, UnsetType
from numpy.random import Generator
from typing_extensions import TypeVar

from scenegauge.benchmark.records import Skip
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import to_plain
from scenegauge.questions.checking import Recomputed
from scenegauge.questions.records import LETTERS, AnswerValue

# What a task is shown: a `Survey` of a room, or a `Street`.
SubjectT = TypeVar("SubjectT", default=Any)

# Truth and others -> options and the truth's letter.
Arrange = Callable[[str, Sequence[str]], tuple[list[str], str]]


class PointMark(Struct, frozen=True):
    """A ring that is drawn round a point of one of a question's views."""

    view: int  # among the question's own, from 0
    label: str
    x: int  # in the stored frame
    y: int


@dataclass(frozen=True, slots=True)
class Draft:
    """A question before it is worded and its options are lettered.

    Objects and frames go by their numbers in the survey; in a street, an object's number is its `row`.
    """

    # The right option's text, a number, a value of the task's kind, or "" if it is not scored.
    truth: AnswerValue
    # Unrounded JSON; a mapping from option text is stored as a list in option order.
    measure: Any = None
    # The template's fields, frame numbers aside.
    words: Mapping[str, object] = field(default_factory=dict)
    others: Sequence[str] = ()  # the wrong options
    objects: Sequence[int] = ()  # in the order of their roles, options left out
    categories: Sequence[str] | None = None  # by default, those of `objects`
    frames: Sequence[int] = ()  # that the text names; they fill {frame}, or {start} and {end}
    margin: float | None = None  # how far the measure is from changing the answer
    option_objects: Mapping[str, int] = field(default_factory=dict)  # the object behind each option
    # For balancing: all that varies in the text; by default, the categories.
    cues: Sequence[str] | None = None
    # Further evidence. Indoors, a "path" of [x, y] points is drawn on the floor plan.
    evidence: Mapping[str, object] = field(default_factory=dict)
    explanation: str | None = None  # why the answer is right
    order: Sequence[str] | None = None  # all the options, where their order must not be drawn
    # For balancing: options that hold labels -> their meaning.
    roles: Mapping[str, str] = field(default_factory=dict)
    # For a task with `marks="own"`: object -> the number that it bears.
    labels: Mapping[int, int] | None = None
    points: Sequence[PointMark] = ()  # for a task with `views`


@dataclass(frozen=True, slots=True)
class Task(Generic[SubjectT]):
    """`ask(subject, rng, budget)` offers about `budget` drafts, chosen without regard to their answers.

    Where it cannot ask, it yields a `Skip` with the reason.
    """

    name: str
    template: str
    ask: Callable[[SubjectT, Generator, int], Iterable[Draft | Skip]]
    unit: str | None = None  # of a number: "m", "cm", "m2" or "count"
    # Indoors: what the scene must have.
    needs: Literal["boxes", "poses", "sightings", "geometry"] = "boxes"
    published: bool = False  # a published benchmark has it
    # About how much of its drafts balancing keeps; it sizes `budget` for large builds.
    kept_share: float = 0.12
    # Given only one question's objects, it drafts that one; corrections rely on this.
    drafts_singly: bool = True
    # Of its answer; None: a choice, a number or no answer, as each draft implies.
    kind: str | None = None
    # For the audit: works an answer out again, by other code.
    check: Callable[[Any], Recomputed] | None = None
    # Other templates of the same meaning and fields. Every fourth, from the first, is held out.
    paraphrases: Sequence[str] = ()
    plain_margin: float | None = None  # a draft's `margin` at which its answer is plain at a glance
    # Indoors
    # Variants of a room are asked it only in pairs. It names no frame, and gives a choice or a number.
    pairs: bool = False
    # Gives the explanation of a `KeptQuestion`, which spares the drafts that are not kept.
    explain: Callable[[Any], str] | None = None
    # It shows only the `frames` of a draft, as separate images, and needs their depth too.
    # It is built only where it is named.
    views: bool = False
    # On the floor plan.
    sketch: Literal["bearings", "gaps", "camera_gaps", "camera_move", "kinds"] | None = None
    # In a street
    group: str = "spatial"  # of the report
    marks: Literal["named", "all", "own"] = "named"  # which objects its image marks
    per_frame: int = 1  # drafts of one image, where answers are not drawn evenly
    answers_are_labels: bool = False  # by construction, no option is likelier than another
    published_template: str | None = None  # for the published options, where those need other words
    # Indoors: its answers depend on where boxes lie and how large they are, so a wrong box spoils them.
    measures: bool = True


def tasks_to_build(
    every: Iterable[Task[SubjectT]], named: Collection[str], added: bool
) -> list[Task[SubjectT]]:
    """Those that `--tasks` names; or else the published ones, with the `added` ones where those are wanted."""
    if named:
        return [task for task in every if task.name in named]
    return [task for task in every if (task.published or added) and not task.views]


class Posed(Struct, frozen=True):
    """A draft's answer as it is stored."""

    options: list[str] | None
    answer: AnswerValue
    kind: str | UnsetType = UNSET


def pose(task: Task, draft: Draft, arrange: Arrange) -> Posed:
    if task.kind not in (None, "choice", "number", "unscored"):
        return Posed(list(draft.order or ()) or None, to_plain(draft.truth), task.kind)
    if draft.truth == "" or task.kind == "unscored":
        return Posed(None, "")
    if task.kind == "number" or not isinstance(draft.truth, str):
        _require_number(task, draft)
        return Posed(None, draft.truth)
    if draft.order is not None:
        return Posed(list(draft.order), LETTERS[draft.order.index(draft.truth)])
    if not draft.others:
        cause = f"the answer {draft.truth!r:.80} would be the one option of a choice"
        raise ScenegaugeError(
            f"task {task.name}: {cause}; give the draft `others`, or give the task a `kind`"
        )
    return Posed(*arrange(draft.truth, draft.others))


def _require_number(task: Task, draft: Draft) -> None:
    if task.kind == "choice":
        raise ScenegaugeError(
            f"task {task.name}: the answer to a choice is an option's text, not {draft.truth!r:.80}"
        )
    if not isinstance(draft.truth, int | float | Real):
        raise ScenegaugeError(
            f"task {task.name}: the answer {draft.truth!r:.80} is no number; give the task a `kind`"
        )


def stored_measure(draft: Draft, options: Sequence[str] | None) -> object:
    if isinstance(draft.measure, Mapping) and options:
        return [draft.measure[option] for option in options]
    return draft.measure
