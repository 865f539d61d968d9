"""The items of a benchmark with their outcomes, filtered and ordered."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

import numpy as np

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import Caveat
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome, Status
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError, unknown_name
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.scope import chunks

_STATUSES: tuple[Status, ...] = get_args(Status)
DISAGREEMENT = "disagreement"
_ORACLE = Caveat("given the truth", "This baseline knows what a model must find out.")


@dataclass(frozen=True)
class Filter:
    """The query of the list. An empty value is the usual choice."""

    task: str = ""
    scene: str = ""
    object: str = ""  # an instance id of that scene
    outcome: str = ""
    run: str = ""  # that the outcome and the order go by; usually the first
    flagged: str = ""
    order: str = ""
    metric: str = ""  # that the order goes by; usually the headline


def _badness(values: FloatArray, metric: Metric) -> FloatArray:
    if metric.ideal is not None:
        return np.asarray(np.abs(values - metric.ideal))
    return -values if metric.higher_is_better else values


def _check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name and name not in choices:
        raise unknown_name(kind, name, choices)


class ScoredRun:
    """The values, status and reading of each row; a participant's run has none."""

    def __init__(self, work: Scoring) -> None:
        self.work = work
        self.name = work.predictions.source.resolve().name
        self.inputs = work.suite.input_replay(work.benchmark, work.job.run)
        size = len(work.benchmark)
        self.covers = np.zeros(size, bool)
        self.covers[work.predictions.rows] = True
        self.values = {metric.name: np.full(size, np.nan) for metric in work.metrics}
        self.statuses = np.zeros(size, np.int8)
        self.readings = np.full(size, "", object)
        with rare_collections():
            for _, rows, outcomes in work.scenes() if work.benchmark.has_answers else ():
                for name, values in self.values.items():
                    values[rows] = [each.values.get(name, np.nan) for each in outcomes]
                self.statuses[rows] = [_STATUSES.index(each.status) for each in outcomes]
                self.readings[rows] = [sys.intern(each.reading or "") for each in outcomes]

    @property
    def caveats(self) -> Sequence[Caveat]:
        kind, _, name = self.work.predictions.model.partition(":")
        if kind == "baseline" and name in self.work.suite.oracles:
            return [*self.inputs.caveats, _ORACLE]
        return self.inputs.caveats

    def outcome(self, row: int) -> Outcome:
        values = {name: float(each[row]) for name, each in self.values.items()}
        return Outcome(
            id="",
            status=_STATUSES[self.statuses[row]],
            values={name: value for name, value in values.items() if not np.isnan(value)},
            reading=self.readings[row] or None,
        )

    def rows_by_outcome(self, metric: Metric) -> dict[str, BoolArray]:
        values = self.values[metric.name]
        found = {}
        if metric.bounds and metric.higher_is_better:
            low, high = metric.bounds
            found["right"] = values >= high
            found["partly_right"] = (values > low) & (values < high)
            found["wrong"] = (values <= low) & (self.statuses == 0)
        elif np.isfinite(values).any():
            badness = _badness(values, metric)
            best, worst = np.nanpercentile(badness, [10, 90])
            found["best_tenth"] = badness <= best
            found["worst_tenth"] = badness >= worst
        return found | {name: self.statuses == code for code, name in enumerate(_STATUSES) if code}


@dataclass(frozen=True, slots=True)
class Listing:
    """The rows that pass a filter, in its order."""

    rows: IntArray
    ranks: IntArray  # of every row of the benchmark, in that order

    def place_near(self, row: int) -> int:
        """Where the row is, or where it would be if it passed."""
        return int(np.searchsorted(self.ranks[self.rows], self.ranks[row]))

    def place(self, row: int) -> int | None:
        place = self.place_near(row)
        if place < len(self.rows) and self.rows[place] == row:
            return place
        return None

    def neighbours(self, row: int) -> tuple[int | None, int | None]:
        """The rows before and after it, also if it has left the list."""
        before = self.place_near(row) - 1
        after = before + 1 + (self.place(row) is not None)
        return self._row_at(before), self._row_at(after)

    def _row_at(self, place: int) -> int | None:
        if 0 <= place < len(self.rows):
            return int(self.rows[place])
        return None


class Catalog:
    def __init__(self, benchmark: Benchmark, runs: Sequence[ScoredRun], rules: str) -> None:
        self.benchmark = benchmark
        self.runs = runs
        self.suite = suite_of(benchmark)
        every = self.suite.metrics_under(check_rules(rules))
        self.metric = every[0]
        self.job = ScoreJob(self.suite.score_settings(check_rules(rules)), check_rules(rules))
        settings = self.suite.build_settings(self.job.rules)
        self.can_flag = "corrections_file" in settings.__struct_fields__
        self.covered = np.logical_and.reduce(
            [np.ones(len(benchmark), bool), *(run.covers for run in runs)]
        )
        self.metrics = {each.name: each for each in every if self._has_values(each)}
        self._by_outcome = [run.rows_by_outcome(self.metric) for run in runs]
        self._disagree = np.zeros(len(benchmark), bool)
        if len(runs) == 2:
            self._tell_names_apart()
            self._disagree = self._disagreements()
        self.outcomes = list(dict.fromkeys(self._outcomes_present()))
        self._ordered = lru_cache(maxsize=16)(self._order)
        self._naming = lru_cache(maxsize=16)(self._rows_that_name)

    def _has_values(self, metric: Metric) -> bool:
        return any(np.isfinite(run.values[metric.name][self.covered]).any() for run in self.runs)

    def _tell_names_apart(self) -> None:
        if self.runs[0].name == self.runs[1].name:
            for run in self.runs:
                run.name = f"{run.work.predictions.source.resolve().parent.name}/{run.name}"

    @property
    def run_choices(self) -> dict[str, str]:
        """The values of `Filter.run`, with their words."""
        choices = {key: run.name for key, run in zip(("first", "second"), self.runs, strict=False)}
        if len(self.runs) == 2:
            choices |= {"either": "either run", "both": "both runs"}
        return choices

    @property
    def orders(self) -> dict[str, str]:
        """The values of `Filter.order`, with their words. The first is the usual one."""
        orders = {"listed": "As listed"}
        if len(self.runs) == 2:
            orders = {DISAGREEMENT: "Disagreements first"} | orders
        if self.metrics:
            orders |= {"worst": "Worst first", "best": "Best first"}
        return orders

    def _outcomes_present(self) -> Iterator[str]:
        for name in dict.fromkeys(name for each in self._by_outcome for name in each):
            if (self._with_outcome(name, "either") & self.covered).any():
                yield name
        if len(self.runs) == 2:
            yield DISAGREEMENT

    def _gaps(self, metric: Metric) -> FloatArray:
        first, second = (run.values[metric.name] for run in self.runs)
        return np.asarray(np.nan_to_num(np.abs(first - second)))

    @rare_collections()
    def _disagreements(self) -> BoolArray:
        """Only where the outcomes are alike must the predictions be looked at."""
        first, second = self.runs
        differ: BoolArray = (self._gaps(self.metric) > 0) | (first.readings != second.readings)
        for _, rows in chunks(self.benchmark, np.flatnonzero(self.covered & ~differ)):
            ours, theirs = (run.work.predictions.cases(rows) for run in self.runs)
            differ[rows] = [
                one.prediction != other.prediction
                and self.suite.gist(one, first.work.job) != self.suite.gist(other, second.work.job)
                for one, other in zip(ours, theirs, strict=True)
            ]
        return np.asarray(differ & self.covered)

    def disagree_on(self, row: int) -> bool:
        return bool(self._disagree[row])

    def _numbers_of(self, run: str) -> Sequence[int]:
        if run in ("either", "both"):
            return range(len(self.runs))
        return [int(run == "second")]

    def _with_outcome(self, name: str, run: str) -> BoolArray:
        if name == DISAGREEMENT:
            return self._disagree
        none = np.zeros(len(self.benchmark), bool)
        each = np.array([self._by_outcome[k].get(name, none) for k in self._numbers_of(run)])
        return np.asarray(each.all(axis=0) if run == "both" else each.any(axis=0))

    def _by_merit(self, order: str, run: str, metric: Metric) -> IntArray:
        """A failure has the value that the scorer gave it, and is the worse of equals. Rows without one come last."""
        runs = [self.runs[number] for number in self._numbers_of(run)]
        sign = -1 if order == "worst" else 1
        keys = np.array([sign * _badness(each.values[metric.name], metric) for each in runs])
        failures = sign * np.sum([each.statuses != 0 for each in runs], axis=0)
        # For both, the run that is less far along decides.
        key = np.maximum.reduce(keys) if run == "both" else np.fmin.reduce(keys)
        return np.lexsort((failures, keys.sum(axis=0), key))

    def _order(self, order: str, run: str, metric: Metric) -> tuple[IntArray, IntArray]:
        """Every row in that order, and each row's rank in it."""
        rows: IntArray
        if order == "listed":
            rows = np.arange(len(self.benchmark))
        elif order == DISAGREEMENT:
            rows = np.lexsort((~self._disagree, -self._gaps(metric)))
        else:
            rows = self._by_merit(order, run, metric)
        return rows, np.argsort(rows)

    def _rows_that_name(self, scene: str, instance: str) -> list[int]:
        if not scene:
            raise ScenegaugeError("an object's id holds within its scene; name the scene too")
        rows = self.benchmark.index.scene.rows_with(scene)
        if not rows:
            return []
        pairs = zip(rows, self.benchmark.answers_at(rows), strict=True)
        return [row for row, answer in pairs if instance in self.suite.objects_named(answer)]

    def _only(self, rows: Sequence[int]) -> BoolArray:
        mask = np.zeros(len(self.benchmark), bool)
        mask[list(rows)] = True
        return mask

    def _passing(self, chosen: Filter, flagged: Collection[str]) -> BoolArray:
        index = self.benchmark.index
        wanted: BoolArray = self.covered.copy()
        for column, name in ((index.task, chosen.task), (index.scene, chosen.scene)):
            if name:
                wanted &= column.holds(name)
        if chosen.object:
            wanted &= self._only(self._naming(chosen.scene, chosen.object))
        if chosen.outcome:
            wanted &= self._with_outcome(chosen.outcome, chosen.run)
        if chosen.flagged:
            is_flagged = self._only([index.row_of[key] for key in flagged if key in index.row_of])
            wanted &= is_flagged == (chosen.flagged == "yes")
        return wanted

    def metric_of(self, chosen: Filter) -> Metric:
        return self.metrics.get(chosen.metric, self.metric)

    def listing(self, chosen: Filter, flagged: Collection[str]) -> Listing:
        outcomes = [*(name for each in self._by_outcome for name in each), *self.outcomes]
        _check_choice("outcome", chosen.outcome, dict.fromkeys(outcomes))
        _check_choice("run", chosen.run, self.run_choices)
        _check_choice("value of flagged", chosen.flagged, ("yes", "no"))
        _check_choice("order", chosen.order, self.orders)
        _check_choice("metric", chosen.metric, self.metrics)
        order = chosen.order or next(iter(self.orders))
        rows, ranks = self._ordered(order, chosen.run, self.metric_of(chosen))
        return Listing(rows[self._passing(chosen, flagged)[rows]], ranks)
