"""Which frames are made, and what counts as visible in them."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from scenegauge.core.settings import Rules, Settings
from scenegauge.render.street.choices import Scenery, StreetLook, VehicleClasses
from scenegauge.scene.street_graph import View

GRAPH_RANGE_M = 75.0
MIN_PIXELS = 1200  # of a photograph, or of a rendered image of 1920 x 1080
Side = Annotated[int, Meta(ge=128, le=4096)]


class FrameSettings(Settings, frozen=True, kw_only=True):
    views: Annotated[tuple[View, ...], Meta(min_length=1)] = ("front",)
    every_steps: Annotated[int, Meta(ge=1)] = 5  # of a scenario; a recording gives every key frame
    width: Side = 1600
    height: Side = 900
    camera: StreetLook = "mixed"  # of rendered frames
    scenery: Scenery = "town"
    # Of a rendered object's convex outline.
    min_shown_share: Annotated[float, Meta(ge=0, le=1)] = 0.3
    # Which boxes of a photograph count as seen. The first asks fewer lidar points of a distant one,
    # and lets every box hide those behind it.
    photo_boxes: Literal["in_sight", "published"] = "in_sight"
    vehicle_classes: VehicleClasses = "by_shape"
    meshes_folder: str | None = None
    ego_centre_ahead_m: float = 1.39  # of a recording's ego pose, which is at the rear axle
    twins: bool = False  # also render each photograph's view

    formerly: ClassVar[Mapping[str, object]] = {
        "camera": "clean",
        "scenery": "bare",
        "photo_boxes": "published",
    }


PUBLISHED_FRAMES = {
    "width": 1920,
    "height": 1080,
    "camera": "clean",
    "scenery": "bare",
    "min_shown_share": 0.0,
    "photo_boxes": "published",
    "vehicle_classes": "by_length",
    "ego_centre_ahead_m": 0.0,
}


FRAME_CHANGES: dict[Rules, Mapping[str, object]] = {"corrected": {}, "published": PUBLISHED_FRAMES}


def least_pixels(width: int, height: int) -> float:
    """The same share of a rendered image at any size."""
    return MIN_PIXELS * width * height / (1920 * 1080)
