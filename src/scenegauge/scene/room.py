"""A room as the tasks see it, whatever dataset it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose


@dataclass(frozen=True, slots=True, eq=False)
class RoomObject:
    instance_id: int
    category: str
    box: OrientedBox
    raw_label: str | None = None  # the dataset's own words, where they differ from `category`


@dataclass(frozen=True, slots=True)
class Sighting:
    """One instance in one frame. Metadata from other tools has only the first two fields."""

    instance_id: int
    bbox_2d: tuple[int, int, int, int]  # xmin, ymin, xmax, ymax, inclusive
    pixels: int | None = None
    seen_share: float | None = None  # of the object's surface, in this frame


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    frame_id: int | str
    time_s: float | None
    world_from_camera: Pose
    camera: Camera
    color: Path | None = None  # absolute, as are the next two
    # 16-bit millimetres, 0 for no reading; it may be smaller than the colour image.
    depth: Path | None = None
    mask: Path | None = None  # instance id + 1, 0 for none
    sightings: tuple[Sighting, ...] = ()


@dataclass(frozen=True, slots=True)
class PoseCheck:
    """How well a recording's poses fit its pictures."""

    verdict: Literal["confirmed", "doubtful", "untested"]
    fits: dict[str, float]  # by the kind of evidence, up to 1


@dataclass(frozen=True, slots=True)
class StandIns:
    """Marks frames that show generated models in the scan's boxes, and not the real things."""

    without_model: tuple[str, ...] = ()  # categories that no question may name


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    frames: tuple[Frame, ...]  # in time order
    video: Path | None = None
    # By instance, over all frames; empty if unknown.
    seen_share: Mapping[int, float] = field(default_factory=dict)
    dropped_frames: int = 0  # frames of the source that had no usable pose or image
    continuous: bool = True  # false for separate photographs, whose order says nothing about time
    # What sightings come from: "mesh", "points", "masks" or "boxes"; None if unknown.
    visibility: str | None = None
    rendered: bool = False  # drawn from the scan's geometry, for want of a recording
    pose_check: PoseCheck | None = None  # None if none was made
    stand_ins: StandIns | None = None


def _moved_xy(xy: FloatArray, target_from_world: Pose) -> FloatArray:
    return xy @ target_from_world.rotation[:2, :2].T + target_from_world.translation[:2]


@dataclass(frozen=True, slots=True, eq=False)
class RoomRegion:
    """One room of a plan that has several."""

    name: str
    outline_xy: FloatArray  # (N, 2)

    def moved(self, target_from_world: Pose) -> "RoomRegion":
        return RoomRegion(self.name, _moved_xy(self.outline_xy, target_from_world))


Region = RoomRegion  # its name for the scan readers of release 0.1.0


@dataclass(frozen=True, slots=True, eq=False)
class Room:
    id: str
    dataset: str
    place: str  # scans of one place share it
    area_m2: float | None
    centre: FloatArray | None
    objects: tuple[RoomObject, ...]
    # As stated, in file order; official metadata may differ from its own boxes.
    counts: Mapping[str, int]
    recording: Recording | None = None
    geometry: Path | None = None  # the stored mesh or cloud; `scans.rooms.load_geometry` reads it
    area_source: str | None = None  # "mesh", "points", "depth" or "plan"; None if unknown
    video_path: str | None = None  # as stated in the metadata, for exports
    split: str | None = None  # the dataset's own
    regions: tuple[RoomRegion, ...] = ()  # where the source states them, as generated rooms do
    is_variant: bool = False  # other scenes of its place differ from it on purpose
    # The (N, 2) rings that `area_m2` lies inside, with any holes clockwise; empty if unknown.
    area_outline: tuple[FloatArray, ...] = ()

    def moved(self, target_from_world: Pose) -> "Room":
        """The same room in another world frame. Stored geometry does not follow, so it is left out."""
        recording = self.recording
        if recording is not None:
            frames = (
                replace(f, world_from_camera=target_from_world @ f.world_from_camera)
                for f in recording.frames
            )
            recording = replace(recording, frames=tuple(frames))
        return replace(
            self,
            centre=None if self.centre is None else target_from_world.apply(self.centre),
            objects=tuple(
                replace(thing, box=thing.box.moved(target_from_world)) for thing in self.objects
            ),
            recording=recording,
            geometry=None,
            regions=tuple(region.moved(target_from_world) for region in self.regions),
            area_outline=tuple(_moved_xy(ring, target_from_world) for ring in self.area_outline),
        )
