"""The guesses of every blind model on one benchmark. The baselines and the audit both ask here, so they agree."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import get_args
from weakref import WeakKeyDictionary, proxy

import numpy as np

from scenegauge.benchmark.suite import suite_of
from scenegauge.questions.blind.clues import Clues, PlaceTexts
from scenegauge.questions.blind.counting import BlindQuestion
from scenegauge.questions.blind.cross_fitting import Counted, CrossFitted
from scenegauge.questions.blind.mark_clues import mark_clues
from scenegauge.questions.blind.twin_guesses import TWINS, guess_twins
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.marking import MARKING
from scenegauge.questions.records import AnswerValue, Question, QuestionAnswer, QuestionBenchmark

COUNTED: tuple[Counted, ...] = get_args(Counted)
LEARNED = ("text", "scene")
MARKS = "marks"  # it is learned too, where a benchmark has any
_MOST_FITTED_AT_ONCE = 15_000  # questions; a larger benchmark is learned in parts, by place

_Pair = tuple[Question, QuestionAnswer]


@dataclass
class _Task:
    """The questions of one task and kind in one part of a benchmark."""

    items: list[Question] = field(default_factory=list)
    truths: list[AnswerValue] = field(default_factory=list)
    folds: list[int] = field(default_factory=list)
    # For the `scene` and `marks` models
    questions: list[BlindQuestion] = field(default_factory=list)
    clues: list[Clues] = field(default_factory=list)

    @property
    def can_be_learned(self) -> bool:
        return len(set(self.folds)) > 1


class BlindGuesses:
    def __init__(self, benchmark: QuestionBenchmark) -> None:
        self._benchmark = benchmark
        self._training = suite_of(benchmark).training_splits
        self._learned: set[tuple[str, int]] = set()  # models and parts
        self._tasks_of_twins: set[str] = set()  # that are learned
        self._guesses: dict[str, dict[str, AnswerValue | None]] = defaultdict(dict)
        self.confidence: dict[str, float] = {}  # id -> the probability that `text` gave the truth

    @cached_property
    def counted(self) -> CrossFitted:
        return CrossFitted(self._benchmark)

    @cached_property
    def _rows_by_place(self) -> dict[str, list[int]]:
        """Held-out places first, so that scoring them leaves most of a training set unread."""
        index = self._benchmark.index
        places: dict[str, list[int]] = defaultdict(list)
        for scene, rows in index.by_scene(index.rows()).items():
            places[self._benchmark.place_of(scene)] += rows
        order = sorted(places, key=lambda place: index.split[places[place][0]] in self._training)
        return {place: places[place] for place in order}

    @cached_property
    def _part_of(self) -> dict[str, int]:
        total = len(self._benchmark)
        count = ceil(total / _MOST_FITTED_AT_ONCE)
        parts = {}
        before = 0
        for place, rows in self._rows_by_place.items():
            parts[place] = before * count // total
            before += len(rows)
        return parts

    def _clued(self, model: str, pairs: Sequence[_Pair]) -> Iterator[tuple[_Pair, Clues | None]]:
        """The questions of one place that a model learns from, each with its clues."""
        if model == "scene":
            together = [pair for pair in pairs if self._reads_together(pair[0])]
            return zip(together, map(self._clues(together), range(len(together))), strict=True)
        if model == MARKS:
            return ((pair, clues) for pair in pairs if (clues := mark_clues(*pair)))
        return ((pair, None) for pair in pairs)

    def _clues(self, pairs: Sequence[_Pair]) -> Callable[[int], Clues]:
        scope_of = getattr(suite_of(self._benchmark), "scope_of_names", None)
        scopes: list[Hashable] = [scope_of and scope_of(*pair) for pair in pairs]
        return PlaceTexts([BlindQuestion.of(*pair) for pair in pairs], scopes).clues

    def _tasks(self, model: str, part: int) -> dict[tuple[str, AnswerKind], _Task]:
        benchmark = self._benchmark
        tasks: dict[tuple[str, AnswerKind], _Task] = defaultdict(_Task)
        for place, rows in self._rows_by_place.items():
            if self._part_of[place] != part:
                continue
            pairs = list(zip(benchmark.items_at(rows), benchmark.answers_at(rows), strict=True))
            for (item, answer), clues in self._clued(model, pairs):
                task = tasks[item.task, kind_of(item, answer)]
                task.items.append(item)
                task.truths.append(answer.answer)
                task.folds.append(self.counted.folds[item.scene])
                if clues:
                    task.questions.append(BlindQuestion.of(item, answer))
                    task.clues.append(clues)
        return tasks

    def _reads_together(self, item: Question) -> bool:
        """A trainer is shown one question at a time, so there they may give each other away."""
        return item.split not in self._training

    def _or_prior(
        self, kind: AnswerKind, task: _Task, guesses: Sequence[AnswerValue | None]
    ) -> list[AnswerValue | None]:
        """In each fold, the prior's guesses instead, if they do better in the other folds."""
        priors = [self.counted.guess("prior", question) for question in task.questions]

        def credit(row: int, guess: AnswerValue | None) -> float:
            if guess is None:
                return 0.0
            return kind.credit(task.items[row], guess, task.truths[row], MARKING["corrected"])

        leads = [credit(row, guess) - credit(row, priors[row]) for row, guess in enumerate(guesses)]
        by_fold = np.bincount(task.folds, leads)
        is_better = by_fold.sum() - by_fold > 0
        return [
            guess if is_better[fold] else prior
            for guess, prior, fold in zip(guesses, priors, task.folds, strict=True)
        ]

    def _learn(self, model: str, part: int) -> None:
        for (_, kind), task in self._tasks(model, part).items():
            if not (kind.is_scored and task.can_be_learned):
                continue
            folds = np.array(task.folds)
            if task.clues:
                found = kind.learn_from_place(task.items, task.truths, folds, task.clues)
            else:
                found = kind.learn_from_text(task.items, task.truths, folds)
            if found is None:
                continue
            ids = [item.id for item in task.items]
            guesses = zip(ids, found.guesses, strict=True)
            if model == "scene":
                guesses = zip(ids, self._or_prior(kind, task, found.guesses), strict=True)
            self._guesses[model].update(guesses)
            if model == "text" and found.confidence is not None:
                self.confidence.update(zip(ids, found.confidence.tolist(), strict=True))

    def _learn_twins(self, task: str) -> None:
        if task not in self._tasks_of_twins:
            self._guesses[TWINS] |= guess_twins(self._benchmark, task, self.counted.folds)
            self._tasks_of_twins.add(task)

    def guess(self, model: str, item: Question, answer: QuestionAnswer) -> AnswerValue | None:
        """`answer` only says which things the text names. A model that has learned nothing gives the prior's guess."""
        if model in COUNTED:
            return self.counted.guess(model, BlindQuestion.of(item, answer))
        part = self._part_of[self._benchmark.place_of(item.scene)]
        if model == TWINS:
            self._learn_twins(item.task)
        elif (model, part) not in self._learned:
            self._learn(model, part)
            self._learned.add((model, part))
        if item.id in self._guesses[model]:
            return self._guesses[model][item.id]
        return self.guess("prior", item, answer)


_made: WeakKeyDictionary[QuestionBenchmark, BlindGuesses] = WeakKeyDictionary()


def guesses_of(benchmark: QuestionBenchmark) -> BlindGuesses:
    """Shared by all who hold this opened benchmark, and gone with it."""
    if benchmark not in _made:
        _made[benchmark] = BlindGuesses(proxy(benchmark))
    return _made[benchmark]
