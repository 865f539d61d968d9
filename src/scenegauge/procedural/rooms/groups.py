"""Objects that people keep together, such as a bed with its nightstands, laid out in a frame of their own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import CORNER_SIGNS
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms import fittings, furniture, small_objects
from scenegauge.procedural.rooms.parts import Shape
from scenegauge.procedural.rooms.style import Style

Maker = tuple[str, Callable[[Style], Shape]]
LAMP: Maker = "table lamp", small_objects.table_lamp
_VASE = ("vase", small_objects.vase)
_PLANT = ("plant", small_objects.small_plant)
_LAPTOP = ("laptop", small_objects.laptop)
_CUP = ("cup", small_objects.cup)
_BOTTLE = ("bottle", small_objects.bottle)
_BOWL = ("bowl", small_objects.bowl)
_ORNAMENTS = LAMP, _VASE, _PLANT, _BOWL
_APPLIANCES = (
    ("microwave", small_objects.microwave),
    ("kettle", small_objects.kettle),
    ("toaster", small_objects.toaster),
)


def moved_bounds(bounds: FloatArray, pose: Pose) -> FloatArray:
    """(2, 3) least and greatest coordinates of moved bounds."""
    corners = pose.apply(np.where(CORNER_SIGNS < 0, bounds[0], bounds[1]))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def overlaps(bounds: FloatArray, others: Sequence[FloatArray], gap_m: float = 0.0) -> bool:
    if not others:
        return False
    stacked = np.array(others)
    return bool(
        ((bounds[0] < stacked[:, 1] + gap_m - 1e-6) & (stacked[:, 0] < bounds[1] + gap_m - 1e-6))
        .all(axis=1)
        .any()
    )


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    category: str
    shape: Shape
    pose: Pose
    bounds: FloatArray  # (2, 3), in the frame that `pose` leads to
    # What it stands on, unless that is the floor; None too for what hangs.
    support: Shape | None = None

    def moved(self, pose: Pose) -> "Piece":
        return Piece(
            self.category,
            self.shape,
            pose @ self.pose,
            moved_bounds(self.bounds, pose),
            self.support,
        )


def size_of(shape: Shape) -> FloatArray:
    return np.asarray(np.ptp(shape.vertices, axis=0))


@dataclass(slots=True)
class Group:
    """A group that stands against a wall has the wall at y = 0."""

    style: Style
    pieces: list[Piece] = field(default_factory=list)
    free_standing: bool = False
    access_m: float = 0.6  # kept clear in front of it
    hangs: bool = False  # on a wall, where no passage need lead to it

    @property
    def bounds(self) -> FloatArray:
        stacked = np.array([piece.bounds for piece in self.pieces])
        return np.array([stacked[:, 0].min(axis=0), stacked[:, 1].max(axis=0)])

    def add(
        self,
        category: str,
        shape: Shape,
        x: float = 0,
        y: float = 0,
        z: float = 0,
        yaw_rad: float = 0,
    ) -> Piece:
        self.pieces.append(
            piece := _piece(category, shape, Pose.from_yaw(yaw_rad, (x, y, z)), None)
        )
        return piece

    def put_on(
        self, base: Piece, category: str, shape: Shape, x: float, y: float, yaw_rad: float = 0
    ) -> Piece | None:
        """Stand a thing on a piece, with its back at (x, y) of that piece; None if it would overhang or collide."""
        if base.shape.top is None:
            return None
        (x0, x1), (y0, y1), z = base.shape.top
        piece = _piece(category, shape, Pose.from_yaw(yaw_rad, (x, y, z)), base.shape)
        if not (
            np.all(piece.bounds[0, :2] >= (x0, y0)) and np.all(piece.bounds[1, :2] <= (x1, y1))
        ):
            return None
        piece = piece.moved(base.pose)
        others = [
            other.bounds for other in self.pieces if other.shape not in (base.shape, base.support)
        ]
        if overlaps(piece.bounds + np.outer((-1, 1), (0.02, 0.02, 0)), others):
            return None
        self.pieces.append(piece)
        return piece

    def scatter(self, base: Piece, makers: Sequence[Maker]) -> None:
        """Stand things at random places on a piece, as far as there is room."""
        for category, make in makers if base.shape.top else ():
            shape = make(self.style)
            ((x0, x1), (y0, y1), _) = base.shape.top or ((0, 0), (0, 0), 0)
            width, depth, _ = size_of(shape)
            for _ in range(6 if width < x1 - x0 and depth < y1 - y0 else 0):
                x, y = (
                    self.style.between(x0 + width / 2, x1 - width / 2),
                    self.style.between(y0, y1 - depth),
                )
                if self.put_on(base, category, shape, x, y):
                    break

    def some(self, makers: Sequence[Maker], low: int, high: int) -> list[Maker]:
        return [self.style.pick(makers) for _ in range(self.style.count(low, high))]

    def hang_above(self, base: Piece, category: str, shape: Shape) -> None:
        x = float(base.bounds[:, 0].mean())
        top = self.bounds[1, 2]
        self.add(category, shape, x, 0, max(top + self.style.between(0.08, 0.25), 1.05))


def _piece(category: str, shape: Shape, pose: Pose, support: Shape | None) -> Piece:
    vertices = shape.vertices
    return Piece(
        category,
        shape,
        pose,
        moved_bounds(np.array([vertices.min(axis=0), vertices.max(axis=0)]), pose),
        support,
    )


def alone(
    category: str,
    make: Callable[[Style], Shape],
    carries: Sequence[Maker] = (),
    access_m: float = 0.6,
) -> Callable[[Style], Group]:
    def build(style: Style) -> Group:
        group = Group(style, access_m=access_m)
        base = group.add(category, make(style))
        group.scatter(base, group.some(carries, 0, 3) if carries else ())
        return group

    return build


def hung(category: str, make: Callable[[Style], Shape]) -> Callable[[Style], Group]:
    def build(style: Style) -> Group:
        group = Group(style, access_m=0.5, hangs=True)
        shape = make(style)
        if category == "towel":
            centre_m = style.between(1.0, 1.2)
        else:
            centre_m = style.between(1.35, 1.7)
        group.add(category, shape, z=centre_m - size_of(shape)[2] / 2)
        return group

    return build


def bed(style: Style) -> Group:
    group = Group(style, access_m=0.55)
    base = group.add("bed", furniture.bed(style))
    if style.chance(0.5):
        group.hang_above(base, "picture", fittings.picture(style))
    span = (base.shape.top or [(0.0, 0.0)])[0]
    most = 1 + int(span[1] > 0.5) + int(span[1] > 0.75)
    for left, right in furniture.divide(span, style.count(1, most), 0.06):
        group.put_on(
            base,
            "pillow",
            small_objects.pillow(style, min(right - left, style.between(0.45, 0.85))),
            (left + right) / 2,
            0.12,
        )
    for side in style.shuffled([-1, 1])[: style.count(1, 2)]:
        shape = furniture.nightstand(style)
        stand = group.add(
            "nightstand",
            shape,
            side * (base.bounds[1, 0] + size_of(shape)[0] / 2 + style.between(0.04, 0.2)),
        )
        group.scatter(
            stand, [LAMP] if style.chance(0.75) else group.some([_PLANT, _CUP, _VASE], 0, 1)
        )
    return group


def lounge(style: Style) -> Group:
    group = Group(style, access_m=0.5)
    sofa = group.add("sofa", furniture.sofa(style))
    if style.chance(0.6):
        group.hang_above(sofa, "picture", fittings.picture(style))
    group.scatter(sofa, [("cushion", small_objects.cushion)] * style.count(0, 6))
    table = furniture.coffee_table(style)
    front = sofa.bounds[1, 1]
    (width, depth, _) = size_of(table)
    gap = style.between(0.35, 0.55)
    if style.chance(0.65):
        rug = group.add(
            "rug",
            small_objects.rug(style, width + style.between(0.4, 1.3), depth + gap + 0.25),
            0,
            front + 0.08,
        )
        placed = group.put_on(rug, "coffee table", table, 0, gap - 0.08)
    else:
        placed = group.add("coffee table", table, style.between(-0.2, 0.2), front + gap)
    if placed:
        group.scatter(placed, group.some([_VASE, _BOWL, _CUP, _BOTTLE, _LAPTOP], 0, 3))
    return group


def television(style: Style) -> Group:
    group = Group(style)
    stand = group.add("tv stand", furniture.tv_stand(style))
    group.put_on(
        stand, "tv", small_objects.tv(style, min(1.8, size_of(stand.shape)[0] - 0.05)), 0, 0.08
    )
    group.scatter(stand, group.some([_PLANT, _VASE], 0, 1))
    return group


def seating_area(style: Style) -> Group:
    """Armchairs facing each other over a coffee table, in the open floor of a large room."""
    group = Group(style, free_standing=True, access_m=0.4)
    table = furniture.coffee_table(style)
    (width, depth, _) = size_of(table)
    seed = style.count(0, 1 << 30)
    rug = group.add(
        "rug", small_objects.rug(style, width + style.between(0.3, 0.9), depth + 0.3), 0, -0.15
    )
    placed = group.put_on(rug, "coffee table", table, 0, 0.15)
    if placed:
        group.scatter(placed, group.some([_VASE, _BOWL, _CUP, _PLANT], 0, 2))
    for side in (-1, 1)[: style.count(1, 2)]:
        _seat(
            group,
            "armchair",
            furniture.armchair(Style(np.random.default_rng(seed))),
            0,
            depth / 2 + side * (depth / 2 + 0.15),
            side,
        )
    return group


def open_desk(style: Style) -> Group:
    group = workplace(style)
    group.free_standing = True
    group.access_m = 0.45
    return group


def _seat(group: Group, category: str, shape: Shape, x: float, edge_y: float, side: int) -> None:
    """A seat that faces a table's edge, pulled out a little and not quite square to it."""
    style = group.style
    y = edge_y + side * (size_of(shape)[1] + style.between(0.1, 0.2))
    group.add(
        category, shape, x, y, yaw_rad=(math.pi if side > 0 else 0) + style.between(-0.12, 0.12)
    )


def workplace(style: Style) -> Group:
    group = Group(style, access_m=0.35)
    desk = group.add("desk", furniture.desk(style))
    width, depth, _ = size_of(desk.shape)
    if style.chance(0.7):
        most = 1 + int(width > 1.3) + int(width > 1.7)
        for place in furniture.divide((-width / 2, width / 2), style.count(1, most)):
            group.put_on(desk, "monitor", small_objects.monitor(style), sum(place) / 2, 0.06)
        group.put_on(desk, "keyboard", small_objects.keyboard(style), -0.12, depth - 0.25)
    else:
        group.put_on(desk, "laptop", small_objects.laptop(style), -0.12, 0.15)
    group.scatter(desk, group.some([LAMP, _CUP, _PLANT, _BOTTLE], 0, 3))
    category, make = style.pick(
        [("office chair", furniture.office_chair)] * 3 + [("chair", furniture.chair)]
    )
    _seat(group, category, make(style), -0.15, depth, 1)
    return group


def dining(style: Style) -> Group:
    group = Group(style, free_standing=True, access_m=0.3)
    table = group.add("dining table", furniture.dining_table(style))
    (width, depth, _) = size_of(table.shape)
    seed = style.count(0, 1 << 30)
    category, make = style.pick([("chair", furniture.chair)] * 4 + [("stool", furniture.stool)])
    columns = furniture.divide((-width / 2, width / 2), max(1, int(width / 0.58)))
    places = style.shuffled([(sum(column) / 2, side) for column in columns for side in (-1, 1)])
    for x, side in places[: style.count(max(2, len(places) - 3), len(places))]:
        # A set.
        _seat(
            group,
            category,
            make(Style(np.random.default_rng(seed))),
            x,
            depth if side > 0 else 0,
            side,
        )
    group.scatter(table, group.some([style.pick([_CUP, _BOTTLE, _BOWL]), _VASE, _CUP], 1, 6))
    return group


def kitchen_run(style: Style) -> Group:
    group = Group(style, access_m=0.8)
    x = 0.0
    units: list[Maker] = [
        ("sink", fittings.kitchen_sink),
        ("counter", fittings.counter),
        ("stove", fittings.stove),
    ]
    for category, make in units[:: style.pick([1, -1])]:
        width = size_of(shape := make(style))[0]
        unit = group.add(category, shape, x + width / 2)
        x += width + 0.01
        if category == "counter":
            if style.chance(0.8):
                group.add(
                    "wall cabinet",
                    fittings.wall_cabinet(style, width),
                    unit.pose.translation[0],
                    0,
                    style.worktop_m + 0.58,
                )
            group.scatter(
                unit,
                style.shuffled(_APPLIANCES)[: style.count(1, 3)]
                + group.some([_BOTTLE, _CUP, _BOWL], 0, 3),
            )
    return group


def washstand(style: Style) -> Group:
    group = Group(style)
    group.hang_above(group.add("sink", fittings.washbasin(style)), "mirror", fittings.mirror(style))
    return group


def window(style: Style) -> Group:
    group = Group(style, access_m=0.35, hangs=True)
    sill_m = style.between(0.85, 1.05)
    pane = group.add("window", fittings.window(style), z=sill_m)
    if style.chance(0.35):
        group.add("radiator", fittings.radiator(style))
    if style.chance(0.35):
        shape = fittings.curtain(style, pane.bounds[1, 2] - 0.2)
        reach_m = group.bounds[1, 0] + size_of(shape)[0] / 2 + 0.01
        group.add("curtain", shape, style.pick([-1, 1]) * reach_m, 0, 0.25)
    return group


SINGLES: dict[str, Callable[[Style], Group]] = {
    "armchair": alone("armchair", furniture.armchair),
    "backpack": alone("backpack", small_objects.backpack, access_m=0.4),
    "bathtub": alone("bathtub", fittings.bathtub),
    "bookshelf": alone("bookshelf", furniture.bookshelf, _ORNAMENTS),
    "box": alone("cardboard box", small_objects.cardboard_box, access_m=0.4),
    "chair": alone("chair", furniture.chair),
    "clock": hung("clock", fittings.clock),
    "counter": alone("counter", fittings.counter, (*_APPLIANCES, _BOTTLE, _BOWL)),
    "door": alone("door", fittings.door, access_m=0.9),
    "dresser": alone("dresser", furniture.dresser, _ORNAMENTS),
    "fan": alone("fan", small_objects.fan, access_m=0.4),
    "file cabinet": alone(
        "file cabinet", furniture.file_cabinet, (("printer", small_objects.printer), _PLANT)
    ),
    "fireplace": alone("fireplace", furniture.fireplace, (_VASE, _PLANT), 0.8),
    "floor lamp": alone("floor lamp", small_objects.floor_lamp, access_m=0.3),
    "guitar": alone("guitar", small_objects.guitar, access_m=0.4),
    "mirror": hung("mirror", fittings.mirror),
    "piano": alone("piano", furniture.piano, access_m=0.7),
    "picture": hung("picture", fittings.picture),
    "plant": alone("plant", small_objects.floor_plant, access_m=0.3),
    "radiator": alone("radiator", fittings.radiator, access_m=0.4),
    "refrigerator": alone("refrigerator", fittings.refrigerator, access_m=0.8),
    "sideboard": alone(
        "dresser", furniture.dresser, (("printer", small_objects.printer), _PLANT, LAMP)
    ),
    "stool": alone("stool", furniture.stool, access_m=0.4),
    "suitcase": alone("suitcase", small_objects.suitcase, access_m=0.4),
    "toilet": alone("toilet", fittings.toilet),
    "towel": hung("towel", fittings.towel),
    "trash bin": alone("trash bin", small_objects.trash_bin, access_m=0.4),
    "wardrobe": alone("wardrobe", furniture.wardrobe, access_m=0.7),
    "washing machine": alone("washing machine", fittings.washing_machine, (_BOTTLE, _PLANT)),
    "whiteboard": hung("whiteboard", fittings.whiteboard),
}
GROUPS = SINGLES | {
    make.__name__: make
    for make in (
        bed,
        lounge,
        television,
        seating_area,
        workplace,
        open_desk,
        dining,
        kitchen_run,
        washstand,
        window,
    )
}
