"""A task, as an installed plug-in: `pip install ./examples/plugin`, then `build indoor ... --tasks object_top_height`.

Balancing, scoring, reports and the viewer need nothing more.
"""

from collections.abc import Iterator

from numpy.random import Generator

from scenegauge.plugins import Draft, Skip, Task
from scenegauge.plugins.indoor import Survey


def ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    floor_m = min((thing.box.bounds[0][2] for thing in survey.room.objects), default=0.0)
    for number in rng.permutation(survey.unique)[:budget].tolist():
        height_cm = 100 * float(survey.objects[number].box.bounds[1][2] - floor_m)
        if height_cm < 20:
            yield Skip("too_low")
        else:
            yield Draft(round(height_cm), height_cm, {"object": survey.name(number)}, objects=[number])


TASK = Task("object_top_height", "How many centimetres above the floor is the top of the {object}?", ask, unit="cm")
