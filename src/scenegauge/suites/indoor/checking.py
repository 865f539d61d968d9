"""What the independent check of an indoor task is given: a stored question, looked up in its room."""

from collections.abc import Sequence

from scenegauge.questions.checking import NotRecomputable, Recomputed
from scenegauge.questions.records import Question
from scenegauge.questions.wording import spoken
from scenegauge.scans.vocabulary import canonical_name
from scenegauge.scene.room import Frame, Room, RoomObject
from scenegauge.suites.indoor.records import IndoorEvidence

_ASKED_AS = {"coat rack": "coat hanger"}  # the official questions' word, and their metadata's


class NamedInRoom:
    """A question's names and frames, looked up in a room."""

    def __init__(self, room: Room, item: Question, evidence: IndoorEvidence) -> None:
        self.room = room
        self.item = item
        self.evidence = evidence
        self.options = item.options or []
        if evidence.categories is None:
            raise NotRecomputable("the objects that it names are not known")
        self.categories = evidence.categories

    def category(self, name: str) -> str:
        known = list(
            dict.fromkeys([*self.room.counts, *(thing.category for thing in self.room.objects)])
        )
        found = [
            each for each in known if name in (each, spoken(each)) or each == _ASKED_AS.get(name)
        ]
        found = found or [each for each in known if canonical_name(each) == canonical_name(name)]
        if not found:
            raise NotRecomputable(f"the scene has no {name}")
        return found[0]

    def instances(self, name: str) -> list[RoomObject]:
        category = self.category(name)
        found = [thing for thing in self.room.objects if thing.category == category]
        if not found:
            raise NotRecomputable(f"the scene has no box for the {name}")
        return found

    def by_id(self, instance_ids: Sequence[int] | None) -> list[RoomObject]:
        """For an object that is alone of its kind in a frame, and perhaps not in the room."""
        known = {thing.instance_id: thing for thing in self.room.objects}
        if instance_ids is None or not known.keys() >= set(instance_ids):
            raise NotRecomputable("the scene lacks an object that it names")
        return [known[instance] for instance in instance_ids]

    @property
    def named(self) -> list[RoomObject]:
        """An object of each category in the text."""
        return [self.instances(name)[0] for name in self.categories]

    @property
    def frames(self) -> list[Frame]:
        known = {}
        if self.room.recording:
            known = {frame.frame_id: frame for frame in self.room.recording.frames}
        if self.evidence.frames is None or not known.keys() >= set(self.evidence.frames):
            raise NotRecomputable("the scene lacks a frame that it names")
        return [known[frame_id] for frame_id in self.evidence.frames]


RoomAnswer = Recomputed[RoomObject]
