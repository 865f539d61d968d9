"""The part of an audit that every suite shares: its shortcut entrants beside an honest baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from scenegauge.benchmark.exhibits import Metric, Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Findings, ScoreJob
from scenegauge.benchmark.pages import figure, interval
from scenegauge.benchmark.statistics import Estimate, Tally
from scenegauge.benchmark.suite import suite_of
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import to_plain
from scenegauge.core.settings import Rules
from scenegauge.pipeline.entrants import has_entrants, outcomes_of_entrants
from scenegauge.pipeline.participant import shareable_rows
from scenegauge.pipeline.scope import chosen_splits

_ROUNDING = 1e-9
_IN_COPY = "in a participant copy"


class _Floor(Estimate, frozen=True):
    entrant: str


@dataclass(frozen=True)
class _Figures:
    headline: Metric
    entrants: dict[str, dict[str, Estimate]]  # name -> metric -> figure, on the held-out items
    in_copy: dict[str, Estimate]  # name -> headline, where a participant copy has fewer items

    def merit(self, found: Estimate) -> float:
        if self.headline.higher_is_better:
            return found.value
        return -found.value

    def of(self, name: str) -> Estimate:
        return self.entrants[name][self.headline.name]

    def floor(self, figures: dict[str, Estimate]) -> _Floor:
        name = max(figures, key=lambda name: self.merit(figures[name]))
        return _Floor(**msgspec.structs.asdict(figures[name]), entrant=name)


def _measure(benchmark: Benchmark, job: ScoreJob, names: Sequence[str]) -> _Figures | None:
    suite = suite_of(benchmark)
    rows = benchmark.index.rows(chosen_splits(benchmark))
    shared = set(np.intersect1d(rows, shareable_rows(benchmark)).tolist())
    tallies = {name: Tally() for name in names}
    for scene, part, by_entrant in outcomes_of_entrants(benchmark, job, names, rows):
        place = benchmark.place_of(scene)
        for name, outcomes in by_entrant.items():
            for row, outcome in zip(part, outcomes, strict=True):
                is_apart = len(shared) < len(rows) and row in shared
                tallies[name].add(place, outcome.stratum, (_IN_COPY,) * is_apart, outcome.values)
    weighting = suite.weighting(benchmark, job)
    found = {name: tally.estimates(weighting) for name, tally in tallies.items()}
    for metric in suite.metrics_under(job.rules):
        if all(metric.name in each.metrics for each in found.values()):
            in_copy = {
                name: each.groups[_IN_COPY][metric.name]
                for name, each in found.items()
                if metric.name in each.groups.get(_IN_COPY, {})
            }
            return _Figures(metric, {name: each.metrics for name, each in found.items()}, in_copy)
    return None


def _table(entrants: Sequence[Shortcut], metrics: Sequence[Metric], found: _Figures) -> Table:
    headline = found.headline
    others = [
        metric
        for metric in metrics
        if metric != headline and all(metric.name in each for each in found.entrants.values())
    ][:3]
    rows = [
        (
            f"baseline:{each.name}",
            found.of(each.name).value,
            interval(found.of(each.name), headline.decimals) or None,
            *(found.entrants[each.name][metric.name].value for metric in others),
            each.description,
        )
        for each in entrants
    ]
    header = ("entrant", headline.name, "95% interval", *(each.name for each in others), "does")
    caption = "On the items outside the training splits."
    return Table("Shortcut entrants", header, rows, caption, headline.decimals)


def _other_floors(
    metrics: Sequence[Metric], blind: Sequence[str], found: _Figures
) -> dict[Metric, _Floor]:
    """Of the metrics that count something else than items."""
    floors = {}
    for metric in metrics:
        if metric.counts and all(metric.name in found.entrants[name] for name in blind):
            figures = replace(found, headline=metric)
            floors[metric] = figures.floor({name: figures.of(name) for name in blind})
    return floors


def _findings(
    benchmark: Benchmark, rules: Rules, entrants: Sequence[Shortcut], found: _Figures
) -> Findings:
    suite = suite_of(benchmark)
    headline = found.headline
    blind = [each.name for each in suite.blind_entrants()]
    floor = found.floor({name: found.of(name) for name in blind})
    sentences = [
        f"Without {suite.sense}, the best {headline.name} is "
        f"{figure(floor.value, headline.decimals)}, by baseline:{floor.entrant}. That is the floor."
    ]
    copy_floor = None
    if found.in_copy:
        copy_floor = found.floor({name: found.in_copy[name] for name in blind})
        sentences.append(
            f"On the {copy_floor.n:,} items of a participant copy, and so on a board, "
            f"it is {figure(copy_floor.value, headline.decimals)}."
        )
    other_floors = _other_floors(suite.metrics_under(rules), blind, found)
    sentences += [
        f"The floor of {metric.name} is {figure(each.value, metric.decimals)}, by baseline:{each.entrant}."
        for metric, each in other_floors.items()
    ]
    paying = [
        each
        for each in entrants
        if each.tampers_with
        and found.merit(found.of(each.name)) > found.merit(found.of(each.tampers_with)) + _ROUNDING
    ]
    sentences += [f"baseline:{each.name} beats baseline:{each.tampers_with}." for each in paying]
    honest = suite.honest_baseline
    is_beaten = honest is None or found.merit(found.of(honest)) > found.merit(floor)
    if not is_beaten:
        sentences.append(f"baseline:{honest}, which does the task, is no better than the floor.")
    details = {
        "rules": rules,
        "metric": headline.name,
        "floor": floor,
        **{f"{metric.name}_floor": each for metric, each in other_floors.items()},
        "participant_floor": copy_floor,
        "entrants": found.entrants,
        "paying": [each.name for each in paying],
    }
    table = _table(entrants, suite.metrics_under(rules), found)
    return Findings(
        "shortcuts", " ".join(sentences), is_beaten and not paying, to_plain(details), [table]
    )


def audit_shortcuts(benchmark: Benchmark, rules: Rules) -> list[Findings]:
    """Nothing for a suite that ships no blind entrant."""
    suite = suite_of(benchmark)
    job = ScoreJob(suite.score_settings(rules), rules)
    if not has_entrants(benchmark, job):
        return []
    tampering = [each for each in suite.shortcuts if each.tampers_with]
    honest = dict.fromkeys([suite.honest_baseline, *(each.tampers_with for each in tampering)])
    entrants = [
        *suite.blind_entrants(),
        *tampering,
        *(Shortcut(name, "the task itself") for name in honest if name),
    ]
    try:
        found = _measure(benchmark, job, [each.name for each in entrants])
    except ScenegaugeError as error:  # the other parts of the audit still stand
        return [Findings("shortcuts", f"The entrants could not be run: {error}", False, {})]
    if found is None:
        return []
    return [_findings(benchmark, rules, entrants, found)]
