"""Checks that no split gives away another, and that no item gives away its target."""

from collections.abc import Iterator

from scenegauge.benchmark.jobs import Findings
from scenegauge.suites.grounding.records import (
    CALIBRATION,
    TRAIN,
    VAL_SEEN,
    GroundingBenchmark,
    graph_of,
    truth_of,
)

_SEEN = {TRAIN, VAL_SEEN, CALIBRATION}  # these share places by design


def audit(benchmark: GroundingBenchmark) -> Iterator[Findings]:
    leaked: set[str] = set()
    shown: set[str] = set()
    sides: dict[str, set[str]] = {}
    for scene, rows in benchmark.index.by_scene(benchmark.index.rows()).items():
        pairs = [
            (item, truth_of(a))
            for item, a in zip(benchmark.items_at(rows), benchmark.answers_at(rows), strict=True)
        ]
        facts = [(item.task, truth.target_id, frozenset(truth.anchor_ids)) for item, truth in pairs]
        taught = {fact for fact, (item, _) in zip(facts, pairs, strict=True) if item.split == TRAIN}
        leaked.update(
            item.id
            for fact, (item, _) in zip(facts, pairs, strict=True)
            if item.split != TRAIN and fact in taught
        )
        sides.setdefault(benchmark.place_of(scene), set()).update(
            TRAIN if i.split in _SEEN else i.split for i, _ in pairs
        )
        for item, truth in sorted(pairs, key=lambda pair: pair[0].media):
            if truth.target_id in graph_of(benchmark, item).object_by_id:
                shown.add(item.id)
    shared = sorted(place for place, splits in sides.items() if len(splits) > 1)
    verdict = f"{len(leaked):,} held-out queries state a fact that is also in train."
    yield Findings("facts", verdict, not leaked, {"queries": len(leaked)}, prune=frozenset(leaked))
    yield Findings(
        "places",
        f"{len(shared):,} places are both seen and unseen.",
        not shared,
        {"places": shared},
    )
    verdict = f"{len(shown):,} queries have their target in their own graph."
    yield Findings("targets", verdict, not shown, {"queries": len(shown)}, prune=frozenset(shown))
