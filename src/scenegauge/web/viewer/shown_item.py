"""All that an item's page shows: each run's reply and input, and the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture
from scenegauge.benchmark.given import Caveat, Given, InputReplay
from scenegauge.benchmark.records import Answer, Item
from scenegauge.web.viewer.catalog import Catalog, ScoredRun


@dataclass(frozen=True, slots=True)
class RunSide:
    """One run on one item, or the item alone."""

    run: ScoredRun | None
    exhibit: Exhibit
    given: Given | None = None
    was_asked: bool = False  # the run holds a prediction for it


def _is_among(picture: Picture, others: Sequence[Picture]) -> bool:
    return any(np.array_equal(picture.pixels, other.pixels) for other in others)


@dataclass(frozen=True, slots=True)
class ShownItem:
    row: int
    item: Item
    answer: Answer | None
    sides: Sequence[RunSide]
    own_frames: Sequence[int]  # positions
    origin: Caveat | None

    @property
    def common_pictures(self) -> list[Picture]:
        """Those that are the same for every run."""
        first, last = self.sides[0].exhibit, self.sides[-1].exhibit
        return [each for each in first.pictures if _is_among(each, last.pictures)]

    def pictures_of(self, side: RunSide) -> list[Picture]:
        common = self.common_pictures
        return [each for each in side.exhibit.pictures if not _is_among(each, common)]

    @property
    def givens(self) -> list[Given]:
        return [side.given for side in self.sides if side.given]

    @property
    def needs_own_frames(self) -> bool:
        """Whether no run shows them all, as they are."""
        whole = (given for given in self.givens if not (given.is_mirrored or given.is_renumbered))
        return bool(self.own_frames) and not any(
            all(map(given.has, self.own_frames)) for given in whole
        )


def _side(catalog: Catalog, run: ScoredRun, row: int) -> RunSide:
    (case,) = run.work.predictions.cases([row])
    draw = catalog.suite.draw
    exhibit = draw(catalog.benchmark, case.item, case.answer, case.prediction, run.work.job)
    if not run.covers[row]:
        return RunSide(run, exhibit)
    given = run.inputs.given(case.item, case.prediction)
    return RunSide(run, exhibit, given, case.prediction is not None)


def shown_item(catalog: Catalog, row: int, own: InputReplay) -> ShownItem:
    benchmark = catalog.benchmark
    (item,) = benchmark.items_at([row])
    answer = None
    if benchmark.has_answers:
        (answer,) = benchmark.answers_at([row])
    sides = [_side(catalog, run, row) for run in catalog.runs]
    if not sides:
        sides = [RunSide(None, catalog.suite.draw(benchmark, item, answer, None, catalog.job))]
    origin = catalog.suite.origin_of_frames(benchmark, item)
    return ShownItem(row, item, answer, sides, own.own_frames(item), origin)
