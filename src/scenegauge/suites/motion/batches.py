"""Windows for a user's model, in batches and in an order that give no future away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.motion.neighbours import Neighbours
from scenegauge.suites.motion.records import MotionBenchmark
from scenegauge.suites.motion.timeline import Timeline
from scenegauge.suites.motion.windows import Observed


@dataclass(frozen=True, eq=False)
class ObservedBatch:
    """B windows' pasts as arrays. It is also a sequence of `Observed`, and can be used as the array `xy`."""

    pasts: Sequence[Observed]

    @cached_property
    def xy(self) -> FloatArray:
        """(B, observed, 2) metres."""
        return np.stack([past.xy for past in self.pasts])

    @cached_property
    def neighbours(self) -> Neighbours:
        """Padded to (B, M, ...)."""
        return Neighbours.stacked([past.neighbours for past in self.pasts])

    @property
    def step_s(self) -> float:
        return self.pasts[0].step_s

    @property
    def horizon(self) -> int:
        return self.pasts[0].horizon

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        return np.array(self.xy, dtype)

    def __getitem__(self, key: Any) -> Any:
        """A number picks an `Observed`, and any other key indexes `xy`."""
        if isinstance(key, int | np.integer):
            return self.pasts[int(key)]
        return self.xy[key]

    def __iter__(self) -> Iterator[Observed]:
        return iter(self.pasts)

    def __len__(self) -> int:
        return len(self.pasts)


def turns(benchmark: MotionBenchmark) -> IntArray:
    """For each row, how many earlier moments of its recording have a window.

    A later window shows an earlier one's future, as its own past or a neighbour's. So windows are asked turn by
    turn, and only those of one turn share a batch. In a participant copy, all have the first.
    """
    timeline = Timeline.of(benchmark)
    order = timeline.in_order()
    is_new_recording = np.diff(timeline.recordings[order], prepend=-1) != 0
    is_new_clock = np.diff(timeline.clocks[order], prepend=-1) != 0
    is_later = np.diff(timeline.starts_s[order], prepend=0) != 0
    moments = np.cumsum(is_new_clock | is_later)
    found = np.empty(len(order), int)
    found[order] = moments - np.maximum.accumulate(moments * is_new_recording)
    return found
