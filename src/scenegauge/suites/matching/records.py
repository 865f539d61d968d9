"""Items, predictions and settings of the matching suite."""

from typing import Annotated, Literal

from msgspec import Meta

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.predictor import RunSettings
from scenegauge.benchmark.records import Answer, Evidence, Item, Prediction
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.nonrigid.matches import Matched, Rows, Size, checked

FilterName = Literal["none", "ransac", "local"]


class PairItem(Item, frozen=True, kw_only=True, gc=False):
    """`task` is the published name of the split and `split` is `<dataset>/<task>`.

    `media` holds the two images, then their masks. The answer's evidence names the two `surfaces`.
    """

    dataset: str
    position: int  # in the split's list, from 0
    split_size: int
    sizes: tuple[Size, Size]

    @property
    def title(self) -> str:
        return f"{self.split}, pair {self.position}"


class PairPrediction(Prediction, frozen=True, kw_only=True, gc=False):
    """The fields are checked by `matched_of`, whose errors name the pair."""

    keypoints1: Rows = []
    keypoints2: Rows = []
    matches: Rows = []


PairBenchmark = Benchmark[PairItem, Answer]


def matched_of(item: PairItem, prediction: PairPrediction | None) -> Matched:
    if prediction is None or prediction.status != "ok":
        return Matched.nothing()
    try:
        return checked(prediction.keypoints1, prediction.keypoints2, prediction.matches, item.sizes)
    except ScenegaugeError as error:
        raise ScenegaugeError(f"{item.title}: {error}") from None


class PairBuildSettings(Settings, frozen=True, kw_only=True):
    link: bool = False  # hard links instead of copies, where the disk allows
    # None: public, unless generated with a seed that cannot be guessed.
    truth_public: bool | None = None


class MethodSettings(RunSettings, frozen=True, kw_only=True):
    max_keypoints: Annotated[int, Meta(ge=1, le=100_000)] = 2048
    # None: the one in a baseline's name, and none for other methods.
    filter: FilterName | None = None
    cache_mb: Annotated[float, Meta(ge=0)] = 1024
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0.2  # of a learned matcher's matches


class PairScoreSettings(Settings, frozen=True, kw_only=True):
    threshold_px: Annotated[float, Meta(gt=0, le=1000)] = 3.0
    bounded: bool = True
    max_per_pixel: Annotated[int, Meta(ge=1)] = 4  # SIFT gives one spot up to four orientations


SCORE_SETTINGS: dict[Rules, PairScoreSettings] = {
    "corrected": PairScoreSettings(),
    "published": PairScoreSettings(bounded=False),
}


class MatchingEvidence(Evidence, frozen=True, kw_only=True):
    # Of the two views, under `private/`; none where the dataset has no truth.
    surfaces: list[str] = []


class OriginHints(JsonRecord, frozen=True, kw_only=True):
    generated: bool = False
    secret: bool = False  # generated with a seed that cannot be guessed


class PairNotes(BenchmarkNotes, frozen=True, kw_only=True):
    generated: bool | None = None
    truth_public: bool | None = None


class PairDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    position: int
    counts: dict[str, int]
    flooded: bool
    ms: list[float]  # at each threshold
    ma: list[float]
