"""Which edition an upload was made on. An answer counts only for an item that is still what its author saw."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray
from scenegauge.pipeline.handouts import Handout
from scenegauge.pipeline.item_digests import ItemDigests
from scenegauge.web.board.contest import Served


@dataclass(frozen=True, slots=True)
class UploadClues:
    """What an upload tells of where it comes from."""

    answered: Set[str]  # the benchmark's own ids, of dropped items too
    made_on: Set[str]  # the benchmarks, copies and editions that its manifests name
    handouts: Sequence[Handout]  # the copies that hold its opaque ids; none if it has none
    media: Sequence[int]  # the digest of each item's media, where a run has recorded them


@dataclass(frozen=True, slots=True)
class AskedRows:
    """Along the benchmark's rows."""

    surely: BoolArray
    perhaps: BoolArray


@dataclass(frozen=True, slots=True)
class _Source:
    names: frozenset[str]
    ids: Set[str]
    asked_ids: Set[str]
    digests: ItemDigests


def _of_edition(served: Served) -> _Source:
    edition = served.edition
    return _Source(served.names, edition.ids, edition.asked_ids, edition.digests)


def _of_handout(handout: Handout) -> _Source:
    ids = frozenset(handout.item_ids)
    return _Source(frozenset({handout.benchmark_id, handout.copy_id}), ids, ids, handout.digests)


def _sources(served: Sequence[Served], clues: UploadClues) -> list[_Source]:
    """Those that fit best, the latest last."""
    shown = Counter(clues.media)

    def fit(source: _Source) -> tuple[int, int, bool]:
        has_media = shown <= Counter(source.digests.media.tolist())
        return len(source.names & clues.made_on), len(source.ids & clues.answered), has_media

    if clues.handouts:
        builds = {handout.benchmark_id for handout in clues.handouts}
        served = [each for each in served if each.edition.record.benchmark_id in builds]
    editions = [_of_edition(each) for each in served]
    # The host may also have handed out a copy that this board never served.
    copies = [_of_handout(each) for each in clues.handouts]
    best = max(map(fit, [*editions, *copies]))
    fitting = [each for each in editions if fit(each) == best]
    fitting = fitting or [each for each in copies if fit(each) == best]
    return [each for each in fitting if each.asked_ids <= clues.answered] or fitting


def asked_items(digests: ItemDigests, served: Sequence[Served], clues: UploadClues) -> AskedRows:
    """Which of the items behind `digests` the upload's author was shown."""
    found = [digests.found_in(source.digests) for source in _sources(served, clues)]
    return AskedRows(np.logical_and.reduce(found), np.logical_or.reduce(found))
