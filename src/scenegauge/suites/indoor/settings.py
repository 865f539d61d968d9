"""The two named sets of settings for building indoor questions."""

from typing import Annotated

import msgspec
from msgspec import Meta

from scenegauge.core.settings import Rules
from scenegauge.questions.selection import QuestionSettings
from scenegauge.scans.settings import ScanSettings, scan_settings

Amount = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


class IndoorSettings(QuestionSettings, frozen=True, kw_only=True):
    scan: ScanSettings = msgspec.field(default_factory=ScanSettings)  # how raw scans are read
    # Most frames of a scene; None: all that it has.
    frames: Annotated[int, Meta(ge=0)] | None = None
    numeric_choices: bool = False  # numeric tasks get four options
    single_frame: bool = False  # a question about one frame shows that frame alone
    paraphrases: bool = False  # several wordings of each task, some of them never for training
    pairs: bool = True  # of variants of a room; false asks each as a scan of its own
    keep_depth: bool = True  # under private/, for models that ask for it
    # Without balancing, a scene may give more than `candidates_per_scene` to make up `--total`.
    total_lifts_cap: bool = True
    added_tasks: bool = True  # by default, also build the tasks that the published benchmarks lack
    confirmed_only: bool = False  # ask only about the objects that the corrections confirm

    # What counts as seen
    min_pixels: Amount = 1500  # in one frame, scaled to 640 x 480
    min_seen_share: Share = 0.25  # of the object's surface, over all frames
    min_frame_share: Share = 0.15  # of its surface, in a frame that a question names
    check_visibility: bool = True
    check_names: bool = True  # a name must pick out its object
    # No question on an implausible size, or a count that its boxes contradict.
    check_annotations: bool = True

    # Margins
    min_count: Annotated[int, Meta(ge=0)] = 1  # 0 also counts what a generated room lacks
    min_distance_m: Amount = 0.2
    distance_gap_m: Amount = 0.15
    # Of two distances that an answer compares, the greater over the lesser. 1 turns it off.
    distance_ratio: Annotated[float, Meta(ge=1)] = 1.15
    check_walls: bool = True  # no question whose nearest object is behind a wall
    large_room_gap_m: Amount = 0.3
    large_room_gap_with_four_options: bool = True
    large_room_m2: Amount = 40.0
    angle_margin_deg: Annotated[float, Meta(ge=0, lt=45)] = 10.0
    margin_on_both_sides: bool = True
    # Between centres on the floor plan, or no direction is defined.
    min_heading_base_m: Amount = 0.5
    size_ratio: Annotated[float, Meta(gt=1)] = 1.25
    appearance_gap_s: Amount = 1.0
    appearance_gap_frames: Annotated[int, Meta(ge=1)] = 2  # where frames have no times
    position_gap_m: Amount = 0.15
    movement_margin_deg: Annotated[float, Meta(ge=0, lt=45)] = 15.0

    # Questions on views
    # The share of each of two views that the other shows.
    min_overlap: Annotated[float, Meta(gt=0, le=1)] = 0.2
    view_min_pixels: Amount = 3000  # of an object that is named, scaled to 640 x 480
    view_min_share: Share = 0.3  # of its surface
    view_margin_deg: Annotated[float, Meta(ge=0, lt=45)] = 15.0

    @property
    def rewords(self) -> bool:
        return self.paraphrases or bool(self.templates_file)

    def for_scans(self) -> ScanSettings:
        if self.frames is None:
            return self.scan
        return msgspec.structs.replace(self.scan, frames=self.frames)


BUILD_SETTINGS: dict[Rules, IndoorSettings] = {
    "corrected": IndoorSettings(),
    "published": IndoorSettings(
        scan=scan_settings("published"),
        balance=False,
        candidates_per_scene=6,
        total_lifts_cap=False,
        added_tasks=False,
        check_visibility=False,
        check_names=False,
        check_annotations=False,
        min_count=2,
        distance_ratio=1.0,
        check_walls=False,
        large_room_gap_with_four_options=False,
        margin_on_both_sides=False,
        min_heading_base_m=0.0,
    ),
}
