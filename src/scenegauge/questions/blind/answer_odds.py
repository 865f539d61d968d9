"""p(answer | text) for one task, each place judged by a model that was fitted without it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.questions.blind.choice_model import Choices, Features, Vocabulary
from scenegauge.questions.blind.cues import BalanceRow, features_of, traits_of

FOLDS = 10

_PENALTY_ALONE = 2.0
_PENALTY_WITH_CUE = 3.0
_PENALTY_WITH_PAIR = 12.0
# The candidates of one scene repeat the same few facts, so together they count as this many.
_SCENE_WEIGHT = 10.0
_PROBE_FOLDS = 5
_PROBE_PENALTY = 1.0
_TRIALS = 3
_PROBE_TOLERANCE = 0.0075


@dataclass(frozen=True)
class BalanceSample:
    rows: Sequence[BalanceRow]
    place_ranks: IntArray  # each row's place, in a random order of places
    scene_sizes: FloatArray  # how many of the rows share its scene
    # From the rows' chances, how many kept questions each stands for.
    expected: Callable[[FloatArray], FloatArray]


def _penalty(feature: Hashable) -> float:
    context, _ = cast(tuple[tuple[object, object] | None, object], feature)
    if context is None:
        return _PENALTY_ALONE
    if isinstance(context[0], int):
        return _PENALTY_WITH_CUE
    return _PENALTY_WITH_PAIR


class AnswerOdds:
    def __init__(self, sample: BalanceSample) -> None:
        numbers = [row.truth for row in sample.rows if row.options is None]
        if numbers:
            self._bins = range(min(numbers), max(numbers) + 1)
        else:
            self._bins = range(0)
        # A bin, and the two pairs of neighbouring bins that it belongs to.
        self._bin_traits: list[list[Hashable]] = [
            [("bin", k), ("pair", k), ("pair", k + 1)] for k in self._bins
        ]
        self._vocabulary: Vocabulary = {}
        self._sample = sample
        self._choices, self._truths = self._encode(sample.rows, grow=True)
        self._penalties = np.array([_penalty(feature) for feature in self._vocabulary])
        self._row_weights = np.minimum(1.0, _SCENE_WEIGHT / sample.scene_sizes)
        self._weights = self._fit(sample.place_ranks % FOLDS, self._row_weights, self._penalties)
        if not numbers:
            self._tune()

    def _features(self, row: BalanceRow) -> Features:
        if row.options is not None:
            features = features_of(row.cues, traits_of(row.options))
            for own, clues in zip(features, row.clues, strict=False):
                own += [(None, ("clue", each)) for each in clues]
            return features
        features = features_of(row.cues, self._bin_traits)
        for own, traits in zip(features, self._bin_traits, strict=True):
            own += [((0, cue), trait) for cue in row.cues for trait in traits[1:]]
        return features

    def _encode(self, rows: Sequence[BalanceRow], grow: bool) -> tuple[Choices, IntArray]:
        truths = np.array([self._position_of_truth(row) for row in rows])
        return Choices.encode(map(self._features, rows), self._vocabulary, grow), truths

    def _position_of_truth(self, row: BalanceRow) -> int:
        """Among its options, or among the bins of numbers, whose ends take all that lies beyond."""
        if row.options:
            return row.truth
        return min(max(row.truth - self._bins.start, 0), len(self._bins) - 1)

    def _fit(
        self, folds: IntArray, row_weights: FloatArray, penalties: FloatArray, count: int = FOLDS
    ) -> list[FloatArray]:
        held_in = ((folds != fold) & (row_weights > 0) for fold in range(count))
        return [
            self._choices.subset(rows).fit(self._truths[rows], penalties, row_weights[rows])
            for rows in held_in
        ]

    def _expected(self) -> FloatArray:
        sample = self._sample
        return sample.expected(
            self._chances(sample.rows, self._choices, self._truths, sample.place_ranks % FOLDS)
        )

    def _probe(self, taught: FloatArray, tested: FloatArray, shift: int) -> float:
        """How far above chance a fresh blind model scores, cross-validated across the balancer's own folds."""
        ranks = self._sample.place_ranks
        choices = self._choices
        folds = (ranks + shift * (ranks // FOLDS)) % _PROBE_FOLDS
        weights = self._fit(
            folds, taught, np.full(len(self._penalties), _PROBE_PENALTY), _PROBE_FOLDS
        )
        right = choices.best(_scores(choices, folds, weights)) == self._truths
        return float(((right - 1 / choices.sizes) * tested).sum() / max(tested.sum(), 1e-9))

    def _leak(self) -> float:
        """The probe's mean over trial draws of what the present weights keep."""
        expected = self._expected()
        trials = (
            np.floor(expected + np.random.default_rng(k).random(len(expected)))
            for k in range(_TRIALS)
        )
        return float(
            np.mean([self._probe(drawn, expected, 1 + k) for k, drawn in enumerate(trials)])
        )

    def fairest(self, draws: FloatArray) -> int:
        """Of several (draws, sample rows) sets of uniform numbers, the first that does not leak by bad luck."""
        if self._bins:
            return 0
        expected = np.minimum(1.0, self._expected())
        leaks = []
        for kept in (draws < expected).astype(float):
            leaks.append(abs(self._probe(kept, kept, 1) + self._probe(kept, kept, 2)) / 2)
            if leaks[-1] < 0.4 / np.sqrt(max(1.0, kept.sum())):  # about one standard error
                break
        return int(np.argmin(leaks))

    def _tune(self) -> None:
        """A timid model leaves a leak, and a bold one overcorrects, which leaks too. Move toward neither."""
        leak = self._leak()
        caution = 1.0
        step = 0.5 if leak > 0 else 2.0
        # Overcorrection comes from the rare features that pair an option with a cue, where a task has those.
        paired = self._penalties > _PENALTY_ALONE
        if step > 1 and paired.any():
            adjusted = paired
        else:
            adjusted = np.ones_like(paired)
        for _ in range(3):
            if abs(leak) < _PROBE_TOLERANCE or (leak > 0) != (step < 1):
                return
            caution = caution * step
            earlier = self._weights
            penalties = self._penalties * np.where(adjusted, caution, 1.0)
            self._weights = self._fit(
                self._sample.place_ranks % FOLDS, self._row_weights, penalties
            )
            before = leak
            leak = self._leak()
            if leak * before < 0:
                share = abs(before) / (abs(before) + abs(leak))
                self._weights = [
                    old + share * (new - old)
                    for old, new in zip(earlier, self._weights, strict=True)
                ]

    def _chances(
        self, rows: Sequence[BalanceRow], choices: Choices, truths: IntArray, folds: IntArray
    ) -> FloatArray:
        p = choices.softmax(_scores(choices, folds, self._weights))
        shares = np.array([row.bin_share for row in rows])
        levels = np.where(shares > 0, shares, np.minimum.reduceat(p, choices.starts))
        return np.asarray(np.minimum(1.0, levels / p[choices.starts + truths]))

    def chances(self, rows: Sequence[BalanceRow], folds: IntArray) -> FloatArray:
        """The chance of keeping each row that makes every answer to its text as likely as the rarest."""
        return self._chances(rows, *self._encode(rows, grow=False), folds)


def _scores(choices: Choices, folds: IntArray, weights: Sequence[FloatArray]) -> FloatArray:
    scores = np.zeros(choices.matrix.shape[0])
    by_option = np.repeat(folds, choices.sizes)
    for fold in np.unique(folds):
        scores[by_option == fold] = choices.matrix[by_option == fold] @ weights[fold]
    return scores
