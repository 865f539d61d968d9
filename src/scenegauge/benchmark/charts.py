"""The geometry of charts. Templates turn it into SVG and bars."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from scenegauge.benchmark.exhibits import Chart

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def covering(cls, values: Iterable[float]) -> "Axis":
        """Round limits and about five ticks."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low = min(finite)
        high = max(finite)
        if high - low < 1e-12:
            high = low + (abs(low) or 1)
        magnitude = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(
            size * magnitude
            for size in (1, 2, 5, 10)
            if size * magnitude >= (high - low) / 5 - 1e-12
        )
        ticks = [
            k * step
            for k in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        ]
        return cls(ticks[0], ticks[-1], ticks)

    def share(self, value: float) -> float:
        """Where `value` lies, from 0 to 1."""
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))


@dataclass(frozen=True)
class Plot:
    """A line chart in a 520 x 280 box, with points ready for `<polyline>`."""

    chart: Chart
    x: Axis
    y: Axis

    @classmethod
    def of(cls, chart: Chart) -> "Plot":
        x = Axis.covering(value for line in chart.lines for value in line.x)
        return cls(chart, x, Axis.covering(value for line in chart.lines for value in line.y))

    def across(self, value: float) -> float:
        return round(60 + 445 * self.x.share(value), 1)

    def down(self, value: float) -> float:
        return round(235 - 225 * self.y.share(value), 1)

    def points(self, number: int) -> str:
        line = self.chart.lines[number]
        pairs = zip(line.x, line.y, strict=True)
        return " ".join(
            f"{self.across(x)},{self.down(y)}" for x, y in pairs if math.isfinite(x + y)
        )
