"""Baselines of question suites. All but `random` read the answers, so they cannot run on a participant copy."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.predictor import CHAT_SETTINGS, Predictor
from scenegauge.core.seeding import uniform_for
from scenegauge.questions.blind.priors import Asked, CrossFitted, Guess, uninformed
from scenegauge.questions.records import Question, QuestionAnswer, Response

BASELINES = ("random", "most_frequent", "prior", "oracle")
_RANDOM_RANGES = {"count": (1, 10), "m": (0.2, 8), "cm": (10, 300), "m2": (4, 100)}


def _random(item: Question, seed: int) -> Guess:
    if item.options:
        return uninformed(item, seed)
    low, high = _RANDOM_RANGES.get(item.unit or "", (0.1, 100))
    value: float = low * (high / low) ** uniform_for(seed, "guess", item.id)
    return round(value) if item.unit in ("count", "cm") else round(value, 1)


class Baseline(Predictor[Any, Response]):
    ignores = CHAT_SETTINGS | {"prompt_file", "control"}
    needless = ("frames", "image_size", "blind")

    def __init__(self, name: str, benchmark: Benchmark[Any, Any], seed: int = 0) -> None:
        self._name, self._benchmark, self._seed = name, benchmark, seed
        self.distributable = name == "random"
        self.reads_truth = name != "random"
        if name != "random":
            benchmark.require_answers()

    @cached_property
    def _fitted(self) -> CrossFitted:
        return CrossFitted(self._benchmark)

    def _informed(self, item: Question, answer: QuestionAnswer) -> Guess:
        if self._name == "oracle":
            return answer.answer if answer.answer != "" else answer.explanation or ""
        guess: Guess = getattr(self._fitted.priors(item), self._name)(Asked.of(item, answer))
        return guess

    def predict(self, items: Sequence[Question]) -> Iterator[Response]:
        if self._name == "random":
            guesses = [_random(item, self._seed) for item in items]
        else:
            guesses = list(map(self._informed, items, self._benchmark.answers_for(items)))
        return (Response(id=item.id, response=str(guess)) for item, guess in zip(items, guesses, strict=True))
