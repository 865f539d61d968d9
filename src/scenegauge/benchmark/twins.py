"""Twins are two items with the same text, about two variants of one place. They make a pair.

Their answers differ, unless one variant is a copy of the other, as a rendering is of a photograph.
"""

from collections import defaultdict
from collections.abc import Hashable

import msgspec
import numpy as np

from scenegauge.benchmark.line_index import ABSENT, ItemIndex
from scenegauge.benchmark.manifests import BenchmarkManifest, BenchmarkNotes
from scenegauge.benchmark.records import Evidence
from scenegauge.core.arrays import IntArray


class PairEvidence(Evidence, frozen=True, kw_only=True):
    pair: str | None = None  # the same for both twins


class VariantNotes(BenchmarkNotes, frozen=True, kw_only=True):
    """A participant copy keeps them, since anyone could find twins by their text."""

    variants: list[list[str]] = []  # the scenes of each place that has several, by name
    paired_tasks: list[str] = []
    are_copies: bool = False  # then twins have the same answer, and name their `pair`

    def first_variants(self) -> dict[str, str]:
        """Scene -> the first of its place."""
        return {scene: scenes[0] for scenes in self.variants for scene in scenes}


class _Text(msgspec.Struct, frozen=True):
    question: str | None = None
    options: tuple[str, ...] | None = None
    pair: str | None = None  # where one text can be asked about several images


def find_twins(index: ItemIndex, manifest: BenchmarkManifest) -> IntArray:
    """For each row, that of its twin, or `ABSENT`. It needs no answers: a place is asked one text in one pair."""
    notes = VariantNotes.of(manifest.notes)
    twins = np.full(len(index), ABSENT)
    tasks = [task for task in notes.paired_tasks if task in index.task.names]
    if not tasks:
        return twins
    rows_of = index.by_scene(index.rows(tasks=tasks))
    for scenes in notes.variants:
        rows = [row for scene in scenes for row in rows_of.get(scene, ())]
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for row, text in zip(rows, index.lines.read(rows, _Text), strict=True):
            alike[index.task[row], text].append(row)
        for found in alike.values():
            if len(found) == 2:
                twins[found] = found[::-1]
    return twins


def count_pairs(index: ItemIndex, manifest: BenchmarkManifest) -> dict[str, int]:
    """Task -> its whole pairs."""
    paired = np.flatnonzero(find_twins(index, manifest) != ABSENT)
    return {task: items // 2 for task, items in sorted(index.task.counts(paired).items())}
