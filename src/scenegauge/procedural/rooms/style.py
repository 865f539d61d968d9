"""One room's random choices of size, colour and material."""

import colorsys
import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from numpy.random import Generator, default_rng

from scenegauge.core.seeding import uniform_for
from scenegauge.procedural.rooms.own_assets import OwnAssets, Surface, own_texture
from scenegauge.procedural.rooms.parts import Finish, Point

T = TypeVar("T")
BLACK = Finish((0.07, 0.07, 0.08))
DARK = Finish((0.2, 0.2, 0.22))
STEEL = Finish((0.74, 0.75, 0.77), "brushed", 1.3)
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
    (0.78, 0.56, 0.3),
    (0.3, 0.2, 0.14),
    (0.6, 0.52, 0.44),
)
_OWN_REPEAT_M = 1.0
_NO_ASSETS = OwnAssets()


class Style:
    def __init__(self, rng: Generator, assets: OwnAssets = _NO_ASSETS) -> None:
        self.rng = rng
        self.assets = assets
        self._own_seed = self.count(0, 1 << 30)
        self.mess = self.between(0.7, 3.0)  # scales the odds and ends that lie about
        self.cupboard_m = self.between(0.3, 0.55)  # the width of a kitchen's doors
        self.panelled = self.chance(0.65)
        self._hue = self.pick([0.03, 0.07, 0.1, 0.13, 0.3, 0.46, 0.53, 0.58, 0.62, 0.95])
        self._woods = [self.pick(_WOODS) for _ in range(2)]
        if self.chance(0.65):
            self.kitchen = self.painted()
        else:
            self.kitchen = self.wood()
        self.worktop = self.or_own("worktop", Finish(self.neutral((0.2, 0.95)), "stone", 0.7))
        self.worktop_m = self.between(0.82, 0.98)

    def drawing_from(self, rng: Generator) -> "Style":
        """The same palette, with other chances."""
        other = copy.copy(self)
        other.rng = rng
        return other

    def for_a_set(self) -> Callable[[], "Style"]:
        """Gives styles that all draw alike, so that the chairs of a set match."""
        seed = self.count(0, 1 << 30)
        return lambda: self.drawing_from(default_rng(seed))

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

    def own_file(self, files_by_name: Mapping[str, Sequence[Path]], name: str) -> Path | None:
        """One of the user's files, each as often as ours, which is None. A room keeps to its choice."""
        files = files_by_name.get(name)
        if not files:
            return None
        share = uniform_for(self._own_seed, name)
        return [None, *files][int(share * (len(files) + 1))]

    def or_own(self, surface: Surface, finish: Finish) -> Finish:
        path = self.own_file(self.assets.textures, surface)
        if path is None:
            return finish
        return Finish((1, 1, 1), str(path), _OWN_REPEAT_M, image=own_texture(path))

    def neutral(self, value: tuple[float, float]) -> Point:
        """A grey, a cream or a beige, as most of a real room is."""
        hue = self.between(0.07, 0.14)
        return colorsys.hsv_to_rgb(hue, self.between(0.02, 0.24), self.between(*value))

    def wood(self) -> Finish:
        return self.or_own("wood", Finish(self.pick(self._woods), "wood", 0.9))

    def painted(self) -> Finish:
        if self.chance(0.7):
            return Finish(self.neutral((0.78, 0.95)), "plaster")
        return Finish(self.tint((0.05, 0.35), (0.2, 0.75)), "plaster")

    def carcass(self) -> Finish:
        if self.chance(0.6):
            return self.wood()
        return self.painted()

    def cloth_color(self) -> Point:
        if self.chance(0.4):
            return self.neutral((0.15, 0.85))
        return self.tint((0.15, 0.6), (0.2, 0.75))

    def fabric(self) -> Finish:
        return self.or_own("fabric", Finish(self.cloth_color(), "fabric", 0.45))

    def patterned(self) -> Finish:
        pattern = self.pick(["checks", "stripes", "creases", "creases", "ornament", "quilting"])
        color = self.pick([self.cloth_color(), self.tint((0.1, 0.6), (0.55, 0.9))])
        return self.or_own("fabric", Finish(color, pattern, self.between(0.4, 0.9)))

    def bright(self) -> Finish:
        hue = self.pick([0.0, 0.03, 0.08, 0.13, 0.36, 0.5, 0.58, 0.63])
        return Finish(colorsys.hsv_to_rgb(hue, self.between(0.3, 0.8), self.between(0.3, 0.8)))

    def appliance(self) -> Finish:
        return self.pick([WHITE, WHITE, STEEL, STEEL.shaded(0.8), STEEL.shaded(0.3)])

    def picture(self, kind: str, glows: bool = False) -> Finish:
        """One of several pictures of a kind: the number after `#` only makes it another."""
        return Finish((1, 1, 1), f"{kind}#{self.count(0, 3)}", glows=glows)
