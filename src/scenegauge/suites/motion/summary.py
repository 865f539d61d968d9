"""What a report says about all windows: tables, charts, and how far it compares with the papers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from scenegauge.benchmark.exhibits import Chart, Line, Summary, Table
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome
from scenegauge.core.arrays import FloatArray
from scenegauge.formats.motion.thor_magni import PUBLISHED_COUNTS
from scenegauge.suites.motion.predictors import UNKNOWN
from scenegauge.suites.motion.records import MotionBenchmark, MotionScoreSettings
from scenegauge.suites.motion.scoring import sources_of

_ETH_UCY_WINDOWS = {"eth": 364, "hotel": 1197, "univ": 24334, "zara1": 2356, "zara2": 5910}
_MOST_LINES = 6


def _leaderboard_row(curves: dict[str, FloatArray], pooled: FloatArray) -> dict[str, float]:
    """The challenge's own keys. Its totals cover all five scenarios, so they are left out when one is absent."""
    row: dict[str, float] = {}
    for name, curve in curves.items():
        if name in PUBLISHED_COUNTS:
            row |= {f"ADE_SC{name[-1]}": curve.mean(), f"FDE_SC{name[-1]}": curve[-1]}
    if set(curves) == set(PUBLISHED_COUNTS):
        row |= {"Total_ADE": pooled.mean(), "Total_FDE": pooled[-1]}
    return {key: round(float(value), 4) for key, value in row.items()}


def summarise(benchmark: MotionBenchmark, outcomes: Iterable[Outcome], job: ScoreJob[MotionScoreSettings]) -> Summary:
    sums: dict[str, Any] = defaultdict(float)
    counts: Counter[str] = Counter()
    best: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        scenario = outcome.groups[0]
        sums[scenario] += np.array(outcome.details["errors_m"])
        counts[scenario] += 1
        if job.settings.best_of:
            best[scenario].update(outcome.values)
    curves = {name: sums[name] / counts[name] for name in sorted(sums)}
    pooled, mean = np.sum(list(sums.values()), axis=0) / counts.total(), np.mean(list(curves.values()), axis=0)
    times_s = (benchmark.items_at([0])[0].step_s * np.arange(1, len(pooled) + 1)).round(6).tolist()
    lines = [Line(name, times_s, curve.tolist()) for name, curve in curves.items() if 1 < len(curves) <= _MOST_LINES]
    chart = Chart(
        "Error against horizon",
        "seconds ahead",
        "metres",
        [*lines, Line("pooled", times_s, pooled.tolist(), bool(lines))],
    )
    protocol = job.run.notes.get("protocol", UNKNOWN) if job.run else UNKNOWN
    averages = {"pooled": pooled, "mean_of_scenarios": mean}
    details: dict[str, Any] = {name: {"ade": curve.mean(), "fde": curve[-1]} for name, curve in averages.items()}
    details |= {"protocol": protocol, "horizon": {"seconds": times_s, "pooled": pooled, "scenarios": curves}}
    notes = [f"Training: {protocol}."]
    if len(curves) > 1:
        headline = "the plain mean of the scenes" if sources_of(benchmark) == {"eth_ucy"} else "pooled over all windows"
        notes.append(f"The headline figures are {headline}.")
    if row := _leaderboard_row(curves, pooled):
        details["challenge"] = row
    if row and (absent := [name for name in PUBLISHED_COUNTS if name not in curves]):
        notes.append(f"Only {', '.join(curves)} scored; the challenge's total also covers {', '.join(absent)}.")
    rows: list[list[Any]] = [
        [name.replace("_", " "), float(curve[-1]), float(curve.mean())] for name, curve in averages.items()
    ]
    tables = [Table("Two ways to average", ["", "fde", "ade"], rows, decimals=4)] if len(curves) > 1 else []
    if count := job.settings.best_of:
        keys = [f"best_of_{count}_fde", f"best_of_{count}_ade"]
        cells: list[list[Any]] = [[name, *(best[name][key] / counts[name] for key in keys)] for name in curves]
        caption = "The best sample is chosen with the truth in hand, so these do not compare with top-1 figures."
        tables.append(Table(f"Best of {count}", ["scenario", *keys], cells, caption, 4))
    return Summary(details, notes, [chart], tables)


def differences_from_paper(benchmark: MotionBenchmark) -> dict[str, str]:
    sources, settings, index = sources_of(benchmark), benchmark.manifest.settings, benchmark.index
    if sources not in ({"thor_magni"}, {"eth_ucy"}):
        return {"items": "the tracks are not those of THÖR-MAGNI alone, or of ETH/UCY alone"}
    if [settings.get(key) for key in ("observed", "predicted", "step_s")] != [8, 12, 0.4]:
        return {"items": "the windows are not 8 + 12 steps of 0.4 s"}
    published = PUBLISHED_COUNTS if sources == {"thor_magni"} else _ETH_UCY_WINDOWS
    counts = index.task.counts(np.flatnonzero(np.array(index.split.names)[index.split.codes] != "train"))
    if any(published.get(name) != count for name, count in counts.items()):
        return {"items": "the numbers of windows are not the published ones"}
    if absent := [name for name in published if name not in counts]:
        cause = f"{', '.join(absent)} not included, so the total does not compare"
        return {"items": f"{cause}; a scenario's own figures do, for a model that is not fitted on this benchmark"}
    return {}
