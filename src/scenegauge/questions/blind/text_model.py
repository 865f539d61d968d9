"""The blind model that learns from one question's raw text, and shares no fitted weight with the balancer."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain, pairwise, product

import numpy as np
from scipy.sparse import csr_matrix

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.questions.blind.choice_model import Choices, Features, Vocabulary
from scenegauge.questions.blind.counting import TextGuesses
from scenegauge.questions.blind.cues import traits_of
from scenegauge.questions.records import LETTERS, Question

_WORD = re.compile(r"\w+|[^\w\s]")
_MOST_TERMS = 40
_PENALTY = 3.0
_ZERO_FROM = 0.4  # the chance of a zero at which guessing it earns more than another number would


def _terms(items: Sequence[Question]) -> list[list[str]]:
    """Each question's words and word pairs, less those that nearly all or hardly any of them have."""
    words = [_WORD.findall(item.question.lower()) for item in items]
    terms = [list(dict.fromkeys([*each, *map(" ".join, pairwise(each))])) for each in words]
    counts = Counter(chain.from_iterable(terms))
    rarity = {term: -count for term, count in counts.items() if 3 <= count <= 0.95 * len(items)}
    useful = (filter(rarity.__contains__, each) for each in terms)
    return [sorted(each, key=rarity.__getitem__)[:_MOST_TERMS] for each in useful]


def _features(item: Question, terms: Sequence[str]) -> Features:
    options = item.options or []
    lengths = sorted(len(option) for option in options)
    places = [item.question.find(option) for option in options]
    parts = [option.split(", ") for option in options]
    features: list[list[Hashable]] = []
    for position, traits in enumerate(traits_of(options)):
        option = options[position]
        place = places[position]
        shared = sum(
            a == b for other in parts for a, b in zip(parts[position], other, strict=False)
        )
        in_text = [item.question.find(part) for part in parts[position]]
        form: list[Hashable] = [
            ("letter", position),
            ("long", lengths.index(len(option))),
            ("central", shared),
        ]
        named_rank = sorted(places).index(place) if place >= 0 else -1
        form += [("named", named_rank), ("as named", in_text == sorted(in_text))]
        form += [("word", word) for word in _WORD.findall(option)]
        features.append([*traits, *form, *product(terms, (traits[0], position))])
    return features


def choose_from_text(
    items: Sequence[Question], truths: Sequence[str], folds: IntArray
) -> TextGuesses:
    vocabulary: Vocabulary = {}
    choices = Choices.encode(map(_features, items, _terms(items)), vocabulary, grow=True)
    right = np.array([LETTERS.index(truth) for truth in truths])
    scores = choices.held_out_scores(right, folds, np.full(len(vocabulary), _PENALTY))
    letters = [LETTERS[position] for position in choices.best(scores)]
    return TextGuesses(letters, choices.softmax(scores)[choices.starts + right])


def estimate_from_text(
    items: Sequence[Question], truths: Sequence[float], folds: IntArray
) -> list[float]:
    """Ridge regression on the logarithm of the answer. Zero has none, so it gets a regression of its own."""
    from sklearn.linear_model import Ridge

    vocabulary: Vocabulary = {}
    matrix: csr_matrix = Choices.encode(
        ([["any", *terms]] for terms in _terms(items)), vocabulary, grow=True
    ).matrix
    values = np.array(truths, float)
    is_zero = values == 0
    logs = np.log(np.maximum(values, 1e-3))

    def fitted(targets: FloatArray, taught: BoolArray, asked: BoolArray) -> FloatArray:
        model = Ridge(_PENALTY, solver="sparse_cg").fit(matrix[taught], targets[taught])
        return np.asarray(model.predict(matrix[asked]))

    guesses = np.zeros(len(items))
    for fold in np.unique(folds):
        asked = folds == fold
        if (~asked & ~is_zero).any():
            guesses[asked] = np.exp(fitted(logs, ~asked & ~is_zero, asked))
        if (~asked & is_zero).any():
            guesses[asked] *= fitted(is_zero.astype(float), ~asked, asked) < _ZERO_FROM
    return list(map(float, guesses))
