"""The records of question suites."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import TypeVar

from scenegauge.benchmark.records import Answer, Item, Prediction

LETTERS = ascii_uppercase


class Question(Item, frozen=True, kw_only=True):
    """`media` holds the frames in order, or one video that is sampled."""

    question: str
    options: list[str] | None = None
    unit: str | None = None  # of a numeric answer: "m", "cm", "m2" or "count"
    frame_count: int | None = None  # set when the text numbers frames, so that no other count may be shown
    verbatim: bool = False  # the text already holds its options, and is sent as it is
    video: str | None = None  # with no `media`: where the scene's video would be under `--media`


class QuestionAnswer(Answer, frozen=True, kw_only=True):
    """`answer` is a letter or a number. `evidence["categories"]` lists what the text names, options left out."""

    answer: str | int | float = ""
    explanation: str | None = None


class Response(Prediction, frozen=True, kw_only=True):
    response: str | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    shown_options: list[str] | None = None  # when a control changed them
    stands_for: str | None = None  # then, for each shown option, the item's letter that it stands for


QuestionT = TypeVar("QuestionT", bound=Question)


def option_of(options: Sequence[str], letter: object) -> str:
    return options[LETTERS.index(str(letter))]


def truth_text(item: Question, answer: QuestionAnswer) -> str:
    """The right option's text, or the number."""
    return option_of(item.options, answer.answer) if item.options else str(answer.answer)


def lettered(options: Sequence[str]) -> list[str]:
    return [f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False)]
