"""Tallying what a suite's bulk scorer gives, and finding the few items that a report may draw."""

import numpy as np
from threadpoolctl import threadpool_limits

from scenegauge.benchmark.bulk import BulkScorer, OutcomeBlock
from scenegauge.core.arrays import IntArray
from scenegauge.core.progress import progress
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.scope import chunks
from scenegauge.pipeline.tallies import Tallies

WORST_EXAMPLES = 4


def example_rank(item_id: str) -> str:
    """The lowest of a group is drawn. Ids end in a digest or a counter, so this favours no scene."""
    return item_id[::-1]


class _Shortlist:
    def __init__(self, work: Scoring) -> None:
        self._ids = work.benchmark.index.ids
        self._headline = work.metrics[0].name
        self._first: dict[tuple[str, ...], int] = {}  # by main group
        self._worst: list[tuple[float, int]] = []

    def add(self, block: OutcomeBlock) -> None:
        group = block.groups[:1]
        rows = block.rows.tolist()
        rivals = [self._first.get(group, rows[0]), *rows]
        self._first[group] = min(rivals, key=lambda row: example_rank(self._ids[row]))
        errors = block.values[self._headline]
        largest = np.argsort(-errors, kind="stable")[:WORST_EXAMPLES]
        self._worst += [(-errors[at], rows[at]) for at in largest]
        self._worst = sorted(self._worst)[:WORST_EXAMPLES]

    def rows(self) -> IntArray:
        return np.unique([*self._first.values(), *(row for _, row in self._worst)])


def tally_in_bulk(work: Scoring, scorer: BulkScorer, tallies: Tallies) -> IntArray | None:
    """Returns the rows among which the report's examples are, or None if the scorer gave up."""
    predictions = work.predictions
    shortlist = _Shortlist(work)
    with threadpool_limits(1), progress("score", len(predictions.rows)) as advance:
        for scene, rows in chunks(work.benchmark, predictions.rows):
            blocks = scorer.score(rows, predictions.lines)
            if blocks is None:
                return None
            for block in blocks:
                tallies.add_block(scene, block)
                shortlist.add(block)
            advance(len(rows))
    return shortlist.rows()
