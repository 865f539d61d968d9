"""The published closed-loop root, and the published file of time series."""

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.benchmark.records import Answer
from scenegauge.core.atomic import copy_folder
from scenegauge.core.errors import unknown_name
from scenegauge.core.jsonio import write_json
from scenegauge.core.notices import warn
from scenegauge.core.settings import resolve
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.rooms.trajectory import PUBLISHED_TURN_DEG
from scenegauge.formats.vla3d.episodes import TRAJECTORY
from scenegauge.suites.grounding.loop.records import Replayed, Search, Step
from scenegauge.suites.grounding.loop.settings import SearchScoreSettings
from scenegauge.suites.grounding.loop.steps import with_steps

TIME_SERIES = "metrics_timeseries.json"


def _write_root(job: ExportJob[Search, Answer, Replayed]) -> int:
    benchmark = job.benchmark
    benchmark.require_answers()
    count = 0
    sizes = benchmark.index.scene.counts()
    for cases in job.cases():
        item = cases[0].item
        scene = cases[0].item.scene
        folder = job.output / check_scene_id(scene)
        if len(cases) < sizes[scene]:
            warn(
                f"{scene} is exported with all its episodes, since the layout keeps a scene's together"
            )
        copy_folder(benchmark.path(f"private/{scene}"), folder)
        copy_folder(benchmark.path(item.trajectory), folder / TRAJECTORY)
        if item.turn_deg != PUBLISHED_TURN_DEG:
            warn(
                f"the trajectory of {scene} is copied as it came, and needs turn_deg={item.turn_deg:g}"
            )
        count += sizes[scene]
    return count


def _write_time_series(job: ExportJob[Search, Answer, Replayed]) -> int:
    for name in job.changes.keys() - {"success_mass"}:
        raise unknown_name("setting", name, ["success_mass"])
    threshold = resolve(SearchScoreSettings(), job.changes).success_mass
    episodes = []
    for cases in job.cases():
        for case in with_steps(job.benchmark, cases, job.rules, job.run):
            item = case.item
            steps = []
            if case.prediction and case.status == "ok":
                steps = case.prediction.steps
            mass = 0.0
            if steps:
                mass = steps[-1].surface_mass
            episodes.append(
                {"scene_id": item.scene, "episode_id": item.id, "target_label": item.target_label}
                | {"utterances": item.sentences, "timesteps": list(range(len(steps)))}
                | {name: [getattr(step, name) for step in steps] for name in Step.__struct_fields__}
                | {
                    "success": mass >= threshold,
                    "success_threshold": threshold,
                    "terminal_surface_mass": mass,
                }
            )
    write_json(
        job.output if job.final.suffix == ".json" else job.output / TIME_SERIES, episodes, indent=0
    )
    return len(episodes)


EXPORTERS = {
    "closed-loop": Exporter(
        _write_root,
        "scenes, episodes and trajectories in the published layout",
        takes_settings=False,
        follows_rules=False,
    ),
    "timeseries": Exporter(
        _write_time_series, f"each episode's figures by frame, as {TIME_SERIES}", needs_run=True
    ),
}
