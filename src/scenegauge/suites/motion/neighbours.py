"""The others in a window's scene: their pasts for models, and their true futures for scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.scene.crowds import Crowd
from scenegauge.suites.motion.records import NeighbourPasts

MOST_NEIGHBOURS = 128
_CARRY_STEPS = 0.25
_START_ROUNDING_S = 1e-4  # of an item's `start_s`


@dataclass(frozen=True, slots=True, eq=False)
class Neighbours:
    """The pasts of the M others who are present, the nearest first. For N windows, each field gains that axis."""

    xy: FloatArray  # (M, observed, 2) world metres at the window's own steps; zero where not valid
    valid: BoolArray  # (M, observed)
    # False where the data does not say who was there. Then M is 0, though the person may not be alone.
    known: bool | BoolArray = True

    def __len__(self) -> int:
        return len(self.xy)

    @classmethod
    def unknown(cls, steps: int) -> Self:
        return cls(np.zeros((0, steps, 2)), np.zeros((0, steps), bool), known=False)

    @classmethod
    def stacked(cls, each: Sequence[Self]) -> Self:
        """Of several windows, padded to the most that any has."""
        steps = each[0].xy.shape[1]
        xy = np.zeros((len(each), max(map(len, each)), steps, 2))
        valid = np.zeros(xy.shape[:3], bool)
        for row, own in enumerate(each):
            xy[row, : len(own)] = own.xy
            valid[row, : len(own)] = own.valid
        return cls(xy, valid, np.array([own.known for own in each]))

    @classmethod
    def from_lists(cls, pasts: NeighbourPasts | None, steps: int) -> Self:
        if pasts is None:
            return cls.unknown(steps)
        xy = np.array([[point or (0, 0) for point in past] for past in pasts], float)
        valid = np.array([[point is not None for point in past] for past in pasts], bool)
        return cls(xy.reshape(len(pasts), steps, 2), valid.reshape(len(pasts), steps))

    def as_lists(self) -> NeighbourPasts | None:
        if not self.known:
            return None
        return tuple(
            tuple((x, y) if is_valid else None for (x, y), is_valid in zip(*past, strict=True))
            for past in zip(self.xy.tolist(), self.valid.tolist(), strict=True)
        )


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """The windows of one crowd that are last observed at one time."""

    crowd: Crowd
    time_s: float
    step_s: float
    rows: IntArray  # among the windows that were asked about
    people: IntArray  # whose they are

    def present(self) -> IntArray:
        """Those with a row that is less than a step old. What they do afterwards plays no part."""
        return self.crowd.seen(self.time_s - self.step_s, self.time_s)

    def pasts(self, last_xy: FloatArray, steps: int, most: int) -> Iterator[Neighbours]:
        """For each window, whose person is at `last_xy`."""
        present = self.present()
        times_s = self.time_s + self.step_s * np.arange(1 - steps, 1)
        carry_s = _CARRY_STEPS * self.step_s
        xy, valid = self.crowd.positions(present, times_s, self.time_s, carry_s)
        xy = xy.round(6)
        is_usable = np.asarray(valid.any(axis=1))
        latest = xy[np.arange(len(xy)), steps - 1 - valid[:, ::-1].argmax(axis=1)]
        # Ties in distance go by position, so that the order says nothing of who is who.
        by_position = np.lexsort(latest.T)
        by_position = by_position[is_usable[by_position]]
        for person, own in zip(self.people, last_xy, strict=True):
            others = by_position[present[by_position] != person]
            distances_m = np.hypot(*(latest[others] - own).T)
            nearest = others[np.argsort(distances_m, kind="stable")[:most]]
            yield Neighbours(xy[nearest], valid[nearest])

    def futures(self, horizon: int) -> tuple[IntArray, FloatArray, BoolArray]:
        """Who is there during the steps to predict, later arrivals too, and their positions with a mask."""
        times_s = self.time_s + self.step_s * np.arange(1, horizon + 1)
        people = self.crowd.seen(self.time_s, times_s[-1] + self.step_s)
        return people, *self.crowd.positions(people, times_s, np.inf, _CARRY_STEPS * self.step_s)


def moments(
    crowd: Crowd, names: Sequence[str], last_s: FloatArray, step_s: float
) -> Iterator[Moment]:
    """Windows of these people, by the time at which they are last observed. Those of strangers are left out."""
    people = np.array([crowd.number_of.get(name, -1) for name in names])
    rows = np.flatnonzero(people >= 0)
    if not len(rows) or not len(crowd.times_s):
        return
    # A window's last observed step is a recorded row, whose time is exact where `last_s` is rounded.
    own_rows, has_row = crowd.latest_rows(people[rows], last_s[rows] + _START_ROUNDING_S)
    own_s = crowd.times_s[own_rows]
    is_own = has_row & (own_s >= last_s[rows] - _START_ROUNDING_S)
    times_s = np.where(is_own, own_s, last_s[rows])
    order = np.argsort(times_s, kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(times_s[order])) + 1):
        yield Moment(crowd, float(times_s[part[0]]), step_s, rows[part], people[rows[part]])
