"""One room's random choices of size, colour and material."""

import colorsys
import copy
from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

from scenegauge.procedural.rooms.parts import Finish, Point

T = TypeVar("T")
BLACK = Finish((0.07, 0.07, 0.08))
DARK = Finish((0.2, 0.2, 0.22))
STEEL = Finish((0.66, 0.68, 0.71))
WHITE = Finish((0.92, 0.91, 0.89))
CERAMIC = Finish((0.95, 0.96, 0.97))
LINEN = Finish((0.99, 0.98, 0.95), "fabric", 0.4)
BRASS = Finish((0.78, 0.62, 0.28))
GLASS = Finish((0.1, 0.13, 0.16))
_WOODS = (
    (0.8, 0.62, 0.4),
    (0.62, 0.42, 0.24),
    (0.42, 0.27, 0.17),
    (0.86, 0.74, 0.55),
    (0.56, 0.3, 0.18),
)


class Style:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self._hue = self.pick([0.03, 0.07, 0.1, 0.13, 0.3, 0.46, 0.53, 0.58, 0.62, 0.95])
        self._woods = [self.pick(_WOODS) for _ in range(2)]
        if self.chance(0.65):
            self.kitchen = self.painted()
        else:
            self.kitchen = self.wood()
        self.worktop = Finish(
            self.pick([(0.25, 0.25, 0.27), (0.9, 0.88, 0.84), (0.55, 0.5, 0.45)]), "stone", 0.7
        )
        self.worktop_m = self.between(0.82, 0.98)

    def drawing_from(self, rng: Generator) -> "Style":
        """The same palette, with other chances."""
        other = copy.copy(self)
        other.rng = rng
        return other

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.count(0, len(choices) - 1)]

    def shuffled(self, things: Sequence[T]) -> list[T]:
        return [things[index] for index in self.rng.permutation(len(things))]

    def tint(self, saturation: tuple[float, float], value: tuple[float, float]) -> Point:
        """A colour near the room's own hue, or opposite it."""
        hue = (self._hue + self.pick([0, 0, 0.5, 0.12]) + self.between(-0.05, 0.05)) % 1
        # Strong purples and greens are rare indoors.
        strength = 0.55 if 0.72 < hue < 0.95 or 0.2 < hue < 0.42 else 1
        return colorsys.hsv_to_rgb(hue, strength * self.between(*saturation), self.between(*value))

    def wood(self) -> Finish:
        return Finish(self.pick(self._woods), "wood", 0.9)

    def painted(self) -> Finish:
        if self.chance(0.4):
            return WHITE
        return Finish(self.tint((0.15, 0.4), (0.45, 0.8)))

    def carcass(self) -> Finish:
        if self.chance(0.7):
            return self.wood()
        return self.painted()

    def fabric(self) -> Finish:
        return Finish(self.tint((0.15, 0.6), (0.42, 0.8)), "fabric", 0.45)

    def patterned(self) -> Finish:
        return Finish(
            self.tint((0.3, 0.7), (0.6, 0.9)), self.pick(["checks", "stripes", "fabric"]), 0.5
        )

    def bright(self) -> Finish:
        hue = self.pick([0.0, 0.03, 0.08, 0.13, 0.36, 0.5, 0.58, 0.63])
        return Finish(colorsys.hsv_to_rgb(hue, self.between(0.5, 0.8), self.between(0.45, 0.85)))

    def appliance(self) -> Finish:
        return self.pick([WHITE, WHITE, STEEL])

    def picture(self, kind: str, glows: bool = False) -> Finish:
        """One of several pictures of a kind: the number after `#` only makes it another."""
        return Finish((1, 1, 1), f"{kind}#{self.count(0, 5)}", glows=glows)
