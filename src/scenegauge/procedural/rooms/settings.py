"""The settings of `synth rooms`."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, get_args

import msgspec

from scenegauge.core.settings import Settings
from scenegauge.procedural.rooms.plans import PlanKind, RoomKind
from scenegauge.procedural.rooms.rigs import CameraName

_Area = Annotated[float, msgspec.Meta(ge=1, le=400)]


class RoomSettings(Settings, frozen=True, kw_only=True):
    kinds: Annotated[tuple[RoomKind, ...], msgspec.Meta(min_length=1)] = get_args(RoomKind)
    plans: Annotated[tuple[PlanKind, ...], msgspec.Meta(min_length=1)] = (
        "rectangle",
        "rectangle",
        "l-shaped",
        "multi-room",
    )
    # Least and most, of a whole plan; default: what suits each room.
    area_m2: tuple[_Area, _Area] | None = None
    # Scales how much optional furniture there is.
    clutter: Annotated[float, msgspec.Meta(ge=0, le=5)] = 1.0
    min_objects: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 0
    # Versions of each room, the room itself included.
    variants: Annotated[int, msgspec.Meta(ge=1, le=16)] = 1
    # Frames that are aimed at the objects.
    key_views: Annotated[int, msgspec.Meta(ge=2, le=256)] = 32
    steps: Annotated[int, msgspec.Meta(ge=1, le=60)] = 4  # frames from one key view to the next
    camera: CameraName = "mixed"
    # The longer side.
    image_px: Annotated[int, msgspec.Meta(ge=64, le=4096, multiple_of=8)] = 640
    supersample: Annotated[int, msgspec.Meta(ge=1, le=4)] = 1
    video: bool = True
    meshes_folder: str | None = None
    textures_folder: str | None = None

    formerly: ClassVar[Mapping[str, object]] = {"camera": "clean"}

    def __post_init__(self) -> None:
        if self.area_m2 and self.area_m2[0] > self.area_m2[1]:
            raise ValueError("area_m2 is the least area, then the most")
