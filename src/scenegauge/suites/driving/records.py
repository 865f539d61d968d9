"""The item of the driving suite."""

import msgspec

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Candidate, Evidence
from scenegauge.questions.records import Question, QuestionAnswer, QuestionHints
from scenegauge.scene.street_graph import Domain, View


class DrivingQuestion(Question, frozen=True, kw_only=True):
    domain: Domain = "sim"
    # The same for a question about a photograph and for the one about its twin.
    pair: str | msgspec.UnsetType = msgspec.UNSET


DrivingBenchmark = Benchmark[DrivingQuestion, QuestionAnswer]
DrivingCandidate = Candidate[DrivingQuestion, QuestionAnswer]


class DrivingEvidence(Evidence, frozen=True, kw_only=True):
    """A built question has all but `world`; an imported one has only `objects` and `world`."""

    frame: int | None = None
    view: View | None = None
    objects: list[str | int] | None = None
    labels: list[int] | None = None  # that the objects bear in the image
    # Ahead, left, heading, length and width, from the ego.
    footprints: list[list[float]] | None = None
    ego_size_m: list[float] | None = None
    measure: object = msgspec.UNSET
    margin: float | msgspec.UnsetType | None = msgspec.UNSET
    world: list[str] | None = None


class MarkHints(QuestionHints, frozen=True, kw_only=True):
    rows: list[int]  # of the objects that the question is about, in the frame's graph
    marks: list[tuple[int, int]]  # row and label of each object that may get a mark
