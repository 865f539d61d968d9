"""Lit brake lights, laid over the tail lamps of any body."""

from functools import lru_cache

import numpy as np

from scenegauge.core.arrays import BoolArray
from scenegauge.render.street.bodies import TAILLAMP, TRIM
from scenegauge.render.street.parts import Body, Color, Parts, Span

_GLOW: Color = (1.0, 0.13, 0.09)
_CORE: Color = (1.0, 0.56, 0.46)
# In the unit box: the middle height and the height of the lamps, for a mesh that shows none.
_USUAL_LAMPS = 0.5, 0.11
_LAYER = 0.001  # of the body's length, between sheets that lie on each other


def _tail_lamp_faces(body: Body) -> BoolArray:
    return np.asarray(body.glowing & (body.colors == TAILLAMP).all(axis=1))


def _panel(parts: Parts, layer: int, y: Span, z: Span, color: Color) -> None:
    x = -0.5 - layer * _LAYER
    ring = [(x, y[0], z[0]), (x, y[1], z[0]), (x, y[1], z[1]), (x, y[0], z[1])]
    parts.sheet(ring, color, glowing=True)


@lru_cache(maxsize=64)
def with_brake_lights(body: Body) -> Body:
    """A dark rim sets them off from red paint, and a pale core from the tail lamps."""
    lamps = body.vertices[body.faces[_tail_lamp_faces(body)]].reshape(-1, 3)
    z, height = _USUAL_LAMPS
    spans = [(-0.48, -0.14), (0.14, 0.48)]
    if len(lamps):
        z, height = float(lamps[:, 2].mean()), float(np.ptp(lamps[:, 2]))
        if lamps[:, 1].max() < 0.25:  # a two-wheeler's one lamp
            spans = [(-0.24, 0.24)]
    parts = Parts()
    for low, high in spans:
        for layer, (inset, half, color) in enumerate(
            [(0.0, 1.15, TRIM), (0.015, 0.98, _GLOW), (0.07, 0.5, _CORE)], 1
        ):
            heights = z - half * height, z + half * height
            _panel(parts, layer, (low + inset, high - inset), heights, color)
    return body.joined(parts.body())
