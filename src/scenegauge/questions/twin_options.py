"""Numbers to choose from that hold the truths of both twins, and do not show which two those are."""

from numpy.random import Generator

_COUNT = 4
_LEAST_STEP = 1.3  # ratio between neighbouring options


def _rungs(low: float, high: float, grain: float, rng: Generator) -> tuple[int, int]:
    """The ranks of the two truths. Each rank is as likely as another to hold one."""
    has_room_between = high >= max(low * _LEAST_STEP**2, low + 1.5 * grain)
    if has_room_between and rng.random() < 0.5:
        start = int(rng.integers(2))
        return start, start + 2
    start = 2 * int(rng.integers(2))
    return start, start + 1


def shared_numbers(
    low: float, high: float, decimals: int, rng: Generator, may_be_zero: bool = False
) -> list[float]:
    """A ladder of even steps, in ascending order. Where it has no room below, it goes on above."""
    grain = 10.0**-decimals
    lowest = 0.0 if may_be_zero else grain
    first, second = _rungs(low, high, grain, rng)
    step = max(_LEAST_STEP, (high / max(low, grain)) ** (1 / (second - first)))
    ladder = [low, high]
    if second - first == 2:
        ladder.insert(1, min(max(round(high / step, decimals), low + grain), high - grain))
    for _ in range(first):
        below = min(round(ladder[0] / step, decimals), ladder[0] - grain)
        if below > lowest - grain / 2:
            ladder.insert(0, max(below, lowest))
    while len(ladder) < _COUNT:
        ladder.append(max(round(ladder[-1] * step, decimals), ladder[-1] + grain))
    return [round(value, decimals) for value in ladder]
