"""The item of the driving suite."""

from scenegauge.questions.records import Question
from scenegauge.scene.street_graph import Domain


class DrivingQuestion(Question, frozen=True, kw_only=True):
    domain: Domain = "sim"
