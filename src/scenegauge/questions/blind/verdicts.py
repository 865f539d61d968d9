"""What blind scores show: that a task is at chance, that it leaks, or nothing yet."""

import math
from collections.abc import Iterable
from typing import Literal

Verdict = Literal["at_chance", "leaks", "too_few"]

# Standard errors. An audit makes over a hundred comparisons of tasks, and few of all tasks pooled.
_TASK_ERRORS = 4.5
_POOLED_ERRORS = 4.0
# Points. A test that would miss a leak of this size cannot clear a task.
WIDEST_TOLERANCE = 15.0
FEWEST_PLACES = 5  # with fewer, some fold has nothing to teach


def tolerance(chance: float, n: int) -> float:
    """How far from chance, in points, a blind score may lie by noise alone. `chance` is from 0 to 1."""
    return max(4.0, 100 * _TASK_ERRORS * math.sqrt(chance * (1 - chance) / n))


def pooled_tolerance(tasks: Iterable[tuple[float, int]]) -> float:
    """The same for the mean over all questions of several tasks, each a chance and a size."""
    sizes = list(tasks)
    variance = sum(n * chance * (1 - chance) for chance, n in sizes)
    return max(2.0, 100 * _POOLED_ERRORS * math.sqrt(variance) / sum(n for _, n in sizes))


def verdict_on(excess: float, allowed: float, places: int) -> Verdict:
    """`excess` is how far the worst blind model is from chance, and `allowed` the tolerance."""
    if excess > allowed:
        return "leaks"
    if allowed > WIDEST_TOLERANCE or places < FEWEST_PLACES:
        return "too_few"
    return "at_chance"
