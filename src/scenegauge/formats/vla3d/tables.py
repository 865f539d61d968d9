"""The object and region tables."""

from collections.abc import Iterator
from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.tables.csv_table import TableRow, read_table, write_table
from scenegauge.formats.tables.measures import ANGLE, LENGTH, ColumnMeasure
from scenegauge.formats.vla3d.folders import OBJECTS, REGIONS, SceneFolder
from scenegauge.scene.graph import Color, GraphObject, Region, SceneGraph, UprightBox, vector

_BOX = ("cx", "cy", "cz", "xlength", "ylength", "zlength", "heading")
_OBJECT_COLUMNS = (
    *("object_id", "region_id", "raw_label", "nyu_id", "nyu40_id", "nyu_label", "nyu40_label"),
    *(f"object_bbox_{name}" for name in _BOX),
)
_COLOR_PARTS = ("r", "g", "b", "scheme", "scheme_percentage", "scheme_average_dist")
_REGION_COLUMNS = ("region_id", "region_label", *(f"region_bbox_{name}" for name in _BOX))
_NOT_IN_GRAPH = frozenset(
    {"void", "unknown", "nyu40class", "otherprop", "otherfurniture", "otherstructure"}
)
_ABSENT = ("", "_")


def _measures(prefix: str) -> dict[str, ColumnMeasure]:
    return {f"{prefix}_bbox_{name}": ANGLE if name == "heading" else LENGTH for name in _BOX}


def _box(row: TableRow, prefix: str) -> JsonObject:
    values = [row.measured(f"{prefix}_bbox_{name}") for name in _BOX]
    box: JsonObject = {
        "center": vector(values[:3]),
        "size": vector(values[3:6]),
        "heading": values[6],
    }
    try:
        UprightBox(**box)
    except ValueError as error:
        raise row.error(str(error)) from None
    return box


def _colors(row: TableRow) -> Iterator[Color]:
    for k in (1, 2, 3):
        word = row.label(f"object_color_scheme{k}")
        if word not in _ABSENT:
            rgb = vector(row.number(f"object_color_{channel}{k}") for channel in "rgb")
            yield Color(word.lower(), row.number(f"object_color_scheme_percentage{k}"), rgb)


def _objects(path: Path) -> Iterator[GraphObject]:
    for row in read_table(path, _OBJECT_COLUMNS, measures=_measures("object")):
        if row.whole("region_id") == -1 or row.label("nyu_label") in _NOT_IN_GRAPH:
            continue
        nyu_id, nyu40_id = (
            -1 if row.text(name) in _ABSENT else row.whole(name) for name in ("nyu_id", "nyu40_id")
        )
        yield GraphObject(
            id=row.whole("object_id"),
            region=row.whole("region_id"),
            label=row.label("nyu_label") or row.label("raw_label"),
            raw_label=row.label("raw_label"),
            nyu_id=nyu_id,
            nyu40_id=nyu40_id,
            nyu40_label=row.label("nyu40_label"),
            colors=tuple(_colors(row)),
            **_box(row, "object"),
        )


def read_tables(folder: SceneFolder) -> SceneGraph:
    """The graph that the two tables describe, without unlabelled objects and those outside every region."""
    regions = tuple(
        Region(id=row.whole("region_id"), name=row.label("region_label"), **_box(row, "region"))
        for row in read_table(folder.need(REGIONS), _REGION_COLUMNS, measures=_measures("region"))
    )
    rank = {region.id: number for number, region in enumerate(regions)}
    objects = sorted(_objects(folder.need(OBJECTS)), key=lambda thing: rank.get(thing.region, -1))
    try:
        return SceneGraph(id=folder.id, objects=tuple(objects), regions=regions)
    except ValueError as error:
        raise InputError(folder.need(OBJECTS if regions else REGIONS), str(error)) from None


def _object_row(thing: GraphObject) -> list[object]:
    colors = [
        cell
        for color in thing.colors[:3]
        for cell in (*map(round, color.rgb), color.word, color.share, "_")
    ]
    labels = (thing.own_label, thing.nyu_id, thing.nyu40_id, thing.label, thing.nyu40_label)
    box = (*thing.center, *thing.size, thing.heading)
    return [thing.id, thing.region, *labels, *box, "_", *colors, *["_"] * (18 - len(colors))]


def write_tables(folder: SceneFolder, graph: SceneGraph) -> None:
    colors = [f"object_color_{part}{k}" for k in (1, 2, 3) for part in _COLOR_PARTS]
    header = [*_OBJECT_COLUMNS, "object_front_heading", *colors]
    write_table(folder.target(OBJECTS), header, map(_object_row, graph.objects))
    regions = (
        [region.id, region.name, *region.center, *region.size, region.heading]
        for region in graph.regions
    )
    write_table(folder.target(REGIONS), _REGION_COLUMNS, regions)
