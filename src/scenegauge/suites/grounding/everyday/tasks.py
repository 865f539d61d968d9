"""The everyday tasks by name, and their records for one scene."""

from collections.abc import Callable, Collection, Iterator

from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.everyday import measurements, rewordings
from scenegauge.suites.grounding.everyday.room_facts import RoomFacts, Saying, name_of
from scenegauge.suites.grounding.facts import StatementRecord
from scenegauge.suites.grounding.language.relations import scene_relations
from scenegauge.suites.grounding.sentences.tree import ParsedSentence

EVERYDAY_TASKS: dict[str, Callable[[RoomFacts], Iterator[Saying]]] = {
    "picked_anchor": measurements.picked_anchor,
    "room": rewordings.in_room,
    "either": rewordings.either,
    "negation": rewordings.negation,
    "correction": rewordings.correction,
    "distance": measurements.distance,
    "part": measurements.part,
    "direction": measurements.direction,
    "wording": rewordings.wording,
}


def _record(task: str, saying: Saying, room: RoomFacts) -> StatementRecord:
    return StatementRecord(
        saying.text,
        room.region.id,
        task,
        saying.target.id,
        (saying.anchor.thing.id,) if saying.anchor else (),
        room.ambiguity(saying),
        ParsedSentence(name_of(saying.target), saying.places),
        saying.speaker,
    )


def everyday_records(
    graph: SceneGraph, tasks: Collection[str], near_gap_m: float | None, seed: int
) -> Iterator[StatementRecord]:
    """For those of `tasks` that are everyday ones."""
    chosen = [task for task in EVERYDAY_TASKS if task in tasks]
    if not chosen:
        return
    for key, relations in scene_relations(graph, near_gap_m).items():
        room = RoomFacts(graph, graph.region_by_id[key], relations, seed)
        for task in chosen:
            yield from (_record(task, saying, room) for saying in EVERYDAY_TASKS[task](room))
