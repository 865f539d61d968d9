"""Scene graphs: upright labelled boxes, grouped into regions (rooms), and statements that relate them."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import upright_box

Vector = tuple[float, float, float]
MAX_COORDINATE_M = 1e7
_CORNER_SIGNS = (
    np.array([(x, y, z) for z in (1, -1) for x, y in ((-1, 1), (1, 1), (1, -1), (-1, -1))]) / 2
)
_CATCH_ALL_LABELS = frozenset({"otherprop", "otherfurniture", "otherstructure", ""})


class UprightBox(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Centre and full extents in metres; `heading` turns the box about +z, in radians."""

    center: Vector
    size: Vector
    heading: float = 0.0

    def __post_init__(self) -> None:
        if not all(
            abs(value) <= MAX_COORDINATE_M for value in (*self.center, *self.size, self.heading)
        ):
            raise ValueError(
                f"centre, size and heading must be finite and at most {MAX_COORDINATE_M:g}"
            )
        if min(self.size) < 0:
            raise ValueError("a size is negative")

    @property
    def volume(self) -> float:
        return self.size[0] * self.size[1] * self.size[2]

    def corners(self) -> FloatArray:
        return box_corners([self]).reshape(8, 3)

    def bounds(self) -> FloatArray:
        """(2, 3): the least and greatest corner of the axis-aligned box round this one."""
        corners = self.corners()
        return np.array([corners.min(axis=0), corners.max(axis=0)])


class Color(msgspec.Struct, frozen=True, array_like=True):
    word: str
    share: float = 1.0  # of the object's points
    rgb: Vector = (-1.0, -1.0, -1.0)


class GraphObject(UprightBox, frozen=True, kw_only=True):
    """`label` is the class that sentences name; `raw_label` is the dataset's own word, where it has one."""

    id: int
    label: str
    region: int = 0
    raw_label: str = ""
    nyu_id: int = -1
    nyu40_id: int = -1
    nyu40_label: str = ""
    colors: tuple[Color, ...] = ()  # commonest first

    @property
    def own_label(self) -> str:
        return self.raw_label or self.label

    @property
    def semantic_label(self) -> str:
        """The NYU40 class, unless that is a catch-all."""
        if self.nyu40_label in _CATCH_ALL_LABELS:
            return self.own_label
        return self.nyu40_label


class Region(UprightBox, frozen=True, kw_only=True):
    """A room. A `fitted` one has no outline of its own: its box is drawn round its objects."""

    id: int
    name: str = "room"
    fitted: bool = False


class SceneGraph(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    id: str = "scene"
    objects: tuple[GraphObject, ...]
    regions: tuple[Region, ...]

    def __post_init__(self) -> None:
        if not self.regions:
            raise ValueError("a scene graph needs at least one region")
        for kind, ids in (
            ("object", [o.id for o in self.objects]),
            ("region", [r.id for r in self.regions]),
        ):
            if len(set(ids)) < len(ids):
                raise ValueError(
                    f"two {kind}s have the id {next(i for i in ids if ids.count(i) > 1)}"
                )
        known = {region.id for region in self.regions}
        for thing in self.objects:
            if thing.region not in known:
                raise ValueError(
                    f"object {thing.id} is in region {thing.region}, which is not listed"
                )

    @cached_property
    def object_by_id(self) -> dict[int, GraphObject]:
        return {thing.id: thing for thing in self.objects}

    @cached_property
    def region_by_id(self) -> dict[int, Region]:
        return {region.id: region for region in self.regions}

    @cached_property
    def members(self) -> dict[int, list[GraphObject]]:
        """Region id -> its objects, in graph order."""
        members: dict[int, list[GraphObject]] = {region.id: [] for region in self.regions}
        for thing in self.objects:
            members[thing.region].append(thing)
        return members

    def bounds(self) -> FloatArray:
        """(2, 3): the axis-aligned box round all regions."""
        corners = box_corners(self.regions).reshape(-1, 3)
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def without(self, object_id: int) -> "SceneGraph":
        """The graph with no trace of one object: a box that was drawn round it is drawn again."""
        home = self.object_by_id[object_id].region
        others = [thing for thing in self.members[home] if thing.id != object_id]
        regions = tuple(
            fitted_region(others, region.id, region.name)
            if region.id == home and region.fitted
            else region
            for region in self.regions
        )
        return SceneGraph(
            id=self.id, objects=tuple(o for o in self.objects if o.id != object_id), regions=regions
        )


class Mention(msgspec.Struct, frozen=True, gc=False):
    """An object in a sentence, with the colour or size word that singles it out."""

    id: int
    word: str = ""


class Statement(msgspec.Struct, frozen=True, gc=False):
    """One reading of a sentence such as "the book that is on the big table"."""

    text: str
    region: int
    relation: str
    target: Mention
    anchors: tuple[Mention, ...]


class Relations(msgspec.Struct, frozen=True):
    """What holds within one region."""

    targets: dict[str, dict[int, list[int]]]  # relation -> anchor -> targets
    between: dict[int, list[tuple[int, int]]]  # target -> pairs of anchors


def box_table(boxes: Iterable[UprightBox]) -> FloatArray:
    """(N, 7): centre, size, heading."""
    rows = [(*box.center, *box.size, box.heading) for box in boxes]
    return np.array(rows, np.float64).reshape(-1, 7)


def table_corners(table: FloatArray) -> FloatArray:
    """(N, 8, 3): the top face and then the bottom one, each running (-x +y), (+x +y), (+x -y), (-x -y)."""
    local = table[:, None, 3:6] * _CORNER_SIGNS
    cos = np.cos(table[:, 6:])
    sin = np.sin(table[:, 6:])
    x, y = local[..., 0], local[..., 1]
    return np.asarray(
        np.stack([cos * x - sin * y, sin * x + cos * y, local[..., 2]], axis=-1)
        + table[:, None, :3]
    )


def box_corners(boxes: Iterable[UprightBox]) -> FloatArray:
    return table_corners(box_table(boxes))


def box_round(points: FloatArray) -> UprightBox:
    """The least-area rectangle round (N, 3) points seen from above, with their range of heights."""
    box = upright_box(points)
    return UprightBox(
        center=vector(box.centre),
        size=vector(box.lengths),
        heading=math.atan2(box.axes[0, 1], box.axes[0, 0]),
    )


def fitted_region(objects: Sequence[GraphObject], region_id: int = 0, name: str = "room") -> Region:
    box = box_round(box_corners(objects).reshape(-1, 3) if objects else np.zeros((1, 3)))
    return Region(
        id=region_id, name=name, center=box.center, size=box.size, heading=box.heading, fitted=True
    )


def vector(values: Iterable[float] | FloatArray) -> Vector:
    x, y, z = values
    return float(x), float(y), float(z)
