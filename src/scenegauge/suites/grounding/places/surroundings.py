"""One sentence's view of a scene: its rooms, its speaker, and what has not been understood so far."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenegauge.scene.graph import GraphObject, Region, SceneGraph, UprightBox
from scenegauge.suites.grounding.language.labels import is_door, plain_name
from scenegauge.suites.grounding.places import viewpoints
from scenegauge.suites.grounding.places.nouns import Nouns
from scenegauge.suites.grounding.places.viewpoints import Angles, Speaker
from scenegauge.suites.grounding.places.zones import Zone, bottom_m, gaps_m
from scenegauge.suites.grounding.sentences.vocabulary import SceneVocabulary

NOT_UNDERSTOOD = "words_not_understood"
FITS_IN_PART = "description_fits_in_part"
# The chance that a reading is wrong, for each thing that it passes over.
ADJECTIVE_DOUBT = 0.15
WORD_DOUBT = 0.25
CONFLICT_DOUBT = 0.5
_MOST_DOUBT = 0.6
_DOORWAY_M = 0.35  # a door is in each room that it comes this near to
_BODY_M = (0.4, 0.4, 1.7)


class GraphLookup:
    """What is worked out once for a graph."""

    def __init__(self, graph: SceneGraph) -> None:
        self.graph = graph
        self.nouns = Nouns(graph)
        rooms = frozenset(plain_name(region.name) for region in graph.regions)
        self.vocabulary = SceneVocabulary(self.nouns.names, rooms - {""})

    @cached_property
    def rooms_of_doors(self) -> dict[int, frozenset[int]]:
        doors = [thing for thing in self.graph.objects if is_door(thing)]
        centres = np.array([door.center for door in doors]).reshape(-1, 3)
        near = {room.id: gaps_m(room, centres) < _DOORWAY_M for room in self.graph.regions}
        return {
            door.id: frozenset({door.region, *(key for key in near if near[key][row])})
            for row, door in enumerate(doors)
        }

    def doors_of(self, room: int) -> list[GraphObject]:
        doors = self.rooms_of_doors.items()
        return [self.graph.object_by_id[key] for key, rooms in doors if room in rooms]


@dataclass(frozen=True, slots=True)
class Referent:
    """One thing that a name could mean."""

    weight: float
    box: UprightBox
    room: Region
    owner: UprightBox | None  # the object or room that it is, or is a part of; None for the speaker
    rooms: frozenset[int]  # two for a door
    is_picked: bool = False  # more than its name speaks for it
    # Where the things that picked it out are, which may say where on it the target is.
    hints: tuple[Zone, ...] = ()

    @property
    def is_room(self) -> bool:
        return isinstance(self.box, Region)

    @property
    def is_part(self) -> bool:
        return self.owner is not None and self.owner is not self.box

    @property
    def thing(self) -> GraphObject | None:
        if isinstance(self.owner, GraphObject):
            return self.owner
        return None


@dataclass(frozen=True, slots=True)
class Doubt:
    words: str
    fallback: str
    share: float


@dataclass(slots=True)
class Surroundings:
    lookup: GraphLookup
    speaker: Speaker | None = None
    target: str = ""
    # It has the benchmark's own form, so it keeps to one region and the predictor's answer stands.
    is_statement: bool = False
    doubts: list[Doubt] = field(default_factory=list)
    empty_rooms: list[Region] = field(default_factory=list)  # named for a thing that they lack
    has_place: bool = False  # something was found that the target is said to be at

    @property
    def graph(self) -> SceneGraph:
        return self.lookup.graph

    def doubt(self, words: str, fallback: str, share: float) -> None:
        if all(words != each.words for each in self.doubts):
            self.doubts.append(Doubt(words, fallback, share))

    @property
    def total_doubt(self) -> float:
        return min(_MOST_DOUBT, 1 - float(np.prod([1 - each.share for each in self.doubts])))

    def of_object(self, thing: GraphObject, weight: float = 1.0) -> Referent:
        rooms = frozenset({thing.region})
        if is_door(thing) and not self.is_statement:
            rooms = self.lookup.rooms_of_doors[thing.id]
        return Referent(weight, thing, self.graph.region_by_id[thing.region], thing, rooms)

    def of_room(self, room: Region, weight: float = 1.0) -> Referent:
        return Referent(weight, room, room, room, frozenset({room.id}))

    def of_speaker(self) -> Referent | None:
        if self.speaker is None:
            return None
        position = self.speaker.position
        point = np.array([*position, 0.0][:3])

        def outside_m(room: Region) -> tuple[float, float]:
            gap_m = float(gaps_m(room, point, is_flat=len(position) == 2))
            return round(gap_m, 1), room.volume

        room = min(self.graph.regions, key=outside_m)
        centre = (position[0], position[1], bottom_m(room) + _BODY_M[2] / 2)
        body = UprightBox(center=centre, size=_BODY_M, heading=self.speaker.heading or 0.0)
        return Referent(1.0, body, room, None, frozenset({room.id}))

    def fronts(self, referent: Referent) -> Angles:
        """The sides from which it is seen."""
        if self.speaker is not None:
            return viewpoints.seen_from(referent.owner or referent.box, self.speaker)
        if referent.thing is not None:
            return viewpoints.facings(referent.thing, referent.room)
        return viewpoints.entrances(referent.room, self.lookup.doors_of(referent.room.id))

    def directions(self, word: str, referent: Referent) -> Angles:
        """Empty for "my left" where the speaker's heading is not known."""
        if referent.owner is not None:
            is_viewed = self.speaker is not None
            return viewpoints.directions(word, self.fronts(referent), is_viewed)
        if self.speaker is None or self.speaker.heading is None:
            return []
        return viewpoints.own_direction(word, self.speaker.heading)
