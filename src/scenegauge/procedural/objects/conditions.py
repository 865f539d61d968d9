"""The views of a sequence, and the pairs of them that make up each split."""

from dataclasses import dataclass
from functools import cache
from itertools import product

LEVELS = 3
DISTANCES = (1.0, 1.25, 1.55, 1.9, 2.4)  # of the camera, for scale_0 to scale_4
# Of scenarios 0 to 3, against scenario 0.
_CHANGES = ("", "illumination", "viewpoint", "illumination-viewpoint")


@dataclass(frozen=True, slots=True, order=True)
class ViewCondition:
    level: int
    scenario: int

    def path(self, sequence: str) -> str:
        deformed = ""
        if self.level:
            deformed = f"_deformed_timestep_{self.level:05d}"
        return f"{sequence}{deformed}/scenario_{self.scenario:03d}/rgba_00000.png"


Plan = dict[str, list[tuple[ViewCondition, ViewCondition]]]


def is_relit(kind: str, scenario: int) -> bool:
    return kind != "scale" and bool(scenario & 1)


def is_moved(scenario: int) -> bool:
    return bool(scenario & 2)


def _name(level: int, change: str) -> str:
    return "-".join(filter(None, [f"deformation_{level}" if level else "", change]))


@cache
def published_plan(kind: str) -> Plan:
    """Split -> every pair of one sequence's views that differ in just the factors that it names."""
    plan: Plan = {}
    levels = range(LEVELS + 1)
    scales = range(len(DISTANCES))
    for level, change in product([*levels[1:], 0], scales if kind == "scale" else range(4)):
        if kind == "scale":
            name = _name(level, f"scale_{change}" if change else "")
            if change:
                scenarios = [(0, change)]
            else:
                scenarios = [(each, each) for each in scales]
        else:
            name = _name(level, _CHANGES[change])
            scenarios = [
                (each, each ^ change) for each in range(4) if level or each < each ^ change
            ]
        if level:
            steps = [(0, level)]
        else:
            steps = [(each, each) for each in levels]
        if name:
            plan[name] = [
                (ViewCondition(start, a), ViewCondition(end, b))
                for start, end in steps
                for a, b in scenarios
            ]
    return plan
