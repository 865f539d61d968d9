"""A text-only model of which option is right: a softmax over sums of feature weights."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from threadpoolctl import ThreadpoolController

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray

# Of one question: for each option, the features that it has.
Features = Sequence[Sequence[Hashable]]
Vocabulary = dict[Hashable, int]
# Sums must not depend on the number of threads, and SciPy may have been loaded after a worker set its limit.
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Choices:
    """Questions as a sparse matrix with one row an option."""

    matrix: csr_matrix
    sizes: IntArray  # options of each question

    @classmethod
    def encode(cls, questions: Iterable[Features], vocabulary: Vocabulary, grow: bool) -> "Choices":
        """Features outside `vocabulary` are added to it if `grow`, and are ignored otherwise."""
        columns = array("i")
        ends = array("q", [0])
        sizes = array("q")
        numbers = defaultdict(count(len(vocabulary)).__next__, vocabulary if grow else {})
        for options in questions:
            sizes.append(len(options))
            for features in options:
                if grow:
                    found = list(map(numbers.__getitem__, features))
                else:
                    found = [each for each in map(vocabulary.get, features) if each is not None]
                columns.fromlist(found)
                ends.append(len(columns))
        if grow:
            vocabulary.update(numbers)
        parts = np.ones(len(columns)), np.asarray(columns), np.asarray(ends)
        return cls(
            csr_matrix(parts, shape=(len(ends) - 1, max(1, len(vocabulary)))), np.asarray(sizes)
        )

    @cached_property
    def starts(self) -> IntArray:
        return np.cumsum(self.sizes) - self.sizes

    def subset(self, chosen: BoolArray) -> "Choices":
        return Choices(self.matrix[np.repeat(chosen, self.sizes)], self.sizes[chosen])

    def softmax(self, scores: FloatArray) -> FloatArray:
        """One probability an option, from one score an option."""
        starts = self.starts
        raised = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), self.sizes))
        return np.asarray(raised / np.repeat(np.add.reduceat(raised, starts), self.sizes))

    def best(self, scores: FloatArray) -> IntArray:
        """For each question, the position of its highest score."""
        order = np.lexsort((-scores, np.repeat(np.arange(len(self.sizes)), self.sizes)))
        return np.asarray(order[self.starts] - self.starts)

    def held_out_scores(
        self, truths: IntArray, folds: IntArray, penalties: FloatArray
    ) -> FloatArray:
        """One score an option, by weights that were fitted on the other folds."""
        scores = np.zeros(self.matrix.shape[0])
        for fold in np.unique(folds):
            weights = self.subset(folds != fold).fit(truths[folds != fold], penalties)
            scores[np.repeat(folds == fold, self.sizes)] = (
                self.subset(folds == fold).matrix @ weights
            )
        return scores

    def fit(
        self, truths: IntArray, penalties: FloatArray, weights: FloatArray | None = None
    ) -> FloatArray:
        """Feature weights by maximum likelihood, with a squared penalty on each. `weights` weigh the questions."""
        if not len(truths):
            return np.zeros(len(penalties))
        right = self.starts + truths
        transposed = self.matrix.T.tocsr()
        if weights is None:
            weights = np.ones(len(truths))
        by_option = np.repeat(weights, self.sizes)
        used = np.flatnonzero(np.diff(transposed.indptr))
        full = np.zeros(len(penalties))
        transposed = transposed[used]
        penalties = penalties[used]
        matrix = transposed.T.tocsr()
        # Scaling by the curvature lets common and rare features converge together.
        scale = 1 / np.sqrt(penalties + 0.2 * (transposed @ by_option))

        def loss(scaled: FloatArray) -> tuple[float, FloatArray]:
            values = scaled * scale
            surplus = self.softmax(matrix @ values)
            cost = (
                -(weights * np.log(surplus[right] + 1e-300)).sum()
                + (penalties * values**2).sum() / 2
            )
            surplus[right] -= 1
            return float(cost), scale * (transposed @ (by_option * surplus) + penalties * values)

        with _THREADS.limit(limits=1):
            result = minimize(
                loss,
                np.zeros(len(scale)),
                jac=True,
                method="L-BFGS-B",
                options={"maxiter": 30, "ftol": 1e-5, "maxcor": 5},
            )
        full[used] = result.x * scale
        return full
