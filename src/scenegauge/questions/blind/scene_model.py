"""The blind model that reads all the questions about a place together."""

from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.questions.blind.choice_model import Choices, Features, Vocabulary
from scenegauge.questions.blind.clues import Clues
from scenegauge.questions.blind.cues import log_bin, traits_of
from scenegauge.questions.records import LETTERS, Question

_PENALTY = 3.0
_TOLERANCES = np.linspace(0.05, 0.5, 10)
_MOST_BINS = 40


def _cross_fitted(questions: Sequence[Features], right: IntArray, folds: IntArray) -> FloatArray:
    """One probability an option."""
    vocabulary: Vocabulary = {}
    choices = Choices.encode(questions, vocabulary, grow=True)
    return choices.softmax(
        choices.held_out_scores(right, folds, np.full(len(vocabulary), _PENALTY))
    )


def _option_features(item: Question, clues: Clues) -> Features:
    return [
        [traits[0], *own, *product(clues.question, traits[:1])]
        for traits, own in zip(traits_of(item.options or ()), clues.options, strict=True)
    ]


def choose_from_place(
    items: Sequence[Question], truths: Sequence[str], folds: IntArray, clues: Sequence[Clues]
) -> list[str]:
    right = np.array([LETTERS.index(truth) for truth in truths])
    features = list(map(_option_features, items, clues))
    odds = _cross_fitted(features, right, folds)
    ends = np.cumsum([len(each) for each in features])
    return [LETTERS[int(each.argmax())] for each in np.split(odds, ends[:-1])]


def _bin_features(clues: Clues, count: int) -> Features:
    """Neighbouring bins share a trait, so that what is learned of one helps the next."""
    contexts: list[Hashable] = [None, *clues.question]
    return [list(product(contexts, (k, k - 0.5, k + 0.5))) for k in range(count)]


def _best_guesses(odds: FloatArray, values: FloatArray) -> FloatArray:
    """For each row of odds over `values`, the value whose relative error should earn most."""
    errors = np.abs(values[None] - values[:, None]) / np.maximum(np.abs(values[:, None]), 1e-9)
    credits = (errors[..., None] <= _TOLERANCES + 1e-9).mean(axis=-1)  # (truth, guess)
    return np.asarray(values[(odds @ credits).argmax(axis=1)])


def estimate_from_place(
    truths: Sequence[float], folds: IntArray, clues: Sequence[Clues], bin_ratio: float
) -> list[float]:
    numbers = np.array(truths, float)
    _, bins = np.unique([log_bin(value, bin_ratio) for value in truths], return_inverse=True)
    bins = bins * min(_MOST_BINS, bins.max() + 1) // (bins.max() + 1)
    count = int(bins.max()) + 1
    features = [_bin_features(each, count) for each in clues]
    odds = _cross_fitted(features, bins, folds).reshape(-1, count)
    guesses = np.zeros(len(numbers))
    for fold in np.unique(folds):
        taught = folds != fold
        present = np.unique(bins[taught])
        values = [np.quantile(numbers[taught & (bins == k)], 0.5, method="lower") for k in present]
        guesses[~taught] = _best_guesses(odds[~taught][:, present], np.array(values))
    return list(map(float, guesses))
