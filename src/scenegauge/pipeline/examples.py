"""The items that a report draws."""

import heapq
from collections.abc import Iterator, Sequence

from scenegauge.benchmark.given import with_frame_notes
from scenegauge.benchmark.pages import ReportExample
from scenegauge.benchmark.records import Outcome
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.pipeline.bulk_scoring import WORST_EXAMPLES, example_rank
from scenegauge.pipeline.outcomes import Scoring

_MOST_GROUPS = 28


class ExampleChoice:
    """One item from each main group, spread over the scenes, and the worst cases of an error metric."""

    def __init__(self, work: Scoring) -> None:
        self._work = work
        self._headline = work.metrics[0]
        self._first: dict[str, tuple[str, Outcome]] = {}  # by group, with its rank
        self._worst: list[Outcome] = []

    def add(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            group = outcome.groups[0] if outcome.groups else "example"
            rank = example_rank(outcome.id)
            if group not in self._first or rank < self._first[group][0]:
                self._first[group] = rank, outcome
        if not self._headline.higher_is_better:
            self._worst = heapq.nlargest(WORST_EXAMPLES, [*self._worst, *outcomes], self._error)

    def _error(self, outcome: Outcome) -> float:
        return outcome.values.get(self._headline.name, 0)

    def drawn(self) -> Iterator[ReportExample]:
        work = self._work
        index = work.benchmark.index
        titled = [(group, self._first[group][1]) for group in sorted(self._first)[:_MOST_GROUPS]]
        titled += [("among the worst", outcome) for outcome in self._worst]
        inputs = work.suite.input_replay(work.benchmark, work.job.run)
        for title, outcome in titled:
            (case,) = work.predictions.cases([index.row_of[outcome.id]])
            try:
                exhibit = work.suite.draw(
                    work.benchmark, case.item, case.answer, case.prediction, work.job
                )
                if work.job.run:
                    exhibit = with_frame_notes(exhibit, inputs.given(case.item, case.prediction))
            except ScenegaugeError as error:
                warn(f"item {outcome.id} is not drawn in the report: {error}")
            else:
                yield ReportExample(title, case.item.scene, outcome, exhibit)
