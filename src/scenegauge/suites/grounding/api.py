"""The sensor on its own, for a robot that has a scene graph and has just heard a sentence."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import convert, read_json, to_plain
from scenegauge.core.notices import warn
from scenegauge.core.settings import with_changes
from scenegauge.formats.vla3d.graphs import read_graph_file
from scenegauge.scene.graph import Color, GraphObject, Region, SceneGraph, fitted_region
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.sensors.base import Question
from scenegauge.suites.grounding.sensors.choice import SensorRequest, make_sensor
from scenegauge.suites.grounding.settings import SensorSettings

__all__ = ["GraphObject", "LanguageSensor", "Mixture", "Region", "SceneGraph", "load_graph", "make_graph"]


def make_graph(objects: Iterable[Mapping[str, Any]], regions: Iterable[Mapping[str, Any]] = ()) -> SceneGraph:
    """Each object has `label`, `center` and `size`, and may have `heading`, `color`, `region` and `id`.

    Each region has `center` and `size`, and may have `heading`, `name` and `id`. Ids default to the position in the
    list. A region that is not given is drawn round its objects.
    """
    things = []
    for number, fields in enumerate(objects):
        colors = {"colors": [Color(fields["color"])]} if fields.get("color") else {}
        things.append(convert(to_plain({"id": number, **colors, **fields}), GraphObject, "objects", f"entry {number}"))
    rooms = [
        convert(to_plain({"id": n, **fields}), Region, "regions", f"entry {n}") for n, fields in enumerate(regions)
    ]
    for key in sorted({thing.region for thing in things} - {room.id for room in rooms}):
        rooms.append(fitted_region([thing for thing in things if thing.region == key], key))
    try:
        return SceneGraph(objects=tuple(things), regions=tuple(rooms))
    except ValueError as error:
        raise ScenegaugeError(str(error)) from None


def load_graph(path: str | os.PathLike[str], scene: str | None = None) -> SceneGraph:
    """A graph file, a VLA-3D scene, or a scan or generated room; `scene` picks one from a folder of several."""
    from scenegauge.suites.grounding.sources import find_sources

    path = Path(path)
    if path.is_file() and ".json" in path.suffixes and isinstance(raw := read_json(path), dict) and "regions" in raw:
        return convert(raw, SceneGraph, path) if "objects" in raw else read_graph_file(path, path.parent.name)
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        sources = [source for _, source in find_sources([path], Path(scratch)) if scene in (None, source.id)]
        if len(sources) != 1:
            raise InputError(path, f"holds no scene {scene!r}" if scene else f"holds {len(sources)} scenes; name one")
        return sources[0].load().graph


class LanguageSensor:
    """`model` is written as for `scenegauge run`, and `settings` are those of that command."""

    def __init__(self, model: str | os.PathLike[str] = "baseline:prior", **settings: Any) -> None:
        values = with_changes(SensorSettings(), settings)
        if values.proposer == "oracle":
            raise ScenegaugeError("the oracle proposer needs a benchmark's answers; choose rules or llm")
        self._sensor = make_sensor(SensorRequest(ModelSpec.parse(os.fspath(model)), values))

    def locate(self, graph: SceneGraph, sentence: str) -> Mixture:
        """Where the object that `sentence` describes is. The object itself need not be in the graph."""
        question = Question(graph, sentence)
        mixture, _ = self._sensor.sense(question)
        if question.fallbacks:
            warn(f"{sentence[:80]!r} was answered with a fallback: {', '.join(dict.fromkeys(question.fallbacks))}")
        return mixture
