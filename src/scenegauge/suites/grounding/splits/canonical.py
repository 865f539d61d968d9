"""The published split and the paper's two evaluation samples. Python's own generator is part of their definition."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from scenegauge.core.arrays import IntArray
from scenegauge.suites.grounding.records import CALIBRATION, TRAIN, VAL_SEEN, VAL_UNSEEN

SPLITS = (TRAIN, VAL_SEEN, VAL_UNSEEN, CALIBRATION)
LEFT_OUT = -1
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class SceneSplit:
    """For each of a scene's records in file order, its index into `SPLITS`; and the records in the split's order."""

    codes: IntArray
    order: IntArray


def shuffled(things: Sequence[T], generator: random.Random) -> list[T]:
    order = list(things)
    generator.shuffle(order)
    return order


def held_count(total: int, share: float) -> int:
    if not share:
        return 0
    return min(total, max(1, round(share * total)))


def canonical_split(
    pool: Sequence[str],
    counts: Mapping[str, int],
    seed: int,
    unseen_share: float,
    seen_share: float,
) -> dict[str, SceneSplit]:
    """Every scene of the pool, in shuffled order. A scene that `counts` lacks has no records."""
    generator = random.Random(seed)
    scenes = shuffled(pool, generator)
    seen = len(scenes) - held_count(len(scenes), unseen_share)
    split = {}
    for number, scene in enumerate(scenes):
        count = counts.get(scene, 0)
        if number < seen:
            order = np.array(shuffled(range(count), generator), np.int32)
            codes = np.zeros(count, np.int8)
            codes[order[: held_count(count, seen_share)]] = SPLITS.index(VAL_SEEN)
        else:
            order = np.arange(count, dtype=np.int32)
            codes = np.full(count, SPLITS.index(VAL_UNSEEN), np.int8)
        split[scene] = SceneSplit(codes, order)
    return split


def table1_sample(
    seen: Sequence[tuple[T, int]], unseen: Sequence[tuple[T, int]]
) -> dict[str, list[T]]:
    """From the (record, ambiguity) pairs of the two validation splits, in their order."""
    plain_seen = shuffled(
        [record for record, ambiguity in seen if ambiguity == 1], random.Random(42)
    )
    plain_unseen = shuffled(
        [record for record, ambiguity in unseen if ambiguity == 1], random.Random(142)
    )
    return {
        CALIBRATION: plain_seen[:200],
        VAL_SEEN: plain_seen[200:600],
        VAL_UNSEEN: plain_unseen[:400],
    }


def figure3_sample(seen: Sequence[tuple[T, int]]) -> dict[str, list[T]]:
    buckets: dict[int, list[T]] = {}
    for record, ambiguity in seen:
        if ambiguity > 0:
            buckets.setdefault(min(ambiguity, 5), []).append(record)
    generator = random.Random(42)
    mixed = {level: shuffled(bucket, generator) for level, bucket in buckets.items()}
    calibration = shuffled(
        [record for level in sorted(mixed) for record in mixed[level][:40]], generator
    )
    test = shuffled(
        [record for level in sorted(mixed) for record in mixed[level][40:440]], generator
    )
    return {CALIBRATION: calibration, VAL_SEEN: test}
