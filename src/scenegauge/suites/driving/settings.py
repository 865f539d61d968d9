"""The named sets of settings for `build driving`."""

from typing import Annotated, Literal

from msgspec import Meta

from scenegauge.core.settings import Rules, Settings, with_changes
from scenegauge.questions.selection import QuestionSettings
from scenegauge.render.marks import MarkStyle
from scenegauge.suites.driving.frames.settings import FrameSettings, frame_changes

Margin = Annotated[float, Meta(ge=0)]


class Margins(Settings, frozen=True, kw_only=True):
    """A question is not asked when its answer is nearer than this to changing."""

    distance_share: Margin = 0.1  # of a bin's edge, and of the nearer distance in a comparison
    gap_m: Margin = 1.0  # between neighbours in an order
    sector_m: Margin = 0.4
    heading_deg: Margin = 5.0
    contact_m: Margin = 0.4  # a hit survives shrinking by this, and a miss growing by twice this
    contact_deg: Margin = 1.0  # and either survives a turn of this much


class DrivingSettings(QuestionSettings, frozen=True, kw_only=True):
    frames: FrameSettings = FrameSettings()
    marks: MarkStyle = MarkStyle()
    margins: Margins = Margins()
    labels: Literal["shuffled", "graph_order"] = "shuffled"  # a log often lists its nearest objects first
    stable_labels: bool = False
    draw: Literal["each_answer", "uniform"] = "each_answer"  # the first also offers a frame's rare answers
    options: Literal["possible", "published"] = "possible"
    state_speed: bool = True
    sweep_m: Annotated[float, Meta(gt=0, le=1000)] = 100.0
    real_share: Annotated[float, Meta(ge=0, le=1)] | None = None
    image_format: Literal["jpg", "png"] = "jpg"


def build_settings(rules: Rules) -> DrivingSettings:
    if rules == "corrected":
        return DrivingSettings()
    changes = {
        "frames": frame_changes(rules),
        "margins": dict.fromkeys(Margins.__struct_fields__, 0.0),
        "balance": False,
        "labels": "graph_order",
        "draw": "uniform",
        "options": "published",
        "state_speed": False,
        "sweep_m": 49.0,
    }
    return with_changes(DrivingSettings(), changes)
