"""The interface of a scan reader, and the raw scan that it returns.

A reader is one class with `find` and `read`, registered under the entry point group `scenegauge.scan_readers`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.registry import Registry
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.scans.conventions import Conventions, PoseOrigin
from scenegauge.scans.readers import BUILT_IN
from scenegauge.scans.settings import ScanSettings
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.scene.room import PoseCheck, RoomObject, RoomRegion, StandIns

if TYPE_CHECKING:
    from scenegauge.render.shading import Model

T = TypeVar("T")
Size = tuple[int, int]


@dataclass(frozen=True, slots=True)
class FoundScan:
    """A scan that has not been read. `read` gets it back, perhaps in another process."""

    id: str
    path: Path
    place: str | None = None  # shared by scans of one room
    split: str | None = None
    other_files: tuple[Path, ...] = ()  # inputs outside `path`, so that a change to them is noticed
    # The same, but left out of the digests that release 0.1.0 recorded.
    more_files: tuple[Path, ...] = ()
    # The most that it seems to have. A search that finds labels passes over frames alone.
    holds: Literal["labels", "geometry", "frames"] = "labels"
    is_variant: bool = False  # other scans of its place differ from it on purpose


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """One frame of a recording."""

    frame_id: int | str
    time_s: float | None
    world_from_camera: Pose | None  # None where tracking was lost
    camera: Camera  # of the colour image as it is stored


@dataclass(frozen=True, slots=True, eq=False)
class Capture:
    """A recording. Each function takes ascending indices into `shots`, and yields an image, or None, for each."""

    source: Path
    shots: Sequence[Shot]
    colors: Callable[[Sequence[int], Size], Iterable[Image | None]]  # at the given width and height
    depths_m: Callable[[Sequence[int]], Iterable[FloatArray | None]] | None = None  # of any size
    # Instance ids, -1 for none.
    masks: Callable[[Sequence[int]], Iterable[IntArray | None]] | None = None
    continuous: bool = True  # false for separate photographs
    rendered: bool = False
    origin: PoseOrigin = field(default_factory=PoseOrigin)
    # The colour images are stored a quarter turn from the shape that their cameras state.
    lies_across: bool = False
    played_turns: int = 0  # clockwise quarter turns that a video's rotation tag asks for
    # The next two are filled in after the reader.
    pose_check: PoseCheck | None = None
    stand_ins: StandIns | None = None


@dataclass(frozen=True, slots=True, eq=False)
class ModelledPlan:
    """For a scan that has only boxes, whose mesh is made of models that stand in for the real things."""

    area_m2: float | None  # as the scan states it, since the mesh cannot tell
    model: "Model"
    unmodelled: tuple[str, ...]  # categories that the model does not show as they are
    outline: tuple[FloatArray, ...] = ()  # that the area lies inside


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """In metres, with z up. Give a labelled mesh, or `objects` with a mesh or depth to hide them behind."""

    dataset: str
    mesh: LabelledMesh | None
    # Default: an upright box around each instance of the mesh.
    objects: Sequence[RoomObject] | None = None
    capture: Capture | None = None
    regions: tuple[RoomRegion, ...] = ()
    published_classes: Sequence[str] | None = None  # the dataset's own list, where it ships one
    labelled: bool = True  # false for a scene with no objects, which needs a mesh or a capture
    # For a user's own files: how to read the capture, which is then as those files state it.
    conventions: Conventions | None = None
    plan: ModelledPlan | None = None


class ScanReader(ABC):
    # Which of the settings for particular formats it obeys; None: perhaps any.
    uses: Collection[str] | None = None

    @abstractmethod
    def find(self, path: Path, settings: ScanSettings) -> Sequence[FoundScan]:
        """The scans that this file or folder is, or is the root of. Be quick: it is asked of every path searched."""

    @abstractmethod
    def read(self, found: FoundScan, settings: ScanSettings) -> Scan:
        """Raise `InputError` for a file that cannot be used. The capture is not needed if `settings.frames` is 0."""


def warn_of_no_annotation(folder: Path, looked_for: str) -> None:
    warn(
        f"{folder}: no annotation was found (looked for {looked_for}), so the scene has no objects; "
        "if that is meant, the setting objects=false says so"
    )


def each(read: Callable[[int], T | None], indices: Iterable[int]) -> Iterator[T | None]:
    """Read images one by one. A damaged one costs a warning, not the scan."""
    for index in indices:
        try:
            yield read(index)
        except InputError as error:
            warn(f"{error}; the image was left out")
            yield None


scan_readers: Registry[ScanReader] = Registry("scan format", "scenegauge.scan_readers", BUILT_IN)
