"""The objects of one room, in the order in which they should be reviewed."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Skip
from scenegauge.questions.correction_entries import without
from scenegauge.questions.corrections import SceneCorrections
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.selection import SelectionNotes
from scenegauge.questions.tasks import tasks_to_build
from scenegauge.scans.vocabulary import is_nameable, is_shell
from scenegauge.scene.room import Room, RoomObject
from scenegauge.suites.indoor.correcting import corrected
from scenegauge.suites.indoor.drafting import questions_of
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.review.looks import ObjectLooks
from scenegauge.suites.indoor.review.suspicion import Suspicion, suspicions_of
from scenegauge.suites.indoor.settings import IndoorSettings
from scenegauge.suites.indoor.store import stored_annotated, stored_room, with_stored_images
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.tasks import tasks

# A suspect comes before a sound object with up to so many times its questions, for each kind of suspicion.
_SUSPECT_WEIGHT = 2


@dataclass(frozen=True, slots=True)
class ObjectCard:
    thing: RoomObject  # as annotated
    questions: int  # that name it
    suspicions: list[Suspicion]
    views: list[int]  # positions of its best frames

    @property
    def urgency(self) -> tuple[int, int, bool]:
        kinds = len({each.kind for each in self.suspicions})
        return self.questions * _SUSPECT_WEIGHT**kinds, kinds, bool(self.views)


def _possible_answers(room: Room) -> Iterable[QuestionAnswer]:
    """Of the candidates that a default build chooses among."""
    settings = IndoorSettings()
    survey = Survey(room, settings)
    for task in tasks_to_build(tasks, (), settings.added_tasks):
        made = questions_of(survey, task, task.template, settings.candidates_per_scene, 0)
        yield from (each.answer for each in made if not isinstance(each, Skip))


class RoomReview:
    def __init__(
        self,
        room: Room,
        answers: Callable[[], Iterable[QuestionAnswer]],
        applied: SceneCorrections | None = None,
    ) -> None:
        """`applied` holds corrections that `room` already bears."""
        self.room = room
        self.looks = ObjectLooks(room)
        self.things = {thing.instance_id: thing for thing in room.objects}
        self._answers = answers
        self._applied = applied or SceneCorrections()

    @classmethod
    def of_scene(cls, room: Room) -> "RoomReview":
        return cls(room, partial(_possible_answers, room))

    @staticmethod
    def is_possible_for(benchmark: Benchmark) -> bool:
        """Corrections reach only a benchmark that was built, and a participant copy has no rooms."""
        if benchmark.manifest.imported or not benchmark.has_answers:
            return False
        return any(stored_room(benchmark, scene) for scene in benchmark.index.scene.names[:1])

    @classmethod
    def of_benchmark(
        cls, benchmark: Benchmark[Question, QuestionAnswer], scene: str
    ) -> "RoomReview | None":
        """None where the benchmark stores no room for the scene."""
        room = stored_annotated(benchmark, scene)
        applied = None
        if room is None:
            room = stored_room(benchmark, scene)
            recorded = SelectionNotes.of(benchmark.manifest.notes).corrections
            applied = recorded.scenes.get(scene) if recorded else None
        if room is None:
            return None
        rows = benchmark.index.scene.rows_with(scene)
        return cls(
            with_stored_images(benchmark, room), partial(benchmark.answers_at, rows), applied
        )

    @cached_property
    def cards(self) -> list[ObjectCard]:
        """The most relied on and the most suspect come first."""
        questions = Counter(
            key for answer in self._answers() for key in IndoorEvidence.behind(answer).named_objects
        )
        things = [thing for thing in self.room.objects if not is_shell(thing.category)]
        nameless = [thing for thing in things if not is_nameable(thing.category)]
        cards = []
        for thing in things:
            suspicions = []
            if is_nameable(thing.category):
                suspicions = suspicions_of(thing, nameless, self.looks)
            views = self.looks.best_views(thing)
            cards.append(ObjectCard(thing, questions[thing.instance_id], suspicions, views))
        return sorted(cards, key=lambda card: card.urgency, reverse=True)

    def check(self, changes: SceneCorrections, path: Path) -> None:
        """Raise the error that a build would give."""
        corrected(self.room, without(changes, self._applied), path)

    @property
    def labels(self) -> dict[int, str]:
        return {key: thing.category for key, thing in self.things.items()}
