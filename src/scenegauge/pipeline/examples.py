"""The items that a report draws."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Generic, TypeVar

from scenegauge.benchmark.given import with_frame_notes
from scenegauge.benchmark.pages import ReportExample
from scenegauge.benchmark.records import Outcome
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.pipeline.outcomes import Scoring

_MOST_GROUPS = 28
_MOST_WORST = 4

T = TypeVar("T")


class Shortlist(Generic[T]):
    """One item from each main group, spread over the scenes, and the worst cases of an error metric."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, T]] = {}  # by group, with its rank
        self._worst: list[tuple[float, str, T]] = []

    def add(self, groups: tuple[str, ...], item_id: str, entry: T) -> None:
        group = groups[0] if groups else "example"
        rank = item_id[::-1]  # ids end in a digest or a counter, so this favours no scene
        if group not in self._first or rank < self._first[group][0]:
            self._first[group] = rank, entry

    def add_errors(self, errors: Iterable[tuple[float, str, T]]) -> None:
        """Each with its item's id, which settles ties."""
        self._worst = heapq.nlargest(_MOST_WORST, chain(self._worst, errors))

    def titled(self) -> list[tuple[str, T]]:
        first = [(group, self._first[group][1]) for group in sorted(self._first)[:_MOST_GROUPS]]
        return first + [("among the worst", entry) for _, _, entry in self._worst]


class ExampleChoice:
    def __init__(self, work: Scoring) -> None:
        self._work = work
        self._headline = work.metrics[0]
        self._shortlist = Shortlist[Outcome]()

    def add(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            self._shortlist.add(outcome.groups, outcome.id, outcome)
        if not self._headline.higher_is_better:
            name = self._headline.name
            self._shortlist.add_errors(
                (each.values.get(name, 0), each.id, each) for each in outcomes
            )

    def drawn(self) -> Iterator[ReportExample]:
        work = self._work
        index = work.benchmark.index
        inputs = work.suite.input_replay(work.benchmark, work.job.run)
        for title, outcome in self._shortlist.titled():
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
