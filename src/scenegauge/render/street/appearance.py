"""What each track looks like. A look depends only on the track, so it is the same in every frame and command."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.core.seeding import uniform_for
from scenegauge.render.street.bodies import built_in_body
from scenegauge.render.street.choices import VehicleClasses
from scenegauge.render.street.parts import Body, Color
from scenegauge.render.street.user_bodies import user_bodies
from scenegauge.scene.traffic import Scenario

PAINTS: dict[str, Color] = {
    "White": (1.0, 1.0, 1.0),
    "Black": (0.09, 0.09, 0.1),
    "Grey": (0.53, 0.53, 0.54),
    "Red": (0.8, 0.07, 0.08),
    "Blue": (0.1, 0.3, 0.85),
    "Orange": (1.0, 0.48, 0.03),
    "Yellow": (1.0, 0.9, 0.08),
    "Green": (0.1, 0.6, 0.2),
}
_TYPES = {"hatchback": "Car", "sedan": "Car", "suv": "Car", "bicycle": "Bike"}
_FIXED_COLORS = {"cone": "Orange", "barrier": "Red"}


@dataclass(frozen=True, slots=True)
class Appearance:
    type: str  # as a scene graph names it
    color: str  # empty for a mesh with colours of its own
    body: Body


def _car_style(length_m: float, height_m: float) -> str:
    if height_m > 1.72:
        return "suv"
    if length_m < 4.35:
        return "hatchback"
    return "sedan"


def _vehicle_style(category: str, size_m: tuple[float, float, float], coin: bool) -> str:
    length, width, height = size_m
    for named in ("bus", "trailer"):
        if named in category:
            return named
    if length < 2.9 and width < 1.3:
        return "motorcycle"
    if length > 6.6 or height > 2.75:
        is_bus_sized = 9.5 < length < 14 and height < 3.8
        return "bus" if category == "VEHICLE" and is_bus_sized else "truck"
    if "truck" in category:
        return "pickup" if height < 2.15 else "van"
    if height > 1.95 and length > 4.9:
        return "pickup" if height < 2.15 and coin else "van"
    return _car_style(length, height)


def _style(
    kind: str,
    category: str,
    size_m: tuple[float, float, float],
    classes: VehicleClasses,
    coin: bool,
) -> str:
    if kind == "CYCLIST":
        return "motorcycle" if "motorcycle" in category else "bicycle"
    if kind != "VEHICLE":
        return kind.removeprefix("TRAFFIC_").lower()
    if classes == "by_shape":
        return _vehicle_style(category, size_m, coin)
    return ("hatchback", "sedan", "pickup", "truck")[np.searchsorted([4.0, 5.2, 6.2], size_m[0])]


def cast(
    scenario: Scenario, classes: VehicleClasses = "by_shape", meshes_folder: str | None = None
) -> list[Appearance]:
    """One look to a track."""
    tracks = scenario.tracks
    looks = []
    extra = {}
    if meshes_folder:
        extra = user_bodies(Path(meshes_folder).resolve())
    for row, name in enumerate(tracks.ids):
        sizes = tracks.size_m[row, tracks.valid[row]]
        if len(sizes):
            length, width, height = np.median(sizes, axis=0)
        else:
            length, width, height = np.ones(3)
        paint, pick, coin = (
            uniform_for(0, "look", n, name, round(float(length), 1)) for n in range(3)
        )
        style = _style(
            tracks.kinds[row], tracks.categories[row], (length, width, height), classes, coin < 0.5
        )
        bodies = [built_in_body(style), *extra.get(style, ())]
        body = bodies[int(pick * len(bodies))]
        color = "Red"
        if row != scenario.ego:
            color = list(PAINTS)[int(paint * len(PAINTS))]
        if not body.painted.any():
            color = ""
            if body is bodies[0]:
                color = _FIXED_COLORS.get(style, "")
        named_by_style = classes == "by_length" and tracks.kinds[row] == "VEHICLE"
        looks.append(
            Appearance(
                style.title() if named_by_style else _TYPES.get(style, style.title()), color, body
            )
        )
    return looks
