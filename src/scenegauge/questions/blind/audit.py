"""How well models that never see a picture do, task by task, against chance."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import msgspec
import numpy as np

from scenegauge.benchmark.exhibits import Table
from scenegauge.benchmark.jobs import Findings
from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import to_plain
from scenegauge.core.seeding import uniform_for
from scenegauge.core.settings import Rules
from scenegauge.questions.blind.counting import BlindQuestion, TextGuesses
from scenegauge.questions.blind.cross_fitting import Counted, CrossFitted
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.marking import MARKING, MarkingSettings
from scenegauge.questions.records import (
    AnswerValue,
    Question,
    QuestionAnswer,
    QuestionBenchmark,
    truth_text,
)

COUNTED: tuple[Counted, ...] = get_args(Counted)
MODELS = (*COUNTED, "text")
_MOST_GUESSABLE = 40


def tolerance(chance: float, n: int) -> float:
    """How far from chance, in points, a blind score may lie by noise alone. `chance` is from 0 to 1."""
    return max(4.0, 450 * math.sqrt(chance * (1 - chance) / n))


class TaskScores(msgspec.Struct, frozen=True, kw_only=True):
    """One task in `audit.json`, in points. Only a kind with a known chance is held to it."""

    n: int
    chance: float | None = None
    tolerance: float | None = None
    at_chance: bool | None = None
    scores: dict[str, float]
    in_sample: dict[str, float]


class Guessable(msgspec.Struct, frozen=True):
    id: str
    task: str
    question: str
    answer: str
    ease: float


@dataclass(frozen=True)
class _TaskAudit:
    record: TaskScores
    guessable: list[Guessable]  # the easiest first
    prune: list[str]


def _pruned(
    items: Sequence[Question], ease: FloatArray, best: FloatArray, level: float, seed: int
) -> list[str]:
    """Drop what the best blind model gets right, surest first, until it falls to `level`."""
    order = sorted(
        range(len(items)),
        key=lambda k: (-best[k], -ease[k] * uniform_for(seed, "prune", items[k].id)),
    )
    total = float(best.sum())
    dropped = 0
    while dropped < len(items) - 1 and total / (len(items) - dropped) > level:
        total -= best[order[dropped]]
        dropped += 1
    return [items[k].id for k in order[:dropped]]


class _TaskMarker:
    """The credit of each blind model on one task's questions, which are all of one kind."""

    def __init__(
        self,
        pairs: Sequence[tuple[Question, QuestionAnswer]],
        fitted: CrossFitted,
        marking: MarkingSettings,
    ):
        self.items = [item for item, _ in pairs]
        self.kind = kind_of(self.items[0])
        self._questions = [BlindQuestion.of(item, answer) for item, answer in pairs]
        self._truths = [answer.answer for _, answer in pairs]
        self._fitted = fitted
        self._marking = marking

    def marks(self, guesses: Iterable[AnswerValue | None]) -> FloatArray:
        earned = np.zeros(len(self.items))
        for row, guess in enumerate(guesses):
            if guess is not None:
                earned[row] = self.kind.credit(
                    self.items[row], guess, self._truths[row], self._marking
                )
        return earned

    def counted(self, model: Counted, in_sample: bool = False) -> FloatArray:
        return self.marks(self._fitted.guess(model, each, in_sample) for each in self._questions)

    def from_text(self) -> TextGuesses:
        folds = np.array([self._fitted.folds[item.scene] for item in self.items])
        learned = None
        if len(np.unique(folds)) > 1:
            learned = self.kind.learn_from_text(self.items, self._truths, folds)
        return learned or TextGuesses([self._unlearned(each) for each in self._questions])

    def _unlearned(self, question: BlindQuestion) -> AnswerValue | None:
        """A kind with no guess of its own gives the prior's, since no answer would pass for a score of 0."""
        guess = self.kind.uninformed(question.item)
        if guess is None:
            return self._fitted.guess("prior", question, False)
        return guess


def _judged(record: TaskScores, chance: float | None) -> TaskScores:
    if chance is None:
        return record
    allowed = tolerance(chance, record.n)
    at_chance = all(abs(score - 100 * chance) <= allowed for score in record.scores.values())
    return msgspec.structs.replace(
        record, chance=100 * chance, tolerance=allowed, at_chance=at_chance
    )


def _audit_task(
    pairs: Sequence[tuple[Question, QuestionAnswer]],
    fitted: CrossFitted,
    marking: MarkingSettings,
    seed: int,
) -> _TaskAudit:
    marker = _TaskMarker(pairs, fitted, marking)
    items = marker.items
    learned = marker.from_text()
    earned: dict[str, FloatArray] = {model: marker.counted(model) for model in COUNTED}
    earned["text"] = marker.marks(learned.guesses)
    scores = {model: 100 * float(each.mean()) for model, each in earned.items()}
    in_sample: dict[str, float] = {
        model: 100 * float(marker.counted(model, True).mean()) for model in COUNTED
    }
    record = _judged(
        TaskScores(n=len(items), scores=scores, in_sample=in_sample), marker.kind.chance(items)
    )
    ease = (earned["prior"] + earned["text"]) / 2
    if learned.confidence is not None:
        ease *= learned.confidence
    prune = []
    if not record.at_chance:
        level = marker.kind.pruning_level(items, scores["most_frequent"] / 100)
        prune = _pruned(items, ease, earned[max(scores, key=scores.__getitem__)], level, seed)
    easiest = [k for k in np.argsort(-ease, kind="stable")[:_MOST_GUESSABLE] if ease[k] > 0]
    guessable = [
        Guessable(
            items[k].id, items[k].task, items[k].question, truth_text(*pairs[k]), float(ease[k])
        )
        for k in easiest
    ]
    return _TaskAudit(record, guessable, prune)


def _overall(
    by_task: Mapping[str, Mapping[str, float]], weights: Mapping[str, float]
) -> dict[str, float]:
    """Each model's weighted mean over the tasks."""
    if not any(weights.values()):
        weights = dict.fromkeys(by_task, 1.0)
    models = next(iter(by_task.values()))
    total = sum(weights.values())
    return {
        model: sum(weights[task] * scores[model] for task, scores in by_task.items()) / total
        for model in models
    }


def _of_commonest_kind(
    benchmark: QuestionBenchmark, task: str
) -> list[tuple[Question, QuestionAnswer]]:
    rows = benchmark.index.rows(tasks=[task]).tolist()
    by_kind = defaultdict(list)
    for item, answer in zip(benchmark.items_at(rows), benchmark.answers_at(rows), strict=True):
        kind = kind_of(item, answer)
        if kind.is_scored:
            by_kind[kind].append((item, answer))
    return max(by_kind.values(), key=len, default=[])


def _most_guessable(audits: Iterable[_TaskAudit]) -> list[Guessable]:
    """Taking each task's easiest in turn keeps one task from filling the list."""
    ranked = [(rank, each) for audit in audits for rank, each in enumerate(audit.guessable)]
    ranked.sort(key=lambda pair: (pair[0], -pair[1].ease, pair[1].task))
    return [each for _, each in ranked[:_MOST_GUESSABLE]]


def _verdict(best: float, rules: Rules, scene_count: int, leaks: Sequence[str]) -> str:
    opening = f"The best blind model scores {best:.1f} overall ({rules} scorer)."
    if scene_count < 2:
        opening = (
            "With one scene there is nothing for a blind model to learn from, so this shows little."
        )
    if leaks:
        return f"{opening} Not at chance: {', '.join(leaks)}."
    return f"{opening} Every choice task is at chance."


def _scores_table(
    tasks: Mapping[str, TaskScores], overall: Mapping[str, float], exempt: Collection[str]
) -> Table:
    verdicts = {True: "at chance", False: "leaks", None: "no chance level: see its floor"}
    rows = []
    for task, each in tasks.items():
        verdict = "needs no picture"
        if task not in exempt:
            verdict = verdicts[each.at_chance]
        rows.append((task, each.n, each.chance, each.tolerance, *each.scores.values(), verdict))
    rows.append(
        ("overall", sum(each.n for each in tasks.values()), None, None, *overall.values(), "")
    )
    caption = (
        "Points out of 100, cross-validated in five folds by scene. "
        "A choice task is at chance when every model is within the tolerance, on either side."
    )
    return Table(
        "Blind models", ("task", "n", "chance", "tolerance", *MODELS, "verdict"), rows, caption, 1
    )


def audit_blind(
    benchmark: QuestionBenchmark,
    rules: Rules,
    seed: int,
    weights: Callable[[Mapping[str, int]], Mapping[str, float]],
    exempt: Collection[str] = (),
) -> Findings:
    """Scores are in points. `weights` turns each task's size into its weight; `exempt` tasks need no picture."""
    fitted = CrossFitted(benchmark)
    audits: dict[str, _TaskAudit] = {}
    for task in sorted(benchmark.index.task.names):
        pairs = _of_commonest_kind(benchmark, task)
        if pairs:
            audits[task] = _audit_task(pairs, fitted, MARKING[rules], seed)
    if not audits:
        return Findings("blind", "No question has an answer to guess.", True, {})
    tasks = {task: each.record for task, each in audits.items()}
    judged = [task for task in tasks if task not in exempt]
    leaks = [task for task in judged if tasks[task].at_chance is False]
    given = weights({task: each.n for task, each in tasks.items()})
    overall = _overall({task: each.scores for task, each in tasks.items()}, given)
    guessable = _most_guessable(audits.values())
    details = {
        "tasks": tasks,
        "overall": overall,
        "overall_in_sample": _overall(
            {task: each.in_sample for task, each in tasks.items()}, given
        ),
        "leaks": leaks,
        "most_guessable": guessable,
    }
    rows = list(map(msgspec.structs.astuple, guessable))
    tables = [
        _scores_table(tasks, overall, exempt),
        Table("The most guessable questions", Guessable.__struct_fields__, rows, decimals=2),
    ]
    verdict = _verdict(max(overall.values()), rules, len(fitted.folds), leaks)
    prune = frozenset(name for task in judged for name in audits[task].prune)
    return Findings("blind", verdict, not leaks, to_plain(details), tables, prune)
