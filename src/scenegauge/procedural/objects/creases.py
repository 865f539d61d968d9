"""Creases and folds: sharp, local warps of the space about a line on a surface.

Each is a function of position that never sends two points to one, so seams stay closed and no wall passes through
another. Lengths are in radii of the object. Time 0 is the shape at rest, and 1 the last level.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray

_TIP = 0.008  # the radius to which the bottom of a crease is rounded
_PATCH = 0.2  # of the surface that gives a line its plane
_PLACES_TRIED = 3
_MIDDLE_SHARE = 0.6  # of the surface in sight; a wrinkle about its outline would hardly show
_DEEPEST_SHADE = 0.3  # the share of the light that is lost at the bottom of a crease or fold


@dataclass(frozen=True, slots=True, eq=False)
class CreaseLine:
    """A parabola on the surface, and coordinates that follow it: along, across, and into the object."""

    centre: FloatArray
    axes: FloatArray  # (3, 3) rows
    bow: FloatArray  # (3,) how far the line has left the first axis, one unit along it
    half_length: float

    def coordinates(self, points: FloatArray) -> FloatArray:
        straight = (points - self.centre) @ self.axes.T
        return np.asarray(straight - np.square(straight[:, :1]) * self.bow)

    def taper(self, along: FloatArray) -> FloatArray:
        return np.asarray(np.square(np.maximum(1 - np.square(along / self.half_length), 0)))


@dataclass(frozen=True, slots=True, eq=False)
class Wrinkle(ABC):
    line: CreaseLine
    half_width: float

    @abstractmethod
    def section(
        self, across: FloatArray, inward: FloatArray, amount: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Where the points of a cut across the line go."""

    @abstractmethod
    def hollow(self, across: FloatArray, inward: FloatArray) -> FloatArray:
        """From 0 to 1: how deep in the wrinkle's shade a point comes to lie."""

    def _gathered(self, across: FloatArray, pull: FloatArray) -> FloatArray:
        """Drawn towards the line, which gives the wrinkle its material without stretching it."""
        widths = across / self.half_width
        slide = self.half_width * np.tanh(widths) * np.exp(-np.square(widths / 2.5))
        return np.asarray(across - (1 - np.exp(-pull)) * slide)


@dataclass(frozen=True, slots=True, eq=False)
class Crease(Wrinkle):
    """A groove in the shape of a V."""

    depth: float

    def _fade(self, inward: FloatArray) -> FloatArray:
        # Slow enough that a wall pushes the one behind it along, even at twice the usual strength.
        return np.asarray(np.exp(-np.square(inward / (2 * self.depth))))

    def _profile(self, across: FloatArray) -> FloatArray:
        slope = 1 - np.hypot(across, _TIP) / self.half_width
        return np.asarray(np.logaddexp(0, 12 * slope) / 12)

    def section(
        self, across: FloatArray, inward: FloatArray, amount: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        sunk = inward + amount * self.depth * self._profile(across) * self._fade(inward)
        pull = 0.6 * np.square(amount * self.depth / self.half_width)
        return self._gathered(across, pull * self._fade(sunk - amount * self.depth)), sunk

    def hollow(self, across: FloatArray, inward: FloatArray) -> FloatArray:
        return np.asarray(self._profile(across) ** 3 * self._fade(2 * inward))


@dataclass(frozen=True, slots=True, eq=False)
class Fold(Wrinkle):
    """A pleat in the shape of an S: one side rolls over the other, and hides a strip of it."""

    turn_rad: float

    def section(
        self, across: FloatArray, inward: FloatArray, amount: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        fade = np.exp(-np.square(inward / (4 * self.half_width)))
        across = self._gathered(across, 1.1 * amount * fade)
        closeness = np.exp(-(np.hypot(across, inward) ** 2) / (0.6 * self.half_width) ** 2)
        turned = (across + 1j * inward) * np.exp(1j * amount * self.turn_rad * closeness)
        return turned.real, turned.imag

    def hollow(self, across: FloatArray, inward: FloatArray) -> FloatArray:
        aside = across / self.half_width - 0.4
        return np.asarray(np.exp(-np.square(aside / 0.45) - np.square(inward / self.half_width)))


def _line_through(
    centre: FloatArray, surface: FloatArray, eye: FloatArray, half_length: float, rng: Generator
) -> CreaseLine:
    offsets = surface - centre
    gaps = np.linalg.norm(offsets, axis=1)
    patch = offsets[gaps < _PATCH]
    away = (centre - eye) / np.linalg.norm(centre - eye)
    # The second term decides where the patch is too small or too thin to have a plane.
    spread = patch.T @ patch / len(patch) - 1e-4 * np.outer(away, away)
    inward = np.linalg.eigh(spread)[1][:, 0]
    inward *= np.copysign(1, inward @ away)
    along = np.cross(inward, rng.normal(size=3))
    along /= np.linalg.norm(along)
    axes = np.array([along, np.cross(inward, along), inward])
    ahead, aside, below = (offsets @ axes.T).T
    on_line = (np.abs(aside) < _PATCH / 2) & (gaps < half_length)
    squares = np.square(ahead[on_line])
    sag = squares @ below[on_line] / (squares @ squares + 1e-4)
    bow = np.array([0, rng.uniform(-0.5, 0.5), np.clip(sag, -1.2, 1.2)])
    return CreaseLine(centre, axes, bow, half_length)


def drawn_wrinkles(surface: FloatArray, eye: FloatArray, rng: Generator) -> list[Wrinkle]:
    """Folds, small creases and one deep buckle, spread over (N, 3) points that are seen from `eye`."""
    off_centre = np.linalg.norm(surface - surface.mean(axis=0), axis=1)
    middle = surface[off_centre <= np.quantile(off_centre, _MIDDLE_SHARE)]
    taken = [np.full(3, np.inf)]

    def line(shortest: float, longest: float) -> CreaseLine:
        places = middle[rng.integers(len(middle), size=_PLACES_TRIED)]
        room = np.linalg.norm(places[:, None] - np.array(taken), axis=2).min(axis=1)
        taken.append(places[room.argmax()])
        return _line_through(taken[-1], surface, eye, rng.uniform(shortest, longest), rng)

    width = rng.uniform(0.28, 0.4)
    buckle = Crease(line(0.7, 1.0), width, width * rng.uniform(0.65, 0.9))
    wrinkles = list[Wrinkle]()
    for _ in range(rng.integers(1, 3)):
        wrinkles.append(Fold(line(0.55, 0.85), rng.uniform(0.12, 0.17), rng.uniform(2.1, 2.6)))
    for _ in range(rng.integers(1, 4)):
        width = rng.uniform(0.1, 0.18)
        wrinkles.append(Crease(line(0.4, 0.7), width, width * rng.uniform(0.55, 0.8)))
    # The buckle comes last, so that it carries the others along.
    return [*wrinkles, buckle]


def wrinkled(
    points: FloatArray, wrinkles: Sequence[Wrinkle], time: float
) -> tuple[FloatArray, FloatArray]:
    """Where (N, 3) points are at `time`, and the share of the light that still reaches each."""
    points = points.copy()
    light = np.ones(len(points))
    for wrinkle in wrinkles:
        line = wrinkle.line
        along, across, inward = line.coordinates(points).T
        amount = time * line.taper(along)
        new_across, new_inward = wrinkle.section(across, inward, amount)
        points += np.column_stack([new_across - across, new_inward - inward]) @ line.axes[1:]
        shade = np.minimum(amount, 1) * wrinkle.hollow(across, inward)
        light = np.minimum(light, 1 - _DEEPEST_SHADE * shade)
    return points, light
