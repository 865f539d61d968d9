"""Blind models made of counts: the most frequent answer, medians, and option priors."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, Self

from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import encode
from scenegauge.questions.records import (
    LETTERS,
    AnswerValue,
    Question,
    QuestionAnswer,
    categories_of,
    option_of,
)


@dataclass(frozen=True, slots=True)
class BlindQuestion:
    """A question as a blind model sees it: `subjects` are the things that its text names."""

    item: Question
    subjects: tuple[str, ...]

    @classmethod
    def of(cls, item: Question, answer: QuestionAnswer) -> "BlindQuestion":
        return cls(item, categories_of(answer))


@dataclass(frozen=True, slots=True)
class TextGuesses:
    """What a model that learns from the text says to each question of a task."""

    guesses: Sequence[AnswerValue | None]
    confidence: FloatArray | None = None  # the probability that it gave to the truth


def _key(value: AnswerValue) -> Hashable:
    if isinstance(value, list):
        return encode(value)
    return value


class BlindModel:
    """What the answers of one task show. Its three guesses are None where it has learned nothing that applies."""

    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()
        # Each answer, at the first row that has it.
        self._first: dict[Hashable, tuple[int, AnswerValue]] = {}

    def add(self, row: int, question: BlindQuestion, truth: Any) -> None:
        key = _key(truth)
        self._counts[key] += 1
        if key not in self._first:
            self._first[key] = row, truth
        elif row < self._first[key][0]:
            self._first[key] = row, self._first[key][1]

    def absorb(self, other: Self) -> None:
        """Learn what another fold has learned."""
        self._counts.update(other._counts)
        for key, (row, truth) in other._first.items():
            own_row, own_truth = self._first.get(key, (row, truth))
            self._first[key] = min(row, own_row), own_truth

    @cached_property
    def _by_frequency(self) -> list[AnswerValue]:
        keys = sorted(self._counts, key=lambda key: (-self._counts[key], self._first[key][0]))
        return [self._first[key][1] for key in keys]

    def most_frequent(self, question: BlindQuestion) -> AnswerValue | None:
        return next(iter(self._by_frequency), None)

    def median(self, question: BlindQuestion) -> AnswerValue | None:
        return self.most_frequent(question)

    def prior(self, question: BlindQuestion) -> AnswerValue | None:
        """Its best guess."""
        return self.median(question)


class Medians(BlindModel):
    """The median answer about the same subjects, or else of the task."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers: dict[tuple[str, ...] | None, list[float]] = defaultdict(list)

    def add(self, row: int, question: BlindQuestion, truth: float) -> None:
        super().add(row, question, truth)
        for key in (None, tuple(sorted(question.subjects))):
            self._numbers[key].append(float(truth))

    def absorb(self, other: Self) -> None:
        super().absorb(other)
        for key, values in other._numbers.items():
            self._numbers[key] += values

    @cached_property
    def _medians(self) -> dict[tuple[str, ...] | None, float]:
        return {key: median(values) for key, values in self._numbers.items()}

    def median(self, question: BlindQuestion) -> float | None:
        return self._medians.get(tuple(sorted(question.subjects)), self._medians.get(None))


def _is_ordering(options: Sequence[str]) -> bool:
    first = options[0].split(", ")
    return len(set(first)) == len(first) >= 4 and all(
        sorted(each.split(", ")) == sorted(first) for each in options
    )


def _contexts(question: BlindQuestion) -> tuple[str | None, ...]:
    """The task as a whole, and then the question's subject if it has just one."""
    if len(question.subjects) == 1:
        return None, *question.subjects
    return (None,)


class OptionPriors(BlindModel):
    """The option whose text has won most often when offered; of orders, the one nearest to the usual order."""

    def __init__(self) -> None:
        super().__init__()
        self._offered: Counter[tuple[str | None, str]] = Counter()
        self._wins: Counter[tuple[str | None, str]] = Counter()
        self._ranks: Counter[str] = Counter()
        self._ranked: Counter[str] = Counter()

    def add(self, row: int, question: BlindQuestion, truth: str) -> None:
        super().add(row, question, truth)
        options = question.item.options or []
        right = option_of(options, truth)
        if _is_ordering(options):
            for rank, name in enumerate(right.split(", ")):
                self._ranks[name] += rank
                self._ranked[name] += 1
            return
        for subject in _contexts(question):
            self._offered.update((subject, option) for option in options)
            self._wins[subject, right] += 1

    def absorb(self, other: Self) -> None:
        super().absorb(other)
        self._offered.update(other._offered)
        self._wins.update(other._wins)
        self._ranks.update(other._ranks)
        self._ranked.update(other._ranked)

    def most_frequent(self, question: BlindQuestion) -> AnswerValue | None:
        letters = tuple(LETTERS[: len(question.item.options or ())])
        return next((each for each in self._by_frequency if each in letters), None)

    def prior(self, question: BlindQuestion) -> str | None:
        if not self._counts:
            return None
        options = question.item.options or []
        if _is_ordering(options):
            merits = [self._likeness_to_usual_order(option) for option in options]
        else:
            merits = [self._win_rate(option, question, len(options)) for option in options]
        return LETTERS[merits.index(max(merits))]

    def _likeness_to_usual_order(self, option: str) -> float:
        names = option.split(", ")
        middle = (len(names) - 1) / 2
        return sum(
            k * (self._ranks[name] + middle) / (self._ranked[name] + 1)
            for k, name in enumerate(names)
        )

    def _win_rate(self, option: str, question: BlindQuestion, option_count: int) -> float:
        rate = 1 / option_count
        for subject in _contexts(question):
            rate = (self._wins[subject, option] + rate) / (self._offered[subject, option] + 1)
        return rate
