"""The interface of a kind of answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scenegauge.core.arrays import IntArray
from scenegauge.questions.blind.clues import Clues
from scenegauge.questions.blind.counting import BlindModel, TextGuesses
from scenegauge.questions.blind.cues import BalanceRow
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.records import AnswerValue, Question, QuestionCandidate

if TYPE_CHECKING:
    from scenegauge.questions.prompts import Prompt


class AnswerKind(ABC):
    """All that depends on what an answer is. A new kind gives `instruction`, `read` and `credit`.

    A value is text, a number or a list, as JSON holds it. Like a suite, a kind keeps no state.
    """

    is_scored: bool = True
    # A paper's scorer knows it, so `--rules published` reads it that way.
    has_published_reading: bool = False
    # Swapping "left" and "right" in the question keeps its truth in a mirror image.
    survives_mirroring: bool = False
    is_in_words: bool = False  # then the sides that its value names are swapped as well
    is_always_balanced: bool = False  # even in a task that its suite leaves unbalanced

    @abstractmethod
    def instruction(self, item: Question, prompt: "Prompt") -> str:
        """The line of the prompt that says how to reply."""

    @abstractmethod
    def read(self, item: Question, reply: str, cut_off: bool) -> AnswerValue | None:
        """The value that a reply gives. With no clear answer the result is None, never a guess."""

    @abstractmethod
    def credit(self, item: Question, reading: Any, truth: Any, marking: MarkingSettings) -> float:
        """From 0 to 1. `reading` is a value that `read` or a blind model gave."""

    def is_right(self, item: Question, reading: Any, truth: Any, marking: MarkingSettings) -> bool:
        """For one of a pair, where there is no partial credit."""
        return self.credit(item, reading, truth, marking) == 1

    def second_reader_instruction(self, item: Question, prompt: "Prompt") -> str:
        """The line that tells the model of `score --reader` how to report a reply's answer."""
        return f"Write only its answer, in the form that this asks for: {self.instruction(item, prompt)}"

    def check(self, item: Question, truth: AnswerValue) -> None:  # noqa: B027 (most kinds take any value)
        """Raise `ScenegaugeError` if the question cannot be scored against this truth."""

    # Spelling

    def spell(self, item: Question, value: Any) -> str:
        """The reply that `read` takes back to this value: the oracle's, and a trainer's target."""
        return str(value)

    def content(self, item: Question, value: Any) -> str:
        """What the value says, whatever the order of the options."""
        return self.spell(item, value)

    def describe(self, item: Question, value: Any) -> str:
        """A truth, for people."""
        return self.spell(item, value)

    def spell_reading(self, item: Question, reading: Any) -> str:
        """How a reply was read, for people."""
        return self.spell(item, reading)

    def agrees(self, item: Question, truth: Any, found: Any) -> bool:
        """Whether a task's independent check found the truth."""
        return self.content(item, truth) == self.spell(item, found)

    # Without a picture

    def guess(self, item: Question, seed: int) -> AnswerValue | None:
        """For `baseline:random`. None gives no answer."""
        return None

    def uninformed(self, item: Question) -> AnswerValue | None:
        """What a blind model says with nothing to learn from."""
        return self.guess(item, 0)

    def blind_model(self) -> BlindModel:
        """An empty model of one task. By default it gives the most frequent answer."""
        return BlindModel()

    def learn_from_text(
        self, items: Sequence[Question], truths: Sequence[Any], folds: IntArray
    ) -> TextGuesses | None:
        """The guesses of `baseline:text`, fitted on the other folds. None for a kind that has none."""
        return None

    def learn_from_place(
        self,
        items: Sequence[Question],
        truths: Sequence[Any],
        folds: IntArray,
        clues: Sequence[Clues],
    ) -> TextGuesses | None:
        """The same for `baseline:scene`, with what the other questions about its place say of each."""
        return None

    def chance(self, items: Sequence[Question]) -> float | None:
        """The credit of a blind guess, where that is known. The audit holds the task to it."""
        return None

    def pruning_level(self, items: Sequence[Question], most_frequent: float) -> float:
        """The blind credit down to which `audit --prune` leaves out questions, given that of a constant guess."""
        return most_frequent

    def balance_row(self, candidate: QuestionCandidate) -> BalanceRow | None:
        """The candidate as balancing sees it. None leaves the task unbalanced."""
        return None
