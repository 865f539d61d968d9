"""The sensor on its own, for a robot that has a scene graph and has just heard a sentence."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.jsonio import convert, read_json, to_plain
from scenegauge.core.notices import warn
from scenegauge.core.settings import with_changes
from scenegauge.formats.vla3d.graphs import read_graph_file
from scenegauge.scene.graph import Color, GraphObject, Region, SceneGraph, fitted_region
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.places.viewpoints import Speaker, as_speaker
from scenegauge.suites.grounding.places.zones import gaps_m
from scenegauge.suites.grounding.sensors.base import SensorInput
from scenegauge.suites.grounding.sensors.factory import SensorRequest, make_sensor
from scenegauge.suites.grounding.settings import SensorSettings

__all__ = [
    "GraphObject",
    "LanguageSensor",
    "Mixture",
    "Region",
    "SceneGraph",
    "Speaker",
    "load_graph",
    "make_graph",
]

BoxT = TypeVar("BoxT", GraphObject, Region)
_FIELDS = {
    "objects": ("label", "center", "size", "heading", "color", "region", "id"),
    "regions": ("center", "size", "heading", "name", "id"),
}


def _record(fields: Mapping[str, Any], kind: type[BoxT], number: int) -> BoxT:
    """An unknown field is refused: a misspelt `heading` would leave a box unturned without a word."""
    listing = "regions"
    if kind is GraphObject:
        listing = "objects"
    place = f"entry {number}"
    given = {"id": number, **fields}
    if kind is GraphObject and (color := given.pop("color", None)):
        given["colors"] = [Color(plain_name(str(color)).replace("grey", "gray").rpartition(" ")[2])]
    for name in sorted(given.keys() - set(kind.__struct_fields__)):
        raise InputError(listing, str(unknown_name("field", name, _FIELDS[listing])), place)
    return convert(to_plain(given), kind, listing, place)


def _home(thing: GraphObject, regions: Sequence[Region]) -> int:
    """The region that it is in or nearest to; of several that hold it, the smallest."""

    def outside_m(region: Region) -> float:
        return float(gaps_m(region, np.array(thing.center)))

    return min(regions, key=lambda region: (outside_m(region), region.volume)).id


def make_graph(
    objects: Iterable[Mapping[str, Any]], regions: Iterable[Mapping[str, Any]] = ()
) -> SceneGraph:
    """Each object has `label`, `center` and `size`, and may have `heading`, `color`, `region` and `id`.

    Each region has `center` and `size`, and may have `heading`, `name` and `id`. Ids default to the position in the
    list, and an object's region to the nearest. A region that is not given is drawn round its objects.
    """
    rooms = [_record(fields, Region, number) for number, fields in enumerate(regions)]
    things = []
    for number, fields in enumerate(objects):
        thing = _record(fields, GraphObject, number)
        things.append(
            replace(thing, region=_home(thing, rooms))
            if rooms and "region" not in fields
            else thing
        )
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
    if (
        path.is_file()
        and ".json" in path.suffixes
        and isinstance(raw := read_json(path), dict)
        and "regions" in raw
    ):
        if "objects" in raw:
            return convert(raw, SceneGraph, path)
        return read_graph_file(path, path.parent.name)
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        sources = [
            source
            for _, source in find_sources([path], Path(scratch))
            if scene in (None, source.id)
        ]
        if len(sources) != 1:
            raise InputError(
                path,
                f"holds no scene {scene!r}" if scene else f"holds {len(sources)} scenes; name one",
            )
        return sources[0].load().graph


def _fallback_warning(question: SensorInput) -> str:
    fallbacks = ", ".join(dict.fromkeys(question.fallbacks))
    message = f"{question.text[:80]!r} was answered with a fallback: {fallbacks}"
    if not question.unread:
        return message
    words = ", ".join(repr(words[:80]) for words in question.unread[:12])
    return f"{message}; these words were not understood, or fit nothing in the scene: {words}"


class LanguageSensor:
    """`model` is written as for `scenegauge run`, and `settings` are those of that command."""

    def __init__(self, model: str | os.PathLike[str] = "baseline:prior", **settings: Any) -> None:
        values = with_changes(SensorSettings(), settings)
        if values.proposer == "oracle":
            raise ScenegaugeError(
                "the oracle proposer needs a benchmark's answers; choose rules or llm"
            )
        self._sensor = make_sensor(SensorRequest(ModelSpec.parse(os.fspath(model)), values))

    def locate(self, graph: SceneGraph, sentence: str, speaker: Any = None) -> Mixture:
        """Where the object that `sentence` describes is. The object itself need not be in the graph.

        `speaker` is a `Speaker` or a pose; "left" and "behind" are then as seen from there.
        """
        question = SensorInput(graph, sentence, speaker=as_speaker(speaker))
        mixture, _ = self._sensor.sense(question)
        if question.fallbacks:
            warn(_fallback_warning(question))
        return mixture
