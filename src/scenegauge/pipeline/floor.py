"""The blind floor: for each figure, the best that a shipped entrant does without the sense under test."""

from collections import defaultdict
from collections.abc import Sequence
from math import nan

import msgspec
import numpy as np

from scenegauge.benchmark.bulk import OutcomeBlock
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.report import BlindFloor
from scenegauge.benchmark.statistics import Sums, SumsByGroup, Tally, estimates_of
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.pipeline.blind_values import BlindValues, blind_values
from scenegauge.pipeline.entrants import has_entrants
from scenegauge.pipeline.execution.workers import Workers


def _cells(outcomes: Sequence[Outcome]) -> dict[tuple[str, tuple[str, ...]], IntArray]:
    """The positions of the outcomes of each stratum and set of groups."""
    cells = defaultdict(list)
    for position, outcome in enumerate(outcomes):
        cells[outcome.stratum, outcome.groups].append(position)
    return {cell: np.array(positions) for cell, positions in cells.items()}


def _numbers(columns: dict[str, FloatArray], positions: IntArray) -> dict[str, FloatArray]:
    """Without the NaN of each item that lacks a metric."""
    chosen = {metric: column[positions] for metric, column in columns.items()}
    return {metric: column[~np.isnan(column)] for metric, column in chosen.items()}


class FloorTally:
    """Running sums of the blind entrants, in the groups and strata of a model's outcomes, and of its gains."""

    def __init__(self, benchmark: Benchmark, job: ScoreJob) -> None:
        suite = suite_of(benchmark)
        self._benchmark = benchmark
        self._job = job
        self._weighting = suite.weighting(benchmark, job)
        self._signs = {
            metric.name: 1 if metric.higher_is_better else -1
            for metric in suite.metrics_under(job.rules)
        }
        self._groups_by_floor = suite.groups_by_floor
        self._values = BlindValues(np.zeros(0, int), {})
        self.notes: list[str] = []
        self._scores: dict[str, Tally] = defaultdict(Tally)
        self._gains: dict[str, Tally] = defaultdict(Tally)

    def run_entrants(self, rows: IntArray, workers: Workers | None) -> None:
        """Before `add`."""
        try:
            if has_entrants(self._benchmark, self._job):
                self._values = blind_values(self._benchmark, self._job, rows, workers)
        except ScenegaugeError as error:  # the model's own figures still stand
            self.notes.append(f"The blind floor could not be worked out: {error}")
            warn(self.notes[-1])

    def _sign(self, metric: str) -> int:
        """A figure that the suite does not declare goes the way of its headline."""
        return self._signs.get(metric) or next(iter(self._signs.values()))

    def regrouped(self, rows: Sequence[int], outcomes: list[Outcome]) -> list[Outcome]:
        """With the groups that the suite makes of how its floor does."""
        if not self._values.columns or not self._groups_by_floor:
            return outcomes
        floors = self._values.at(next(iter(self._values.columns)), rows)
        return [
            msgspec.structs.replace(outcome, groups=outcome.groups + self._groups_by_floor(floor))
            for outcome, floor in zip(outcomes, floors, strict=True)
        ]

    def add(self, place: str, rows: Sequence[int], outcomes: Sequence[Outcome]) -> None:
        blind = self._values.columns_at(rows)
        own = {
            metric: np.array([each.values.get(metric, nan) for each in outcomes])
            for metric in set[str]().union(*blind.values())
        }
        cells = _cells(outcomes)
        for name, columns in blind.items():
            gains = {metric: own[metric] - each for metric, each in columns.items()}
            for (stratum, groups), positions in cells.items():
                self._scores[name].add_columns(place, stratum, groups, _numbers(columns, positions))
                self._gains[name].add_columns(place, stratum, groups, _numbers(gains, positions))

    def add_block(self, place: str, block: OutcomeBlock) -> None:
        for name, columns in block.blind.items():
            gains = {metric: block.values[metric] - each for metric, each in columns.items()}
            self._scores[name].add_columns(place, block.stratum, block.groups, columns)
            self._gains[name].add_columns(place, block.stratum, block.groups, gains)

    def _best(self, scores: dict[str, SumsByGroup]) -> dict[tuple[str | None, str], str]:
        """Group and metric -> the entrant that does best there; of equals, the first."""
        merits: dict[tuple[str | None, str], dict[str, float]] = defaultdict(dict)
        for name, groups in scores.items():
            for group, metrics in groups.items():
                for metric, sums in metrics.items():
                    merits[group, metric][name] = self._sign(metric) * sums.mean()
        return {figure: max(each, key=each.__getitem__) for figure, each in merits.items()}

    def result(self) -> BlindFloor | None:
        scores = {
            name: each.sums(self._weighting, self._signs) for name, each in self._scores.items()
        }
        gaps = {name: each.sums(self._weighting) for name, each in self._gains.items()}
        best = self._best(scores)
        if not best:
            return None
        floors: SumsByGroup = defaultdict(dict)
        gains: SumsByGroup = defaultdict(dict)
        for (group, metric), name in best.items():
            floors[group][metric] = scores[name][group][metric]
            gap = gaps[name].get(group, {}).get(metric)
            if gap is not None:
                # Adding zero keeps a gain of nothing from printing as -0.0.
                gains[group][metric] = Sums(
                    self._sign(metric) * gap.sums + 0.0, gap.counts, gap.weights
                )
        found = estimates_of(floors)
        headline = next(iter(found.metrics))
        return BlindFloor(
            found.metrics,
            found.groups,
            estimates_of(gains),
            best[None, headline],
            {
                name: each[None][headline].mean()
                for name, each in scores.items()
                if headline in each.get(None, {})
            },
        )
