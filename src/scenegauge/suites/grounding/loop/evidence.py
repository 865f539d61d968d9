"""The corrected vision score: odds that start at 1, fall where the thing is seen not to be, and rise on things like it.

A thing of the class that is sought counts as one thing, however large it is and however long it was in view. Its odds
are set against the whole grid, so one plain view is enough in a home of any size.
"""

import math
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, Grid
from scenegauge.suites.grounding.loop.neighbourhoods import Neighbourhoods
from scenegauge.suites.grounding.loop.tsdf import grow
from scenegauge.suites.grounding.loop.view_map import (
    BEST,
    KEPT_LABELS,
    LABELLED,
    PASSED,
    READ,
    SHARP,
    SIDES,
    VOID,
    LabelledDepth,
    ViewMap,
)
from scenegauge.suites.grounding.loop.vision import Vision

# What one plain view of a thing of the class is worth, against a whole grid that has not been seen.
SIGHTING_ODDS = 20.0
_CONFIRMED = 0.25  # more for a second side, and again for a third
# Log-odds of a voxel that is seen to be empty from one side, of one with another label for each side, and the least.
_EMPTY = -5.0
_OTHER_LABEL = -2.5
_LEAST = -7.0
# A label is disbelieved below the first share of a voxel's views, and believed from the second.
_DOUBTED = 0.3
_BELIEVED = 0.8
# Of a voxel's label for one kind: the most that any side claims it, how far it is believed after all sides, the sides
# that agree, and the plain views that its pixels make.
_CLAIM, _TRUST, _SIDES_SEEN, _VIEWS = range(4)


def _empty_odds() -> FloatArray:
    """By the sides that a voxel was seen to be empty from, as bits, and by its sharpness."""
    sides = np.bitwise_count(np.arange(1 << SIDES)).astype(float)
    log_odds = np.maximum(_EMPTY - (sides - 1), _LEAST)
    return np.asarray(np.exp(np.outer(log_odds, np.arange(SHARP + 1) / SHARP)), np.float32)


@kernel
def _add_claim(
    found: FloatArray, row: int, kind: int, share: float, best: float, weight: float
) -> None:
    """One side gave the voxel a label of the kind in this share of its frames."""
    found[row, kind, _SIDES_SEEN] += weight * share
    found[row, kind, _VIEWS] = max(found[row, kind, _VIEWS], share * best)
    if share > _DOUBTED:
        found[row, kind, _CLAIM] = max(found[row, kind, _CLAIM], share)


@kernel
def _weigh_surface(
    row: int,
    tallies: FloatArray,
    ids: IntArray,
    presence: FloatArray,
    match: FloatArray,
    found: FloatArray,
) -> tuple[float, float]:
    """Fill the row of `found`. Returns the sides that have told what the voxel is, and those that saw through it."""
    kinds = match.shape[1]
    for kind in range(kinds):
        found[row, kind, _CLAIM] = found[row, kind, _TRUST] = 0
        found[row, kind, _SIDES_SEEN] = found[row, kind, _VIEWS] = 0
    judged = passed = 0.0
    for at in range(row * SIDES, (row + 1) * SIDES):
        telling = tallies[at, LABELLED] + tallies[at, PASSED]
        if telling == 0:
            continue
        weight = min(1.0, tallies[at, BEST]) * telling / (tallies[at, READ] + tallies[at, PASSED])
        judged += weight
        passed += weight * tallies[at, PASSED] / telling
        for kind in range(kinds):
            present = 0.0
            for k in range(KEPT_LABELS):
                present += match[ids[at, k], kind] * presence[at, k]
            if present > 0:
                _add_claim(found, row, kind, min(1.0, present / telling), tallies[at, BEST], weight)
    for kind in range(kinds):
        if found[row, kind, _SIDES_SEEN] > _DOUBTED * judged:
            agreed = found[row, kind, _SIDES_SEEN] / judged
            step = min(1.0, (agreed - _DOUBTED) / (_BELIEVED - _DOUBTED))
            found[row, kind, _TRUST] = step * step * (3 - 2 * step)
            found[row, kind, _CLAIM] = max(found[row, kind, _CLAIM], found[row, kind, _TRUST])
    return judged, passed


@kernel
def _weigh_blocks(
    blocks: IntArray,
    row_of: IntArray,
    clear_sides: IntArray,
    sharpness: IntArray,
    tallies: FloatArray,
    ids: IntArray,
    presence: FloatArray,
    empty_odds: FloatArray,
    match: FloatArray,
    has_class: BoolArray,
    found: FloatArray,
    other_odds: FloatArray,
    scores: FloatArray,
    sighted: BoolArray,
) -> None:
    """Scores as if no thing of the class had been seen. `sighted` marks the kinds that have or had one here."""
    kinds = len(scores)
    own = np.empty(BLOCK, np.float32)
    for block in blocks:
        first = block * BLOCK
        for cell in range(BLOCK):
            own[cell] = empty_odds[clear_sides[first + cell], sharpness[first + cell]]
        for kind in range(kinds):
            for cell in range(BLOCK):
                scores[kind, block, cell] = own[cell]
        for cell in range(BLOCK):
            row = row_of[first + cell]
            if row == 0:
                continue
            for kind in range(kinds):
                sighted[kind] |= found[row, kind, _CLAIM] > 0
            judged, passed = _weigh_surface(row, tallies, ids, presence, match, found)
            other_odds[row] = math.exp(max(_LEAST, _OTHER_LABEL * judged))
            any_label_odds = math.exp(max(_LEAST, _OTHER_LABEL * passed)) if passed else 1.0
            for kind in range(kinds):
                sighted[kind] |= found[row, kind, _CLAIM] > 0
                scores[kind, block, cell] = other_odds[row] if has_class[kind] else any_label_odds


class EvidenceVision(Vision):
    def __init__(self, grid: Grid, kinds: int) -> None:
        super().__init__(grid, kinds)
        self.world = ViewMap(grid)
        self._empty_odds = _empty_odds()
        self._found = np.zeros((1, kinds, 4), np.float32)
        self._other_odds = np.zeros(1, np.float32)
        self._neighbourhoods = Neighbourhoods(grid)

    def seek(self, similarities: Sequence[FloatArray]) -> None:
        table = np.array(similarities).T
        match = np.clip((table / np.maximum(table.max(axis=0), 0.5) - 0.7) / 0.3, 0, 1)
        match[VOID] = 0
        self._match = np.ascontiguousarray(match)
        # A thing that is like no class may bear any label, and only empty space speaks against it.
        self._has_class = np.asarray(match.any(axis=0))
        self.scores.fill(1)
        self._weigh(np.flatnonzero(self.world.mapped))

    def _add_sightings(self, kind: int) -> IntArray:
        """Returns their blocks."""
        rows = np.flatnonzero(self._found[: self.world.rows, kind, _CLAIM])
        cells = self.world.cell_of[rows]
        claim, trust, sides, views = self._found[rows, kind].astype(np.float64).T
        values = np.column_stack([claim, trust, trust * views])
        claimed, trusted, size = self._neighbourhoods.sums(cells, values).T
        # A thing's voxels come to 1 together, or to much less if it was only glimpsed.
        things = trust / np.maximum(trusted, 1e-12) * np.minimum(size, 1) ** 3
        # Where other sides deny most of it, the part that only one side has seen is in doubt too.
        things *= np.maximum((trusted / claimed) ** 3, trust * np.clip(sides - 1, 0, 1))
        confirmed = 1 + _CONFIRMED * np.clip(sides - 1, 0, 2)
        # The more of them there are, the less it says to see one.
        odds = SIGHTING_ODDS * self.grid.points * things * confirmed / max(1.0, things.sum())
        self.scores[kind].reshape(-1)[cells] = self._other_odds[rows] + odds
        return np.asarray(cells // BLOCK)

    def _weigh(self, blocks: IntArray) -> IntArray:
        world = self.world
        grow(world.rows, self._found, self._other_odds)
        sighted = np.zeros(len(self.scores), bool)
        space = world.row_of, world.clear_sides, world.sharpness
        surfaces = world.tallies, world.ids, world.presence
        tables = self._empty_odds, self._match, self._has_class
        given = blocks, *space, *surfaces, *tables
        _weigh_blocks(*given, self._found, self._other_odds, self.scores, sighted)
        changed = np.zeros(len(world.mapped), bool)
        changed[blocks] = True
        for kind in np.flatnonzero(sighted).tolist():
            changed[self._add_sightings(kind)] = True
        return np.flatnonzero(changed)

    def see(self, frame: LabelledDepth) -> IntArray:
        return self._weigh(self.world.integrate(frame))

    def solid(self) -> BoolArray:
        return self.world.solid()
