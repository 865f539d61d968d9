"""The groups that rooms are furnished with, such as a bed with its nightstands."""

import math
from collections.abc import Callable, Sequence

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms import belongings, clutter, fittings, furniture, small_objects
from scenegauge.procedural.rooms.groups import STRAYS, Group, Maker
from scenegauge.procedural.rooms.parts import Shape, Span
from scenegauge.procedural.rooms.pieces import Piece, size_of
from scenegauge.procedural.rooms.plans import DOORWAY_HEIGHT_M
from scenegauge.procedural.rooms.style import Style

LAMP: Maker = "table lamp", small_objects.table_lamp
_VASE = ("vase", small_objects.vase)
_PLANT = ("plant", small_objects.small_plant)
_LAPTOP = ("laptop", small_objects.laptop)
_CUP = ("cup", small_objects.cup)
_BOTTLE = ("bottle", small_objects.bottle)
_BOWL = ("bowl", small_objects.bowl)
_TELEPHONE = ("telephone", belongings.telephone)
_HEADPHONES = ("headphones", belongings.headphones)
_SHOES = ("pair of shoes", belongings.shoes)
_BLANKET = ("blanket", belongings.blanket)
_COOKWARE = ("cutting board", belongings.cutting_board), ("pan", belongings.pan)
_ORNAMENTS = _TELEPHONE, LAMP, _VASE, _PLANT, _BOWL
_APPLIANCES = (
    ("microwave", small_objects.microwave),
    ("kettle", small_objects.kettle),
    ("toaster", small_objects.toaster),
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
        if carries:
            group.scatter(base, group.some(carries, 0, 3))
            group.litter(base)
        return group

    return build


def dropped(
    category: str, make: Callable[[Style], Shape], skew_rad: float = 0.7
) -> Callable[[Style], Group]:
    """A loose thing near a wall, and not square to it."""

    def build(style: Style) -> Group:
        group = Group(style, access_m=0.25)
        piece = group.add(category, make(style), yaw_rad=style.between(-skew_rad, skew_rad))
        gap_m = style.between(0, 0.15) - piece.bounds[0, 1]
        group.pieces = [piece.moved(Pose.from_yaw(0, (0, gap_m, 0)))]
        return group

    return build


def stray(style: Style) -> Group:
    return dropped(*style.pick(STRAYS))(style)


def hung(
    category: str, make: Callable[[Style], Shape], height_m: Span = (1.05, 1.9)
) -> Callable[[Style], Group]:
    def build(style: Style) -> Group:
        group = Group(style, access_m=0.5, hangs=True)
        shape = make(style)
        piece = group.add(category, shape, z=style.between(*height_m) - size_of(shape)[2] / 2)
        group.litter(piece, clutter.ON_WORKTOPS, per_m2=30)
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
            stand,
            [LAMP] if style.chance(0.75) else group.some([_PLANT, _CUP, _VASE, _TELEPHONE], 0, 1),
        )
        group.litter(stand)
    return group


def lounge(style: Style) -> Group:
    group = Group(style, access_m=0.5)
    sofa = group.add("sofa", furniture.sofa(style))
    if style.chance(0.6):
        group.hang_above(sofa, "picture", fittings.picture(style))
    group.scatter(
        sofa,
        [_BLANKET] * style.count(0, 1) + [("cushion", small_objects.cushion)] * style.count(0, 6),
    )
    group.litter(sofa, clutter.ON_SOFT)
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
        group.scatter(placed, group.some([_VASE, _BOWL, _CUP, _BOTTLE, _LAPTOP, _HEADPHONES], 0, 3))
        group.litter(placed)
    return group


def television(style: Style) -> Group:
    group = Group(style)
    stand = group.add("tv stand", furniture.tv_stand(style))
    group.put_on(
        stand, "tv", small_objects.tv(style, min(1.8, size_of(stand.shape)[0] - 0.05)), 0, 0.08
    )
    group.scatter(stand, group.some([_PLANT, _VASE], 0, 1))
    group.litter(stand)
    return group


def seating_area(style: Style) -> Group:
    """Armchairs facing each other over a coffee table, in the open floor of a large room."""
    group = Group(style, free_standing=True, access_m=0.4)
    table = furniture.coffee_table(style)
    (width, depth, _) = size_of(table)
    matching = style.for_a_set()
    rug = group.add(
        "rug", small_objects.rug(style, width + style.between(0.3, 0.9), depth + 0.3), 0, -0.15
    )
    placed = group.put_on(rug, "coffee table", table, 0, 0.15)
    if placed:
        group.scatter(placed, group.some([_VASE, _BOWL, _CUP, _PLANT], 0, 2))
        group.litter(placed)
    for side in (-1, 1)[: style.count(1, 2)]:
        _seat(
            group,
            "armchair",
            furniture.armchair(matching()),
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
        group.put_on(desk, "computer mouse", belongings.computer_mouse(style), 0.27, depth - 0.24)
        if style.chance(0.6):
            tower = belongings.computer_tower(style)
            group.add("computer tower", tower, width / 2 + size_of(tower)[0] / 2 + 0.03, 0.05)
    else:
        group.put_on(desk, "laptop", small_objects.laptop(style), -0.12, 0.15)
    group.scatter(
        desk,
        [_TELEPHONE] * style.count(0, 1)
        + group.some([LAMP, _CUP, _PLANT, _BOTTLE, _HEADPHONES], 0, 3),
    )
    group.litter(desk)
    category, make = style.pick(
        [("office chair", furniture.office_chair)] * 3 + [("chair", furniture.chair)]
    )
    _seat(group, category, make(style), -0.15, depth, 1)
    return group


def dining(style: Style) -> Group:
    group = Group(style, free_standing=True, access_m=0.3)
    table = group.add("dining table", furniture.dining_table(style))
    (width, depth, _) = size_of(table.shape)
    matching = style.for_a_set()
    category, make = style.pick([("chair", furniture.chair)] * 4 + [("stool", furniture.stool)])
    columns = furniture.divide((-width / 2, width / 2), max(1, int(width / 0.58)))
    places = style.shuffled([(sum(column) / 2, side) for column in columns for side in (-1, 1)])
    for x, side in places[: style.count(max(2, len(places) - 3), len(places))]:
        _seat(
            group,
            category,
            make(matching()),
            x,
            depth if side > 0 else 0,
            side,
        )
    group.scatter(table, group.some([style.pick([_CUP, _BOTTLE, _BOWL]), _VASE, _CUP], 1, 6))
    group.litter(table)
    return group


def _stock(group: Group, unit: Piece, things: Sequence[Maker]) -> None:
    """Hang a cabinet over a kitchen unit, and fill its worktop."""
    style = group.style
    if style.chance(0.8):
        cabinet = fittings.wall_cabinet(style, size_of(unit.shape)[0])
        group.add("wall cabinet", cabinet, unit.pose.translation[0], 0, style.worktop_m + 0.5)
    group.scatter(unit, things)
    group.litter(unit, clutter.ON_WORKTOPS, per_m2=16)


def kitchen_run(style: Style) -> Group:
    group = Group(style, access_m=0.8)
    units: list[Maker] = [("sink", fittings.kitchen_sink)]
    if style.chance(0.55):
        units.append(("dishwasher", fittings.dishwasher))
    units.append(("counter", fittings.counter))
    # A stove holds an oven too, so a question could not name either if a kitchen had both.
    units.append(style.pick([("stove", fittings.stove)] * 3 + [("oven", fittings.oven)]))
    x = 0.0
    for category, make in units[:: style.pick([1, -1])]:
        width = size_of(shape := make(style))[0]
        unit = group.add(category, shape, x + width / 2)
        x += width + 0.01
        if category == "counter":
            appliances = style.shuffled(_APPLIANCES)[: style.count(1, 3)]
            _stock(group, unit, appliances + group.some([_BOTTLE, _CUP, _BOWL], 0, 3))
        elif category in ("dishwasher", "oven"):
            _stock(group, unit, group.some(_COOKWARE, 0, 1))
        elif category == "stove" and style.chance(0.6):
            hood = fittings.range_hood(style, width)
            group.add("range hood", hood, unit.pose.translation[0], 0, style.worktop_m + 0.65)
    return group


def counter(style: Style) -> Group:
    group = Group(style)
    unit = group.add("counter", fittings.counter(style))
    _stock(group, unit, group.some([*_APPLIANCES, *_COOKWARE, _BOTTLE, _BOWL], 0, 3))
    return group


def shoe_rack(style: Style) -> Group:
    group = Group(style, access_m=0.4)
    group.scatter(group.add("shoe rack", belongings.shoe_rack(style)), [_SHOES] * style.count(1, 3))
    return group


def door(style: Style) -> Group:
    """The way in, which is shut or stands open."""
    if style.chance(0.6):
        return alone("door", fittings.door, access_m=0.9)(style)
    group = Group(style, access_m=0.3)
    width = style.between(0.7, 0.95)
    height = style.between(1.82, 2.15)
    group.add("doorframe", fittings.doorframe(width + 0.15, height + 0.08))
    leaf = fittings.door_leaf(style, width, height)
    group.add("door", leaf, -width / 2, 0.075, yaw_rad=style.between(0.5, 1.65))
    return group


def folded_door(style: Style, width: float, side: int) -> Group:
    """The leaf of a doorway, swung back towards the wall. Its hinge is at x = 0, and it lies on that `side`."""
    group = Group(style, access_m=0.3)
    leaf = fittings.door_leaf(style, width, DOORWAY_HEIGHT_M - 0.03)
    swing_rad = style.between(0.12, 0.6)
    group.add("door", leaf, 0, 0.09, yaw_rad=swing_rad if side > 0 else math.pi - swing_rad)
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
    matching = style.for_a_set()
    edge_m = group.bounds[1, 0] + 0.01
    for side in style.pick([(), (), (-1,), (1,), (-1, 1)]):
        shape = fittings.curtain(matching(), pane.bounds[1, 2] - 0.05)
        group.add("curtain", shape, side * (edge_m + size_of(shape)[0] / 2), 0, 0.1)
    return group


SINGLES: dict[str, Callable[[Style], Group]] = {
    "armchair": alone("armchair", furniture.armchair),
    "backpack": dropped("backpack", small_objects.backpack),
    "basket": dropped("basket", belongings.basket),
    "bucket": dropped("bucket", belongings.bucket),
    "clothes": dropped(clutter.CLUTTER, clutter.clothes),
    "coat rack": alone("coat rack", belongings.coat_rack, access_m=0.3),
    "crate": dropped("crate", belongings.crate, 0.3),
    "exhaust fan": hung("exhaust fan", fittings.exhaust_fan, (1.85, 2.15)),
    "heater": dropped("heater", belongings.heater, 0.4),
    "mattress": alone("mattress", belongings.mattress, access_m=0.3),
    "notes": hung(clutter.CLUTTER, clutter.notes),
    "pantry": alone("pantry cabinet", fittings.pantry_cabinet),
    "paper bag": dropped("paper bag", belongings.paper_bag),
    "power strip": dropped("power strip", belongings.power_strip),
    "shelf": hung("shelf", furniture.shelf, (0.7, 1.75)),
    "shoes": dropped(*_SHOES),
    "bathtub": alone("bathtub", fittings.bathtub),
    "bookshelf": alone("bookshelf", furniture.bookshelf, _ORNAMENTS),
    "box": dropped("cardboard box", small_objects.cardboard_box, 0.4),
    "chair": dropped("chair", furniture.chair, 0.5),
    "clock": hung("clock", fittings.clock),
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
    "suitcase": dropped("suitcase", small_objects.suitcase, 0.4),
    "toilet": alone("toilet", fittings.toilet),
    "towel": hung("towel", fittings.towel, (0.75, 1.45)),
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
        counter,
        door,
        shoe_rack,
        stray,
        washstand,
        window,
    )
}
