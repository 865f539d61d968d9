"""Blind models made of counts: the most frequent answer, medians, and option priors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.records import LETTERS, Question, QuestionAnswer

FOLDS = 5
# What to say with nothing to learn from, as in a benchmark of one scene.
_EVERYDAY = {"count": 2, "m": 1.5, "cm": 100, "m2": 20}
Guess = str | float


@dataclass(frozen=True, slots=True)
class Asked:
    """A question as a blind model sees it: `subjects` are the things that its text names."""

    item: Question
    subjects: tuple[str, ...]

    @classmethod
    def of(cls, item: Question, answer: QuestionAnswer) -> "Asked":
        return cls(item, tuple(answer.evidence.get("categories", ())))


def folds_of(scenes: Iterable[str]) -> dict[str, int]:
    """Scene names sorted, and dealt in turn."""
    return {scene: position % FOLDS for position, scene in enumerate(sorted(scenes))}


def _is_ordering(options: Sequence[str]) -> bool:
    first = options[0].split(", ")
    return len(set(first)) == len(first) >= 4 and all(sorted(each.split(", ")) == sorted(first) for each in options)


def uninformed(item: Question, seed: int | None = None) -> Guess:
    if item.options:
        return LETTERS[int(uniform_for(seed or 0, "guess", seed is None, item.id) * len(item.options))]
    return _EVERYDAY.get(item.unit or "", 1)


class _Counts:
    """What one fold of one task shows."""

    def __init__(self) -> None:
        self.answers: Counter[Guess] = Counter()
        self.first_row: dict[Guess, int] = {}
        self.numbers: dict[tuple[str, ...] | None, list[float]] = defaultdict(list)
        self.offered: Counter[Any] = Counter()
        self.wins: Counter[Any] = Counter()
        self.ranks: Counter[str] = Counter()
        self.ranked: Counter[str] = Counter()

    def add(self, row: int, asked: Asked, truth: Guess) -> None:
        self.answers[truth] += 1
        self.first_row[truth] = min(row, self.first_row.get(truth, row))
        options = asked.item.options
        if not options:
            for key in (None, tuple(sorted(asked.subjects))):
                self.numbers[key].append(float(truth))
            return
        right = options[LETTERS.index(str(truth))]
        if _is_ordering(options):
            for rank, name in enumerate(right.split(", ")):
                self.ranks[name] += rank
                self.ranked[name] += 1
            return
        for subject in (None, *(asked.subjects if len(asked.subjects) == 1 else ())):
            self.offered.update((subject, option) for option in options)
            self.wins[subject, right] += 1

    def absorb(self, other: "_Counts") -> None:
        for name in ("answers", "offered", "wins", "ranks", "ranked"):
            getattr(self, name).update(getattr(other, name))
        for truth, row in other.first_row.items():
            self.first_row[truth] = min(row, self.first_row.get(truth, row))
        for key, values in other.numbers.items():
            self.numbers[key] += values


class Priors:
    """Fitted on the questions of some folds. Each method answers one question."""

    def __init__(self, parts: Iterable[_Counts]) -> None:
        self._counts = counts = _Counts()
        for part in parts:
            counts.absorb(part)
        self._medians = {key: median(values) for key, values in counts.numbers.items()}
        self._by_frequency = sorted(counts.answers, key=lambda each: (-counts.answers[each], counts.first_row[each]))

    def most_frequent(self, asked: Asked) -> Guess:
        options = asked.item.options
        possible = (
            each
            for each in self._by_frequency
            if (each in tuple(LETTERS[: len(options)]) if options else not isinstance(each, str))
        )
        found = next(possible, None)
        return uninformed(asked.item) if found is None else found

    def median(self, asked: Asked) -> Guess:
        """For a number, the median answer about the same subjects, or else of the task."""
        if asked.item.options or not self._medians:
            return self.most_frequent(asked)
        return self._medians.get(tuple(sorted(asked.subjects)), self._medians[None])

    def prior(self, asked: Asked) -> Guess:
        """For a choice, the option whose text has won most often when offered."""
        options = asked.item.options
        if not options or not self._counts.answers:
            return self.median(asked)
        merits = [self._merit(option, asked, options) for option in options]
        return LETTERS[merits.index(max(merits))]

    def _merit(self, option: str, asked: Asked, options: Sequence[str]) -> float:
        counts = self._counts
        if _is_ordering(options):
            names = option.split(", ")
            middle = (len(names) - 1) / 2
            return sum(k * (counts.ranks[name] + middle) / (counts.ranked[name] + 1) for k, name in enumerate(names))
        rate = 1 / len(options)
        for subject in (None, *(asked.subjects if len(asked.subjects) == 1 else ())):
            rate = (counts.wins[subject, option] + rate) / (counts.offered[subject, option] + 1)
        return rate


class CrossFitted:
    """Priors for every task of a benchmark, each scene answered from the folds that it is not in."""

    def __init__(self, benchmark: Benchmark[Any, Any]) -> None:
        # A subset keeps the folds of its whole benchmark, so that the two floors compare.
        self.folds = folds_of({*benchmark.index.scene.names, *benchmark.manifest.notes.get("scenes_left_out", ())})
        self._parts: dict[str, list[_Counts]] = defaultdict(lambda: [_Counts() for _ in range(FOLDS)])
        self._fitted: dict[tuple[str, int | None], Priors] = {}
        for item, answer in benchmark.pairs():
            if answer.answer != "":
                part = self._parts[item.task][self.folds[item.scene]]
                part.add(benchmark.index.row_of[item.id], Asked.of(item, answer), answer.answer)

    def priors(self, item: Question, in_sample: bool = False) -> Priors:
        held_out = None if in_sample else self.folds[item.scene]
        if (item.task, held_out) not in self._fitted:
            parts = (part for fold, part in enumerate(self._parts[item.task]) if fold != held_out)
            self._fitted[item.task, held_out] = Priors(parts)
        return self._fitted[item.task, held_out]
