"""The named sets of settings."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from scenegauge.core.settings import Rules, Settings, with_changes
from scenegauge.formats.rooms.trajectory import PUBLISHED_TURN_DEG
from scenegauge.suites.grounding.settings import (
    LanguageSettings,
    SensorSettings,
    Share,
    published_language,
)

_FURNITURE_M3 = 0.4
# Large furniture, true sentences and an exact camera on a whole walk, as the paper has them.
PLAIN_EPISODES: Mapping[str, object] = {
    "targets": "furniture",
    "false_share": 0.0,
    "noisy_share": 0.0,
    "walk_share": 1.0,
    "key_views": 0,
    "search": False,
}


class EpisodeSettings(LanguageSettings, frozen=True, kw_only=True):
    formerly: ClassVar[Mapping[str, object]] = PLAIN_EPISODES

    episodes: Annotated[int, Meta(ge=1, le=100)] = 10  # to a scene
    # "furniture": the paper's twelve classes, drawn as it draws them.
    targets: Literal["all", "furniture"] = "all"
    # None: 0.4 for furniture, and otherwise any size.
    min_volume_m3: Annotated[float, Meta(ge=0)] | None = None
    max_ambiguity: Annotated[int, Meta(ge=1)] = 4
    # Later ones arrive evenly along the trajectory.
    sentences_per_episode: Annotated[int, Meta(ge=1, le=20)] = 1
    # Of a trajectory that is read.
    turn_deg: Annotated[float, Meta(ge=-360, le=360)] = PUBLISHED_TURN_DEG
    # For a scene that has no trajectory folder.
    trajectory: Literal["auto", "recorded", "walk"] = "auto"
    frames: Annotated[int, Meta(ge=2, le=10_000)] = 160
    image_width_px: Annotated[int, Meta(ge=32, le=2048)] = 320
    places_file: str | None = None  # which scans show one place
    false_share: Annotated[float, Meta(ge=0, le=1)] = 0.12  # of the sentences
    # A walk is aimed this often, whatever its frames; 0 is once in four frames.
    key_views: Annotated[int, Meta(ge=0, le=1000)] = 24
    # The walk ends after this much of its tour, so that some targets are never seen.
    walk_share: Annotated[float, Meta(ge=0.05, le=1)] = 0.6
    noisy_share: Annotated[float, Meta(ge=0, le=1)] = 0.5  # of the scenes
    label_noise: Share = 0.1  # the chance that a thing is mistaken from one side, or a pixel
    depth_noise_m: Annotated[float, Meta(ge=0, le=0.5)] = 0.01  # at 2 m; it grows with the square
    search: bool = True
    search_limit_m: Annotated[float, Meta(ge=1, le=1000)] = 40.0

    def __post_init__(self) -> None:
        if self.min_volume_m3 is None and self.targets == "furniture":
            force_setattr(self, "min_volume_m3", _FURNITURE_M3)


class FusionSettings(Settings, frozen=True, kw_only=True):
    """The defaults are the corrected rules."""

    vision: Literal["evidence", "published"] = "evidence"
    sentences: Literal["multiply", "replace"] = "multiply"
    doubt: Annotated[float, Meta(ge=0, le=1)] = 0.05  # the chance that a sentence says nothing true
    # So that no Gaussian falls between grid points.
    blur_m: Annotated[float, Meta(ge=0, le=10)] = 0.05
    language_power: Annotated[float, Meta(ge=0, le=2)] = 1.0


PUBLISHED_FUSION = FusionSettings(vision="published", sentences="replace", doubt=0.0, blur_m=0.0)


class ReplaySettings(SensorSettings, frozen=True, kw_only=True):
    fusion: FusionSettings = FusionSettings()
    also_published: bool = True  # fuse by the published rule too, in the same pass
    similarity: Literal["auto", "minilm", "names"] = "auto"
    softmax_weights: bool = False
    region_frame: Literal["outline", "objects"] = "outline"
    videos: Annotated[int, Meta(ge=0)] = 1  # episodes of each scene


class SearchScoreSettings(Settings, frozen=True, kw_only=True):
    success_mass: Annotated[float, Meta(gt=0, le=1)] = 0.15
    miss_mass: Annotated[float, Meta(gt=0, le=1)] = 0.01
    # Episode ids, one to a line, in place of the test on depth.
    never_observed_file: str | None = None
    # Whose steps are scored; a run under the other rules is replayed if need be.
    fusion: Rules = "corrected"


EPISODE_SETTINGS: dict[Rules, EpisodeSettings] = {
    "corrected": EpisodeSettings(),
    "published": with_changes(
        EpisodeSettings(image_width_px=640),
        {**published_language(), **PLAIN_EPISODES},
    ),
}


REPLAY_SETTINGS: dict[Rules, ReplaySettings] = {
    "corrected": ReplaySettings(),
    "published": ReplaySettings(
        proposal="anchors",
        fusion=PUBLISHED_FUSION,
        also_published=False,
        softmax_weights=True,
        region_frame="objects",
    ),
}
SEEDS: dict[Rules, int] = {"corrected": 0, "published": 121}
