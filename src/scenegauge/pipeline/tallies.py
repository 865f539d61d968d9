"""Running sums of a model's outcomes, and of the figures that a report shows beside them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import get_args

from scenegauge.benchmark.bulk import OutcomeBlock
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome, Status
from scenegauge.benchmark.statistics import Estimates, Tally
from scenegauge.core.settings import Rules
from scenegauge.pipeline.floor import FloorTally
from scenegauge.pipeline.outcomes import Scoring


def _unless_same(figures: Estimates, usual: Estimates) -> Estimates | None:
    gaps = (
        each.value - usual.metrics.get(name, each).value for name, each in figures.metrics.items()
    )
    if all(abs(gap) < 1e-9 for gap in gaps):
        return None
    return figures


class Tallies:
    def __init__(self, work: Scoring) -> None:
        self._work = work
        self._published = Tally()
        self._read_in_full = Tally()
        self._without_second_reader = Tally()
        self.floor = FloorTally(work.benchmark, work.job)
        self.own = Tally()
        self.has_read_in_full = False  # beside the published reading
        self.statuses: Counter[str] = Counter(dict.fromkeys(get_args(Status), 0))

    def add(self, scene: str, rows: Sequence[int], outcomes: Sequence[Outcome]) -> None:
        place = self._work.benchmark.place_of(scene)
        self.statuses.update(outcome.status for outcome in outcomes)
        self.has_read_in_full |= any(outcome.read_in_full is not None for outcome in outcomes)
        for tally, figures in (
            (self.own, "values"),
            (self._published, "published"),
            (self._read_in_full, "read_in_full"),
            (self._without_second_reader, "without_second_reader"),
        ):
            for outcome, values in zip(outcomes, map(attrgetter(figures), outcomes), strict=True):
                if values is not None:
                    tally.add(place, outcome.stratum, outcome.groups, values)
        self.floor.add(place, rows, outcomes)

    def add_block(self, scene: str, block: OutcomeBlock) -> None:
        place = self._work.benchmark.place_of(scene)
        self.statuses.update(block.statuses)
        self.own.add_columns(place, block.stratum, block.groups, block.values)
        self.floor.add_block(place, block)

    def _under(self, rules: Rules) -> ScoreJob:
        work = self._work
        return replace(work.job, settings=work.suite.score_settings(rules), rules=rules)

    def published(self, own: Estimates) -> Estimates | None:
        """None where the published scorer gives the same figures."""
        return _unless_same(self._work.estimates(self._published, self._under("published")), own)

    def read_in_full(self, own: Estimates) -> Estimates | None:
        """None where the replies were read in full already, or that gives the same figures."""
        return _unless_same(self._work.estimates(self._read_in_full, self._under("corrected")), own)

    def without_second_reader(self) -> Estimates:
        """Of the figure that the second reader adds to."""
        if self.has_read_in_full:
            return self._work.estimates(self._without_second_reader, self._under("corrected"))
        return self._work.estimates(self._without_second_reader)
