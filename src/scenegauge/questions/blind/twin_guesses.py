"""The blind entrant that finds twins by their text, and gives them different answers.

It learns from the pairs of other places which two answers go together. Nothing tells it which twin has which.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Protocol

import numpy as np

from scenegauge.core.sampling import evenly
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.counting import BlindQuestion
from scenegauge.questions.blind.cues import traits_of
from scenegauge.questions.kinds.number import right_within
from scenegauge.questions.records import LETTERS, AnswerValue, Question, QuestionBenchmark

TWINS = "twins"
_MOST_LEARNED = 500  # pairs of numbers, of one task
_WEIGHT_OF_TASK = 2.0  # all of a task's pairs count as this many about the same things

_Answers = tuple[AnswerValue, AnswerValue]


@dataclass(frozen=True, slots=True)
class _KnownPair:
    question: BlindQuestion
    ids: tuple[str, str]
    truths: _Answers


class _PairModel(Protocol):
    def likeliest(self, question: BlindQuestion) -> _Answers | None: ...


class _NumberPairs:
    """Of the pairs of numbers that it has seen, the one that is right for most of them."""

    def __init__(self, pairs: Sequence[_KnownPair], within: float) -> None:
        pairs = evenly(pairs, _MOST_LEARNED)
        self._subjects = [sorted(pair.question.subjects) for pair in pairs]
        self._numbers = np.sort(np.array([pair.truths for pair in pairs], float).reshape(-1, 2))
        errors = np.abs(self._numbers[:, None] - self._numbers)
        # (guesses, truths)
        self._is_right = (errors <= within * self._numbers).all(axis=2)
        self._about = cache(self._best_about)

    def _best_about(self, subjects: tuple[str, ...]) -> _Answers:
        is_alike = np.array([each == list(subjects) for each in self._subjects])
        weights = is_alike + _WEIGHT_OF_TASK / len(is_alike)
        low, high = self._numbers[(self._is_right @ weights).argmax()].tolist()
        return low, high

    def likeliest(self, question: BlindQuestion) -> _Answers | None:
        if not self._subjects:
            return None
        return self._about(tuple(sorted(question.subjects)))


def _option_keys(item: Question) -> list[Hashable]:
    """Each option's text, or its rank among numbers."""
    return [traits[0] for traits in traits_of(item.options or ())]


class _OptionPairs:
    """The two options that have most often been the answers together, or else apart."""

    def __init__(self, pairs: Sequence[_KnownPair]) -> None:
        self._offered: Counter[frozenset[Hashable]] = Counter()
        self._wins: Counter[frozenset[Hashable]] = Counter()
        for pair in pairs:
            keys = _option_keys(pair.question.item)
            right = [keys[LETTERS.index(str(truth))] for truth in pair.truths]
            for size in (1, 2):
                self._offered.update(map(frozenset, combinations(keys, size)))
                self._wins.update(map(frozenset, combinations(right, size)))

    def _rate(self, keys: Sequence[Hashable], expected: float) -> float:
        both = frozenset(keys)
        return (self._wins[both] + 4 * expected) / (self._offered[both] + 4)

    def likeliest(self, question: BlindQuestion) -> _Answers:
        keys = _option_keys(question.item)
        rates = [self._rate([key], 2 / len(keys)) for key in keys]

        def merit(chosen: tuple[int, int]) -> float:
            first, second = chosen
            return self._rate([keys[first], keys[second]], rates[first] * rates[second] / 1.5)

        first, second = max(combinations(range(len(keys)), 2), key=merit)
        return LETTERS[first], LETTERS[second]


def _model(taught: Sequence[_KnownPair], item: Question) -> _PairModel:
    if item.options:
        return _OptionPairs(taught)
    return _NumberPairs(taught, right_within(item))


def _pairs_of(benchmark: QuestionBenchmark, task: str) -> list[_KnownPair]:
    twins = benchmark.twins
    rows = benchmark.index.rows(tasks=[task])
    firsts = rows[twins[rows] > rows].tolist()
    seconds = twins[firsts].tolist()
    records = (
        benchmark.items_at(firsts),
        benchmark.answers_at(firsts),
        benchmark.answers_at(seconds),
    )
    return [
        _KnownPair(BlindQuestion.of(item, one), (one.id, other.id), (one.answer, other.answer))
        for item, one, other in zip(*records, strict=True)
    ]


def guess_twins(
    benchmark: QuestionBenchmark, task: str, folds: Mapping[str, int]
) -> dict[str, AnswerValue]:
    """Id -> guess, for the twins of one task. `folds` goes by scene."""
    by_fold: dict[int, list[_KnownPair]] = defaultdict(list)
    for pair in _pairs_of(benchmark, task):
        by_fold[folds[pair.question.item.scene]].append(pair)
    guesses: dict[str, AnswerValue] = {}
    for fold, own in by_fold.items():
        taught = [pair for other, pairs in by_fold.items() if other != fold for pair in pairs]
        model = _model(taught, own[0].question.item)
        for pair in own:
            answers = model.likeliest(pair.question)
            if answers is not None:
                drawn = sorted(pair.ids, key=lambda name: uniform_for(0, "twins", name))
                guesses.update(zip(drawn, answers, strict=True))
    return guesses
