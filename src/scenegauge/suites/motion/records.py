"""The suite's items, predictions and settings."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import BenchmarkNotes, RunNotes
from scenegauge.benchmark.predictor import RunSettings
from scenegauge.benchmark.records import Answer, Evidence, Item, Prediction
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import Settings
from scenegauge.suites.motion.futures import MOST_FUTURES

Source = Literal[
    "thor_magni", "walkers", "eth_ucy", "table", "driving", "trajnet", "stanford_drone"
]
Weighting = Literal["constant", "linear", "gaussian"]
Column = Literal["time", "person", "x", "y", "z", "role", "recording"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
# For each neighbour and each observed step, a position or None.
NeighbourPasts = tuple[tuple[tuple[float, float] | None, ...], ...]


class MotionItem(Item, frozen=True, kw_only=True):
    """`task` is the scenario. `person`, `start_s` and `tracklet` place a window, and no model is given them."""

    observed: list[tuple[float, float]]
    heights: list[float] | None = None
    step_s: float
    horizon: int
    role: str | None = None
    goals: list[tuple[float, float]] = []
    map_offset_px: tuple[float, float] | None = None  # of the map in `media`
    recording: str
    person: str | None = None
    start_s: float | None = None
    tracklet: int | None = None  # its place in a challenge submission
    # Only in a participant copy; elsewhere they come from the benchmark's crowds. None: not known.
    neighbours: NeighbourPasts | UnsetType | None = UNSET


class MotionPrediction(Prediction, frozen=True, kw_only=True):
    """JSON has no NaN, so a number that is not finite arrives as None; scoring refuses it."""

    path: list[list[float | None]] | None = None
    samples: list[list[list[float | None]]] | None = None
    weights: list[float | None] | UnsetType | None = (
        UNSET  # of `samples`; without, they count alike
    )


MotionBenchmark = Benchmark[MotionItem, Answer]


class MotionBuildSettings(Settings, frozen=True, kw_only=True):
    observed: Annotated[int, Meta(ge=2, le=1000)] = 8
    predicted: Annotated[int, Meta(ge=1, le=1000)] = 12
    step_s: Annotated[float, Meta(ge=0.01, le=60)] = 0.4
    stride: Annotated[int, Meta(ge=1)] | None = None  # None: 1 for ETH/UCY, otherwise back to back
    max_folds: Annotated[int, Meta(ge=2)] = 10
    merge_visitors: bool = False
    check_counts: bool = True
    columns: dict[Column, str | int] = {}  # a header, or a position from 1
    seconds_per_unit: Positive | None = None
    metres_per_unit: Positive = 1.0
    max_gap_s: Positive | None = None
    # For Stanford Drone.
    scales_file: str | None = None
    labels: str = "Pedestrian"  # with commas between several

    @property
    def has_published_windows(self) -> bool:
        return (self.observed, self.predicted, self.step_s) == (8, 12, 0.4)


class MotionRunSettings(RunSettings, frozen=True, kw_only=True):
    v0_mode: Weighting = "constant"
    v0_sigma: Positive = 1.5


class MotionScoreSettings(Settings, frozen=True, kw_only=True):
    best_of: Annotated[int, Meta(ge=2, le=MOST_FUTURES)] | None = None
    miss_m: Positive = 1.0
    collision_m: Positive = 0.2


class PackageSettings(Settings, frozen=True, kw_only=True):
    team_name: str = ""
    method_name: str = ""
    config_file: str | None = None  # the challenge's config.ini


class WindowEvidence(Evidence, frozen=True, kw_only=True):
    heights: list[float] | None = None  # along the future


class SourceHints(JsonRecord, frozen=True, kw_only=True):
    source: Source
    marks: list[int] = []  # of a driving log's rows, by which another clip's window is known
    people_in_doubt: int = 0  # in the whole table


class LogNotes(JsonRecord, frozen=True, kw_only=True):
    """For a clip of a driving log that an earlier clip overlaps."""

    recording: str | None = None
    fold: str | None = None


class MotionNotes(BenchmarkNotes, frozen=True, kw_only=True):
    """By scenario. A participant copy has only `sources`."""

    sources: dict[str, Source] = {}
    windows: dict[str, int] = {}  # before any thinning
    numbered: list[str] | None = None  # those whose windows are the challenge's tracklets
    has_crowds: bool = False
    people_in_doubt: int = 0  # of whom the challenge's tables do not say with whom they were


class ProtocolNotes(RunNotes, frozen=True, kw_only=True):
    protocol: str = "not known to be leave-one-out"  # what the model was fitted on
    futures: int = 1  # the most that it gave for a window


class WindowDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    errors_m: list[float]  # at each step
    futures: int = 1  # that the prediction holds
