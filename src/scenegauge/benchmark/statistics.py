"""Means with 95% intervals from resampling places. Items of one place are not independent, so they move together."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.seeding import rng_for

RESAMPLES = 1000
MIN_PLACES = 5
_BLOCK = 4_000_000  # resampling weights held at once

Weights = Callable[[Collection[str]], Mapping[str, float]]


@dataclass(frozen=True)
class OtherMean:
    """A further overall figure: the values of `metric` under other weights."""

    name: str
    metric: str
    weights: Weights | None  # None: the plain mean over items


@dataclass(frozen=True)
class Weighting:
    """How one benchmark's strata are averaged."""

    weights: Weights
    other_means: Sequence[OtherMean] = ()
    # Groups whose figure is the plain mean over their items, such as tasks that strata cut across.
    pooled_groups: Collection[str] = ()
    pooled_metrics: Collection[str] = ()  # likewise, in every group


def merged_weights(
    strata: Collection[str], families: Iterable[Collection[str]]
) -> dict[str, float]:
    """Strata count alike, and those of a family that are present count as one together."""
    weights = dict.fromkeys(strata, 1.0)
    for family in families:
        present = [name for name in strata if name in family]
        weights |= {name: 1 / len(present) for name in present}
    return weights


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float | None
    high: float | None
    n: int


class Estimates(msgspec.Struct, frozen=True):
    metrics: dict[str, Estimate]
    groups: dict[str, dict[str, Estimate]]


def _weighted_mean(sums: FloatArray, counts: FloatArray, weights: FloatArray) -> FloatArray:
    """Over the last axis, which is the stratum; strata with no item drop out."""
    present = weights * (counts > 0)
    with np.errstate(invalid="ignore"):
        return np.asarray((present * sums / np.maximum(counts, 1)).sum(-1) / present.sum(-1))


def _within_t(angle: float, freedom: int) -> float:
    """The chance that Student's t is within `sqrt(freedom) * tan(angle)` of zero, as its finite series."""
    is_odd = freedom % 2
    steps = np.arange(1 + is_odd, freedom - 2, 2)
    series = 1 + float(np.cumprod(steps / (steps + 1) * math.cos(angle) ** 2).sum())
    if is_odd:
        return (angle + math.sin(angle) * math.cos(angle) * series) * 2 / math.pi
    return math.sin(angle) * series


@cache
def _tail(places: int) -> float:
    """The share of resamples left out on each side. With few places, 2.5% would give intervals that are too narrow."""
    # SciPy has the quantile, but takes longer to load than most benchmarks take to score.
    low, high = 0.0, math.pi / 2
    for _ in range(56):
        angle = (low + high) / 2
        if _within_t(angle, places - 1) < 0.95:
            low = angle
        else:
            high = angle
    return math.erfc(math.sqrt(places / 2) * math.tan(angle)) / 2


def estimate(sums: FloatArray, counts: FloatArray, weights: FloatArray) -> Estimate:
    """The weighted mean of stratum means, from (places, strata) sums and counts."""
    used = (counts * weights).sum(1) > 0
    sums = sums[used]
    counts = counts[used]
    value = float(_weighted_mean(sums.sum(0), counts.sum(0), weights))
    n = int(counts[:, weights > 0].sum())
    places = len(sums)
    if places < MIN_PLACES:
        return Estimate(value, None, None, n)
    rng = rng_for(0, "intervals")
    step = max(1, _BLOCK // places)
    means = []
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        drawn = rng.integers(places, size=(rows, places)) + places * np.arange(rows)[:, None]
        times = (
            np.bincount(drawn.ravel(), minlength=rows * places).reshape(rows, places).astype(float)
        )
        means.append(_weighted_mean(times @ sums, times @ counts, weights))
    tail = _tail(places)
    # Rounded, so that the order in which a BLAS library adds does not show in a report.
    low, high = (
        float(f"{bound:.10g}") for bound in np.quantile(np.concatenate(means), [tail, 1 - tail])
    )
    return Estimate(value, min(low, value), max(high, value), n)


_Cell = tuple[str, str, list[float]]  # place, stratum, and the sum and count there


def _coded(names: list[str]) -> tuple[list[str], list[int]]:
    """The distinct names in order, and the position of each of `names` among them."""
    positions = {name: position for position, name in enumerate(sorted(set(names)))}
    return list(positions), list(map(positions.__getitem__, names))


@dataclass(frozen=True)
class Sums:
    """What one figure rests on."""

    sums: FloatArray  # (places, strata)
    counts: FloatArray
    weights: FloatArray  # (strata,)

    @classmethod
    def of(cls, cells: list[_Cell], weights: Weights | None) -> Self:
        """Without `weights`, the strata are pooled."""
        if weights is None:
            return cls.of([(place, "", totals) for place, _, totals in cells], lambda _: {"": 1.0})
        places, place_codes = _coded([cell[0] for cell in cells])
        strata, stratum_codes = _coded([cell[1] for cell in cells])
        totals = np.zeros((len(places), len(strata), 2))
        np.add.at(totals, (place_codes, stratum_codes), [cell[2] for cell in cells])
        given = weights(strata)
        vector = np.array([given[name] for name in strata], float)
        # A group made only of strata that the overall figure leaves out still has a mean of its own.
        if not vector.any():
            vector = np.ones(len(strata))
        return cls(totals[..., 0], totals[..., 1], vector)

    def mean(self) -> float:
        return float(_weighted_mean(self.sums.sum(0), self.counts.sum(0), self.weights))

    def estimate(self) -> Estimate:
        return estimate(self.sums, self.counts, self.weights)


SumsByGroup = dict[str | None, dict[str, Sums]]  # by group, None for all items, and then by metric


def estimates_of(figures: Mapping[str | None, Mapping[str, Sums]]) -> Estimates:
    found = {
        group: {metric: sums.estimate() for metric, sums in metrics.items()}
        for group, metrics in figures.items()
    }
    named = sorted(
        (group for group in found if group is not None), key=lambda group: ("/" in group, group)
    )
    return Estimates(found.get(None, {}), {group: found[group] for group in named})


class Tally:
    """Running sums by group, metric, stratum and place: memory follows places, not items."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, tuple[str, ...], str], dict[str, list[float]]] = defaultdict(
            dict
        )

    def add(
        self, place: str, stratum: str, groups: tuple[str, ...], values: Mapping[str, float]
    ) -> None:
        cell = self._cells[place, groups, stratum]
        for metric, value in values.items():
            totals = cell.get(metric)
            if totals is None:
                cell[metric] = [value, 1]
            else:
                totals[0] += value
                totals[1] += 1

    def add_columns(
        self, place: str, stratum: str, groups: tuple[str, ...], columns: Mapping[str, FloatArray]
    ) -> None:
        """For many items. The sums are those of `add`, to the last bit."""
        cell = self._cells[place, groups, stratum]
        for metric, column in columns.items():
            if len(column):
                total, count = cell.get(metric, (0.0, 0))
                running = np.add.accumulate(np.concatenate(([total], column)))
                cell[metric] = [float(running[-1]), count + len(column)]

    def sums(self, weighting: Weighting | Weights, order: Iterable[str] = ()) -> SumsByGroup:
        """With the metrics named in `order` first."""
        if not isinstance(weighting, Weighting):
            weighting = Weighting(weighting)
        rows: dict[str | None, dict[str, list[_Cell]]] = defaultdict(lambda: defaultdict(list))
        for (place, groups, stratum), cell in self._cells.items():
            for metric, totals in cell.items():
                for group in (None, *groups):
                    rows[group][metric].append((place, stratum, totals))
        first = list(order)
        weights: dict[str | None, Weights | None] = dict.fromkeys(rows, weighting.weights)
        weights |= dict.fromkeys(weighting.pooled_groups)
        pooled = weighting.pooled_metrics
        found = {
            group: {
                metric: Sums.of(metrics[metric], None if metric in pooled else weights[group])
                for metric in dict.fromkeys([*first, *metrics])
                if metric in metrics
            }
            for group, metrics in rows.items()
        }
        for other in weighting.other_means:
            if cells := rows[None].get(other.metric):
                found[None][other.name] = Sums.of(cells, other.weights)
        return found

    def estimates(self, weighting: Weighting | Weights, order: Iterable[str] = ()) -> Estimates:
        """Overall and for each group."""
        return estimates_of(self.sums(weighting, order))
