"""What each kind of room is given, and in which order."""

import math

import numpy as np

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms import fittings
from scenegauge.procedural.rooms.catalogue import folded_door
from scenegauge.procedural.rooms.groups import Group
from scenegauge.procedural.rooms.pieces import overlaps, size_of
from scenegauge.procedural.rooms.placing import Furnisher
from scenegauge.procedural.rooms.plans import RoomKind
from scenegauge.procedural.rooms.shell import doorways_in

_HINGE_GAP_M = 0.15  # clear of the frame, and of the passage through it
# What a room must have, then what it may have: a chance and the most of each.
_NEEDED: dict[RoomKind, tuple[str, ...]] = {
    "bedroom": ("bed", "window"),
    "living room": ("lounge", "television", "window"),
    "kitchen": ("kitchen_run", "refrigerator"),
    "office": ("workplace", "window"),
    "bathroom": ("bathtub", "toilet", "washstand"),
}
_ANYWHERE = {
    "window": (0.55, 3),
    "plant": (0.6, 4),
    "trash bin": (0.55, 3),
}
# They come late, since nothing tall can then stand before them.
_ON_WALLS = {"picture": (0.7, 4), "clock": (0.45, 1), "shelf": (0.6, 3)}
_OPTIONAL: dict[RoomKind, dict[str, tuple[float, int]]] = {
    "bedroom": {
        "wardrobe": (0.85, 2),
        "shoe_rack": (0.2, 1),
        "coat rack": (0.15, 1),
        "workplace": (0.45, 1),
        "dresser": (0.7, 2),
        "armchair": (0.3, 1),
    }
    | {
        "bookshelf": (0.6, 2),
        "floor lamp": (0.35, 1),
        "guitar": (0.35, 2),
        "suitcase": (0.45, 3),
        "fan": (0.25, 1),
    }
    | {"backpack": (0.4, 2), "mirror": (0.45, 1), "chair": (0.2, 2)},
    "living room": {
        "mattress": (0.12, 1),
        "coat rack": (0.2, 1),
        "shoe_rack": (0.2, 1),
        "dining": (0.4, 1),
        "fireplace": (0.4, 1),
        "piano": (0.3, 1),
        "armchair": (0.75, 3),
    }
    | {
        "bookshelf": (0.9, 3),
        "floor lamp": (0.75, 2),
        "dresser": (0.3, 1),
        "guitar": (0.3, 1),
        "fan": (0.25, 1),
    }
    | {"stool": (0.2, 3), "box": (0.2, 4)},
    "kitchen": {
        "counter": (1, 4),
        "dining": (0.9, 1),
        "window": (1, 2),
        "pantry": (0.7, 2),
        "bookshelf": (0.5, 2),
        "washing machine": (0.45, 1),
    }
    | {
        "stool": (0.4, 4),
        "trash bin": (0.9, 3),
        "box": (0.25, 4),
        "fan": (0.2, 1),
        "radiator": (0.2, 1),
    },
    "office": {
        "coat rack": (0.3, 1),
        "mattress": (0.06, 1),
        "dining": (0.2, 1),
        "workplace": (0.7, 4),
        "whiteboard": (0.8, 2),
        "bookshelf": (0.9, 4),
    }
    | {
        "file cabinet": (0.8, 4),
        "sideboard": (0.45, 1),
        "armchair": (0.3, 2),
        "floor lamp": (0.3, 1),
    }
    | {"backpack": (0.4, 3), "box": (0.35, 5), "fan": (0.35, 1), "chair": (0.3, 4)},
    "bathroom": {
        "washing machine": (0.7, 1),
        "window": (0.75, 1),
        "towel": (0.95, 5),
        "radiator": (0.5, 1),
    }
    | {"stool": (0.5, 1), "trash bin": (0.85, 2), "plant": (0.5, 2)},
}
# Small things, which fill the gaps that are left.
_LOOSE: dict[RoomKind, dict[str, tuple[float, int]]] = {
    "bedroom": {
        "shoes": (0.5, 3),
        "clothes": (0.7, 3),
        "basket": (0.3, 2),
        "heater": (0.15, 1),
        "power strip": (0.25, 2),
        "paper bag": (0.2, 2),
        "notes": (0.3, 1),
    },
    "living room": {
        "shoes": (0.3, 3),
        "clothes": (0.3, 2),
        "basket": (0.3, 2),
        "heater": (0.15, 1),
        "power strip": (0.25, 2),
        "crate": (0.15, 2),
    },
    "kitchen": {
        "paper bag": (0.4, 3),
        "crate": (0.3, 3),
        "bucket": (0.25, 2),
        "basket": (0.2, 1),
        "exhaust fan": (0.2, 1),
        "notes": (0.4, 1),
    },
    "office": {
        "notes": (0.8, 3),
        "power strip": (0.45, 2),
        "crate": (0.25, 3),
        "heater": (0.2, 1),
        "paper bag": (0.2, 2),
    },
    "bathroom": {
        "exhaust fan": (0.55, 1),
        "basket": (0.45, 2),
        "bucket": (0.4, 2),
        "clothes": (0.5, 2),
        "shoes": (0.15, 1),
        "heater": (0.1, 1),
    },
}
# What a fuller room has more of, along the walls that are still bare.
_FILLERS: dict[RoomKind, tuple[str, ...]] = {
    "bedroom": ("bookshelf", "dresser", "shelf", "picture", "notes"),
    "living room": ("bookshelf", "bookshelf", "dresser", "shelf", "picture"),
    "kitchen": ("counter", "counter", "pantry", "shelf", "bookshelf"),
    "office": ("bookshelf", "file cabinet", "shelf", "notes", "box"),
    "bathroom": ("shelf", "shelf", "towel"),
}
# For the middle of a room that is still bare.
_CENTREPIECES: dict[RoomKind, tuple[str, ...]] = {
    "bedroom": ("seating_area",),
    "living room": ("seating_area", "dining"),
    "kitchen": ("dining",),
    "office": ("open_desk", "dining", "open_desk", "seating_area"),
}


def _light(furnisher: Furnisher) -> None:
    for x0, y0, x1, y1 in furnisher.space.rectangles:
        matching = furnisher.style.for_a_set()
        count = max(1, round((x1 - x0) * (y1 - y0) / furnisher.style.between(8, 20)))
        for share in (np.arange(count) + 0.5) / count:
            shape = fittings.ceiling_light(matching())
            group = Group(furnisher.style)
            if x1 - x0 > y1 - y0:
                along_x = share
                along_y = 0.5
            else:
                along_x = 0.5
                along_y = share
            (_, depth, height) = size_of(shape)
            x = x0 + along_x * (x1 - x0)
            y = y0 + along_y * (y1 - y0)
            light = group.add(
                "ceiling light", shape, x, y - depth / 2, furnisher.plan.height_m - height
            )
            if furnisher.space.holds(light.bounds) and not overlaps(
                light.bounds, [p.bounds for p in furnisher.pieces]
            ):
                furnisher.pieces.append(light)


def furnish(furnisher: Furnisher, with_door: bool, clutter: float) -> str | None:
    """Returns the needed group that did not fit, if one did not."""
    needed = _NEEDED[furnisher.space.kind]
    for name in (*needed[:2], *(["door"] if with_door else []), *needed[2:]):
        if not furnisher.place(name, rebuilds=4):
            return name.replace("_", " ")
    own = _OPTIONAL[furnisher.space.kind]
    _hang_inner_doors(furnisher)
    wishes = own | {name: wish for name, wish in _ANYWHERE.items() if name not in own}
    _grant(furnisher, wishes, clutter)
    for name in _CENTREPIECES.get(furnisher.space.kind, ()):
        if furnisher.open_m2() * clutter > 4.5:
            furnisher.place(name, rebuilds=3)
    _grant(furnisher, _LOOSE[furnisher.space.kind] | {"stray": (0.7, 3)} | _ON_WALLS, clutter)
    for _ in range(round(furnisher.style.mess * furnisher.space.area_m2 / 6)):
        furnisher.place(furnisher.style.pick(_FILLERS[furnisher.space.kind]))
    _light(furnisher)
    return None


def _hang_inner_doors(furnisher: Furnisher) -> None:
    """Doors open into the smaller rooms. A wide doorway has none."""
    if furnisher.space is furnisher.plan.spaces[0]:
        return
    for wall in furnisher.space.walls:
        for left, right in doorways_in(wall, furnisher.plan):
            hinges = [(-1, left - _HINGE_GAP_M), (1, right + _HINGE_GAP_M)]
            for side, along in hinges if right - left < 1.15 else ():
                leaf = folded_door(furnisher.style, right - left - 0.04, side)
                if furnisher.try_at(leaf, wall.world_from_wall @ Pose.from_yaw(0, (along, 0, 0))):
                    break


def _grant(furnisher: Furnisher, wishes: dict[str, tuple[float, int]], clutter: float) -> None:
    counts = {
        name: furnisher.style.count(1, most)
        for name, (chance, most) in wishes.items()
        if furnisher.style.chance(chance * clutter)
    }
    # One of each first, so that a small room is still varied.
    for turn in range(math.ceil(5 * clutter)):
        for name, count in counts.items():
            if turn < count * max(clutter, 1) and not furnisher.place(
                name, rebuilds=3 if name == "dining" else 1
            ):
                counts[name] = 0


def add_more(furnisher: Furnisher) -> bool:
    """One more optional group, if any of a few still fits."""
    return any(
        furnisher.place(name)
        for name in furnisher.style.shuffled([*_OPTIONAL[furnisher.space.kind], *_ANYWHERE])[:6]
    )
