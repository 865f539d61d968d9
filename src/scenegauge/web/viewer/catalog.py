"""The items of a benchmark with their outcomes, filtered and ordered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome, Status
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import unknown_name
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.outcomes import Scoring

_STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Filter:
    task: str = ""
    scene: str = ""
    outcome: str = ""


class ScoredRun:
    """The headline value and status of each row; a participant's run has neither."""

    def __init__(self, work: Scoring) -> None:
        self.work = work
        self.name = work.predictions.source.name
        size = len(work.benchmark)
        self._metric = work.metrics[0].name
        self.covers = np.zeros(size, bool)
        self.covers[work.predictions.rows] = True
        self.values = np.full(size, np.nan)
        self.statuses = np.zeros(size, np.int8)
        for _, rows, outcomes in work.scenes() if work.benchmark.has_answers else ():
            self.values[rows] = [each.values.get(self._metric, np.nan) for each in outcomes]
            self.statuses[rows] = [_STATUSES.index(each.status) for each in outcomes]

    def outcome(self, row: int) -> Outcome:
        values = {}
        if not np.isnan(self.values[row]):
            values = {self._metric: float(self.values[row])}
        return Outcome(id="", status=_STATUSES[self.statuses[row]], values=values)


class Catalog:
    def __init__(self, benchmark: Benchmark, runs: Sequence[ScoredRun], rules: str) -> None:
        self.benchmark = benchmark
        self.runs = runs
        self.suite = suite_of(benchmark)
        self.metric = self.suite.metrics_under(check_rules(rules))[0]
        self.job = ScoreJob(self.suite.score_settings(check_rules(rules)), check_rules(rules))
        self._covered = np.logical_and.reduce(
            [np.ones(len(benchmark), bool), *(run.covers for run in runs)]
        )
        self.outcomes = {
            name: rows for name, rows in self._outcomes().items() if (rows & self._covered).any()
        }
        self.rows = lru_cache(maxsize=32)(self._rows)
        self._places = lru_cache(maxsize=32)(self._places_in)

    def _outcomes(self) -> dict[str, BoolArray]:
        """The rows of each outcome that can be asked for. They go by the first run."""
        if not self.runs or not self.benchmark.has_answers:
            return {}
        first = self.runs[0]
        metric = self.metric
        is_read = first.statuses == 0
        found: dict[str, BoolArray] = {
            name: first.statuses == code for code, name in enumerate(_STATUSES) if code
        }
        if metric.bounds and metric.higher_is_better:
            right = first.values >= metric.bounds[1]
            wrong = first.values <= metric.bounds[0]
            found = {
                "right": right,
                "partly_right": ~right & (first.values > metric.bounds[0]),
                "wrong": wrong & is_read,
            } | found
        elif np.isfinite(first.values).any():
            merit = first.values * (1 if metric.higher_is_better else -1)
            low, high = np.nanpercentile(merit, [10, 90])
            found = {"best_tenth": merit >= high, "worst_tenth": merit <= low} | found
        return found | ({"disagreement": self._gaps() > 0} if len(self.runs) == 2 else {})

    def _gaps(self) -> Any:
        first, second = self.runs
        gaps = np.nan_to_num(np.abs(first.values - second.values))
        return gaps + 1e-9 * (first.statuses != second.statuses)

    def _rows(self, chosen: Filter) -> IntArray:
        """With two runs, the largest disagreements come first."""
        index = self.benchmark.index
        wanted = self._covered.copy()
        for column, name in ((index.task, chosen.task), (index.scene, chosen.scene)):
            if name:
                wanted &= column.codes == (column.names.index(name) if name in column.names else -1)
        if chosen.outcome:
            if chosen.outcome not in self.outcomes:
                raise unknown_name("outcome", chosen.outcome, self.outcomes)
            wanted &= self.outcomes[chosen.outcome]
        rows = np.flatnonzero(wanted)
        if len(self.runs) != 2:
            return rows
        return rows[np.argsort(-self._gaps()[rows], kind="stable")]

    def _places_in(self, chosen: Filter) -> IntArray:
        places = np.full(len(self.benchmark), -1)
        places[self.rows(chosen)] = np.arange(len(self.rows(chosen)))
        return places

    def place(self, row: int, chosen: Filter) -> int | None:
        """A row's position under a filter, if it passes."""
        place = int(self._places(chosen)[row])
        if place < 0:
            return None
        return place
