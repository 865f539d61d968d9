"""How well models that never see a picture do, task by task, against chance."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenegauge.benchmark.exhibits import Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Findings
from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import uniform_for
from scenegauge.core.settings import Rules
from scenegauge.questions.blind.priors import Asked, CrossFitted
from scenegauge.questions.blind.text_model import cross_validated
from scenegauge.questions.marking import credit
from scenegauge.questions.records import Question, QuestionAnswer, truth_text

COUNTED = ("most_frequent", "median", "prior")
MODELS = (*COUNTED, "text")
_MOST_GUESSABLE = 40


def tolerance(chance: float, n: int) -> float:
    """How far from chance, in points, a blind score may lie by noise alone. `chance` is from 0 to 1."""
    return max(4.0, 450 * math.sqrt(chance * (1 - chance) / n))


@dataclass(frozen=True)
class _TaskAudit:
    record: dict[str, Any]
    guessable: list[tuple[float, Question, QuestionAnswer]]
    prune: list[str]


def _pruned(items: Sequence[Question], ease: FloatArray, best: FloatArray, level: float, seed: int) -> list[str]:
    """Drop what the best blind model gets right, surest first, until it falls to `level`."""
    order = sorted(range(len(items)), key=lambda k: (-best[k], -ease[k] * uniform_for(seed, "prune", items[k].id)))
    total, dropped = float(best.sum()), 0
    while dropped < len(items) - 1 and total / (len(items) - dropped) > level:
        total -= best[order[dropped]]
        dropped += 1
    return [items[k].id for k in order[:dropped]]


def _audit_task(
    items: Sequence[Question], answers: Sequence[QuestionAnswer], fitted: CrossFitted, rules: Rules, seed: int
) -> _TaskAudit:
    asked, truths = list(map(Asked.of, items, answers)), [answer.answer for answer in answers]

    def marks(model: str, in_sample: bool = False) -> FloatArray:
        guesses = (getattr(fitted.priors(each.item, in_sample), model)(each) for each in asked)
        return np.array([credit(guess, truth, rules) for guess, truth in zip(guesses, truths, strict=True)])

    earned = {model: marks(model) for model in COUNTED}
    guesses, confidence = cross_validated(items, truths, np.array([fitted.folds[item.scene] for item in items]))
    earned["text"] = np.array([credit(guess, truth, rules) for guess, truth in zip(guesses, truths, strict=True)])
    scores = {model: 100 * float(each.mean()) for model, each in earned.items()}
    record: dict[str, Any] = {"n": len(items), "chance": None, "tolerance": None, "at_chance": None, "scores": scores}
    record["in_sample"] = {model: 100 * float(marks(model, in_sample=True).mean()) for model in COUNTED}
    ease = (earned["prior"] + earned["text"]) / 2 * (1 if confidence is None else confidence)
    level = scores["most_frequent"] / 100 if items[0].unit != "count" else 0.4
    if items[0].options:
        level = float(np.mean([1 / len(item.options or "?") for item in items]))
        allowed = tolerance(level, len(items))
        at_chance = all(abs(score - 100 * level) <= allowed for score in scores.values())
        record |= {"chance": 100 * level, "tolerance": allowed, "at_chance": at_chance}
    best = earned[max(scores, key=scores.__getitem__)]
    prune = [] if record["at_chance"] else _pruned(items, ease, best, level, seed)
    easiest = np.argsort(-ease, kind="stable")[:_MOST_GUESSABLE]
    return _TaskAudit(record, [(float(ease[k]), items[k], answers[k]) for k in easiest if ease[k] > 0], prune)


def _overall(
    tasks: Mapping[str, dict[str, Any]], key: str, weights: Callable[[Mapping[str, int]], Mapping[str, float]]
) -> dict[str, float]:
    given = weights({task: record["n"] for task, record in tasks.items()})
    given = given if any(given.values()) else dict.fromkeys(tasks, 1.0)
    models = next(iter(tasks.values()))[key]
    return {
        model: sum(given[task] * tasks[task][key][model] for task in tasks) / sum(given.values()) for model in models
    }


def audit_blind(
    benchmark: Benchmark[Any, Any],
    rules: Rules,
    seed: int,
    weights: Callable[[Mapping[str, int]], Mapping[str, float]],
    exempt: Collection[str] = (),
) -> Findings:
    """Scores are in points. `weights` turns each task's size into its weight; `exempt` tasks need no picture."""
    fitted, index = CrossFitted(benchmark), benchmark.index
    audits: dict[str, _TaskAudit] = {}
    for task in sorted(index.task.names):
        rows, kinds = index.rows(tasks=[task]).tolist(), defaultdict(list)
        for item, answer in zip(benchmark.items_at(rows), benchmark.answers_at(rows), strict=True):
            if answer.answer != "":
                kinds[bool(item.options)].append((item, answer))
        if kinds:
            items, answers = zip(*max(kinds.values(), key=len), strict=True)
            audits[task] = _audit_task(items, answers, fitted, rules, seed)
    if not audits:
        return Findings("blind", "No question has an answer to guess.", True, {})
    tasks = {task: each.record for task, each in audits.items()}
    leaks = [task for task, record in tasks.items() if record["at_chance"] is False and task not in exempt]
    overall = _overall(tasks, "scores", weights)
    # Taking each task's easiest in turn keeps one task from filling the list.
    ranked = sorted((k, -row[0], task, row) for task, each in audits.items() for k, row in enumerate(each.guessable))
    guessable: list[dict[str, Any]] = [
        {"id": item.id, "task": task, "question": item.question, "answer": truth_text(item, answer), "ease": ease}
        for *_, task, (ease, item, answer) in ranked[:_MOST_GUESSABLE]
    ]
    verdict = f"The best blind model scores {max(overall.values()):.1f} overall ({rules} scorer). "
    if len(fitted.folds) < 2:
        verdict = "With one scene there is nothing for a blind model to learn from, so this shows little. "
    verdict += f"Not at chance: {', '.join(leaks)}." if leaks else "Every choice task is at chance."
    judged = {True: "at chance", False: "leaks", None: "number: see its floor"}
    scores = [
        (
            task,
            each["n"],
            each["chance"],
            each["tolerance"],
            *each["scores"].values(),
            "needs no picture" if task in exempt else judged[each["at_chance"]],
        )
        for task, each in tasks.items()
    ]
    scores.append(("overall", sum(each["n"] for each in tasks.values()), None, None, *overall.values(), ""))
    caption = (
        "Points out of 100, cross-validated in five folds by scene. "
        "A choice task is at chance when every model is within the tolerance, on either side."
    )
    tables = [
        Table("Blind models", ("task", "n", "chance", "tolerance", *MODELS, "verdict"), scores, caption, 1),
        Table(
            "The most guessable questions",
            ("id", "task", "question", "answer", "ease"),
            [list(each.values()) for each in guessable],
            decimals=2,
        ),
    ]
    details = {"tasks": tasks, "overall": overall, "overall_in_sample": _overall(tasks, "in_sample", weights)}
    prune = frozenset(name for task, each in audits.items() if task not in exempt for name in each.prune)
    return Findings(
        "blind", verdict, not leaks, {**details, "leaks": leaks, "most_guessable": guessable}, tables, prune
    )
