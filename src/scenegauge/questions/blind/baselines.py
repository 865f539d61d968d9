"""Baselines of question suites. All but `random` read the answers, so they cannot run on a participant copy."""

from collections.abc import Iterator, Sequence

from scenegauge.benchmark.predictor import CHAT_SETTINGS, FORM_SETTINGS, Predictor
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.questions.blind.guessing import MARKS, guesses_of
from scenegauge.questions.blind.twin_guesses import TWINS
from scenegauge.questions.coordinates import USUAL, in_coordinates
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import (
    AnswerValue,
    Question,
    QuestionAnswer,
    QuestionBenchmark,
    Response,
)

SHORTCUTS = (
    Shortcut("prior", "the option that wins most often, or the median for the things named"),
    Shortcut("most_frequent", "the task's commonest answer"),
    Shortcut("median", "for a number, the median for the things named"),
    Shortcut("text", "learns from the words of the question and its options"),
    Shortcut("scene", "learns from the other questions about the same place"),
    Shortcut("random", "any option, or a number from a wide range"),
)
# Only for a benchmark with drawn marks.
MARKS_SHORTCUT = Shortcut(MARKS, "learns from where in the images the marks are")
# Only for a benchmark with pairs.
TWINS_SHORTCUT = Shortcut(TWINS, "finds twins by their text, and gives them different answers")
BASELINES = ("random", "most_frequent", "median", "prior", "text", "scene", "oracle")
DEMO_MODELS = tuple(f"baseline:{name}" for name in ("random", "most_frequent", "prior", "oracle"))


def right_reply(item: Question, answer: QuestionAnswer) -> str:
    """What the oracle says, and a model is trained to say."""
    kind = kind_of(item, answer)
    if kind.is_scored:
        return kind.spell(item, answer.answer)
    return answer.explanation or ""


def _spelt(item: Question, guess: AnswerValue | None) -> str:
    if guess is None:
        return ""
    return kind_of(item).spell(item, guess)


class Baseline(Predictor[Question, Response]):
    ignores = CHAT_SETTINGS | {"prompt_file", "prompt_frame", "control", "coordinates", "target"}
    needless = ("frames", "video_frames", "image_size", "blind", *FORM_SETTINGS)

    def __init__(
        self, name: str, benchmark: QuestionBenchmark, seed: int = 0, coordinates: str = USUAL
    ) -> None:
        self._name = name
        self._coordinates = coordinates
        self._benchmark = benchmark
        self._seed = seed
        self.distributable = name == "random"
        self.reads_truth = name != "random"
        if name != "random":
            benchmark.require_answers()

    def _informed(self, item: Question, answer: QuestionAnswer) -> str:
        if self._name == "oracle":
            return right_reply(item, answer)
        return _spelt(item, guesses_of(self._benchmark).guess(self._name, item, answer))

    def predict(self, items: Sequence[Question]) -> Iterator[Response]:
        items = [in_coordinates(item, self._coordinates) for item in items]
        if self._name == "random":
            replies = [_spelt(item, kind_of(item).guess(item, self._seed)) for item in items]
        else:
            replies = list(map(self._informed, items, self._benchmark.answers_for(items)))
        for item, reply in zip(items, replies, strict=True):
            yield Response(id=item.id, response=reply, coordinates=item.coordinates)
