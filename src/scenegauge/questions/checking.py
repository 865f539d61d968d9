"""Answers worked out again by their tasks' independent checks, for the audit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import msgspec
from typing_extensions import TypeVar

from scenegauge.benchmark.exhibits import Cells, Table
from scenegauge.benchmark.jobs import Findings
from scenegauge.core.jsonio import to_plain
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import AnswerValue, Question, QuestionAnswer, truth_text

ObjectT = TypeVar("ObjectT", default=object, covariant=True)

_RESULTS = ("agree", "disagree", "not_recomputable")


class NotRecomputable(Exception):
    """The scene lacks something that the question names."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a stored answer differs from the one that was worked out."""

    cause: str = "unexplained"  # short, for counting
    sentence: str = "the scene's geometry gives another answer"


@dataclass(frozen=True)
class Recomputed(Generic[ObjectT]):
    answer: AnswerValue  # an option's text, the rounded number, or a value of the task's kind
    measure: Any = None  # unrounded JSON
    objects: Sequence[ObjectT] = ()  # that the question names, in the order of their roles
    option_objects: Sequence[ObjectT] = ()
    explain: Callable[[str], Explanation] = lambda stated: Explanation()
    rests_on_size: bool = False  # of `objects`, so an implausible box spoils it


class Disagreement(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    task: str
    scene: str
    answer: str
    recomputed: AnswerValue
    measure: object
    cause: str
    explanation: str


def table_of(title: str, rows: Sequence[msgspec.Struct], columns: Sequence[str]) -> list[Table]:
    """No table where there are no rows."""
    if not rows:
        return []
    return [Table(title, columns, [[str(getattr(row, name)) for name in columns] for row in rows])]


class AnswerChecks:
    def __init__(self) -> None:
        self._tally: dict[str, Counter[str]] = defaultdict(Counter)
        self._disagreements: list[Disagreement] = []
        self._reasons: Counter[str] = Counter()

    def skip(self, item: Question, reason: str) -> None:
        self._tally[item.task]["not_recomputable"] += 1
        self._reasons[reason] += 1

    def compare(self, item: Question, answer: QuestionAnswer, found: Recomputed) -> None:
        if kind_of(item, answer).agrees(item, answer.answer, found.answer):
            self._tally[item.task]["agree"] += 1
            return
        self._tally[item.task]["disagree"] += 1
        stated = truth_text(item, answer)
        why = found.explain(stated)
        disagreement = Disagreement(
            id=item.id,
            task=item.task,
            scene=item.scene,
            answer=stated,
            recomputed=found.answer,
            measure=found.measure,
            cause=why.cause,
            explanation=why.sentence,
        )
        self._disagreements.append(disagreement)

    def _verdict(self, causes: Counter[str]) -> str:
        agree, disagree, unchecked = (
            sum(counts[result] for counts in self._tally.values()) for result in _RESULTS
        )
        why = ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in causes.items())
        if why:
            why = f" ({why})"
        checked = f"{agree:,} answers agree with the scenes, {disagree:,} do not{why}"
        return f"{checked}, and {unchecked:,} cannot be worked out."

    def findings(self) -> Findings:
        wrong = self._disagreements
        tasks = {
            task: {result: counts[result] for result in _RESULTS}
            for task, counts in sorted(self._tally.items())
        }
        causes = Counter(each.cause for each in wrong)
        rows: list[Cells] = [(task, *counts.values()) for task, counts in tasks.items()]
        tables = [Table("Answers worked out again", ("task", *_RESULTS), rows)]
        tables += table_of(
            "Disagreements", wrong, ("id", "task", "scene", "answer", "recomputed", "explanation")
        )
        details = {
            "tasks": tasks,
            "causes": causes,
            "not_recomputable": self._reasons,
            "disagreements": wrong,
        }
        prune = frozenset(each.id for each in wrong)
        return Findings(
            "geometry", self._verdict(causes), not wrong, to_plain(details), tables, prune
        )
