"""The credit that a read answer earns, from 0 to 1."""

from scenegauge.core.settings import Rules

# The published scorer's thresholds as it computes them: two fall just short of 0.45 and 0.2.
_PUBLISHED = (
    0.5,
    0.44999999999999996,
    0.4,
    0.35,
    0.30000000000000004,
    0.25,
    0.19999999999999996,
    0.15000000000000002,
    0.10000000000000009,
    0.050000000000000044,
)
THRESHOLDS: dict[Rules, tuple[float, ...]] = {
    "published": _PUBLISHED,
    "corrected": tuple(step / 20 + 1e-9 for step in range(10, 0, -1)),
}


def relative_accuracy(guess: float, truth: float, rules: Rules) -> float:
    """The share of ten tolerances, 5% to 50% of the truth, that the guess is within."""
    if truth == 0:
        return float(guess == 0)
    error = abs(guess - truth) / abs(truth)
    return sum(error <= threshold for threshold in THRESHOLDS[rules]) / 10


def credit(reading: str | float | None, truth: str | float, rules: Rules) -> float:
    if reading is None:
        return 0.0
    if isinstance(truth, str) or isinstance(reading, str):
        return float(reading == truth)
    return relative_accuracy(reading, truth, rules)
