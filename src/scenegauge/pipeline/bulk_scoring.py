"""Tallying what a suite's bulk scorer gives, and finding the few items that a report may draw."""

import numpy as np
from threadpoolctl import threadpool_limits

from scenegauge.benchmark.bulk import BulkScorer, OutcomeBlock
from scenegauge.core.arrays import IntArray
from scenegauge.core.progress import progress
from scenegauge.pipeline.examples import Shortlist
from scenegauge.pipeline.outcomes import Scoring
from scenegauge.pipeline.scope import chunks
from scenegauge.pipeline.tallies import Tallies


def _add_examples(shortlist: Shortlist[int], work: Scoring, block: OutcomeBlock) -> None:
    rows = block.rows.tolist()
    ids = list(map(work.benchmark.index.ids.__getitem__, rows))
    for item_id, row in zip(ids, rows, strict=True):
        shortlist.add(block.groups, item_id, row)
    errors = block.values[work.metrics[0].name].tolist()
    shortlist.add_errors(zip(errors, ids, rows, strict=True))


def tally_in_bulk(work: Scoring, scorer: BulkScorer, tallies: Tallies) -> IntArray | None:
    """Returns the rows among which the report's examples are, or None if the scorer gave up."""
    predictions = work.predictions
    shortlist = Shortlist[int]()
    with threadpool_limits(1), progress("score", len(predictions.rows)) as advance:
        for scene, rows in chunks(work.benchmark, predictions.rows):
            blocks = scorer.score(rows, predictions.lines)
            if blocks is None:
                return None
            for block in blocks:
                tallies.add_block(scene, block)
                _add_examples(shortlist, work, block)
            advance(len(rows))
    return np.unique([row for _, row in shortlist.titled()])
