"""Which objects of each image get a mark. A photograph and its twin mark the same ones."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.formats.driving.street_episodes import StoredEpisode
from scenegauge.scene.street_graph import Domain, StreetFrame, StreetGraph, View
from scenegauge.suites.driving.frames.episodes import StreetEpisode
from scenegauge.suites.driving.frames.settings import GRAPH_RANGE_M, FrameSettings
from scenegauge.suites.driving.frames.showing import Coverage, Showing


@dataclass(frozen=True, slots=True)
class MarkedFrame:
    """Both images of a pair are asked about through the photograph's graph."""

    number: int
    view: View
    domain: Domain
    graph: StreetGraph
    showings: Mapping[int, Showing]  # by row, for the objects that get a mark
    # Of a pair: row -> the type that the twin draws.
    drawn_types: Mapping[int, str] = field(default_factory=dict)
    # Of a twin: row -> the object's row in the twin's own graph, by which its image is marked.
    own_rows: Mapping[int, int] = field(default_factory=dict)

    def own_row(self, row: int) -> int:
        return self.own_rows.get(row, row)


def _marked(
    frame: StreetFrame, view: View, is_stored: bool, settings: FrameSettings
) -> MarkedFrame:
    graph = frame.graph
    boxes = frame.sights[view].boxes
    coverage = Coverage.of(frame, view)
    rows = [
        row
        for row, node in enumerate(graph.objects)
        if view in node.observing_camera and math.dist(node.pos, graph.ego.pos) <= GRAPH_RANGE_M
    ]
    if is_stored or boxes:
        least = {
            row: settings.min_shown_share * np.prod(box[2:] - box[:2]) for row, box in boxes.items()
        }
        rows = [row for row in rows if coverage.pixels[row] > least.get(row, 0)]
    return MarkedFrame(frame.number, view, frame.domain, graph, coverage.showings(rows))


def marked_frames(episode: StreetEpisode, settings: FrameSettings) -> Iterator[MarkedFrame]:
    is_stored = isinstance(episode.scene, StoredEpisode)
    for frame in episode.frames(settings):
        for view in frame.sights:
            yield _marked(frame, view, is_stored, settings)


def _shared(photo: MarkedFrame, twin: StreetFrame, settings: FrameSettings) -> MarkedFrame:
    """The photograph's marks that the twin shows too, each as plain as it is in the worse of the two."""
    twin_row_of = {node.id: row for row, node in enumerate(twin.graph.objects)}
    ids = {row: photo.graph.objects[row].id for row in photo.showings}
    rows = {row: twin_row_of[name] for row, name in ids.items() if name in twin_row_of}
    in_twin = Coverage.of(twin, photo.view).showings(rows.values())
    rows = {row: own for row, own in rows.items() if in_twin[own].share > settings.min_shown_share}
    return replace(
        photo,
        showings={row: photo.showings[row].at_worst(in_twin[own]) for row, own in rows.items()},
        drawn_types={row: twin.graph.objects[own].type for row, own in rows.items()},
        own_rows=rows,
    )


def paired_frames(
    photographs: StreetEpisode, twin: StreetEpisode, of_twin: bool, settings: FrameSettings
) -> Iterator[MarkedFrame]:
    """One side's images, of those that both sides have."""
    photos = {(each.number, each.view): each for each in marked_frames(photographs, settings)}
    if any(each.domain != "real" for each in photos.values()):
        cause = f"is rendered, so {twin.name} cannot be its twin; rename one of them"
        raise InputError(photographs.name, cause)
    for frame in twin.frames(settings):
        for view in frame.sights:
            if (frame.number, view) not in photos:
                continue
            shared = _shared(photos[frame.number, view], frame, settings)
            if of_twin:
                yield replace(shared, domain=frame.domain)
            else:
                yield replace(shared, own_rows={})
