"""The records of question suites."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Annotated, Any, ClassVar, Self, get_args

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace
from typing_extensions import TypeVar

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import CoordinatesName
from scenegauge.benchmark.records import Answer, Candidate, Evidence, Item, Prediction
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonRecord

LETTERS = ascii_uppercase
# A truth, or what a reply is read as; its kind says which.
AnswerValue = str | int | float | list[Any]
# A convention's name, and the size at which the image was shown, if it was shrunk: "pixels:320x240".
_SIDE = "[1-9][0-9]{0,5}"
RecordedCoordinates = Annotated[
    str, Meta(pattern=rf"^({'|'.join(get_args(CoordinatesName))})(:{_SIDE}x{_SIDE})?\Z")
]


class Question(Item, frozen=True, kw_only=True):
    """`media` holds the frames in order, or one video that is sampled."""

    question: str
    options: list[str] | None = None
    unit: str | None = None  # of a numeric answer: "m", "cm", "m2" or "count"
    # Set when the text numbers frames, so that no other count may be shown.
    frame_count: int | None = None
    verbatim: bool = False  # the text already holds its options, and is sent as it is
    video: str | None = None  # with no `media`: where the scene's video would be under `--media`
    # Of its answer; unset for a choice, a number or no answer, which are inferred.
    kind: str | UnsetType = UNSET
    video_frames: int | UnsetType = UNSET  # how many of its video's frames it is meant to be shown
    # Its images are separate views, which its text calls "image 1" and so on. They are never a video.
    views: bool | UnsetType = UNSET
    # Width and height of the one image in which its answer is a place.
    image_size: tuple[int, int] | UnsetType = UNSET
    # Those in which it asks for that place. A run or an export sets them; unset, they are fractions.
    coordinates: RecordedCoordinates | UnsetType = UNSET

    # Its words are from a template, which names a side only to offer it as an answer.
    is_templated: ClassVar[bool] = True

    @property
    def wordings(self) -> Sequence[str]:
        """The texts by which another tool's results may know it."""
        return (self.question,)

    @property
    def media_word(self) -> str:
        """What its text calls each of its pictures."""
        return "image" if self.views else "frame"

    def in_order(self, order: Sequence[int]) -> Self:
        """With the options at these positions under the letters A, B and so on."""
        if self.verbatim:
            raise ScenegaugeError(
                f"item {self.id} holds its options in its text, so they cannot be rotated"
            )
        options = self.options or []
        return replace(self, options=[options[position] for position in order])

    def reworded(self, change: Callable[[str], str]) -> Self:
        """With every text that a model is given changed."""
        options = list(map(change, self.options or ()))
        return replace(self, question=change(self.question), options=options or None)


class RatedQuestion(Question, frozen=True, kw_only=True):
    """A question as a build writes it. It is read back as a `Question`, so no model or copy can get its rating."""

    difficulty: float  # from 0, easy, to 1; it can hint at the answer

    @classmethod
    def of(cls, item: Question, difficulty: float) -> Self:
        return cls(**asdict(item), difficulty=difficulty)


class QuestionAnswer(Answer, frozen=True, kw_only=True):
    """`answer` is a letter, a number, a value of the question's `kind`, or "" for a question that is not scored."""

    answer: AnswerValue = ""
    explanation: str | None = None


class Response(Prediction, frozen=True, kw_only=True):
    response: str | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | UnsetType = UNSET  # of the input, which were not computed again
    note: str | UnsetType = UNSET  # something unusual about a reply that still counts
    closed_thought: bool | UnsetType = UNSET  # it ended a thought that its prompt had opened
    shown_options: list[str] | None = None  # when a control changed them
    # Then, for each shown option, the item's letter that it stands for.
    stands_for: str | None = None
    sides_swapped: bool | UnsetType = UNSET  # it answers in words, about a mirror image
    coordinates: RecordedCoordinates | UnsetType = UNSET  # in which it was asked for a place
    # Under the circular control, the reply to each rotation of the options, the item's own order first.
    rotations: "list[Response] | UnsetType" = UNSET


QuestionT = TypeVar("QuestionT", bound=Question, default=Question)
QuestionBenchmark = Benchmark[Question, QuestionAnswer]
QuestionCandidate = Candidate[Question, QuestionAnswer]


class QuestionEvidence(Evidence, frozen=True, kw_only=True):
    """The part of an answer's evidence that all question suites share."""

    # What the text names, options left out.
    categories: list[str | int | float | None] | None = None
    frames: object = None  # that it names or that show its objects
    stated_answer: str | None = None  # as an imported file spells it, such as an option's index


class DrawnMark(Struct, frozen=True):
    label: str
    view: int  # among the question's own, from 0


class MarkEvidence(Evidence, frozen=True, kw_only=True):
    """The rings that are drawn on a question's images. Those that are options come last, in their order."""

    points: list[tuple[int, int]] | None = None  # x and y of each, in the stored frame
    marks: list[DrawnMark] | None = None
    image_sizes: list[tuple[int, int]] | None = None  # of each view


class QuestionHints(JsonRecord, frozen=True, kw_only=True):
    """What a candidate may tell balancing and corrections."""

    # All that varies in its text, by role; by default, the categories.
    cues: list[str] | None = None
    options: list[str] | None = None  # its options in coarser words
    clues: list[list[str]] | None = None  # for each option, what other questions may say of it
    only_frame: int | None = None  # the one frame that it shows
    pictures: str | None = None  # a digest of the views that it shows, marks included
    words: dict[str, str] | None = None  # the fields of its template, where it may be reworded
    # Of one of a pair
    twin: str | None = None  # the other's id
    subject: str | None = None  # a digest of the things that both name
    is_spoilt: bool = False  # a correction of either scene touches those


def categories_of(answer: QuestionAnswer) -> tuple[str, ...]:
    return tuple(map(str, QuestionEvidence.of(answer.evidence, answer.id).categories or ()))


def is_letter(value: object, option_count: int) -> bool:
    """Whether it is the letter of one of so many options."""
    return isinstance(value, str) and len(value) == 1 and value in LETTERS[:option_count]


def option_of(options: Sequence[str], letter: object) -> str:
    return options[LETTERS.index(str(letter))]


def truth_text(item: Question, answer: QuestionAnswer) -> str:
    """The right option's text, or the value."""
    from scenegauge.questions.kinds import kind_of

    return kind_of(item, answer).content(item, answer.answer)


def lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False)]
