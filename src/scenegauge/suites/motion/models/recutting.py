"""More training windows from back-to-back ones, by starting anywhere along those that adjoin."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.motion.windows import Windows


@dataclass(frozen=True, slots=True)
class Recutting:
    windows: Windows
    following: IntArray  # for each window, the one that adjoins it, or else itself
    starts: IntArray  # at how many of its steps a window can start
    chances: FloatArray  # that a drawn window starts in it

    @classmethod
    def of(cls, windows: Windows) -> Self:
        length = windows.observed.shape[1] + windows.horizon
        order = np.lexsort((windows.start_s, np.unique(windows.people, return_inverse=True)[1]))
        gaps_s = np.diff(windows.start_s[order]) - length * windows.step_s
        is_same_person = windows.people[order[1:]] == windows.people[order[:-1]]
        adjoins = (np.abs(gaps_s) < 0.1 * windows.step_s) & is_same_person
        following = np.arange(len(windows))
        following[order[:-1][adjoins]] = order[1:][adjoins]
        starts = np.where(following == np.arange(len(windows)), 1, length)
        # A crowded scenario counts by the root of its size, so that it does not drown out the others.
        codes = np.unique(windows.scenarios, return_inverse=True)[1]
        weights = starts / np.sqrt(np.bincount(codes, starts))[codes]
        return cls(windows, following, starts, weights / weights.sum())

    def drawn(self, count: int, rng: np.random.Generator) -> tuple[IntArray, IntArray]:
        """The rows that `count` windows start in, and the steps at which they do."""
        rows = rng.choice(len(self.windows), count, p=self.chances)
        return rows, rng.integers(self.starts[rows])

    def every(self) -> tuple[IntArray, IntArray]:
        """The same for each window that can be cut."""
        rows = np.repeat(np.arange(len(self.windows)), self.starts)
        return rows, np.arange(len(rows)) - (np.cumsum(self.starts) - self.starts)[rows]

    def cut(self, rows: IntArray, steps: IntArray) -> Windows:
        first = self.windows.take(rows)
        seen = first.observed.shape[1]
        pairs = np.concatenate([first.xyz(), self.windows.take(self.following[rows]).xyz()], axis=1)
        xyz = pairs[np.arange(len(rows))[:, None], steps[:, None] + np.arange(seen + first.horizon)]
        return replace(
            first,
            observed=xyz[:, :seen, :2],
            future=xyz[:, seen:, :2],
            observed_z=xyz[:, :seen, 2],
            future_z=xyz[:, seen:, 2],
            start_s=first.start_s + steps * first.step_s,
        )
