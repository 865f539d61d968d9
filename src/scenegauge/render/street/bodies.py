"""The built-in road users, at a typical size. Fronts have pale lamps and a grille, or a face; backs, red lamps."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

from scenegauge.render.street.parts import PAINT, Body, Color, Parts, Span, circle

TYRE = (0.07, 0.07, 0.08)
HUB = (0.68, 0.69, 0.72)
GLASS = (0.2, 0.3, 0.4)
TRIM = (0.17, 0.17, 0.19)
HEADLAMP = (1.0, 0.98, 0.78)
TAILLAMP = (0.95, 0.06, 0.06)
PLATE = (0.9, 0.9, 0.86)
SKIN = (0.89, 0.68, 0.54)
HAIR = (0.2, 0.13, 0.08)
TROUSERS = (0.16, 0.2, 0.32)
ORANGE = (1.0, 0.42, 0.05)
STRIPE = (0.96, 0.96, 0.96)


def _wheels(parts: Parts, axles: list[float], half_width: float, radius: float) -> None:
    for x in axles:
        for side in (1, -1):
            parts.disc(
                (x, radius), radius, (side * (half_width - 0.26), side * (half_width + 0.01)), TYRE
            )
            parts.sheet(
                [
                    (u, side * (half_width + 0.02), z)
                    for u, z in circle((x, radius), radius * 0.55, 8)
                ],
                HUB,
            )


def _rear(parts: Parts, half_width: float, z: float) -> None:
    parts.pair((-0.04, 0.12), (half_width - 0.46, half_width + 0.01), (z - 0.03, z + 0.2), TRIM)
    parts.pair(
        (-0.05, 0.1), (half_width - 0.43, half_width + 0.015), (z, z + 0.17), TAILLAMP, glowing=True
    )
    parts.box((-0.03, 0.1), (-0.26, 0.26), (z - 0.16, z - 0.03), PLATE)
    parts.box((-0.06, 0.2), (-half_width - 0.006, half_width + 0.006), (z - 0.42, z - 0.27), TRIM)


def _front(parts: Parts, x: float, half_width: float, z: float) -> None:
    parts.box(
        (x - 0.1, x + 0.02), (0.03 - half_width, half_width - 0.03), (z - 0.05, z + 0.19), TRIM
    )
    parts.pair(
        (x - 0.14, x + 0.04),
        (half_width - 0.44, half_width + 0.015),
        (z, z + 0.16),
        HEADLAMP,
        glowing=True,
    )
    for rib in (0.0, 0.09):
        parts.box(
            (x, x + 0.03), (0.52 - half_width, half_width - 0.52), (z + rib, z + rib + 0.035), HUB
        )
    parts.box(
        (x - 0.2, x + 0.05), (-half_width - 0.006, half_width + 0.006), (z - 0.3, z - 0.19), TRIM
    )


def _cabin(parts: Parts, base: Span, roof: Span, z: Span, half_width: float, pillars: int) -> None:
    """A tapering glass house under a painted roof."""

    def ring(x: Span, half: float, height: float) -> list[tuple[float, float, float]]:
        return [
            (x[0], -half, height),
            (x[1], -half, height),
            (x[1], half, height),
            (x[0], half, height),
        ]

    low = half_width - 0.04
    high = half_width - 0.18
    eaves = z[1] - 0.07
    parts.loft(ring(base, low, z[0]), ring(roof, high, eaves), GLASS)
    parts.box((roof[0] - 0.04, roof[1] + 0.04), (-high - 0.02, high + 0.02), (eaves, z[1]), PAINT)
    for share in (n / (pillars - 1) for n in range(pillars)):
        foot = base[0] + share * (base[1] - base[0])
        top = roof[0] + share * (roof[1] - roof[0])
        for side in (1, -1):
            bottom = [
                (x, y + side * (low - 0.03), h)
                for x, y, h in ring((foot - 0.06, foot + 0.06), 0.045, z[0])
            ]
            parts.loft(
                bottom,
                [
                    (x, y + side * (high - 0.03), h)
                    for x, y, h in ring((top - 0.05, top + 0.05), 0.045, eaves)
                ],
                PAINT,
            )


def _car(
    length: float,
    waist: float,
    height: float,
    base: Span,
    roof: Span,
    pillars: int,
    bed: bool = False,
) -> Parts:
    parts = Parts()
    half = 0.92
    profile = [
        (0, 0.27),
        (length, 0.27),
        (length, waist - 0.16),
        (base[1], waist),
        (0.1, waist),
        (0, waist - 0.08),
    ]
    parts.slab(profile, (-half, half), PAINT)
    _cabin(parts, base, roof, (waist, height), half, pillars)
    if bed:
        parts.box((0.2, base[0] - 0.1), (0.12 - half, half - 0.12), (waist, waist + 0.01), TRIM)
        parts.pair((0.1, base[0]), (half - 0.1, half), (waist, waist + 0.1), PAINT)
    _wheels(parts, [0.19 * length, 0.81 * length], half, 0.36 * waist)
    _front(parts, length, half, waist - 0.38)
    _rear(parts, half, waist - 0.28)
    return parts


def _van() -> Parts:
    parts = Parts()
    half = 1.0
    parts.slab([(0, 0.3), (5.3, 0.3), (5.3, 1.0), (4.6, 1.25), (0, 1.25)], (-half, half), PAINT)
    parts.box((0, 3.3), (0.02 - half, half - 0.02), (1.25, 2.2), PAINT)
    _cabin(parts, (3.3, 4.6), (3.3, 4.0), (1.25, 2.15), half, 2)
    parts.pair((-0.02, 0.1), (0.08, 0.8), (1.45, 1.95), GLASS)
    parts.box((-0.02, 0.1), (-0.015, 0.015), (0.5, 2.1), TRIM)
    _wheels(parts, [1.0, 4.35], half, 0.38)
    _front(parts, 5.3, half, 0.72)
    _rear(parts, half, 0.82)
    return parts


def _cargo(parts: Parts, length: float, half: float) -> None:
    parts.box((0, length), (-half, half), (1.05, 3.3), PAINT)
    parts.box((0.05, length), (0.1 - half, half - 0.1), (0.55, 1.05), TRIM)
    for y in (-0.55, 0.0, 0.55):
        parts.box((-0.03, 0.1), (y - 0.02, y + 0.02), (1.1, 3.25), TRIM)
    _rear(parts, half, 0.82)


def _truck() -> Parts:
    parts = Parts()
    half = 1.25
    _cargo(parts, 5.9, half)
    parts.box((5.9, 6.2), (-0.8, 0.8), (0.55, 1.05), TRIM)
    parts.box((6.1, 8.0), (0.05 - half, half - 0.05), (0.45, 1.7), PAINT)
    _cabin(parts, (6.15, 7.95), (6.15, 7.65), (1.7, 2.65), half - 0.05, 2)
    _wheels(parts, [1.3, 2.45, 6.9], half - 0.03, 0.5)
    _front(parts, 8.0, half - 0.05, 0.85)
    return parts


def _trailer() -> Parts:
    parts = Parts()
    _cargo(parts, 9.0, 1.25)
    _wheels(parts, [1.2, 2.35], 1.22, 0.5)
    parts.pair((7.0, 7.15), (0.7, 0.85), (0, 0.6), TRIM)
    return parts


def _bus() -> Parts:
    parts = Parts()
    half = 1.27
    parts.box((0, 11.5), (-half, half), (0.35, 3.1), PAINT)
    for x in (0.5 + 1.37 * n for n in range(8)):
        parts.box((x, x + 1.2 - 0.25 * (x > 10)), (-half - 0.02, half + 0.02), (1.6, 2.65), GLASS)
    parts.box((9.95, 11.1), (-half - 0.03, 0), (0.5, 2.65), GLASS)
    parts.box((11.4, 11.53), (-1.15, 1.15), (1.25, 2.6), GLASS)
    parts.box((11.4, 11.53), (-0.8, 0.8), (2.7, 2.98), (1.0, 0.7, 0.1), glowing=True)
    parts.box((-0.03, 0.1), (-0.95, 0.95), (2.0, 2.65), GLASS)
    _wheels(parts, [2.8, 9.2], half, 0.5)
    _front(parts, 11.5, half, 0.75)
    _rear(parts, half, 0.9)
    return parts


def _head(parts: Parts, x: float, z: float, cover: Color) -> None:
    parts.column(x, (0.085, 0.115), (z, z + 0.08), SKIN)
    parts.column(x, (0.115, 0.115), (z + 0.08, z + 0.22), SKIN)
    parts.column(x - 0.045, (0.1, 0.122), (z + 0.01, z + 0.2), cover)
    parts.column(x - 0.012, (0.135, 0.08), (z + 0.2, z + 0.29), cover)
    parts.pair((x + 0.08, x + 0.118), (0.028, 0.062), (z + 0.13, z + 0.165), TYRE)
    parts.box((x + 0.1, x + 0.15), (-0.016, 0.016), (z + 0.08, z + 0.13), SKIN)


def _pedestrian() -> Parts:
    parts = Parts()
    for side, foot in ((1, 0.2), (-1, -0.28)):
        leg = (side * 0.02, side * 0.2)
        arm = (side * 0.23, side * 0.34)
        knee = (0.06 + foot * 0.55, 0.48)
        parts.rod((0, 0.92), knee, leg, 0.18, TROUSERS)
        parts.rod(knee, (foot, 0.08), leg, 0.14, TROUSERS)
        parts.box((foot - 0.07, foot + 0.19), leg, (0, 0.09), TYRE)
        elbow = (-foot * 0.45, 1.12)
        hand = (0.15 - foot * 0.6, 0.93)
        parts.rod((0, 1.43), elbow, arm, 0.12, PAINT)
        parts.rod(elbow, hand, arm, 0.1, PAINT)
        parts.disc(hand, 0.06, arm, SKIN)
    parts.slab(
        [(-0.13, 0.86), (0.13, 0.86), (0.15, 1.36), (0.08, 1.46), (-0.11, 1.46)],
        (-0.23, 0.23),
        PAINT,
    )
    parts.slab([(0.13, 0.9), (0.145, 0.9), (0.165, 1.36), (0.09, 1.47)], (-0.05, 0.05), STRIPE)
    parts.box((-0.28, -0.11), (-0.16, 0.16), (1.0, 1.38), (0.36, 0.25, 0.16))
    _head(parts, 0.02, 1.46, HAIR)
    return parts


def _rider(parts: Parts, hip: Span, grip: Span) -> None:
    shoulder = hip[0] + 0.27, hip[1] + 0.5
    parts.rod(hip, shoulder, (-0.2, 0.2), 0.26, PAINT)
    for side in (1, -1):
        knee = (hip[0] + 0.38, hip[1] - 0.2)
        leg = (side * 0.08, side * 0.23)
        parts.rod(shoulder, grip, (side * 0.2, side * 0.3), 0.1, PAINT)
        parts.rod(hip, knee, leg, 0.16, TROUSERS)
        parts.rod(knee, (hip[0] + 0.2, 0.3), leg, 0.12, TROUSERS)
    _head(parts, shoulder[0] + 0.05, shoulder[1] + 0.02, STRIPE)
    parts.box(
        (grip[0] - 0.02, grip[0] + 0.02), (-0.33, 0.33), (grip[1] - 0.02, grip[1] + 0.02), TRIM
    )
    parts.box(
        (grip[0] + 0.05, grip[0] + 0.15),
        (-0.07, 0.07),
        (grip[1] - 0.2, grip[1] - 0.07),
        HEADLAMP,
        glowing=True,
    )
    parts.box((0.02, 0.12), (-0.07, 0.07), (0.7, 0.8), TAILLAMP, glowing=True)


def _bicycle() -> Parts:
    parts = Parts()
    for x in (0.35, 1.45):
        rim = circle((x, 0.35), 0.32, 12)
        for start, end in pairwise([*rim, rim[0]]):
            parts.rod(start, end, (-0.03, 0.03), 0.06, TYRE)
    hub = (0.35, 0.35)
    crank = (0.8, 0.32)
    saddle = (0.62, 0.92)
    stem = (1.3, 0.98)
    for start, end in (
        (hub, crank),
        (hub, saddle),
        (crank, saddle),
        (saddle, stem),
        (crank, stem),
        (stem, (1.45, 0.35)),
    ):
        parts.rod(start, end, (-0.025, 0.025), 0.05, PAINT)
    parts.rod((0.1, 0.75), (0.56, 0.75), (-0.05, 0.05), 0.03, TRIM)
    _rider(parts, (0.6, 0.98), (1.27, 1.05))
    return parts


def _motorcycle() -> Parts:
    parts = Parts()
    for x in (0.32, 1.8):
        parts.disc((x, 0.32), 0.32, (-0.08, 0.08), TYRE)
        parts.disc((x, 0.32), 0.17, (-0.09, 0.09), HUB)
    parts.box((0.7, 1.35), (-0.2, 0.2), (0.22, 0.6), TRIM)
    parts.slab(
        [(0.12, 0.72), (0.7, 0.55), (1.6, 0.55), (1.6, 0.98), (0.12, 0.82)], (-0.18, 0.18), PAINT
    )
    parts.rod((1.5, 1.05), (1.8, 0.32), (-0.11, 0.11), 0.07, HUB)
    _rider(parts, (0.72, 0.9), (1.5, 1.08))
    return parts


def _cone() -> Parts:
    parts = Parts()
    parts.box((-0.2, 0.2), (-0.2, 0.2), (0, 0.04), ORANGE)
    for (low, high), color in zip(
        pairwise((0.04, 0.32, 0.48, 0.75)), (ORANGE, STRIPE, ORANGE), strict=True
    ):
        parts.column(0, (0.18 - 0.2 * low, 0.18 - 0.2 * high), (low, high), color)
    return parts


def _barrier() -> Parts:
    parts = Parts()
    for n in range(5):
        ends = (
            [(0.4 * (n + end), y, z) for y, z in ((-0.3, 0), (0.3, 0), (0.1, 1.0), (-0.1, 1.0))]
            for end in (0, 1)
        )
        parts.loft(next(ends), next(ends), STRIPE if n % 2 else (0.88, 0.2, 0.1))
    return parts


_MAKERS: dict[str, Callable[[], Parts]] = {
    "hatchback": partial(_car, 4.0, 0.92, 1.5, (0.15, 3.0), (0.55, 2.3), 3),
    "sedan": partial(_car, 4.7, 0.92, 1.46, (0.8, 3.5), (1.45, 2.75), 3),
    "suv": partial(_car, 4.7, 1.08, 1.75, (0.15, 3.5), (0.35, 2.95), 4),
    "pickup": partial(_car, 5.6, 1.12, 1.85, (2.1, 4.25), (2.25, 3.7), 3, bed=True),
    "van": _van,
    "truck": _truck,
    "trailer": _trailer,
    "bus": _bus,
    "pedestrian": _pedestrian,
    "bicycle": _bicycle,
    "motorcycle": _motorcycle,
    "cone": _cone,
    "barrier": _barrier,
}
STYLES = tuple(_MAKERS)


@cache
def built_in_body(style: str) -> Body:
    return _MAKERS[style]().body().fitted()
