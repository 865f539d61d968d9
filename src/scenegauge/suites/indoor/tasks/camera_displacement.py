"""How far the camera ends up from where it was."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.questions.blind.cues import log_bin
from scenegauge.questions.checking import Recomputed
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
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

    def draft(row: int) -> Draft:
        frames = [int(starts[row]), int(ends[row])]
        distance_m = float(distances_m[row])
        return Draft(
            round(distance_m, 1), distance_m, frames=frames, cues=interval_cues(survey, *frames)
        )

    return sieve.draw(rng, budget, draft)


def _check(asked: NamedInRoom) -> RoomAnswer:
    start, end = (frame.world_from_camera for frame in asked.frames)
    distance_m = float(np.linalg.norm(end.translation - start.translation))
    return Recomputed(round(distance_m, 1), distance_m)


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
)
