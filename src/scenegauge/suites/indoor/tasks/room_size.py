"""The floor area."""

from collections.abc import Iterator

from numpy.random import Generator

from scenegauge.questions.checking import NotRecomputable, Recomputed
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.task import Draft, Skip, Survey, Task


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    area_m2 = survey.room.area_m2
    if area_m2 is None or not round(area_m2, 1) > 0:
        yield Skip("area_unknown")
    elif survey.room.area_source == "depth" and survey.settings.check_annotations:
        yield Skip("area_only_from_depth")  # it takes in glimpses of other rooms
    else:
        yield Draft(round(area_m2, 1), area_m2, evidence={"area_source": survey.room.area_source})


def _check(asked: NamedInRoom) -> RoomAnswer:
    if not asked.room.area_m2:
        raise NotRecomputable("the scene has no area")
    return Recomputed(round(asked.room.area_m2, 1), asked.room.area_m2)


TASK = Task(
    "room_size_estimation",
    "How many square metres of floor does the space in the video cover? "
    "Include the floor under furniture, and add up the rooms if there are several.",
    _ask,
    "m2",
    published=True,
    check=_check,
)
