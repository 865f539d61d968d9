"""A number in the question's unit, credited by its relative error."""

from collections.abc import Sequence
from numbers import Real
from typing import cast

from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.clues import Clues
from scenegauge.questions.blind.counting import BlindModel, Medians, TextGuesses
from scenegauge.questions.blind.cues import BalanceRow, cues_of, log_bin
from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.kinds.units import unit_named
from scenegauge.questions.marking import MarkingSettings, credit
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.reading.bare import bare_number
from scenegauge.questions.records import AnswerValue, Question, QuestionCandidate, QuestionHints

# Counts crowd round 1 and 2, so a constant guess scores too well to be the mark.
_COUNT_PRUNING_LEVEL = 0.4
_ZERO_BINNED_AS = 0.5  # as far below 1 as 2 is above it, with no long run of empty bins between
_RIGHT_WITHIN = 0.2  # of a measure's truth, for one of a pair
# No number is that near to two truths which differ by more than this factor.
_FAR_APART = (1 + _RIGHT_WITHIN) / (1 - _RIGHT_WITHIN)


def right_within(item: Question) -> float:
    """The relative error up to which one of a pair is right. A count must be exact."""
    if unit_named(item.unit).dimension == 0:
        return 0.0
    return _RIGHT_WITHIN + 1e-9


def are_far_apart(unit: str | None, first: float, second: float) -> bool:
    """Whether no reply is right for both of these truths."""
    low, high = sorted((first, second))
    if unit_named(unit).dimension == 0:
        return low != high
    return low > 0 and high / low > _FAR_APART + 1e-6


class NumberKind(AnswerKind):
    has_published_reading = True
    survives_mirroring = True

    def instruction(self, item: Question, prompt: Prompt) -> str:
        if not item.unit:  # the item alone does not say whether it is scored
            return ""
        return prompt.for_number

    def second_reader_instruction(self, item: Question, prompt: Prompt) -> str:
        return "Write only the number that the reply gives, with its unit if the reply has one."

    def read(self, item: Question, reply: str, cut_off: bool) -> float | None:
        if (number := bare_number(reply)) is not None:
            return number
        from scenegauge.questions.reading.numbers import read_number

        return read_number(reply, item.unit, cut_off, item.question)

    def credit(
        self, item: Question, reading: AnswerValue, truth: float, marking: MarkingSettings
    ) -> float:
        return credit(reading, truth, marking.thresholds)

    def is_right(
        self, item: Question, reading: AnswerValue, truth: float, marking: MarkingSettings
    ) -> bool:
        if not isinstance(reading, int | float):
            return False
        return abs(reading - truth) <= right_within(item) * abs(truth)

    def check(self, item: Question, truth: AnswerValue) -> None:
        if not isinstance(truth, int | float | Real):
            cure = "give the question options, or name the `kind` of its answer"
            raise ScenegaugeError(f"item {item.id}: the answer {truth!r:.80} is no number; {cure}")

    def describe(self, item: Question, value: float) -> str:
        return f"{value} {unit_named(item.unit).symbol}".rstrip()

    def spell_reading(self, item: Question, reading: str | float) -> str:
        if isinstance(reading, str):  # a published scorer's
            return reading
        return f"{reading:g}"

    def agrees(self, item: Question, truth: float, found: float) -> bool:
        return truth == found

    def guess(self, item: Question, seed: int) -> float:
        unit = unit_named(item.unit)
        low, high = unit.plausible
        value: float = low * (high / low) ** uniform_for(seed, "guess", item.id)
        if unit.is_whole:
            return round(value)
        return round(value, 1)

    def uninformed(self, item: Question) -> float:
        return unit_named(item.unit).everyday

    def blind_model(self) -> BlindModel:
        return Medians()

    def learn_from_text(
        self, items: Sequence[Question], truths: Sequence[float], folds: IntArray
    ) -> TextGuesses:
        # SciPy's optimiser is slow to load.
        from scenegauge.questions.blind.text_model import estimate_from_text

        guesses = estimate_from_text(items, truths, folds)
        for row, item in enumerate(items):
            if unit_named(item.unit).dimension == 0 and guesses[row] > 0:
                guesses[row] = max(1, round(guesses[row]))
        return TextGuesses(guesses)

    def learn_from_place(
        self,
        items: Sequence[Question],
        truths: Sequence[float],
        folds: IntArray,
        clues: Sequence[Clues],
    ) -> TextGuesses:
        from scenegauge.questions.blind.scene_model import estimate_from_place

        ratio = unit_named(items[0].unit).bin_ratio
        return TextGuesses(estimate_from_place(truths, folds, clues, ratio))

    def pruning_level(self, items: Sequence[Question], most_frequent: float) -> float:
        if unit_named(items[0].unit).dimension == 0:
            return _COUNT_PRUNING_LEVEL
        return most_frequent

    def balance_row(self, candidate: QuestionCandidate) -> BalanceRow:
        self.check(candidate.item, candidate.answer.answer)
        unit = unit_named(candidate.item.unit)
        cues = cues_of(candidate.answer, QuestionHints.of(candidate.hints))
        value = cast(float, candidate.answer.answer)
        if unit.is_whole and value == 0:
            value = _ZERO_BINNED_AS
        return BalanceRow(cues, None, log_bin(value, unit.bin_ratio), unit.bin_share)
