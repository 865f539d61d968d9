"""Cutting a selection to the size asked for, and splitting it by place. Draws are uniform, so a balance survives."""

from collections.abc import Collection, Iterable, Mapping
from math import ceil

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.jobs import BuildJob, Pool, Selection, scene_spans
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.sampling import cut_flags
from scenegauge.core.seeding import rng_for, uniform_for


def apportion(total: int, weights: Mapping[str, float]) -> dict[str, int]:
    """Whole shares of `total` by largest remainder."""
    whole = sum(weights.values())
    exact = {name: total * weight / whole for name, weight in weights.items()}
    shares = {name: int(value) for name, value in exact.items()}
    left_over = total - sum(shares.values())
    for name in sorted(exact, key=lambda name: shares[name] - exact[name])[:left_over]:
        shares[name] += 1
    return shares


def even_shares(total: int, available: Mapping[str, int]) -> dict[str, int]:
    """Equal shares, with what a small task cannot supply handed to the others."""
    shares = {}
    ordered = sorted(available, key=available.__getitem__)
    for position, name in enumerate(ordered):
        shares[name] = min(available[name], total // (len(ordered) - position))
        total -= shares[name]
    return shares


def _whole_pairs(
    shares: Mapping[str, int], available: Mapping[str, int], only_pairs: Collection[str]
) -> dict[str, int]:
    """A task that has only pairs cannot take an odd share, so it passes one item on."""
    even = dict(shares)
    odd = [task for task in shares if task in only_pairs and shares[task] % 2]
    for position, task in enumerate(odd):
        even[task] += 1 if position % 2 else -1
    with_room = [task for task in shares if task not in only_pairs and even[task] < available[task]]
    if len(odd) % 2 and with_room:
        even[with_room[0]] += 1
    return even


def _cut_keeping_pairs(keep: BoolArray, twins: IntArray, most: int, seed: int, task: str) -> int:
    """As `cut_flags`. Pairs and lone items keep their proportions."""
    before = int(keep.sum())
    if before <= most:
        return 0
    firsts = keep & (twins > np.arange(len(keep)))
    lone = keep & (twins == ABSENT)
    pairs = max(round(most * firsts.sum() / before), ceil((most - lone.sum()) / 2))
    cut_flags(firsts, min(pairs, most // 2), seed, task, "pairs")
    cut_flags(lone, most - 2 * int(firsts.sum()), seed, task)
    keep[:] = firsts | lone
    keep[twins[firsts]] = True
    return before - int(keep.sum())


def _cut_pairs_per_scene(
    keep: BoolArray, twins: IntArray, counts: Mapping[str, int], most: int, rng: Generator
) -> int:
    """A pair stays while its scene, or both of its scenes, have room. Returns how many items went."""
    before = int(keep.sum())
    scene_of = np.repeat(np.arange(len(counts)), list(counts.values()))
    taken = np.zeros(len(counts), int)
    for first in rng.permutation(np.flatnonzero(keep & (twins > np.arange(len(keep))))):
        both = [first, twins[first]]
        scenes, wanted = np.unique(scene_of[both], return_counts=True)
        if (taken[scenes] + wanted).max() <= most:
            taken[scenes] += wanted
        else:
            keep[both] = False
    return before - int(keep.sum())


def _cut_to_total(pool: Pool, selection: Selection, job: BuildJob, total: int) -> dict[str, int]:
    available = {task: int(selection.keep[task].sum()) for task in pool.counts}
    if job.mix:
        shares = apportion(total, job.mix)
    else:
        shares = even_shares(total, available)
    only_pairs = [
        task for task, twins in selection.twins.items() if ABSENT not in twins[selection.keep[task]]
    ]
    possible = {task: min(count, shares.get(task, 0)) for task, count in available.items()}
    sizes = _whole_pairs(possible, available, only_pairs)
    for task, size in sizes.items():
        keep = selection.keep[task]
        if task in selection.twins:
            cut = _cut_keeping_pairs(keep, selection.twins[task], size, job.seed, task)
        else:
            cut = cut_flags(keep, size, job.seed, task)
        selection.skipped[task, "over_total"] += cut
    lacking = {}
    if job.mix:
        lacking = {task: share - available.get(task, 0) for task, share in shares.items()}
    explained = sum(count for count in lacking.values() if count > 0)
    lacking["all"] = total - sum(sizes.values()) - explained
    return {task: count for task, count in lacking.items() if count > 0}


def thin(
    pool: Pool, selection: Selection, job: BuildJob, excluded_places: Collection[str]
) -> dict[str, int]:
    """Apply exclusions, `--per-scene` and `--total` to `selection`, in place. Returns the shortfall by task."""
    for task, counts in pool.counts.items():
        candidates = sum(counts.values())
        keep = selection.keep[task] = np.array(selection.keep.get(task, np.ones(candidates)), bool)
        if len(keep) != candidates:
            raise ValueError(
                f"the selection for {task} has {len(keep)} flags for {candidates} candidates"
            )
        if task in selection.twins and job.per_scene is not None:
            selection.skipped[task, "over_per_scene"] += _cut_pairs_per_scene(
                keep, selection.twins[task], counts, job.per_scene, rng_for(job.seed, task, "pairs")
            )
        for scene, span in scene_spans(counts):
            if pool.places[scene] in excluded_places:
                selection.skipped[task, "place_excluded"] += int(keep[span].sum())
                keep[span] = False
            elif job.per_scene is not None:
                selection.skipped[task, "over_per_scene"] += cut_flags(
                    keep[span], job.per_scene, job.seed, scene, task
                )
    if job.total is None:
        return {}
    return _cut_to_total(pool, selection, job, job.total)


def shares_of(entries: Iterable[str]) -> dict[str, float]:
    """From `NAME=SHARE`; a bare name takes all."""
    shares = {}
    for entry in entries:
        name, equals, share = entry.partition("=")
        try:
            if equals:
                shares[name.strip()] = float(share)
            else:
                shares[name.strip()] = 1.0
        except ValueError:
            raise ScenegaugeError(
                f"--split needs NAME=SHARE, such as test=0.2, not {entry!r}"
            ) from None
    return shares


def check_splits(splits: Mapping[str, float]) -> dict[str, float]:
    """The user's shares, with what is left given to `train`."""
    rest = 1 - sum(splits.values())
    if not all(0 < share <= 1 for share in splits.values()) or rest < -1e-6:
        raise ScenegaugeError(
            "--split needs shares above 0 that add up to at most 1, such as test=0.2"
        )
    if not splits or rest < 1e-6:
        return dict(splits)
    if "train" in splits and "test" in splits:
        raise ScenegaugeError(f"--split leaves a share of {rest:.2f} with no name")
    return {**splits, "test" if "train" in splits else "train": rest}


def split_places(places: Iterable[str], splits: Mapping[str, float], seed: int) -> dict[str, str]:
    """Place -> split, each split getting at least one place."""
    ordered = sorted(set(places), key=lambda place: uniform_for(seed, "split", place))
    if len(ordered) < len(splits):
        raise ScenegaugeError(
            f"{len(ordered)} place(s) cannot fill the splits {', '.join(splits)}; give more scenes"
        )
    sizes = apportion(len(ordered), dict(sorted(splits.items())))
    for name in [name for name, size in sizes.items() if size == 0]:
        sizes[max(sizes, key=sizes.__getitem__)] -= 1
        sizes[name] = 1
    return dict(
        zip(ordered, (name for name, size in sizes.items() for _ in range(size)), strict=True)
    )
