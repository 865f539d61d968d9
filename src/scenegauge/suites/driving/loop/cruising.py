"""The speed of `baseline:blind`: the one at which it does best on a benchmark as a whole."""

import math
from contextlib import suppress
from pathlib import Path

import numpy as np

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import to_plain
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import Rules
from scenegauge.suites.driving.loop.drive import driven_by
from scenegauge.suites.driving.loop.followers import CRUISES_MPS, BlindDriver
from scenegauge.suites.driving.loop.metrics import MEASURES, METRICS_UNDER
from scenegauge.suites.driving.loop.records import LoopBenchmark, Trip, courses_of

_MOST_TRIPS = 120
# A process tries the speeds once for each benchmark, however often it opens it.
_found: dict[tuple[Path, str], float | None] = {}


def _sample(benchmark: LoopBenchmark) -> list[list[Trip]]:
    """All scenes, or of a large benchmark evenly spaced ones."""
    scenes = list(benchmark.index.by_scene(benchmark.index.rows()).values())
    stride = math.ceil(len(benchmark) / _MOST_TRIPS)
    return [benchmark.items_at(rows) for rows in scenes[::stride]]


def _best(benchmark: LoopBenchmark, rules: Rules) -> float | None:
    headline = METRICS_UNDER[rules][0].name
    totals = np.zeros(len(CRUISES_MPS))
    for trips in _sample(benchmark):
        # A damaged file fails its own episodes, and no others.
        with suppress(ScenegaugeError):
            for trip, course in zip(trips, courses_of(benchmark, trips), strict=True):
                for number, cruise_mps in enumerate(CRUISES_MPS):
                    driver = BlindDriver(course, cruise_mps, rules)
                    episode = driven_by(driver.choose, course, trip.traffic)
                    totals[number] += MEASURES[rules](episode)[headline]
    return CRUISES_MPS[int(totals.argmax())]


def best_cruise_mps(benchmark: LoopBenchmark, rules: Rules) -> float | None:
    """One of `CRUISES_MPS`. A speed chosen for each trip apart would tell the driver what lies ahead."""
    key = benchmark.folder.resolve(), digest_of(benchmark.id, to_plain(benchmark.manifest), rules)
    if key not in _found:
        _found[key] = _best(benchmark, rules)
    return _found[key]
