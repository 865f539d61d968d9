"""Things that people put down: lamps, plants, electronics, kitchenware and luggage."""

import math

import numpy as np

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.furniture import divide
from scenegauge.procedural.rooms.parts import Finish, Shape, about, facing_front, tilted
from scenegauge.procedural.rooms.style import (
    BLACK,
    BRASS,
    CERAMIC,
    DARK,
    GLASS,
    LINEN,
    STEEL,
    WHITE,
    Style,
)

_ORIGIN = 0.0, 0.0, 0.0


def _shade(shape: Shape, style: Style, z: float, radius_m: float, height_m: float) -> None:
    top_m = radius_m * style.between(0.5, 0.8)
    color = style.pick([(1, 0.9, 0.66), (1, 0.82, 0.55), (0.99, 0.93, 0.78)])
    shape.turned(
        (0, 0, z), [(radius_m, 0), (top_m, height_m)], Finish(color, "stripes", 0.1, glows=True)
    )
    for radius, level in ((radius_m, 0), (top_m, height_m - 0.01)):
        shape.turned(
            (0, 0, z + level),
            [(radius + 0.002, 0), (radius + 0.002, 0.012)],
            Finish((0.55, 0.42, 0.25)),
        )


def table_lamp(style: Style) -> Shape:
    shape = Shape()
    belly = style.between(0.02, 0.075)
    foot = [(0.07, 0), (0.065, 0.015), (0.025, 0.03), (belly, 0.1), (0.015, 0.2), (0.012, 0.3)]
    shape.turned(_ORIGIN, foot, style.pick([BRASS, style.bright(), DARK]), smooth=True)
    _shade(shape, style, 0.26, 0.125, style.between(0.15, 0.22))
    return shape.settled(style.between(0.8, 1.35))


def floor_lamp(style: Style) -> Shape:
    shape = Shape()
    metal = style.pick([BRASS, BLACK])
    height = style.between(0.95, 1.75)
    shape.drum(_ORIGIN, 0.15, 0.03, metal)
    shape.drum(_ORIGIN, 0.018, height + 0.05, metal)
    _shade(shape, style, height, style.between(0.17, 0.25), style.between(0.22, 0.32))
    return shape.settled()


def _plant(style: Style, scale: float) -> Shape:
    shape = Shape()
    pot = style.pick([Finish((0.72, 0.38, 0.24)), CERAMIC, DARK])
    shape.turned(_ORIGIN, [(0.1, 0), (0.145, 0.25), (0.13, 0.25), (0.128, 0.22)], pot)
    shape.drum((0, 0, 0.21), 0.13, 0.01, Finish((0.2, 0.14, 0.09)))
    along = np.linspace(0, 1, 7)
    trunk = style.pick([0, 0.4])
    width = style.between(0.03, 0.06)
    if trunk:
        shape.drum((0, 0, 0.22), 0.016, trunk, Finish((0.35, 0.25, 0.14)))
    for leaf in range(count := style.count(16, 26)):
        rise = leaf / count
        green = style.between(0.38, 0.62)
        reach = (0.3 - 0.2 * rise) * style.between(0.85, 1.1)
        height = (0.5 if trunk else 0.9) * (0.35 + 0.65 * rise)
        z = 0.22 + trunk * rise**0.5 + height * (along - (0.6 - 0.5 * rise) * along**3)
        spine = np.column_stack([0 * along, reach * along**1.4, z])
        half = np.outer(width * np.sin(np.pi * along**1.5) + 0.004, (1, 0, 0))
        with shape.at(Pose.from_yaw(leaf * 2.4)):
            shape.ribbon(spine - half, spine + half, Finish((0.42 * green, green, 0.3 * green)))
    return shape.settled(scale)


def floor_plant(style: Style) -> Shape:
    return _plant(style, style.between(0.7, 1.55))


def small_plant(style: Style) -> Shape:
    return _plant(style, style.between(0.35, 0.55))


def vase(style: Style) -> Shape:
    shape = Shape()
    petals = style.pick([(0.9, 0.2, 0.25), (0.98, 0.8, 0.2), (0.95, 0.55, 0.7)])
    body = [(0.04, 0), (0.075, 0.06), (0.08, 0.12), (0.04, 0.2), (0.028, 0.24), (0.045, 0.28)]
    shape.turned(_ORIGIN, body, style.bright(), smooth=True)
    for stem in range(3):
        tip = 0.06 * math.cos(stem * 2.1), 0.06 * math.sin(stem * 2.1), 0.36 + 0.02 * stem
        shape.rod([(0, 0, 0.22), tip], 0.004, Finish((0.2, 0.45, 0.15)))
        shape.turned(
            tip, [(0, 0), (0.026, 0.015), (0.028, 0.04), (0, 0.05)], Finish(petals), smooth=True
        )
    return shape.settled(style.between(0.6, 1.2))


def pillow(style: Style, width: float) -> Shape:
    shape = Shape()
    with shape.at(tilted(-0.3, 0, 0)):
        shape.soft(
            about(0, width), (0, 0.38), (0, 0.15), style.pick([LINEN, style.patterned()]), 0.09
        )
    return shape.settled()


def cushion(style: Style) -> Shape:
    shape = Shape()
    side = style.between(0.3, 0.46)
    with shape.at(tilted(0.3, 0, 0)):
        shape.soft(
            about(0, side),
            (0, 0.12),
            (0, side),
            style.patterned(),
            0.07,
        )
    return shape.settled()


def rug(style: Style, width: float, depth: float) -> Shape:
    shape = Shape()
    shape.image_on_top(
        about(0, width), (0, depth), 0.012, style.or_own("rug", style.picture("rug"))
    )
    for (x0, x1), (y0, y1) in (
        (about(0, width), (0, 0.01)),
        (about(0, width), (depth - 0.01, depth)),
    ):
        shape.box((x0, x1), (y0, y1), (0, 0.011), LINEN)
    shape.top = about(0, width), (0, depth), 0.012
    return shape


def _screen(width: float, lift_m: float, face: Finish) -> Shape:
    shape = Shape()
    x = about(0, width)
    top = lift_m + width * 0.58
    shape.box(x, (0.08, 0.11), (lift_m, top), BLACK)
    shape.image((x[0] + 0.015, x[1] - 0.015), 0.112, (lift_m + 0.02, top - 0.015), face)
    shape.box((-0.035, 0.035), (0.055, 0.08), (0, lift_m + 0.12), DARK)
    shape.box(about(0, 0.4 * width), (0, 0.19), (0, 0.014), DARK)
    return shape


def tv(style: Style, widest_m: float) -> Shape:
    if style.chance(0.25):
        face = style.picture("photograph", glows=True)
    else:
        face = Finish((0.17, 0.18, 0.2), "glass")
    return _screen(style.between(0.7, widest_m), 0.07, face)


def monitor(style: Style) -> Shape:
    return _screen(
        style.between(0.38, 0.75), style.between(0.1, 0.17), style.picture("desktop", glows=True)
    )


def keyboard(style: Style) -> Shape:
    shape = Shape()
    shape.box((-0.22, 0.22), (0, 0.15), (0, 0.02), DARK)
    shape.image_on_top(
        (-0.21, 0.21),
        (0.008, 0.142),
        0.022,
        Finish(style.pick([(1, 1, 1), (0.5, 0.5, 0.52)]), "keys"),
    )
    return shape.settled(style.between(0.8, 1.25))


def laptop(style: Style) -> Shape:
    shape = Shape()
    x = (-0.17, 0.17)
    shape.box(x, (0, 0.23), (0, 0.016), STEEL)
    shape.image_on_top((-0.15, 0.15), (0.02, 0.14), 0.018, Finish((0.35, 0.35, 0.37), "keys"))
    shape.image_on_top((-0.05, 0.05), (0.155, 0.215), 0.018, STEEL.shaded(0.8))
    with shape.at(tilted(0.25, 0, 0.016)):
        shape.box(x, (-0.008, 0), (0, 0.225), DARK)
        shape.image((-0.16, 0.16), 0.002, (0.015, 0.215), style.picture("desktop", glows=True))
    return shape.settled(style.between(0.8, 1.35))


def printer(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([WHITE.shaded(0.85), DARK])
    shape.soft((-0.2, 0.2), (0.05, 0.33), (0, 0.19), body, 0.02)
    shape.image((-0.14, 0.14), 0.332, (0.04, 0.1), BLACK)
    shape.image((0.09, 0.17), 0.332, (0.125, 0.165), Finish((0.3, 0.7, 0.9), glows=True))
    shape.box((-0.13, 0.13), (0.33, 0.42), (0.035, 0.045), STEEL)
    shape.box((-0.1, 0.1), (0.33, 0.43), (0.045, 0.05), CERAMIC)
    with shape.at(tilted(0.35, 0.09, 0.18)):
        shape.box((-0.13, 0.13), (-0.012, -0.004), (0, 0.11), BLACK)
        shape.box((-0.1, 0.1), (-0.004, 0), (0, 0.17), CERAMIC)
    return shape.settled(style.between(0.8, 1.2))


def microwave(style: Style) -> Shape:
    shape = Shape()
    shape.box((-0.24, 0.24), (0, 0.33), (0, 0.28), style.appliance())
    shape.image((-0.1, 0.22), 0.332, (0.035, 0.245), GLASS)
    shape.box((-0.128, -0.112), (0.33, 0.36), (0.04, 0.24), DARK)
    shape.image((-0.225, -0.145), 0.332, (0.2, 0.245), Finish((0.2, 0.8, 0.4), glows=True))
    shape.image((-0.225, -0.145), 0.332, (0.04, 0.18), Finish((0.5, 0.5, 0.5), "tiles"))
    return shape.settled(style.between(0.8, 1.35))


def kettle(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([STEEL, style.bright()])
    shape.turned(
        _ORIGIN,
        [(0.095, 0), (0.1, 0.04), (0.085, 0.11), (0.05, 0.15), (0, 0.16)],
        body,
        smooth=True,
    )
    shape.drum((0, 0, 0.155), 0.014, 0.025, BLACK)
    shape.rod([(0.08, 0, 0.06), (0.13, 0, 0.1), (0.16, 0, 0.155)], 0.015, body)
    shape.rod(
        [(0.075 * math.cos(t), 0, 0.13 + 0.12 * math.sin(t)) for t in np.linspace(0, math.pi, 7)],
        0.009,
        BLACK,
    )
    return shape.settled(style.between(0.8, 1.2))


def toaster(style: Style) -> Shape:
    shape = Shape()
    shape.soft((-0.14, 0.14), (0, 0.17), (0, 0.17), style.pick([STEEL, style.bright()]), 0.03)
    for slot in (0.055, 0.115):
        shape.box((-0.1, 0.1), about(slot, 0.034), (0.16, 0.172), BLACK)
        shape.soft(
            (-0.065, 0.065), about(slot, 0.016), (0.14, 0.235), Finish((0.85, 0.62, 0.3)), 0.02
        )
    shape.box((0.14, 0.17), (0.065, 0.105), (0.11, 0.125), BLACK)
    return shape.settled(style.between(0.8, 1.2))


def bowl(style: Style) -> Shape:
    shape = Shape()
    profile = [(0.05, 0), (0.1, 0.03), (0.13, 0.085), (0.122, 0.085), (0.09, 0.035), (0, 0.015)]
    shape.turned(_ORIGIN, profile, style.bright(), smooth=True)
    return shape.settled(style.between(0.6, 1.25))


def cup(style: Style) -> Shape:
    shape = Shape()
    glaze = style.pick([CERAMIC, style.bright()])
    shape.turned(_ORIGIN, [(0.04, 0), (0.047, 0.11), (0.04, 0.11), (0.039, 0.09)], glaze)
    shape.drum((0, 0, 0.085), 0.04, 0.005, Finish((0.25, 0.14, 0.07)))
    shape.rod(
        [
            (0.042 + 0.035 * math.sin(t), 0, 0.057 + 0.033 * math.cos(t))
            for t in np.linspace(0, math.pi, 5)
        ],
        0.007,
        glaze,
    )
    return shape.settled(style.between(0.8, 1.25))


def bottle(style: Style) -> Shape:
    shape = Shape()
    glass = Finish(style.pick([(0.1, 0.35, 0.15), (0.4, 0.2, 0.08), (0.3, 0.55, 0.8)]))
    shape.turned(
        _ORIGIN,
        [(0.04, 0), (0.04, 0.17), (0.033, 0.2), (0.014, 0.23), (0.014, 0.28)],
        glass,
        smooth=True,
    )
    shape.turned(_ORIGIN, [(0.0415, 0.05), (0.0415, 0.14)], LINEN)
    shape.drum((0, 0, 0.28), 0.016, 0.025, style.bright())
    return shape.settled(style.between(0.7, 1.15))


def trash_bin(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([STEEL, DARK, WHITE, style.bright()])
    radius = style.between(0.13, 0.2)
    height = style.between(0.3, 0.8)
    if style.chance(0.4):
        tub = [
            (0.75 * radius, 0),
            (radius, height),
            (0.94 * radius, height),
            (0.7 * radius, 0.03),
            (0, 0.03),
        ]
        shape.turned(_ORIGIN, tub, body, 0.8)
        liner = [(radius, height - 0.07), (radius + 0.006, height + 0.004), (0.92 * radius, height)]
        shape.turned(_ORIGIN, liner, Finish(style.pick([BLACK, WHITE]).color, "creases", 0.2), 0.8)
        return shape.settled()
    shape.drum(_ORIGIN, 0.88 * radius, 0.04, BLACK)
    shape.turned(
        _ORIGIN,
        [(0.85 * radius, 0.04), (0.93 * radius, height / 2), (radius, height)],
        body,
        smooth=True,
    )
    shape.turned((0, 0, height), [(radius + 0.006, -0.025), (radius + 0.006, 0)], BLACK)
    shape.turned(
        (0, 0, height), [(radius + 0.006, 0), (0.7 * radius, 0.035), (0, 0.05)], body, smooth=True
    )
    shape.box((-0.045, 0.045), (0.8 * radius, radius + 0.04), (0.015, 0.035), BLACK)
    return shape.settled()


def guitar(style: Style) -> Shape:
    shape = Shape()
    body = Finish(style.pick([(0.9, 0.65, 0.3), (0.7, 0.28, 0.12)]), "wood")
    with shape.at(tilted(0.16, 0, 0)):
        with shape.at(facing_front(0, 0, 0)):
            shape.drum((0, -0.19, 0), 0.19, 0.09, body)
            shape.drum((0, -0.42, 0), 0.14, 0.089, body)
            shape.drum((0, -0.37, 0.089), 0.05, 0.004, BLACK)
        shape.box((-0.07, 0.07), (0.09, 0.1), (0.15, 0.175), BLACK)
        shape.box((-0.027, 0.027), (0.07, 0.098), (0.43, 0.9), Finish((0.25, 0.15, 0.1)))
        shape.box((-0.04, 0.04), (0.065, 0.09), (0.9, 1.04), body.shaded(0.7))
        for string in (-0.014, 0, 0.014):
            shape.image(about(string, 0.004), 0.102, (0.16, 0.95), LINEN)
    return shape.settled(style.between(0.75, 1.2))


def suitcase(style: Style) -> Shape:
    shape = Shape()
    shell = style.bright()
    top = style.between(0.75, 1.0)
    shape.soft((-0.21, 0.21), (0, 0.24), (0.05, 0.64), shell, 0.045)
    for rib in divide((-0.16, 0.16), 4, 0.055):
        shape.box(rib, (0.235, 0.246), (0.13, 0.56), shell.shaded(0.7))
    shape.legs((-0.19, 0.19), (0.02, 0.22), 0.06, 0.045, BLACK)
    for side in (-0.08, 0.08):
        shape.rod([(side, 0.05, 0.62), (side, 0.05, top)], 0.01, STEEL)
    shape.box((-0.095, 0.095), (0.035, 0.065), (top, top + 0.03), BLACK)
    return shape.settled(style.between(0.75, 1.25))


def backpack(style: Style) -> Shape:
    shape = Shape()
    cloth = Finish(style.cloth_color(), "creases", 0.4)
    shape.soft((-0.16, 0.16), (0.05, 0.24), (0, 0.45), cloth, 0.09)
    shape.soft((-0.12, 0.12), (0.2, 0.3), (0.04, 0.24), cloth.shaded(0.72), 0.035)
    shape.box((-0.09, 0.09), (0.295, 0.302), (0.185, 0.195), LINEN)
    shape.rod(
        [(-0.04, 0.11, 0.44), (-0.03, 0.11, 0.5), (0.03, 0.11, 0.5), (0.04, 0.11, 0.44)],
        0.008,
        BLACK,
    )
    for side in (-1, 1):
        shape.rod(
            [
                (side * 0.07, 0.07, 0.4),
                (side * 0.19, 0.02, 0.3),
                (side * 0.2, 0.03, 0.15),
                (side * 0.13, 0.08, 0.05),
            ],
            0.015,
            BLACK,
        )
    return shape.settled(style.between(0.75, 1.2))


def fan(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([WHITE, DARK])
    height = style.between(0.6, 1.25)
    shape.drum(_ORIGIN, 0.18, 0.04, body, 0.14)
    shape.drum(_ORIGIN, 0.02, height, body)
    with shape.at(facing_front(0, -0.06, height)):
        shape.drum(_ORIGIN, 0.06, 0.17, body, 0.04)
        ring = [
            (0.23 * math.cos(t), 0.23 * math.sin(t), 0.13) for t in np.linspace(0, math.tau, 17)
        ]
        shape.rod(ring, 0.009, body)
        for point in ring[:-1:2]:
            shape.rod([(0, 0, 0.175), point], 0.003, body)
        for blade in range(3):
            with shape.at(Pose.from_yaw(blade * math.tau / 3)):
                shape.turned(
                    (0.115, 0, 0.12),
                    [(0, 0), (0.1, 0.003), (0, 0.006)],
                    Finish((0.35, 0.6, 0.85)),
                    0.62,
                )
    return shape.settled()


def cardboard_box(style: Style) -> Shape:
    shape = Shape()
    card = Finish((0.72, 0.55, 0.35), "plaster")
    x = about(0, style.between(0.3, 0.75))
    depth = style.between(0.28, 0.5)
    height = style.between(0.22, 0.55)
    shape.box(x, (0, depth), (0, height), card)
    shape.box(
        (-0.03, 0.03), (-0.002, depth + 0.002), (0.6 * height, height + 0.002), card.shaded(0.65)
    )
    shape.image((x[0] + 0.03, x[0] + 0.11), depth + 0.002, (0.2 * height, 0.45 * height), WHITE)
    return shape.settled()
