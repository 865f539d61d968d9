"""How far the camera ends up from where it was."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.questions.blind.cues import log_bin
from scenegauge.questions.checking import Recomputed
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.maps import straight_line
from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task

_FRAMES_APART = (5, 30)
_RANGE_M = (0.2, 10.0)


def interval_cues(survey: Survey, start: int, end: int) -> list[str]:
    """What two frame numbers say by themselves: how far apart they are, and how late each is."""
    return [
        str(log_bin(end - start, 1.4)),
        *(str(8 * frame // len(survey.frames)) for frame in (start, end)),
    ]


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    starts, ends = np.triu_indices(len(survey.frames), _FRAMES_APART[0])
    starts, ends = (
        starts[ends - starts <= _FRAMES_APART[1]],
        ends[ends - starts <= _FRAMES_APART[1]],
    )
    distances_m = np.linalg.norm(
        survey.camera_positions[ends] - survey.camera_positions[starts], axis=1
    )
    sieve = Sieve(len(starts))
    sieve.require(
        (distances_m >= _RANGE_M[0]) & (distances_m <= _RANGE_M[1]), "too_close_or_too_far"
    )

    # A room's size bounds the distance, and shows in how many kinds its other questions name.
    size_cue = f"n{log_bin(1 + len(survey.categories), 1.4)}"

    def draft(row: int) -> Draft:
        frames = [int(starts[row]), int(ends[row])]
        distance_m = float(distances_m[row])
        cues = [*interval_cues(survey, *frames), size_cue]
        return Draft(round(distance_m, 1), distance_m, frames=frames, cues=cues)

    return sieve.draw(rng, budget, draft)


def _check(asked: NamedInRoom) -> RoomAnswer:
    start, end = (frame.world_from_camera for frame in asked.frames)
    distance_m = float(np.linalg.norm(end.translation - start.translation))
    return Recomputed(round(distance_m, 1), distance_m)


def _explain(kept: KeptQuestion) -> str:
    start, end = (kept.survey.frames[frame].world_from_camera for frame in kept.frames)
    distance_m = round(kept.evidence.measure, 1)
    offset = straight_line((end.translation - start.translation) @ start.rotation, distance_m)
    return told(
        f"In the axes of the camera of {kept.frame(0)}, the camera of {kept.frame(1)} is {offset}.",
        f"In a straight line that is {distance_m} m.",
    )


TASK = Task(
    "camera_displacement",
    "How many metres is the camera's position in {end} from its position in {start}? "
    "Measure in a straight line, not along its path.",
    _ask,
    "m",
    "poses",
    published=True,
    check=_check,
    sketch="camera_move",
    explain=_explain,
    paraphrases=(
        "A taut string joins the spots from which {start} and {end} were taken. How many metres long is it?",
        "Estimate the straight-line distance, in metres, between where the camera is in {start} and where it is in "
        "{end}.",
        "Ignore the route that the camera took. How many metres, measured straight, separate its positions in {start} "
        "and {end}?",
        "Give the length in metres of the straight line from the camera's place in {start} to its place in {end}.",
        "Had the camera gone directly from its spot in {start} to its spot in {end}, how many metres would it have "
        "covered?",
        "By {end}, how many metres has the camera ended up from where it was in {start}, as the crow flies?",
        "Compare the viewpoints of {start} and {end}. How many metres apart are they in a straight line, whatever way "
        "the camera went?",
    ),
)
