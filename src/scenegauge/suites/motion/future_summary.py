"""What a report says about several futures."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from scenegauge.benchmark.exhibits import Cells, Table
from scenegauge.benchmark.records import Outcome
from scenegauge.suites.motion.future_scores import COLLISIONS, ENERGY, MAP_COLLISIONS
from scenegauge.suites.motion.records import MotionScoreSettings

_MOST_SCENARIO_COLUMNS = 6


class FutureSummary:
    """Running sums by scenario. With `by_scenario`, the overall figures are the plain mean of those."""

    def __init__(self, settings: MotionScoreSettings, by_scenario: bool) -> None:
        self._settings = settings
        self._by_scenario = by_scenario
        self._sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._given = Counter[int]()  # number of futures -> answered windows

    def add(self, outcome: Outcome, futures: int) -> None:
        scenario = outcome.groups[0]
        for metric, value in outcome.values.items():
            self._sums[metric][scenario] += value
            self._counts[metric][scenario] += 1
        if outcome.status == "ok":
            self._given[futures] += 1

    def _means(self, metric: str) -> dict[str, float]:
        return {
            name: total / self._counts[metric][name] for name, total in self._sums[metric].items()
        }

    def _overall(self, metric: str) -> float:
        if self._by_scenario:
            return float(np.mean(list(self._means(metric).values())))
        return sum(self._sums[metric].values()) / self._counts[metric].total()

    def table(self) -> Table:
        settings = self._settings
        scenarios = sorted(self._counts["fde"])
        if not 1 < len(scenarios) <= _MOST_SCENARIO_COLUMNS:
            scenarios = []
        rows: list[Cells] = [
            (metric, self._overall(metric), *map(self._means(metric).get, scenarios))
            for metric in self._sums
            if metric not in ("fde", "ade")
        ]
        caption = (
            "The best future is chosen with the truth in hand, so it does not compare with top-1 figures. "
            "ADE and FDE each pick their own best; joint_ade is the ADE of the future with the best FDE. "
            f"A miss is a best FDE over {settings.miss_m:g} m. "
            "The energy score is in metres, and spreading guesses does not lower it. "
            f"A collision is coming within {settings.collision_m:g} m of another person's true path, or "
            "leaving the map's floor; its rate is the weight of the futures that do. Lower is better."
        )
        return Table("Several futures", ["", "overall", *scenarios], rows, caption, 4)

    def notes(self) -> Iterator[str]:
        count = self._settings.best_of or 1
        ade, fde = (self._overall(f"best_of_{count}_{name}") for name in ("ade", "fde"))
        yield (
            f"Best of {count}, ADE and FDE picked separately: {ade:.4f} / {fde:.4f}. "
            f"Miss rate: {self._overall(f'best_of_{count}_miss_rate'):.4f}. "
            f"Energy score: {self._overall(ENERGY):.4f}."
        )
        for metric, what in ((COLLISIONS, "others"), (MAP_COLLISIONS, "the map")):
            if metric in self._sums:
                rates = self._overall(metric), self._overall(f"true_{metric}")
                yield "Collisions with {}: {:.4f}; of the true paths: {:.4f}.".format(what, *rates)
        windows = self._counts["fde"].total()
        if unknown := windows - self._counts[COLLISIONS].total():
            cause = "the benchmark does not say who else was there"
            yield f"{unknown:,} of {windows:,} windows have no collision rate, since {cause}."
        if fewer := sum(n for given, n in self._given.items() if given < count):
            yield f"{fewer:,} predictions have fewer than {count} futures, and are scored on those."
        if more := sum(n for given, n in self._given.items() if given > count):
            yield f"{more:,} predictions have more than {count} futures; only the heaviest or first {count} count."
