"""What people leave about a home or an office."""

import math

import numpy as np

from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.furniture import divide
from scenegauge.procedural.rooms.parts import Finish, Point, Shape, about, facing_front, tilted
from scenegauge.procedural.rooms.style import BLACK, DARK, LINEN, STEEL, WHITE, Style

_ORIGIN = 0.0, 0.0, 0.0


def _arch(half_width_m: float, y: float, z: float, height_m: float) -> list[Point]:
    turns = np.linspace(0, math.pi, 7)
    return [(half_width_m * math.cos(turn), y, z + height_m * math.sin(turn)) for turn in turns]


def telephone(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([DARK, DARK, WHITE.shaded(0.85)])
    shape.box((-0.09, 0.09), (0, 0.09), (0, 0.05), body)
    with shape.at(tilted(-0.35, 0, 0.07)):
        shape.box((-0.11, 0.11), (0, 0.19), (0, 0.025), body)
        shape.image_on_top((-0.09, 0.02), (0.015, 0.06), 0.027, Finish((0.6, 0.72, 0.62)))
        for column in divide((-0.09, 0.02), 3, 0.012):
            for row in divide((0.075, 0.18), 4, 0.009):
                shape.image_on_top(column, row, 0.028, STEEL)
        shape.soft((0.05, 0.095), (-0.01, 0.2), (0.045, 0.07), body.shaded(0.7), 0.012)
        for end in ((-0.012, 0.045), (0.145, 0.202)):
            shape.box((0.045, 0.1), end, (0.025, 0.055), body.shaded(0.7))
    cord = [(0.07, 0.21, 0.04), (0.12, 0.23, 0.008), (0.15, 0.14, 0.008), (0.1, 0.07, 0.02)]
    shape.rod(cord, 0.006, BLACK)
    return shape.settled(style.between(0.85, 1.35))


def computer_tower(style: Style) -> Shape:
    shape = Shape()
    case = style.pick([BLACK.shaded(1.6), DARK, WHITE.shaded(0.8)])
    shape.box((-0.1, 0.1), (0, 0.42), (0, 0.43), case)
    for bay in divide((0.31, 0.41), 2, 0.008):
        shape.image((-0.08, 0.08), 0.422, bay, STEEL.shaded(0.6))
    for slot in divide((0.03, 0.18), 6, 0.012):
        shape.image((-0.075, 0.075), 0.422, slot, STEEL.shaded(0.45))
    with shape.at(facing_front(0, 0.42, 0.25)):
        shape.drum(_ORIGIN, 0.016, 0.005, Finish((0.3, 0.6, 1.0), glows=True))
    return shape.settled(style.between(0.8, 1.3))


def computer_mouse(style: Style) -> Shape:
    shape = Shape()
    shell = [(0.033, 0), (0.032, 0.015), (0.022, 0.03), (0, 0.037)]
    shape.turned(_ORIGIN, shell, style.pick([BLACK, DARK, WHITE]), 1.7, smooth=True)
    shape.box((-0.004, 0.004), (-0.04, -0.02), (0.02, 0.036), STEEL)
    return shape.settled(style.between(0.85, 1.3))


def headphones(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([DARK, BLACK, style.bright()])
    band = [(x, z, 0.03) for x, _, z in _arch(0.08, 0, 0, -0.13)]
    shape.rod(band, 0.011, body)
    for side in (-1, 1):
        shape.soft(about(side * 0.06, 0.05), (-0.01, 0.085), (0, 0.075), body, 0.024)
    return shape.settled(style.between(0.9, 1.3))


def power_strip(style: Style) -> Shape:
    shape = Shape()
    x = about(0, style.between(0.25, 0.48))
    shape.box(x, (0, 0.065), (0, 0.04), WHITE)
    for socket in divide((x[0] + 0.05, x[1]), round((x[1] - x[0]) / 0.075)):
        shape.drum((sum(socket) / 2, 0.0325, 0.04), 0.02, 0.002, DARK)
    shape.box((x[0] + 0.012, x[0] + 0.035), (0.018, 0.047), (0.04, 0.046), Finish((0.9, 0.15, 0.1)))
    shape.rod(
        [(x[0], 0.03, 0.02), (x[0] - 0.06, 0.03, 0.008), (x[0] - 0.09, 0, 0.008)], 0.005, BLACK
    )
    return shape.settled()


def _add_shoes(shape: Shape, style: Style) -> None:
    upper = style.pick([DARK, BLACK, style.wood().shaded(0.6), style.fabric()])
    sole = style.pick([WHITE, BLACK])
    heel_m = style.between(0.085, 0.14)
    for side in (-1, 1):
        pose = Pose.from_yaw(style.between(-0.12, 0.12), (side * 0.06, style.between(0, 0.03), 0))
        with shape.at(pose):
            shape.turned((0, 0.135, 0), [(0.048, 0), (0.048, 0.022), (0, 0.022)], sole, 2.9)
            toe = [(0.046, 0.02), (0.042, 0.045), (0.025, 0.065), (0, 0.07)]
            shape.turned((0, 0.15, 0), toe, upper, 2.6, smooth=True)
            shape.turned((0, 0.065, 0), [(0.042, 0.02), (0.035, heel_m)], upper, 1.5)
            shape.turned((0, 0.065, 0), [(0.036, heel_m - 0.012), (0, heel_m - 0.012)], BLACK, 1.5)
            for lace in (0.135, 0.155, 0.175):
                shape.box((-0.018, 0.018), about(lace, 0.006), (0.06, 0.073), LINEN)


def shoes(style: Style) -> Shape:
    shape = Shape()
    _add_shoes(shape, style)
    return shape.settled(style.between(0.82, 1.2))


def shoe_rack(style: Style) -> Shape:
    """Only its top carries shoes, which are objects of their own."""
    shape = Shape()
    frame = style.pick([DARK, style.wood()])
    x = about(0, style.between(0.6, 1.1))
    height = style.between(0.35, 0.65)
    shape.legs(x, (0, 0.38), height, 0.025, frame)
    for level in np.linspace(0.1, height, 2 + (height > 0.5)):
        for slat in divide((0, 0.38), 4, 0.05):
            shape.box(x, slat, (level - 0.018, level), frame)
        for side in ((x[0], x[0] + 0.025), (x[1] - 0.025, x[1])):
            shape.box(side, (0, 0.38), (level - 0.035, level - 0.018), frame)
    shape.top = x, (0, 0.38), height
    return shape


def coat_rack(style: Style) -> Shape:
    shape = Shape()
    frame = style.pick([BLACK, style.wood()])
    height = style.between(1.45, 2.0)
    shape.drum((0, 0, 0.2), 0.022, height - 0.2, frame)
    for arm in range(4):
        with shape.at(Pose.from_yaw(arm * math.pi / 2 + 0.6)):
            shape.rod([(0, 0, 0.35), (0.27, 0, 0.01)], 0.016, frame)
            hook = [(0, 0, height - 0.22), (0.13, 0, height - 0.16), (0.18, 0, height - 0.05)]
            shape.rod(hook, 0.011, frame)
            if style.chance(0.4):
                hem = height - style.between(0.8, 1.15)
                coat = [(0.15, hem), (0.14, height - 0.4), (0.1, height - 0.24), (0, height - 0.15)]
                shape.turned((0.12, 0, 0), coat, style.fabric(), 1.3, smooth=True)
    return shape.settled()


def basket(style: Style) -> Shape:
    shape = Shape()
    wicker = Finish(
        style.pick([(0.78, 0.62, 0.38), (0.5, 0.36, 0.22), (0.85, 0.82, 0.75)]), "weave", 0.5
    )
    radius = style.between(0.17, 0.27)
    height = style.between(0.2, 0.4)
    body = [
        (0.78 * radius, 0),
        (radius, height),
        (0.92 * radius, height),
        (0.72 * radius, 0.03),
        (0, 0.03),
    ]
    shape.turned(_ORIGIN, body, wicker, 0.8)
    shape.rod(_arch(0.96 * radius, 0, height, 0.8 * radius), 0.011, wicker)
    return shape.settled()


def bucket(style: Style) -> Shape:
    shape = Shape()
    plastic = style.bright()
    shape.turned(
        _ORIGIN, [(0.11, 0), (0.15, 0.28), (0.142, 0.28), (0.105, 0.02), (0, 0.02)], plastic
    )
    shape.rod(_arch(0.15, 0, 0.26, 0.15), 0.005, STEEL)
    return shape.settled(style.between(0.8, 1.3))


def crate(style: Style) -> Shape:
    shape = Shape()
    finish = style.pick([style.wood(), style.bright()])
    x = about(0, style.between(0.36, 0.65))
    depth = style.between(0.28, 0.42)
    height = style.between(0.24, 0.36)
    shape.legs(x, (0, depth), height, 0.03, finish.shaded(0.8))
    shape.box(x, (0, depth), (0, 0.015), finish.shaded(0.7))
    for slat in divide((0, height + 0.015), 3, 0.03):
        for side in ((-0.004, 0.008), (depth - 0.008, depth + 0.004)):
            shape.box(x, side, slat, finish)
        for side in ((x[0] - 0.004, x[0] + 0.008), (x[1] - 0.008, x[1] + 0.004)):
            shape.box(side, (0, depth), slat, finish)
    return shape.settled()


def paper_bag(style: Style) -> Shape:
    shape = Shape()
    paper = Finish(style.pick([(0.74, 0.58, 0.38), (0.92, 0.9, 0.86)]), "creases", 0.7)
    shape.box((-0.15, 0.15), (0, 0.16), (0, 0.36), paper)
    shape.image_on_top((-0.145, 0.145), (0.005, 0.155), 0.362, Finish(paper.shaded(0.3).color))
    for y in (0.004, 0.156):
        shape.rod(_arch(0.06, y, 0.35, 0.11), 0.005, paper.shaded(0.7))
    return shape.settled(style.between(0.8, 1.3))


def heater(style: Style) -> Shape:
    shape = Shape()
    body = style.pick([WHITE, DARK])
    x = about(0, style.between(0.3, 0.6))
    height = style.between(0.38, 0.65)
    shape.soft(x, (0.04, 0.18), (0.05, height), body, 0.025)
    for foot in (0.7 * x[0], 0.7 * x[1]):
        shape.box(about(foot, 0.04), (0, 0.22), (0, 0.05), BLACK)
    inner = x[0] + 0.04, x[1] - 0.04
    shape.image(inner, 0.182, (0.11, height - 0.11), BLACK)
    for bar in divide((0.12, height - 0.12), 4, 0.02):
        shape.image(inner, 0.184, (bar[0], bar[0] + 0.014), Finish((1, 0.45, 0.12), glows=True))
    with shape.at(facing_front(x[0] + 0.08, 0.18, height - 0.06)):
        shape.drum(_ORIGIN, 0.022, 0.018, STEEL)
    return shape


def blanket(style: Style) -> Shape:
    """Folded."""
    shape = Shape()
    cloth = style.patterned()
    x = about(0, style.between(0.42, 0.75))
    for layer in range(3):
        inset = 0.012 * layer
        shape.soft(
            (x[0] + inset, x[1] - inset),
            (inset, 0.27),
            about(0.02 + 0.035 * layer, 0.04),
            cloth,
            0.02,
        )
    return shape.settled()


def mattress(style: Style) -> Shape:
    """A spare one, leaning on a wall."""
    shape = Shape()
    x = about(0, style.between(0.8, 1.4))
    ticking = Finish(style.tint((0.02, 0.15), (0.8, 0.95)), "quilting", 0.8)
    with shape.at(tilted(0.12, 0, 0)):
        shape.soft(x, (0, style.between(0.14, 0.24)), (0, style.between(1.6, 2.15)), ticking, 0.06)
    return shape.settled()


def cutting_board(style: Style) -> Shape:
    shape = Shape()
    wood = Finish((0.84, 0.66, 0.42), "wood", 0.4)
    shape.box((-0.19, 0.13), (0, 0.24), (0, 0.02), wood)
    shape.box((0.13, 0.22), (0.09, 0.15), (0, 0.02), wood)
    shape.drum((0.19, 0.12, 0.02), 0.011, 0.001, BLACK)
    return shape.settled(style.between(0.8, 1.25))


def pan(style: Style) -> Shape:
    shape = Shape()
    profile = [(0.11, 0), (0.135, 0.05), (0.128, 0.05), (0.105, 0.008), (0, 0.008)]
    shape.turned((-0.09, 0, 0), profile, style.pick([DARK, BLACK.shaded(1.6), STEEL]))
    shape.rod([(0.04, 0, 0.04), (0.23, 0, 0.065)], 0.012, BLACK)
    return shape.settled(style.between(0.8, 1.2))
