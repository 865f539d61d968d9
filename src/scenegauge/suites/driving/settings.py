"""The named sets of settings of the driving suite."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from scenegauge.core.settings import Rules, Settings, with_changes
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.selection import QuestionSettings
from scenegauge.render.mark_style import MarkStyle
from scenegauge.suites.driving.frames.settings import FRAME_CHANGES, FrameSettings

Margin = Annotated[float, Meta(ge=0)]


class Margins(Settings, frozen=True, kw_only=True):
    """A question is not asked when its answer is nearer than this to changing."""

    distance_share: Margin = 0.1  # of a bin's edge, and of the nearer distance in a comparison
    gap_m: Margin = 1.0  # between neighbours in an order
    sector_m: Margin = 0.4
    heading_deg: Margin = 5.0
    contact_m: Margin = 0.4  # a hit survives shrinking by this, and a miss growing by twice this
    contact_deg: Margin = 1.0  # and either survives a turn of this much
    # Scales what a small or partly hidden object adds to these, and how plain one must be to be asked about.
    legibility: Margin = 1.0

    formerly: ClassVar[Mapping[str, object]] = {"legibility": 0.0}


class DrivingSettings(QuestionSettings, frozen=True, kw_only=True):
    frames: FrameSettings = FrameSettings()
    marks: MarkStyle = MarkStyle()
    margins: Margins = Margins()
    # A log often lists its nearest objects first.
    labels: Literal["shuffled", "graph_order"] = "shuffled"
    stable_labels: bool = False
    # The first also offers a frame's rare answers.
    draw: Literal["each_answer", "uniform"] = "each_answer"
    options: Literal["possible", "published"] = "possible"
    state_speed: bool = True
    # The first states our size and the radius of a turn, and names directions as each camera sees them.
    wording: Literal["explicit", "brief"] = "explicit"
    pair_twins: bool = True  # a photograph and its twin get the same marks and questions
    sweep_m: Annotated[float, Meta(gt=0, le=1000)] = 100.0
    real_share: Annotated[float, Meta(ge=0, le=1)] | None = None
    image_format: Literal["jpg", "png"] = "jpg"
    added_tasks: bool = True  # by default, also build the tasks of plug-ins

    formerly: ClassVar[Mapping[str, object]] = {"wording": "brief", "pair_twins": False}


class DrivingMarking(MarkingSettings, frozen=True, kw_only=True):
    # The two types that need no picture count in a metric of their own.
    text_only_apart: bool = True


_PUBLISHED = {
    "frames": FRAME_CHANGES["published"],
    "margins": dict.fromkeys(Margins.__struct_fields__, 0.0),
    "balance": False,
    "labels": "graph_order",
    "draw": "uniform",
    "options": "published",
    "state_speed": False,
    "wording": "brief",
    "pair_twins": False,
    "sweep_m": 49.0,
    "added_tasks": False,
}
BUILD_SETTINGS: dict[Rules, DrivingSettings] = {
    "corrected": DrivingSettings(),
    "published": with_changes(DrivingSettings(), _PUBLISHED),
}
SCORE_SETTINGS: dict[Rules, DrivingMarking] = {
    "corrected": DrivingMarking(),
    "published": DrivingMarking(reader="published", thresholds="published", text_only_apart=False),
}
