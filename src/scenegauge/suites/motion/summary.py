"""What a report says about all windows: tables, charts, and how far it compares with the papers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from scenegauge.benchmark.exhibits import Chart, Line, Summary, Table
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome
from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.settings import as_recorded
from scenegauge.formats.motion.thor_magni import PUBLISHED_COUNTS
from scenegauge.suites.motion.future_summary import FutureSummary
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionBuildSettings,
    MotionNotes,
    MotionScoreSettings,
    ProtocolNotes,
    WindowDetails,
)
from scenegauge.suites.motion.scoring import averages_scenarios, sources_of

_ETH_UCY_WINDOWS = {"eth": 364, "hotel": 1197, "univ": 24334, "zara1": 2356, "zara2": 5910}
_MOST_LINES = 6


def _leaderboard_row(curves: Mapping[str, FloatArray], pooled: FloatArray) -> dict[str, float]:
    """The challenge's own keys. Its totals cover all five scenarios, so they are left out when one is absent."""
    row: dict[str, float] = {}
    for name, curve in curves.items():
        if name in PUBLISHED_COUNTS:
            row |= {f"ADE_SC{name[-1]}": curve.mean(), f"FDE_SC{name[-1]}": curve[-1]}
    if set(curves) == set(PUBLISHED_COUNTS):
        row |= {"Total_ADE": pooled.mean(), "Total_FDE": pooled[-1]}
    return {key: round(float(value), 4) for key, value in row.items()}


def _horizon_chart(
    times_s: list[float], curves: Mapping[str, FloatArray], pooled: FloatArray
) -> Chart:
    lines = []
    if 1 < len(curves) <= _MOST_LINES:
        lines = [Line(name, times_s, curve.tolist()) for name, curve in curves.items()]
    lines.append(Line("pooled", times_s, pooled.tolist(), dashed=bool(lines)))
    return Chart("Error against horizon", "seconds ahead", "metres", lines)


def _notes(benchmark: MotionBenchmark, scenarios: Collection[str], protocol: str) -> Iterator[str]:
    yield f"Training: {protocol}."
    if len(scenarios) > 1 and averages_scenarios(benchmark):
        yield "The headline figures are the plain mean of the scenes."
    elif len(scenarios) > 1:
        yield "The headline figures are pooled over all windows."
    absent = [name for name in PUBLISHED_COUNTS if name not in scenarios]
    if 0 < len(absent) < len(PUBLISHED_COUNTS):
        yield f"Only {', '.join(scenarios)} scored; the challenge's total also covers {', '.join(absent)}."


def _company_notes(benchmark: MotionBenchmark) -> Iterator[str]:
    if in_doubt := MotionNotes.of(benchmark.manifest.notes).people_in_doubt:
        yield (
            f"The tables leave the recording of {in_doubt:,} helmet(s) in doubt. "
            "They have no known neighbours, and are nobody's."
        )


class Summariser:
    """Running sums by scenario."""

    def __init__(self, benchmark: MotionBenchmark, job: ScoreJob[MotionScoreSettings]) -> None:
        self._benchmark = benchmark
        self._job = job
        self._sums: dict[str, FloatArray] = {}
        self._counts: Counter[str] = Counter()
        self._has_samples = False
        self._futures = FutureSummary(job.settings, averages_scenarios(benchmark))

    def add_errors(self, scenario: str, errors_m: FloatArray, has_samples: bool) -> None:
        """Of (N, horizon). They are added row after row, so the sums do not depend on how windows are divided."""
        so_far = self._sums.get(scenario, np.zeros(errors_m.shape[1]))
        self._sums[scenario] = np.vstack([so_far, errors_m]).cumsum(axis=0)[-1].copy()
        self._counts[scenario] += len(errors_m)
        self._has_samples |= has_samples

    def add(self, outcome: Outcome) -> None:
        details = WindowDetails.of(outcome.details)
        self.add_errors(outcome.groups[0], np.array([details.errors_m]), details.futures > 1)
        if self._job.settings.best_of:
            self._futures.add(outcome, details.futures)

    def summary(self) -> Summary:
        benchmark = self._benchmark
        curves = {name: self._sums[name] / self._counts[name] for name in sorted(self._sums)}
        pooled = np.sum(list(self._sums.values()), axis=0) / self._counts.total()
        averages = {"pooled": pooled, "mean_of_scenarios": np.mean(list(curves.values()), axis=0)}
        step_s = benchmark.items_at([0])[0].step_s
        times_s = (step_s * np.arange(1, len(pooled) + 1)).round(6).tolist()
        protocol = ProtocolNotes.of(self._job.run_notes).protocol
        details: JsonObject = {
            name: {"ade": curve.mean(), "fde": curve[-1]} for name, curve in averages.items()
        }
        details |= {
            "protocol": protocol,
            "horizon": {"seconds": times_s, "pooled": pooled, "scenarios": curves},
        }
        challenge = _leaderboard_row(curves, pooled)
        if challenge:
            details["challenge"] = challenge
        tables = []
        notes = [*_notes(benchmark, curves, protocol), *_company_notes(benchmark)]
        if self._job.settings.best_of:
            tables.append(self._futures.table())
            notes += self._futures.notes()
        elif self._has_samples:
            notes.append(
                "These predictions hold several futures; --set best_of=20 scores them too."
            )
        if len(curves) > 1:
            rows = [
                (name.replace("_", " "), float(curve[-1]), float(curve.mean()))
                for name, curve in averages.items()
            ]
            tables.append(Table("Two ways to average", ["", "fde", "ade"], rows, decimals=4))
        return Summary(details, notes, [_horizon_chart(times_s, curves, pooled)], tables)


def summarise(
    benchmark: MotionBenchmark, outcomes: Iterable[Outcome], job: ScoreJob[MotionScoreSettings]
) -> Summary:
    summariser = Summariser(benchmark, job)
    for outcome in outcomes:
        summariser.add(outcome)
    return summariser.summary()


def differences_from_paper(benchmark: MotionBenchmark) -> dict[str, str]:
    sources = sources_of(benchmark)
    index = benchmark.index
    if sources not in ({"thor_magni"}, {"eth_ucy"}):
        return {"items": "the tracks are not those of THÖR-MAGNI alone, or of ETH/UCY alone"}
    if not as_recorded(MotionBuildSettings(), benchmark.manifest.settings).has_published_windows:
        return {"items": "the windows are not 8 + 12 steps of 0.4 s"}
    if sources == {"thor_magni"}:
        published = PUBLISHED_COUNTS
    else:
        published = _ETH_UCY_WINDOWS
    counts = index.task.counts(
        np.flatnonzero(np.array(index.split.names)[index.split.codes] != "train")
    )
    if any(published.get(name) != count for name, count in counts.items()):
        return {"items": "the numbers of windows are not the published ones"}
    absent = [name for name in published if name not in counts]
    if absent:
        cause = f"{', '.join(absent)} not included, so the total does not compare"
        return {
            "items": f"{cause}; a scenario's own figures do, for a model that is not fitted on this benchmark"
        }
    return {}
