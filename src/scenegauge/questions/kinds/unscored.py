"""A question with no right answer, such as a description. It is for training; its explanation is the target."""

from scenegauge.questions.kinds.base import AnswerKind
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import AnswerValue, Question


class UnscoredKind(AnswerKind):
    is_scored = False
    survives_mirroring = True

    def instruction(self, item: Question, prompt: Prompt) -> str:
        return ""

    def read(self, item: Question, reply: str, cut_off: bool) -> None:
        return None

    def credit(
        self, item: Question, reading: AnswerValue, truth: AnswerValue, marking: MarkingSettings
    ) -> float:
        return 0.0
