"""The records and settings of the closed loop."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, ClassVar, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.predictor import RunSettings
from scenegauge.benchmark.records import Answer, Evidence, Item, Prediction
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.driving.traffic_inputs import read_scenario
from scenegauge.render.street.choices import Scenery, StreetLook
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, TrafficKind
from scenegauge.suites.driving.loop.fault import Collision
from scenegauge.suites.driving.loop.hazards.acting import staged
from scenegauge.suites.driving.loop.hazards.script import HazardKind, read_script
from scenegauge.suites.driving.loop.observation import CameraSettings, TripLook

HAZARD = "hazard"
Letter = Literal["A", "B", "C", "D", "E", "F", "G", "H"]


class Trip(Item, frozen=True, kw_only=True):
    """`media` is the ScenarioNet file to drive through and, for a hazard or its twin, its script."""

    traffic: TrafficKind = "replay"
    # Left out for `clean` and `bare`, so that such a trip equals one from a release without the fields.
    camera: StreetLook | UnsetType = UNSET
    scenery: Scenery | UnsetType = UNSET
    pair: str | UnsetType = UNSET  # the same for a hazard and its twin

    @property
    def look(self) -> TripLook:
        return TripLook(self.camera or "clean", self.scenery or "bare")

    def check_media(self) -> None:
        if self.task == HAZARD and len(self.media) != 2:
            raise ScenegaugeError(f"item {self.id}: media must name a scenario file and a script")
        if self.task != HAZARD and len(self.media) != 1:
            raise ScenegaugeError(f"item {self.id}: media must name one scenario file")


class Decision(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Only `action` and `unreadable` are scored: the drive is simulated again from the actions."""

    action: Letter
    step: int | None = None
    unreadable: bool = False  # the reply named no action, so `action` is the fallback
    response: str | None = None
    # X, y, heading and speed before the action.
    state: tuple[float, float, float, float] | None = None
    navigation: tuple[str, float] | None = None  # the destination's sector code and distance

    @property
    def number(self) -> int:
        return ord(self.action) - ord("A")


class DrivePrediction(Prediction, frozen=True, kw_only=True):
    steps: list[Decision] = []
    replay: str | None = None  # relative to the run


class LoopBuildSettings(Settings, frozen=True, kw_only=True):
    traffic: TrafficKind = "replay"
    camera: StreetLook = "mixed"
    scenery: Scenery = "town"
    short_routes: Literal["skip", "arrive"] = "skip"
    hazard_kinds: Annotated[tuple[HazardKind, ...], Meta(min_length=1)] = get_args(HazardKind)
    # Scenarios whose best adversary only passes close.
    near_misses: Literal["keep", "skip"] = "keep"
    # Adversaries aim at the drives of this run, not at the log.
    against_run_folder: str | None = None

    formerly: ClassVar[Mapping[str, object]] = {"camera": "clean", "scenery": "bare"}

    @property
    def look(self) -> TripLook:
        return TripLook(self.camera, self.scenery)


def new_trip(
    name: str,
    scene: str,
    task: str,
    media: list[str],
    settings: LoopBuildSettings,
    pair: str | UnsetType = UNSET,
) -> Trip:
    return Trip(
        id=name,
        scene=scene,
        task=task,
        media=media,
        traffic=settings.traffic,
        camera=UNSET if settings.camera == "clean" else settings.camera,
        scenery=UNSET if settings.scenery == "bare" else settings.scenery,
        pair=pair,
    )


class LoopRunSettings(RunSettings, frozen=True, kw_only=True):
    camera: CameraSettings = CameraSettings()
    prompt_file: str | None = None
    prompt_frame: Rules = "corrected"  # the published one names no waypoint and no exact speed
    names_back_sector: bool = True  # for a destination that lies straight behind
    reader: Rules = "corrected"
    blind: bool = False
    unreadable_action: Literal["KEEP_STRAIGHT", "BRAKE"] = "KEEP_STRAIGHT"
    replays: bool = True
    replay_every_steps: Annotated[int, Meta(ge=1, le=5)] = 5


LoopBenchmark = Benchmark[Trip, Answer]
LoopBuildJob = BuildJob[LoopBuildSettings]


class LoopScoreSettings(Settings, frozen=True, kw_only=True):
    # The published ones know no offences, and credit a drive by the fallback action.
    measures: Rules = "corrected"


BUILD_SETTINGS: dict[Rules, LoopBuildSettings] = {
    "corrected": LoopBuildSettings(),
    "published": LoopBuildSettings(camera="clean", scenery="bare", short_routes="arrive"),
}
RUN_SETTINGS: dict[Rules, LoopRunSettings] = {
    "corrected": LoopRunSettings(),
    "published": LoopRunSettings(
        prompt_frame="published", names_back_sector=False, reader="published"
    ),
}


class TripEvidence(Evidence, frozen=True, kw_only=True):
    log_contact_step: int | None = None  # where the logged ego touches something


class DriveDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    actions: str  # a letter for each decision
    unreadable: int
    reward: float
    log_collides: bool
    collisions: list[Collision] = []
    hazard_kind: HazardKind | None = None
    is_harmless: bool = False
    pair: str | None = None


class HazardNotes(BenchmarkNotes, frozen=True, kw_only=True):
    hazards_tried: int = 0
    hazards_discarded: int = 0


def has_hazards(benchmark: Benchmark) -> bool:
    return HAZARD in benchmark.index.task.names


def courses_of(benchmark: Benchmark, trips: Iterable[Trip]) -> Iterator[Course]:
    """Trips in a row that share a scenario file share its reading and its map."""
    read: dict[str, Course] = {}
    for trip in trips:
        trip.check_media()
        name = trip.media[0]
        if name not in read:
            read = {name: Course.of(read_scenario(benchmark.path(name)))}
        if trip.task == HAZARD:
            yield staged(read[name], read_script(benchmark.path(trip.media[1])))
        else:
            yield read[name]


def course_of(benchmark: Benchmark, trip: Trip) -> Course:
    return next(courses_of(benchmark, [trip]))


def replayed(course: Course, trip: Trip, prediction: DrivePrediction) -> Drive:
    """The drive that a prediction's actions give, which must end exactly with the last of them."""
    episode = Drive(course, trip.traffic)
    for count, decision in enumerate(prediction.steps):
        if episode.ending:
            raise ScenegaugeError(
                f"item {trip.id}: steps has {len(prediction.steps)} decisions, but the episode ends after {count}"
            )
        episode.act(decision.number)
    if not episode.ending:
        raise ScenegaugeError(
            f"item {trip.id}: steps stops after {len(prediction.steps)} decisions, before the episode ends"
        )
    return episode
