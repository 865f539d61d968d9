"""The floor area."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.questions.checking import NotRecomputable, Recomputed
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.task import Draft, Skip, Survey, Task


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    area_m2 = survey.room.area_m2
    # Nothing is published on a capture without labels, so no rules keep a doubtful area for it.
    is_checked = survey.settings.check_annotations or not survey.room.counts
    if area_m2 is None or not round(area_m2, 1) > 0:
        yield Skip("area_unknown")
    elif survey.room.area_source == "depth" and is_checked:
        yield Skip("area_only_from_depth")  # it takes in glimpses of other rooms
    else:
        yield Draft(round(area_m2, 1), area_m2, evidence={"area_source": survey.room.area_source})


def _check(asked: NamedInRoom) -> RoomAnswer:
    if not asked.room.area_m2:
        raise NotRecomputable("the scene has no area")
    return Recomputed(round(asked.room.area_m2, 1), asked.room.area_m2)


def _scale(kept: KeptQuestion) -> str:
    """From the walk and not from objects, whose corrections must leave this question alone."""
    if not kept.shows_the_walk or len(kept.survey.frames) < 2:
        return ""
    plan = kept.survey.camera_positions[:, :2]
    apart_m = np.linalg.norm(plan[:, None] - plan, axis=-1)
    first, last = sorted(np.unravel_index(apart_m.argmax(), apart_m.shape))
    return (
        f"For scale, frame {first + 1} and frame {last + 1} were taken farthest apart, "
        f"{apart_m.max():.1f} m on the floor plan."
    )


def _explain(kept: KeptQuestion) -> str:
    area = f"{kept.evidence.measure:.1f} square metres"
    return told(_scale(kept), f"The whole floor, with what lies under furniture, covers {area}.")


TASK = Task(
    "room_size_estimation",
    "How many square metres of floor does the space in the video cover? "
    "Include the floor under furniture, and add up the rooms if there are several.",
    _ask,
    "m2",
    published=True,
    check=_check,
    explain=_explain,
    pairs=True,
    paraphrases=(
        "If the whole space in the video were emptied and carpeted, every room of it, how many square metres of "
        "carpet would that take?",
        "Estimate the floor area of the filmed space in square metres. Floor beneath furniture counts, and so does "
        "every room.",
        "What is the total floor area, in square metres, of the room or rooms in the video, including what furniture "
        "stands on?",
        "Give the area of the floor in the video in square metres, furnished parts included and all rooms summed.",
        "The video walks through one or more rooms. How many square metres of floor do they have altogether, free or "
        "under furniture?",
        "On a floor plan of the space shown, with all its rooms and with the furniture taken away, how many square "
        "metres is the floor?",
        "Sum the floor of every room in the video, whether or not furniture covers it. How many square metres is "
        "that?",
    ),
)
