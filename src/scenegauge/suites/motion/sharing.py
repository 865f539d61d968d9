"""Which windows a participant copy can hold, so that none shows another's future."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.suites.motion.loading import windows_of
from scenegauge.suites.motion.records import MotionBenchmark, MotionItem, MotionNotes
from scenegauge.suites.motion.timeline import Timeline
from scenegauge.suites.motion.windows import Windows

_CHUNK = 8192
_chosen: WeakKeyDictionary[MotionBenchmark, BoolArray] = WeakKeyDictionary()


def _groups(windows: Windows) -> Iterator[tuple[IntArray, list[str]]]:
    """Windows that are kept or dropped together, with everyone whose past they show. Each person's come in turn."""
    is_alone = np.ones(len(windows), bool)
    for moment in windows.moments():
        is_alone[moment.rows] = False
        shown = np.union1d(moment.present(), moment.people).tolist()
        yield moment.rows, [moment.crowd.names[number] for number in shown]
    for row in np.flatnonzero(is_alone):
        yield np.array([row]), [windows.people[row]]


def _kept_of_clock(benchmark: MotionBenchmark, rows: IntArray) -> Iterator[IntArray]:
    """Of `rows`, which are in the order of time.

    Whoever has a window in the copy is not shown again until a whole window's time after it ends, since a past that
    followed at once would tell where the future led.
    """
    kept_at_s: dict[str, float] = {}
    for first in range(0, len(rows), _CHUNK):
        part = rows[first : first + _CHUNK]
        windows = windows_of(benchmark, benchmark.items_at(part.tolist()))
        hidden_s = (2 * (windows.observed.shape[1] + windows.horizon) - 0.5) * windows.step_s
        for together, shown in _groups(windows):
            now_s = float(windows.start_s[together[0]])
            ages_s = (now_s - kept_at_s[name] for name in shown if name in kept_at_s)
            if not any(0 < age_s < hidden_s for age_s in ages_s):
                kept_at_s |= dict.fromkeys(windows.people[together], now_s)
                yield part[together]


def _shareable(benchmark: MotionBenchmark) -> BoolArray:
    timeline = Timeline.of(benchmark)
    order = timeline.in_order()
    shows_others = MotionNotes.of(benchmark.manifest.notes).has_crowds
    kept = np.zeros(len(order), bool)
    begun = set[int]()
    for rows in np.split(order, np.flatnonzero(np.diff(timeline.clocks[order])) + 1):
        recording = int(timeline.recordings[rows[0]])
        # How the clocks of a log's clips relate is not known, so one clip stands for the log.
        if shows_others and recording in begun:
            continue
        begun.add(recording)
        for together in _kept_of_clock(benchmark, rows):
            kept[together] = True
    return kept


def participant_items(benchmark: MotionBenchmark, items: Sequence[MotionItem]) -> list[MotionItem]:
    """Each holds its own neighbours, and nothing that says which window came next."""
    if benchmark.manifest.participant:
        return list(items)
    if benchmark not in _chosen:
        _chosen[benchmark] = _shareable(benchmark)
    kept = [item for item in items if _chosen[benchmark][benchmark.index.row_of[item.id]]]
    if kept and MotionNotes.of(benchmark.manifest.notes).has_crowds:
        pasts = windows_of(benchmark, kept).pasts()
        kept = [
            msgspec.structs.replace(item, neighbours=past.neighbours.as_lists())
            for item, past in zip(kept, pasts, strict=True)
        ]
    return [
        msgspec.structs.replace(item, person=None, start_s=None, tracklet=None) for item in kept
    ]
