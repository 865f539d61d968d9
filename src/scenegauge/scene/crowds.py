"""The rows of everyone who shared a scene, and where those people were at given times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.scene.tracks import Track

SAME_TIME_S = 1e-6


@dataclass(frozen=True, eq=False)
class Crowd:
    """R rows on one clock, ordered by person and then by time."""

    names: Sequence[str]
    people: IntArray  # (R,) positions in `names`
    times_s: FloatArray  # (R,)
    xy_m: FloatArray  # (R, 2)
    joined: BoolArray  # (R,) the row continues the one before it without a break

    @classmethod
    def of(cls, named_tracks: Sequence[tuple[str, Track]]) -> Self:
        ordered = sorted(named_tracks, key=lambda named: (named[0], named[1].times_s[0]))
        names, codes = np.unique([name for name, _ in ordered], return_inverse=True)
        tracks = [track for _, track in ordered]
        lengths = [len(track.times_s) for track in tracks]
        crowd = cls(
            names.tolist(),
            np.repeat(codes, lengths),
            np.concatenate([track.times_s for track in tracks]),
            np.concatenate([track.positions_m[:, :2] for track in tracks]),
            np.concatenate([np.arange(length) > 0 for length in lengths]),
        )
        # A table may list two stretches of one person that overlap in time.
        return crowd._rows(np.lexsort((crowd.times_s, crowd.people)))

    def _rows(self, rows: IntArray) -> Self:
        follows = np.diff(rows, prepend=-2) == 1
        return replace(
            self,
            people=self.people[rows],
            times_s=self.times_s[rows],
            xy_m=self.xy_m[rows],
            joined=self.joined[rows] & follows,
        )

    def of_people(self, wanted: BoolArray) -> Self:
        """`wanted` runs along `names`."""
        kept = self._rows(np.flatnonzero(wanted[self.people]))
        names = [name for name, is_wanted in zip(self.names, wanted, strict=True) if is_wanted]
        return replace(kept, names=names, people=(np.cumsum(wanted) - 1)[kept.people])

    def within(self, starts_s: FloatArray, ends_s: FloatArray) -> Self:
        """The rows of those spans, with the row before each stretch, which interpolation needs."""
        begun = np.searchsorted(np.sort(starts_s), self.times_s + SAME_TIME_S)
        ended = np.searchsorted(np.sort(ends_s), self.times_s - SAME_TIME_S)
        kept = begun > ended
        kept[:-1] |= kept[1:] & self.joined[1:]
        return self._rows(np.flatnonzero(kept))

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def _by_time(self) -> tuple[FloatArray, IntArray]:
        order = np.argsort(self.times_s, kind="stable")
        return self.times_s[order], self.people[order]

    def _keys(self, people: IntArray, times_s: FloatArray) -> IntArray:
        """Whole numbers that order pairs of person and time as the rows are ordered."""
        ranks = np.searchsorted(self._by_time[0], times_s, side="right")
        return np.asarray(people * (len(self.times_s) + 1) + ranks)

    @cached_property
    def _row_keys(self) -> IntArray:
        return self._keys(self.people, self.times_s)

    def latest_rows(self, people: IntArray, times_s: FloatArray) -> tuple[IntArray, BoolArray]:
        """Each person's last row up to that time, and whether there is one. The arguments broadcast."""
        keys = self._keys(people, times_s + SAME_TIME_S)
        rows = np.searchsorted(self._row_keys, keys, side="right") - 1
        return rows, (rows >= 0) & (self.people[rows] == people)

    def seen(self, after_s: float, until_s: float) -> IntArray:
        """Those who have a row later than `after_s`, and no later than `until_s`."""
        times_s, people = self._by_time
        first, last = np.searchsorted(times_s, np.add((after_s, until_s), SAME_TIME_S), "right")
        return np.unique(people[first:last])

    def positions(
        self, people: IntArray, times_s: FloatArray, until_s: float, carry_s: float
    ) -> tuple[FloatArray, BoolArray]:
        """(P, T, 2) positions, zero where the (P, T) mask is false, from the rows up to `until_s` alone.

        Between joined rows they are interpolated. Clocks jitter, so for `carry_s` after a person's last usable row
        their last motion goes on, for at most its own length.
        """
        rows, has_row = self.latest_rows(people[:, None], times_s[None])
        later = np.minimum(rows + 1, len(self.times_s) - 1)
        is_between = (later > rows) & self.joined[later]
        is_between &= self.times_s[later] <= until_s + SAME_TIME_S
        age_s = times_s - self.times_s[rows]
        age_s[age_s <= SAME_TIME_S] = 0
        other = np.where(is_between, later, rows - self.joined[rows])
        interval_s = self.times_s[other] - self.times_s[rows]
        share = np.divide(age_s, interval_s, out=np.zeros_like(age_s), where=interval_s != 0)
        xy_m = self.xy_m[rows]
        xy_m = xy_m + np.maximum(share, -1)[..., None] * (self.xy_m[other] - xy_m)
        valid = has_row & (is_between | (age_s <= carry_s))
        return np.where(valid[..., None], xy_m, 0.0), valid
