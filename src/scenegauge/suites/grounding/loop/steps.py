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
from scenegauge.core.settings import Rules, with_changes
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.media.video import video_writer
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.formats.vla3d.episodes import METADATA, SearchEpisode, read_surface
from scenegauge.suites.grounding.loop.belief import Target
from scenegauge.suites.grounding.loop.belief_video import FPS, BeliefVideo
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.records import LoopBenchmark, LoopCase, Replayed, Search, truth_folder
from scenegauge.suites.grounding.loop.replay import Fusion, SearchTask, replay
from scenegauge.suites.grounding.loop.settings import PUBLISHED_FUSION, ReplaySettings, replay_settings
from scenegauge.suites.grounding.loop.tsdf import SemanticMap
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.records import graph_of


def read_truth(benchmark: LoopBenchmark, item: Search) -> tuple[SearchEpisode, Path]:
    folder = truth_folder(benchmark, item)
    if folder is None:
        raise ScenegaugeError(f"{benchmark.folder} has no private folder for {item.id}, so its truth is not here")
    return read_typed(folder / METADATA, SearchEpisode), folder


def _quest(benchmark: LoopBenchmark, grid: Grid, item: Search, prediction: Replayed) -> SearchTask:
    episode, folder = read_truth(benchmark, item)
    given = prediction.mixtures or []
    try:
        if len(given) not in (0, len(item.sentences)):
            raise ScenegaugeError(f"field mixtures: has {len(given)} entries for {len(item.sentences)} sentences")
        mixtures = [Mixture.checked(each.weights, each.means, each.covariances) for each in given]
    except ScenegaugeError as error:
        raise ScenegaugeError(f"item {item.id}: {error}") from None
    heard = [(sentence.timestep, mixture) for sentence, mixture in zip(item.sentences, mixtures, strict=False)]
    return SearchTask(item.target_label, Target(grid, np.array(episode.target_xyz), read_surface(folder)), heard)


def replay_scene(
    benchmark: LoopBenchmark,
    pairs: Sequence[tuple[Search, Replayed]],
    settings: ReplaySettings,
    similarity: ClassSimilarity,
    run_folder: Path | None = None,
) -> list[Replayed]:
    """The predictions of one scene with their steps filled in; with `run_folder`, the first few get a video."""
    first = pairs[0][0]
    grid, trajectory = Grid(first.bounds), Trajectory(benchmark.path(first.trajectory), first.turn_deg)
    if len(trajectory) != first.frames:
        raise ScenegaugeError(f"{trajectory.folder} has {len(trajectory)} frames, but had {first.frames} at the build")
    tasks = [_quest(benchmark, grid, item, prediction) for item, prediction in pairs]
    rules = [settings.fusion] + [PUBLISHED_FUSION] * (settings.also_published and settings.fusion != PUBLISHED_FUSION)
    fusions = [Fusion(grid, tasks, each, similarity) for each in rules]
    videos = {
        row: f"videos/{check_scene_id(pairs[row][0].id)}.mp4"
        for row in range(len(pairs))[: settings.videos]
        if run_folder
    }
    with ExitStack() as stack:
        films = []
        for row, name in videos.items():
            item, add = pairs[row][0], stack.enter_context(video_writer(Path(run_folder or "", name), FPS))
            films.append((BeliefVideo(item, graph_of(benchmark, item), trajectory, grid, tasks[row].target), add))
        for frame in replay(trajectory, SemanticMap(grid), fusions):
            for row, (belief_video, add) in enumerate(films):
                if belief_video.shows(frame):
                    add(belief_video.picture(frame, fusions[0].beliefs[row], fusions[0].steps[row][-1]))
    return [
        msgspec.structs.replace(
            prediction,
            steps=fusions[0].steps[row],
            published_steps=fusions[1].steps[row] if len(fusions) > 1 else [],
            video=videos.get(row),
        )
        for row, (_, prediction) in enumerate(pairs)
    ]


def scored_settings(rules: Rules, run: RunManifest | None) -> ReplaySettings:
    """The fusion that a score stands on: the run's own, unless it is scored under the other rules."""
    own = run.settings.get("fusion") if run and run.rules == rules else None
    return with_changes(replay_settings(rules), {"fusion": own} if own else {})


def with_steps(
    benchmark: LoopBenchmark, cases: Sequence[LoopCase], rules: Rules, run: RunManifest | None
) -> list[LoopCase]:
    """One scene's cases with their steps under `rules`. Mixtures are replayed where those steps were not stored."""
    ready, waiting = {}, []
    for case in cases:
        if (given := case.prediction) is None or given.status != "ok":
            continue
        if rules == "published" and given.published_steps:
            ready[given.id] = msgspec.structs.replace(given, steps=given.published_steps, published_steps=[])
        elif given.mixtures is not None and (not given.steps or (run is not None and run.rules != rules)):
            waiting.append((case.item, given))
    if waiting:
        method = run.notes.get("label_similarity", "names") if run else "names"
        similarity = ClassSimilarity.of((item.target_label for item, _ in waiting), method)
        ready |= {each.id: each for each in replay_scene(benchmark, waiting, scored_settings(rules, run), similarity)}
    return [Case(case.item, case.answer, ready.get(case.item.id, case.prediction)) for case in cases]
