"""Scoring as arrays, for items that are so cheap to score that a record for each would be most of the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.line_index import LineIndex
from scenegauge.core.arrays import FloatArray, IntArray

Columns = Mapping[str, FloatArray]  # metric -> its value on each item


@dataclass(frozen=True, slots=True)
class OutcomeBlock:
    """The outcomes of those items of a scene that share a stratum and groups."""

    rows: IntArray
    stratum: str
    groups: tuple[str, ...]
    statuses: Mapping[str, int]
    values: Columns
    blind: Mapping[str, Columns]  # the same for each blind entrant


class BulkScorer(Protocol):
    """It must give the very figures that `score_scene`, the blind entrants and `summarise` would."""

    def score(self, rows: Sequence[int], predictions: LineIndex) -> Sequence[OutcomeBlock] | None:
        """Of one scene. None if anything is amiss; all is then scored item by item, which names the fault."""

    def summary(self) -> Summary:
        """Of all that was scored."""
