"""A new kind of answer, with a task that uses it: `python examples/offset_answer.py OUTPUT [--view]`.

The answer is a place on the floor, as [metres to the right, metres ahead].
"""

import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from numpy.random import Generator

import scenegauge
from scenegauge.plugins import (
    AnswerKind,
    Draft,
    MarkingSettings,
    Prompt,
    Question,
    Skip,
    Task,
    answer_kinds,
    plain_answer,
)
from scenegauge.plugins.indoor import Survey, tasks

PAIR = re.compile(r"([-+]?\d*\.?\d+)\s*m?\s*,\s*([-+]?\d*\.?\d+)")


class OffsetKind(AnswerKind):
    def instruction(self, item: Question, prompt: Prompt) -> str:
        return "Reply with two numbers only, as (right, ahead). Left and behind are negative."

    def read(self, item: Question, reply: str, cut_off: bool) -> list[float] | None:
        pairs = set(PAIR.findall(plain_answer(reply).replace("\N{MINUS SIGN}", "-")))
        if cut_off or len(pairs) != 1:
            return None
        return [float(number) for number in pairs.pop()]

    def credit(self, item: Question, reading: list[float], truth: list[float], marking: MarkingSettings) -> float:
        """Full for the exact place, and none for a miss as long as the offset itself."""
        return max(0.0, 1 - math.dist(reading, truth) / math.hypot(*truth))

    def spell(self, item: Question, value: list[float]) -> str:
        return f"({value[0]:g}, {value[1]:g})"


def ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    if len(survey.unique) < 3:
        yield Skip("too_few_objects")
        return
    for _ in range(budget):
        numbers = rng.choice(survey.unique, 3, replace=False).tolist()
        stand, face, target = (complex(*survey.objects[number].box.centre[:2]) for number in numbers)
        if min(abs(face - stand), abs(target - stand)) < 1:
            yield Skip("too_close")
            continue
        facing = (face - stand) / abs(face - stand)
        offset = (target - stand) / facing  # real: ahead; imaginary: to the left
        words = dict(zip(("stand", "face", "target"), map(survey.name, numbers), strict=True))
        yield Draft([round(-offset.imag, 1), round(offset.real, 1)], words=words, objects=numbers)


WORDING = "You stand at the {stand} and face the {face}. How many metres to your right and ahead is the {target}?"
answer_kinds.add("offset", OffsetKind())
tasks.add("object_offset", Task("object_offset", WORDING, ask, kind="offset", sketch="bearings"))

if __name__ == "__main__":
    output = Path(sys.argv[1])
    scenegauge.synth("rooms", output / "rooms", count=2, settings={"steps": 1, "video": False})
    scenegauge.build("indoor", output / "rooms", output / "bench", tasks="object_offset", per_scene=10, workers=1)
    scenegauge.run(output / "bench", "baseline:oracle", output / "run", workers=1)
    print(scenegauge.score(output / "bench", output / "run", workers=1).metrics["score"])
    scenegauge.export(output / "bench", "llava", output / "llava")
    if "--view" in sys.argv:
        scenegauge.view(output / "run")
