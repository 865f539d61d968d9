"""Splitting the records of a whole build, from a few bytes about each."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.core.errors import unknown_name
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.notices import warn
from scenegauge.core.seeding import uniform_for
from scenegauge.suites.grounding.facts import StatementRecord
from scenegauge.suites.grounding.records import TRAIN, VAL_SEEN, VAL_UNSEEN
from scenegauge.suites.grounding.settings import GroundingBuildSettings, names_in
from scenegauge.suites.grounding.splits import canonical
from scenegauge.suites.grounding.splits.canonical import LEFT_OUT, SPLITS, SceneSplit
from scenegauge.suites.grounding.splits.pool import PoolEntry


class RecordIndex(msgspec.Struct):
    """What the split needs of each record of one scene, whether or not the scene was asked for."""

    ambiguity: list[int]
    draw: list[float]  # from [0, 1), the same for all records about the same objects


def write_index(scratch: Path, scene: str, records: Sequence[StatementRecord], seed: int) -> None:
    # "A near B" tells where B is as well, so a fact and its converse share a draw.
    draws = [
        uniform_for(seed, "fact", scene, sorted({record.target, *record.anchors}))
        for record in records
    ]
    write_json(
        scratch / "index" / f"{scene}.json",
        RecordIndex([record.ambiguity for record in records], draws),
        0,
    )


def read_index(scratch: Path, scene: str) -> RecordIndex:
    return read_typed(scratch / "index" / f"{scene}.json", RecordIndex)


def _named_groups(pool: Sequence[PoolEntry], names: Sequence[str]) -> set[str]:
    known: dict[str, set[str]] = {}
    for entry in pool:
        for name in (entry.id, entry.dataset, entry.place or entry.id):
            known.setdefault(name, set()).add(entry.group)
    groups: set[str] = set()
    for name in names:
        if name not in known:
            raise unknown_name("scene, place or dataset", name, list(known)[:200])
        groups |= known[name]
    return groups


def _warn_of_unknown_places(entries: Sequence[PoolEntry]) -> None:
    placeless = Counter(entry.dataset for entry in entries if entry.place is None)
    for dataset, count in sorted(placeless.items()):
        if count > 1:
            warn(
                f"nothing says which {dataset} scans show the same place, so none of them is in {VAL_UNSEEN}; "
                "name the dataset's own table of visits with places_file=FILE"
            )


def _unseen_groups(
    pool: Sequence[PoolEntry], filled: Iterable[str], settings: GroundingBuildSettings, seed: int
) -> set[str]:
    named = names_in(settings.unseen)
    if named:
        return _named_groups(pool, named)
    by_id = {entry.id: entry for entry in pool}
    entries = [by_id[scene] for scene in filled]
    _warn_of_unknown_places(entries)
    if len({entry.group for entry in entries}) < 2:
        warn(f"all queries are from one place, so there is no {VAL_UNSEEN} split")
        return set()
    places = {entry.place for entry in entries if entry.place}
    shuffled = sorted(places, key=lambda place: uniform_for(seed, "place", place))
    return set(shuffled[: canonical.held_count(len(places), settings.unseen_share)])


def _by_place(
    pool: Sequence[PoolEntry],
    counts: Mapping[str, int],
    scratch: Path,
    settings: GroundingBuildSettings,
    seed: int,
) -> dict[str, SceneSplit]:
    unseen = _unseen_groups(
        pool, (scene for scene, count in counts.items() if count), settings, seed
    )
    split = {}
    for entry in (entry for entry in pool if entry.id in counts):
        held = np.array(read_index(scratch, entry.id).draw) < settings.seen_share
        codes = np.where(held, SPLITS.index(VAL_SEEN), SPLITS.index(TRAIN)).astype(np.int8)
        if entry.group in unseen:
            codes[:] = SPLITS.index(VAL_UNSEEN)
        split[entry.id] = SceneSplit(codes, np.arange(len(codes), dtype=np.int32))
    return split


def _take_sample(split: Mapping[str, SceneSplit], scratch: Path, sample: str) -> None:
    """Leave out the validation records that are not in one of the paper's samples."""
    pairs: dict[str, list[tuple[tuple[str, int], int]]] = {VAL_SEEN: [], VAL_UNSEEN: []}
    for scene, part in split.items():
        if len(part.order):
            ambiguity = read_index(scratch, scene).ambiguity
            for row in part.order[part.codes[part.order] != SPLITS.index(TRAIN)].tolist():
                pairs[SPLITS[part.codes[row]]].append(((scene, row), ambiguity[row]))
                part.codes[row] = LEFT_OUT
    seen = pairs[VAL_SEEN]
    unseen = pairs[VAL_UNSEEN]
    if sample == "table1":
        chosen = canonical.table1_sample(seen, unseen)
    else:
        chosen = canonical.figure3_sample(seen)
    for name, records in chosen.items():
        if not records:
            warn(f"there are too few records for the {sample} sample: its {name} part is empty")
        for scene, row in records:
            split[scene].codes[row] = SPLITS.index(name)


def split_records(
    pool: Sequence[PoolEntry],
    read: Iterable[str],
    scratch: Path,
    settings: GroundingBuildSettings,
    seed: int,
) -> dict[str, SceneSplit]:
    """`read` names the scenes that have an index."""
    counts = {scene: len(read_index(scratch, scene).draw) for scene in read}
    if settings.split_by == "scan":
        scenes = [entry.id for entry in pool]
        split = canonical.canonical_split(
            scenes, counts, seed, settings.unseen_share, settings.seen_share
        )
    else:
        split = _by_place(pool, counts, scratch, settings, seed)
    if settings.sample != "all":
        _take_sample(split, scratch, settings.sample)
    return split
