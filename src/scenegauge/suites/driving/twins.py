"""Photographs and their twins: choosing their questions as pairs, and the gap between their scores."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import msgspec
import numpy as np

from scenegauge.benchmark.exhibits import Cells, Summary, Table
from scenegauge.benchmark.jobs import Pool, Selection, scene_spans
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.statistics import MIN_PLACES, Estimate, Tally
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.driving.records import DrivingBenchmark, DrivingCandidate, DrivingQuestion

R = TypeVar("R")
DrivingPool = Pool[DrivingQuestion, QuestionAnswer]
_FIGURES = ("real", "rendered", "gap")


def find_pairs(pool: DrivingPool) -> dict[str, str]:
    """Twin's scene -> its photographs' scene, where their candidates are paired."""
    from scenegauge.suites.driving.frames.episodes import photographs_of

    named = {scene: photographs_of(scene) for scene in pool.places}
    possible = {twin: photos for twin, photos in named.items() if photos and photos in pool.places}
    pairs = {}
    for task, counts in pool.counts.items():
        firsts = np.zeros(sum(counts.values()), bool)
        for scene, span in scene_spans(counts):
            firsts[span.start] = scene in possible and scene not in pairs
        for each in pool.read(task, firsts) if firsts.any() else ():
            if each.item.pair:
                pairs[each.item.scene] = possible[each.item.scene]
    return pairs


def _without_twins(
    step: Callable[[DrivingPool, str], R], twins: Collection[str], pool: DrivingPool, task: str
) -> R:
    return step(PoolWithoutTwins(pool, twins), task)


@dataclass(frozen=True)
class PoolWithoutTwins:
    """A `Pool` in which each photograph's question stands for its pair."""

    whole: DrivingPool
    twins: Collection[str]

    @property
    def places(self) -> Mapping[str, str]:
        return {scene: at for scene, at in self.whole.places.items() if scene not in self.twins}

    @property
    def failed(self) -> Mapping[str, str]:
        return self.whole.failed

    @property
    def skipped(self) -> Counter[tuple[str, str]]:
        return self.whole.skipped

    @property
    def counts(self) -> Mapping[str, Mapping[str, int]]:
        return {
            task: {scene: count for scene, count in counts.items() if scene not in self.twins}
            for task, counts in self.whole.counts.items()
        }

    def among_whole(self, task: str, flags: BoolArray | None) -> BoolArray:
        counts = self.whole.counts[task]
        spread = np.repeat([scene not in self.twins for scene in counts], list(counts.values()))
        if flags is not None:
            spread[spread.copy()] = flags
        return spread

    def read(self, task: str, wanted: BoolArray | None = None) -> Iterator[DrivingCandidate]:
        return self.whole.read(task, self.among_whole(task, wanted))

    def each_task(
        self, step: Callable[[DrivingPool, str], R], tasks: Sequence[str]
    ) -> dict[str, R]:
        return self.whole.each_task(partial(_without_twins, step, self.twins), tasks)


def _partners(counts: Mapping[str, int], pairs: Mapping[str, str]) -> IntArray:
    """Both scenes of a pair make the same candidates in the same order."""
    partners = np.full(sum(counts.values()), ABSENT)
    positions = {scene: np.arange(span.start, span.stop) for scene, span in scene_spans(counts)}
    for twin, photos in pairs.items():
        if counts.get(twin) != counts.get(photos):
            raise ScenegaugeError(f"{photos} and {twin} gave different questions; use --overwrite")
        if twin in counts:
            partners[positions[twin]] = positions[photos]
            partners[positions[photos]] = positions[twin]
    return partners


def add_twins(selection: Selection, pool: PoolWithoutTwins, pairs: Mapping[str, str]) -> None:
    """Widen a selection among `pool` to the whole pool, so that each twin goes with its photograph."""
    for task, counts in pool.whole.counts.items():
        keep = pool.among_whole(task, selection.keep[task])
        partners = _partners(counts, pairs)
        keep[partners[keep & (partners != ABSENT)]] = True
        is_twin = ~pool.among_whole(task, None)
        selection.skipped[task, "photograph_not_kept"] += int((is_twin & ~keep).sum())
        selection.keep[task] = keep
        selection.twins[task] = partners
    variants = sorted([photos, twin] for twin, photos in pairs.items())
    notes = VariantNotes(variants=variants, paired_tasks=sorted(pool.counts), are_copies=True)
    selection.public_notes |= notes.as_json()


def _paired_values(
    benchmark: DrivingBenchmark, outcomes: Iterable[Outcome], metric: str
) -> Iterator[tuple[int, dict[str, float]]]:
    """The figures of each pair that was scored whole, with one of its rows."""
    waiting: dict[int, float] = {}
    for outcome in outcomes:
        row = benchmark.index.row_of[outcome.id]
        partner = int(benchmark.twins[row])
        if partner == ABSENT or metric not in outcome.values:
            continue
        if partner not in waiting:
            waiting[row] = outcome.values[metric]
            continue
        real = outcome.values[metric]
        rendered = waiting.pop(partner)
        if "domain/real" not in outcome.groups:
            real, rendered = rendered, real
        yield row, {"real": real, "rendered": rendered, "gap": real - rendered}


def _interval(gap: Estimate) -> str:
    if gap.low is None or gap.high is None:
        return "-"
    return f"{gap.low:+.3f} to {gap.high:+.3f}"


def _row(name: str, figures: Mapping[str, Estimate]) -> Cells:
    gap = figures["gap"]
    return name, str(gap.n), *(figures[each].value for each in _FIGURES), _interval(gap)


def twin_gap(benchmark: DrivingBenchmark, outcomes: Iterable[Outcome], metric: str) -> Summary:
    """Real minus rendered, on the questions that a photograph and its twin share. Empty if there is none."""
    if not VariantNotes.of(benchmark.manifest.notes).are_copies:
        return Summary()
    index = benchmark.index
    tally = Tally()
    for row, values in _paired_values(benchmark, outcomes, metric):
        tally.add(benchmark.place_of(index.scene[row]), "", (index.task[row],), values)
    found = tally.estimates(lambda strata: dict.fromkeys(strata, 1.0), _FIGURES)
    if not found.metrics:
        return Summary()
    gap = found.metrics["gap"]
    certainty = f"an interval needs photographs of at least {MIN_PLACES} places"
    if gap.low is not None:
        certainty = f"95% interval {_interval(gap)}"
    note = (
        f"On the {gap.n:,} questions that photographs share with their twins, the {metric} on real "
        f"images minus that on rendered ones is {gap.value:+.3f} ({certainty})."
    )
    table = Table(
        "Photographs and their twins",
        ("type", "pairs", *_FIGURES, "95% interval of the gap"),
        [_row("all", found.metrics), *(_row(*group) for group in found.groups.items())],
        "Each pair has the same marks, question and answer. The gap is real minus rendered.",
    )
    return Summary({"twin_gap": msgspec.to_builtins(found)}, [note], tables=[table])
