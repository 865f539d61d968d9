"""The records of a closed-loop benchmark."""

from pathlib import Path
from typing import Annotated

import msgspec

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Answer, Case, Evidence, Item, Prediction
from scenegauge.core.jsonio import JsonRecord
from scenegauge.formats.rooms.trajectory import PUBLISHED_TURN_DEG
from scenegauge.formats.vla3d.episodes import EPISODES, SearchEpisode, Utterance
from scenegauge.scene.graph import Vector

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
# In the first, which release 0.1.0 has, evidence grew with the number of frames.
FUSION_VERSION = 2


class Sentence(msgspec.Struct, frozen=True, kw_only=True):
    timestep: int = 0  # the frame from which it counts
    text: str


class Search(Item, frozen=True, kw_only=True):
    """One episode. `media` holds the scene graph, from which the target has been taken."""

    target_label: str
    sentences: list[Sentence]
    bounds: tuple[Vector, Vector] = ((0, 0, 0), (0, 0, 0))  # of the belief's grid
    trajectory: str = ""  # a folder
    turn_deg: float = PUBLISHED_TURN_DEG
    frames: int = 0


class Step(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The belief after one frame, under the published names."""

    surface_mass: Share
    vision_surface_mass: Share
    info_gain_at_surface: float
    argmax_dist_to_surface: float
    argmax_dist_to_gt: float
    argmax_value: float
    entropy: float
    gt_likelihood: float


class SentenceMixture(msgspec.Struct, frozen=True, kw_only=True):
    """The mixture for one sentence."""

    weights: list[float]
    means: list[list[float]]
    covariances: list[list[list[float]]]


class Replayed(Prediction, frozen=True, kw_only=True):
    mixtures: list[SentenceMixture] | None = None  # one for each sentence; empty for vision alone
    # Empty where the truth was not at hand; scoring then replays the mixtures.
    steps: list[Step] = []
    published_steps: list[Step] = []  # the same mixtures under the published fusion
    fallbacks: list[str] = []
    video: str | None = None  # relative to the run
    fusion_version: int = 1  # that gave the steps


LoopBenchmark = Benchmark[Search, Answer]
LoopCase = Case[Search, Answer, Replayed]


def scene_folder(benchmark_folder: Path, scene: str) -> Path:
    """`private/` is laid out as a closed-loop root."""
    return benchmark_folder / "private" / scene


def search_folder(benchmark_folder: Path, scene: str) -> Path:
    return scene_folder(benchmark_folder, scene) / "search"


def truth_folder(benchmark: LoopBenchmark, item: Search) -> Path | None:
    return benchmark.find(f"private/{item.scene}/{EPISODES}/{item.scene}/{item.id}")


class SearchStart(msgspec.Struct, frozen=True, kw_only=True):
    """Where an episode's active search begins."""

    position: Vector  # of the camera
    yaw_rad: float
    shortest_m: float  # the least walk to a place from which the target is found
    goal_ids: list[int]  # the target, and whatever it is shut in


class SearchEvidence(Evidence, frozen=True, kw_only=True):
    target_id: int
    utterances: list[Utterance]
    first_seen_frame: int | None  # None: never
    surface_points: int
    trajectory: str  # "given", "recorded" or "walk"
    geometry: str  # "scene" or "boxes"
    groups: list[str] = []  # of the report, such as "size/small"
    start: SearchStart | None = None  # None: the episode has no active search


class EpisodeHints(JsonRecord, frozen=True, kw_only=True):
    episode: SearchEpisode
    folder: str  # of an episode that was given; empty for one that was chosen here
    root: str | None  # of a trajectory that was given
    heights: tuple[float, float]  # of the scene's lowest and highest targets


class SearchDetails(JsonRecord, frozen=True, kw_only=True):
    """The `details` of an outcome."""

    curves: dict[str, list[list[float]]] = {}  # by "own" or "published" fusion
    fallbacks: list[str] = []
    has_old_steps: bool = False  # from a fusion before today's
