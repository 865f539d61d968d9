"""When and where each window of a benchmark starts."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.motion.records import MotionBenchmark, MotionNotes

_CHUNK = 8192


class _Start(msgspec.Struct, gc=False):
    scene: str
    task: str
    recording: str
    start_s: float | None = None


@dataclass(frozen=True, slots=True)
class Timeline:
    """One entry for each row."""

    recordings: IntArray
    clocks: IntArray  # a recording has one, but each clip of a driving log has its own
    starts_s: FloatArray  # zero in a participant copy

    @classmethod
    def of(cls, benchmark: MotionBenchmark) -> Self:
        sources = MotionNotes.of(benchmark.manifest.notes).sources
        has_clips = "driving" in sources.values() and not benchmark.manifest.participant
        count = len(benchmark)
        found = cls(np.empty(count, int), np.empty(count, int), np.empty(count))
        recordings: dict[str, int] = {}
        clocks: dict[tuple[str, str], int] = {}
        for first in range(0, count, _CHUNK):
            rows = range(first, min(first + _CHUNK, count))
            for row, start in enumerate(benchmark.index.lines.read(rows, _Start), first):
                is_clip = has_clips and sources.get(start.task) == "driving"
                clock = start.recording, start.scene if is_clip else ""
                found.recordings[row] = recordings.setdefault(start.recording, len(recordings))
                found.clocks[row] = clocks.setdefault(clock, len(clocks))
                found.starts_s[row] = start.start_s or 0.0
        return found

    def in_order(self) -> IntArray:
        """The rows by recording, clock and time."""
        return np.lexsort((self.starts_s, self.clocks, self.recordings))
