"""From the opaque ids of some predictions back to the copy that they were made on, and to today's items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.arrays import IntArray
from scenegauge.pipeline.handouts import Handout, handouts_with
from scenegauge.pipeline.item_digests import item_digests
from scenegauge.pipeline.participant import OPAQUE_PREFIX, released_handout, remember_released_copy


@dataclass(frozen=True, slots=True)
class Copy:
    """A participant copy, set against a benchmark."""

    rows: IntArray  # of the items that it holds unchanged
    size: int
    is_guess: bool  # the predictions fit another copy too, in which some of their items differ


class OpaqueIds:
    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self.handouts: list[Handout] = []  # those that hold an id that was asked for
        self._item_of: dict[str, str] = {}
        self.seen: set[str] = set()

    @cached_property
    def _released(self) -> Handout:
        return released_handout(self._benchmark)

    def item_id(self, name: str) -> str | None:
        """The id behind an opaque one, whether or not the benchmark still has that item."""
        if not name.startswith(OPAQUE_PREFIX) or not self._benchmark.has_answers:
            return None
        if name not in self._item_of:
            found = handouts_with(name)
            if not found and name in self._released.opaque_ids:
                found = [self._released]
                remember_released_copy(self._benchmark)
            for handout in found:
                self.handouts.append(handout)
                self._item_of.update(zip(handout.opaque_ids, handout.item_ids, strict=True))
        if name in self._item_of:
            self.seen.add(name)
        return self._item_of.get(name)

    def _unchanged_rows(self, handout: Handout) -> IntArray:
        row_of = self._benchmark.index.row_of
        rows = np.array(
            sorted(row_of[name] for name in handout.item_ids if name in row_of), np.int64
        )
        return np.asarray(rows[item_digests(self._benchmark, rows).found_in(handout.digests)])

    def copy(self, copy_id: str | None) -> Copy:
        """The copy that a run names. Without one: of those that fit the ids best, this benchmark's or the latest."""

        def fit(handout: Handout) -> tuple[bool, int, bool]:
            held = len(self.seen.intersection(handout.opaque_ids))
            return handout.copy_id == copy_id, held, held == len(handout.opaque_ids)

        best = max(map(fit, self.handouts))
        fitting = [handout for handout in self.handouts if fit(handout) == best]
        # A run that answers a part of a copy says less about which one it was; so the fullest is taken.
        chosen = max(
            reversed(fitting),
            key=lambda each: (each.benchmark_id == self._benchmark.id, len(each.item_ids)),
        )
        rows = self._unchanged_rows(chosen)
        answered = [self._benchmark.index.row_of.get(self._item_of[name], -1) for name in self.seen]
        kept = np.intersect1d(rows, answered)
        rivals = (self._unchanged_rows(each) for each in fitting if each is not chosen)
        is_guess = any(not np.array_equal(kept, np.intersect1d(each, answered)) for each in rivals)
        return Copy(rows, len(chosen.item_ids), is_guess)
