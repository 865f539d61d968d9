"""The indoor tasks. A plug-in adds one as a `Task` under the entry point group `scenegauge.indoor_tasks`."""

from typing import cast

from scenegauge.core.registry import Registry
from scenegauge.questions.checking import NotRecomputable
from scenegauge.questions.records import Question
from scenegauge.questions.wording import fields_of
from scenegauge.scene.room import Room
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.survey import Survey
from scenegauge.suites.indoor.task import Task
from scenegauge.suites.indoor.task_names import ALIASES, ON_ROOMS, ON_VIEWS

tasks: Registry[Task[Survey]] = Registry(
    "indoor task",
    "scenegauge.indoor_tasks",
    {name: f"{__name__}.{home}" for name, home in ON_ROOMS.items()}
    | {name: f"scenegauge.suites.indoor.views.{home}" for name, home in ON_VIEWS.items()},
)


def task_named(name: str) -> Task[Survey] | None:
    """By any of its published names; None for an imported or a plug-in's task that is not here."""
    name = ALIASES.get(name, name)
    if name not in tasks:
        return None
    return tasks.get(name)


def names_frames(name: str) -> bool:
    """Whether a task's questions are about particular frames."""
    task = task_named(name)
    if task is None:
        return False
    return task.views or not fields_of(task.template).isdisjoint(("frame", "start", "end"))


def recompute(room: Room, item: Question, evidence: IndoorEvidence) -> RoomAnswer:
    """The answer by its task's independent check."""
    task = task_named(item.task)
    if task is None or task.check is None:
        raise NotRecomputable("its task cannot be worked out from boxes and poses")
    return cast(RoomAnswer, task.check(NamedInRoom(room, item, evidence)))
