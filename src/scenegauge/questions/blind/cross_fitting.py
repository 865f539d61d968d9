"""Blind models for every task of a benchmark, each scene answered from the folds that it is not in."""

from collections.abc import Iterable
from typing import Literal

from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.questions.blind.counting import BlindModel, BlindQuestion
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.records import AnswerValue, QuestionBenchmark

FOLDS = 5

Counted = Literal["most_frequent", "median", "prior"]  # the guesses of a `BlindModel`


class SubsetNotes(BenchmarkNotes, frozen=True, kw_only=True):
    scenes_left_out: list[str] = []  # of the whole benchmark


def folds_of(scenes: Iterable[str]) -> dict[str, int]:
    """Scene names sorted, and dealt in turn."""
    return {scene: position % FOLDS for position, scene in enumerate(sorted(scenes))}


class CrossFitted:
    def __init__(self, benchmark: QuestionBenchmark) -> None:
        # A subset keeps the folds of its whole benchmark, so that the two floors compare.
        left_out = SubsetNotes.of(benchmark.manifest.notes).scenes_left_out
        scenes = {*benchmark.index.scene.names, *left_out}
        # Variants share a fold, or a model would learn a question's answer from its twin.
        first = VariantNotes.of(benchmark.manifest.notes).first_variants()
        folds = folds_of({first.get(scene, scene) for scene in scenes})
        self.folds = {scene: folds[first.get(scene, scene)] for scene in scenes}
        self._parts: dict[tuple[str, AnswerKind], list[BlindModel]] = {}
        self._fitted: dict[tuple[str, AnswerKind, int | None], BlindModel] = {}
        for item, answer in benchmark.pairs():
            kind = kind_of(item, answer)
            if kind.is_scored:
                kind.check(item, answer.answer)
                part = self._parts_of(item.task, kind)[self.folds[item.scene]]
                part.add(
                    benchmark.index.row_of[item.id], BlindQuestion.of(item, answer), answer.answer
                )

    def _parts_of(self, task: str, kind: AnswerKind) -> list[BlindModel]:
        if (task, kind) not in self._parts:
            self._parts[task, kind] = [kind.blind_model() for _ in range(FOLDS)]
        return self._parts[task, kind]

    def _model(self, task: str, kind: AnswerKind, held_out: int | None) -> BlindModel:
        if (task, kind, held_out) not in self._fitted:
            model = kind.blind_model()
            for fold, part in enumerate(self._parts_of(task, kind)):
                if fold != held_out:
                    model.absorb(part)
            self._fitted[task, kind, held_out] = model
        return self._fitted[task, kind, held_out]

    def guess(
        self, name: Counted, question: BlindQuestion, in_sample: bool = False
    ) -> AnswerValue | None:
        item = question.item
        kind = kind_of(item)
        held_out = None
        if not in_sample:
            held_out = self.folds[item.scene]
        found: AnswerValue | None = getattr(self._model(item.task, kind, held_out), name)(question)
        if found is None:
            return kind.uninformed(item)
        return found
