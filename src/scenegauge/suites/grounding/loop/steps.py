"""From the mixtures of a scene's episodes to their steps, at `run` or, where the truth was not at hand, at `score`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Case
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import read_typed
from scenegauge.core.settings import Rules, as_recorded
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.media.video import video_writer
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.formats.vla3d.episodes import METADATA, SearchEpisode, read_surface
from scenegauge.suites.grounding.loop.belief_video import FPS, BeliefVideo
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.records import (
    FUSION_VERSION,
    LoopBenchmark,
    LoopCase,
    Replayed,
    Search,
    truth_folder,
)
from scenegauge.suites.grounding.loop.replay import EpisodeReplay, SearchTask, replay
from scenegauge.suites.grounding.loop.settings import (
    PUBLISHED_FUSION,
    REPLAY_SETTINGS,
    ReplaySettings,
)
from scenegauge.suites.grounding.loop.target import Target
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.records import graph_of
from scenegauge.suites.grounding.sensors.base import SensorNotes


def read_truth(benchmark: LoopBenchmark, item: Search) -> tuple[SearchEpisode, Path]:
    folder = truth_folder(benchmark, item)
    if folder is None:
        raise ScenegaugeError(
            f"{benchmark.folder} has no private folder for {item.id}, so its truth is not here"
        )
    return read_typed(folder / METADATA, SearchEpisode), folder


def mixtures_of(item: Search, prediction: Replayed) -> list[Mixture]:
    """One for each sentence, or none."""
    given = prediction.mixtures or []
    try:
        if len(given) not in (0, len(item.sentences)):
            raise ScenegaugeError(
                f"field mixtures: has {len(given)} entries for {len(item.sentences)} sentences"
            )
        return [Mixture.checked(each.weights, each.means, each.covariances) for each in given]
    except ScenegaugeError as error:
        raise ScenegaugeError(f"item {item.id}: {error}") from None


def _search_task(
    benchmark: LoopBenchmark, grid: Grid, item: Search, prediction: Replayed
) -> SearchTask:
    episode, folder = read_truth(benchmark, item)
    mixtures = mixtures_of(item, prediction)
    heard = [
        (sentence.timestep, mixture)
        for sentence, mixture in zip(item.sentences, mixtures, strict=False)
    ]
    return SearchTask(
        item.target_label, Target(grid, np.array(episode.target_xyz), read_surface(folder)), heard
    )


def replay_scene(
    benchmark: LoopBenchmark,
    pairs: Sequence[tuple[Search, Replayed]],
    settings: ReplaySettings,
    similarity: ClassSimilarity,
    run_folder: Path | None = None,
) -> list[Replayed]:
    """The predictions of one scene with their steps filled in; with `run_folder`, the first few get a video."""
    first = pairs[0][0]
    grid = Grid(first.bounds)
    trajectory = Trajectory(benchmark.path(first.trajectory), first.turn_deg)
    if len(trajectory) != first.frames:
        raise ScenegaugeError(
            f"{trajectory.folder} has {len(trajectory)} frames, but had {first.frames} at the build"
        )
    tasks = [_search_task(benchmark, grid, item, prediction) for item, prediction in pairs]
    rules = [settings.fusion] + [PUBLISHED_FUSION] * (
        settings.also_published and settings.fusion != PUBLISHED_FUSION
    )
    replays = [EpisodeReplay(grid, tasks, each, similarity) for each in rules]
    videos = {
        row: f"videos/{check_scene_id(pairs[row][0].id)}.mp4"
        for row in range(len(pairs))[: settings.videos]
        if run_folder
    }
    with ExitStack() as stack:
        videos_in_hand = []
        for row, name in videos.items():
            item = pairs[row][0]
            add = stack.enter_context(video_writer(Path(run_folder or "", name), FPS))
            videos_in_hand.append(
                (
                    BeliefVideo(
                        item, graph_of(benchmark, item), trajectory, grid, tasks[row].target
                    ),
                    add,
                )
            )
        for frame in replay(trajectory, replays):
            for row, (belief_video, add) in enumerate(videos_in_hand):
                if belief_video.shows(frame):
                    add(
                        belief_video.picture(
                            frame, replays[0].beliefs[row], replays[0].steps[row][-1]
                        )
                    )
    return [
        msgspec.structs.replace(
            prediction,
            steps=replays[0].steps[row],
            published_steps=replays[1].steps[row] if len(replays) > 1 else [],
            video=videos.get(row),
            fusion_version=FUSION_VERSION,
        )
        for row, (_, prediction) in enumerate(pairs)
    ]


def scored_settings(fusion: Rules, run: RunManifest | None) -> ReplaySettings:
    """What a score stands on: the run's own fusion, unless the other rules' is asked for."""
    usual = REPLAY_SETTINGS[fusion]
    if run is None or run.rules != fusion:
        return usual
    return msgspec.structs.replace(usual, fusion=as_recorded(usual, run.settings).fusion)


def with_steps(
    benchmark: LoopBenchmark, cases: Sequence[LoopCase], fusion: Rules, run: RunManifest | None
) -> list[LoopCase]:
    """One scene's cases with their steps under that fusion. Mixtures are replayed where those were not stored."""
    ready = {}
    waiting = []
    for case in cases:
        given = case.prediction
        if given is None or given.status != "ok":
            continue
        if fusion == "published" and given.published_steps:
            ready[given.id] = msgspec.structs.replace(
                given, steps=given.published_steps, published_steps=[]
            )
        elif given.mixtures is not None and (
            not given.steps or (run is not None and run.rules != fusion)
        ):
            waiting.append((case.item, given))
    if waiting:
        method = SensorNotes.of(run.notes if run else {}).label_similarity or "names"
        # The labels of all scenes, as in a run, so that the encoder is loaded once.
        similarity = ClassSimilarity.of((item.target_label for item in benchmark.items()), method)
        ready |= {
            each.id: each
            for each in replay_scene(benchmark, waiting, scored_settings(fusion, run), similarity)
        }
    return [
        Case(case.item, case.answer, ready.get(case.item.id, case.prediction)) for case in cases
    ]
