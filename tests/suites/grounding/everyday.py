"""Marks a sensor on everyday sentences. Their places are model-labelled.

`development.jsonl` was at hand while the parser was written. `aside.jsonl` was not: keep it so.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.core.notices import collected_warnings
from scenegauge.suites.grounding import LanguageSensor, make_graph
from tests.suites.grounding.helpers import lines

FOLDER = Path(__file__).with_name("sentences")


@dataclass
class Mark:
    text: str
    mass: float  # within a metre of the place, or in the room
    least: float  # the same for the alternative that got least
    warnings: list[str]

    @property
    def is_right(self):
        return self.mass > 0.5 and self.least > 0.15

    @property
    def is_silently_wrong(self):
        return self.mass < 0.2 and not self.warnings


def house(path=FOLDER / "house.json"):
    return make_graph(**json.loads(path.read_text()))


def _hits(points, line, graph):
    """(alternatives, points): whether each point is at each."""
    if "rooms" in line:
        bounds = [graph.regions[room].bounds()[:, :2] for room in line["rooms"]]
        return np.array([((low <= points[:, :2]) & (points[:, :2] <= high)).all(axis=1) for low, high in bounds])
    distances = [np.linalg.norm(points[:, None] - np.array(place), axis=2) for place in line["places"]]
    return np.array([each.min(axis=1) <= 1 for each in distances])


def marks(sensor, graph, path):
    for line in lines(path):
        with collected_warnings() as warnings:
            mixture = sensor.locate(graph, line["text"], line.get("speaker"))
        hits = _hits(mixture.sample(2000, np.random.default_rng(0)), line, graph)
        yield Mark(line["text"], hits.any(axis=0).mean(), hits.mean(axis=1).min(), warnings)


if __name__ == "__main__":
    for name in ("development", "aside"):
        found = list(marks(LanguageSensor(), house(), FOLDER / f"{name}.jsonl"))
        right, wrong, warned = np.sum([(m.is_right, m.is_silently_wrong, bool(m.warnings)) for m in found], axis=0)
        print(f"{name}: {len(found)} sentences, {right} placed, {wrong} wrong in silence, {warned} with a warning")
