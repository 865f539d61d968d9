"""One of a question's options, by its letter."""

from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.clues import Clues
from scenegauge.questions.blind.counting import BlindModel, OptionPriors, TextGuesses
from scenegauge.questions.blind.cues import BalanceRow, cues_of
from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.reading.bare import bare_letter
from scenegauge.questions.records import (
    LETTERS,
    AnswerValue,
    Question,
    QuestionCandidate,
    QuestionHints,
    is_letter,
    option_of,
)


class ChoiceKind(AnswerKind):
    has_published_reading = True
    survives_mirroring = True
    is_always_balanced = True

    def instruction(self, item: Question, prompt: Prompt) -> str:
        return prompt.for_choice

    def second_reader_instruction(self, item: Question, prompt: Prompt) -> str:
        return "Write only the letter of the option that the reply chooses."

    def read(self, item: Question, reply: str, cut_off: bool) -> str | None:
        if letter := bare_letter(reply, item.options or ()):
            return letter
        from scenegauge.questions.reading.choices import read_choice

        return read_choice(reply, item.options or (), cut_off, item.question)

    def credit(
        self, item: Question, reading: AnswerValue, truth: str, marking: MarkingSettings
    ) -> float:
        return float(reading == truth)

    def check(self, item: Question, truth: AnswerValue) -> None:
        count = len(item.options or ())
        if not 2 <= count <= len(LETTERS):
            cure = "give it other options, or name the `kind` of its answer"
            raise ScenegaugeError(
                f"item {item.id}: a choice needs 2 to {len(LETTERS)} options, not {count}; {cure}"
            )
        if not is_letter(truth, count):
            raise ScenegaugeError(
                f"item {item.id}: the answer {truth!r:.80} is not the letter of an option"
            )

    def content(self, item: Question, value: str) -> str:
        return option_of(item.options or (), value)

    def describe(self, item: Question, value: str) -> str:
        return f"{value}. {self.content(item, value)}"

    def agrees(self, item: Question, truth: str, found: str | float) -> bool:
        if isinstance(found, str):
            return self.content(item, truth) == found
        return float(self.content(item, truth)) == found  # the options are numbers

    def _drawn(self, item: Question, seed: int, is_uninformed: bool) -> str:
        return LETTERS[
            int(uniform_for(seed, "guess", is_uninformed, item.id) * len(item.options or ()))
        ]

    def guess(self, item: Question, seed: int) -> str:
        return self._drawn(item, seed, is_uninformed=False)

    def uninformed(self, item: Question) -> str:
        return self._drawn(item, 0, is_uninformed=True)

    def blind_model(self) -> BlindModel:
        return OptionPriors()

    def learn_from_text(
        self, items: Sequence[Question], truths: Sequence[str], folds: IntArray
    ) -> TextGuesses:
        # SciPy's optimiser is slow to load.
        from scenegauge.questions.blind.text_model import choose_from_text

        return choose_from_text(items, truths, folds)

    def learn_from_place(
        self,
        items: Sequence[Question],
        truths: Sequence[str],
        folds: IntArray,
        clues: Sequence[Clues],
    ) -> TextGuesses:
        from scenegauge.questions.blind.scene_model import choose_from_place

        return TextGuesses(choose_from_place(items, truths, folds, clues))

    def chance(self, items: Sequence[Question]) -> float:
        return float(np.mean([1 / len(item.options or "?") for item in items]))

    def pruning_level(self, items: Sequence[Question], most_frequent: float) -> float:
        return self.chance(items)

    def balance_row(self, candidate: QuestionCandidate) -> BalanceRow:
        hints = QuestionHints.of(candidate.hints)
        options = hints.options or candidate.item.options or ()
        position = LETTERS.index(str(candidate.answer.answer))
        return BalanceRow(
            cues_of(candidate.answer, hints), tuple(options), position, clues=hints.clues or ()
        )
