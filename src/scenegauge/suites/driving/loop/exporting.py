"""The closed loop's files for other tools: the published results, ScenarioNet datasets and training data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.records import Answer, Case, Outcome
from scenegauge.benchmark.writing import lines_of, write_benchmark
from scenegauge.core.atomic import copy_file
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, write_json
from scenegauge.core.notices import warn
from scenegauge.core.settings import Settings, resolve
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.driving.scenarionet import write_scenario, write_summary
from scenegauge.formats.media.images import write_image
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.driving.loop.drive import Drive, driven_by
from scenegauge.suites.driving.loop.expert import expert_for
from scenegauge.suites.driving.loop.fault import collisions
from scenegauge.suites.driving.loop.metrics import succeeds
from scenegauge.suites.driving.loop.observation import (
    CameraSettings,
    DriverCamera,
)
from scenegauge.suites.driving.loop.prompting import Prompter
from scenegauge.suites.driving.loop.records import (
    HAZARD,
    RUN_SETTINGS,
    DriveDetails,
    DrivePrediction,
    Trip,
    course_of,
    has_hazards,
    replayed,
)
from scenegauge.suites.driving.loop.stepping import STEPS_PER_DECISION
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.suite import DrivingSuite
from scenegauge.suites.driving.vehicle import ACTIONS


class DemonstrationSettings(Settings, frozen=True, kw_only=True):
    camera: CameraSettings = CameraSettings()
    prompt_file: str | None = None


_UNFIT = "left the route, caused a collision, failed a hazard or had an unreadable reply"
_Job = ExportJob[Trip, Answer, DrivePrediction]


def result_file(outcomes: Sequence[Outcome], model: str, source: str) -> JsonObject:
    """The published result file. Its totals are sums, not means."""
    ades, fdes = ([outcome.values[name] for outcome in outcomes] for name in ("ade", "fde"))
    collided, strayed = (
        [f"{o.id}.pkl" for o in outcomes if o.values[name]]
        for name in ("collision_rate", "off_road_rate")
    )
    details = [DriveDetails.of(outcome.details) for outcome in outcomes]
    actions = Counter(letter.lower() for each in details for letter in each.actions)
    return {
        "model": model,
        "src": source,
        "num_scenarios": len(outcomes),
        "total_collision": len(collided),
        "total_out_of_road": len(strayed),
        "total_src_collision": sum(each.log_collides for each in details),
        "total_rewards": sum(each.reward for each in details),
        "total_completions": sum(outcome.values["route_completion"] for outcome in outcomes),
        "avgADE": sum(ades) / len(ades),
        "avgFDE": sum(fdes) / len(fdes),
        "minADE": min(ades),
        "minFDE": min(fdes),
        "ADEs": ades,
        "FDEs": fdes,
        "action_statistics": dict(sorted(actions.items())),
        "collided_scenarios": collided,
        "offroad_scenarios": strayed,
    }


def _write_results(job: _Job) -> int:
    outcomes = list(job.outcomes())
    write_json(
        job.output,
        result_file(outcomes, job.run.model if job.run else "", job.benchmark.folder.name),
    )
    return len(outcomes)


def _drive_of(job: _Job, case: Case[Trip, Answer, DrivePrediction]) -> Drive | None:
    """The run's drive if it has one, or without a run the expert's."""
    course = course_of(job.benchmark, case.item)
    if job.run is None:
        return driven_by(expert_for(course), course, case.item.traffic)
    if case.status == "ok" and case.prediction:
        return replayed(course, case.item, case.prediction)
    return None


def _write_dataset(job: _Job) -> int:
    """Other tools cannot play a script, so a hazard is written as it went in one drive."""
    names = []
    undriven = 0
    for case in job.each_case():
        trip = case.item
        stem = f"{check_scene_id(trip.id)}.pkl" if trip.task == HAZARD else Path(trip.media[0]).name
        name = stem if stem.startswith("sd_") else f"sd_scenegauge_v1_{stem}"
        if trip.task != HAZARD:
            copy_file(job.benchmark.path(trip.media[0]), job.output / name)
        elif episode := _drive_of(job, case):
            write_scenario(job.output / name, replace(episode.as_played(), id=trip.id))
        else:
            undriven += 1
            continue
        names.append(name)
    if undriven:
        warn(f"{undriven} hazard(s) or twin(s) were not driven in this run, and are left out")
    write_summary(job.output, names)
    return len(names)


def _is_fit_to_learn_from(episode: Drive, case: Case[Trip, Answer, DrivePrediction]) -> bool:
    if case.prediction and any(step.unreadable for step in case.prediction.steps):
        return False
    if episode.course.script:
        return succeeds(episode)
    return episode.ending != "off_route" and not any(hit.at_fault for hit in collisions(episode))


def _demonstrations(
    job: _Job, folder: Path, settings: DemonstrationSettings
) -> Iterator[tuple[bytes, bytes]]:
    names_back = RUN_SETTINGS[job.rules].names_back_sector
    prompter = Prompter(settings.prompt_file, job.rules, names_back, has_hazards(job.benchmark))
    left_out = 0
    kept = 0
    for case in job.each_case():
        finished = _drive_of(job, case)
        if finished is None or not _is_fit_to_learn_from(finished, case):
            left_out += 1
            continue
        trip = case.item
        kept = kept + 1
        episode = Drive(finished.course, trip.traffic)
        camera_view = DriverCamera(finished.course, settings.camera, trip.look)
        for count, number in enumerate(finished.actions):
            name = f"{trip.id}-{count * STEPS_PER_DECISION}"
            image = f"media/{trip.id}/{episode.step}.jpg"
            write_image(folder / image, camera_view.image(episode, episode.step))
            item = DrivingQuestion(
                id=name,
                scene=trip.scene,
                task="drive",
                split=trip.split if len(job.benchmark.index.split.names) > 1 else "train",
                question=prompter.prompt(episode),
                options=[action.name for action in ACTIONS],
                media=[image],
                verbatim=True,
            )
            yield (
                lines_of([item]),
                lines_of([QuestionAnswer(id=name, answer=ACTIONS[number].letter)]),
            )
            episode.act(number)
    if not kept:
        raise ScenegaugeError(f"every drive {_UNFIT}; none is fit to learn from")
    if left_out:
        warn(f"{left_out} drive(s) {_UNFIT}, and are left out")


def _write_demonstrations(job: _Job) -> int:
    settings = resolve(DemonstrationSettings(), job.changes)
    job.output.mkdir(exist_ok=True)
    manifest = BenchmarkManifest(
        suite="driving", rules=job.rules, places=job.benchmark.manifest.places
    )
    return (
        write_benchmark(job.output, _demonstrations(job, job.output, settings), manifest).item_count
        or 0
    )


def _write_for_trainer(name: str, job: _Job) -> int:
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        _write_demonstrations(replace(job, output=Path(scratch)))
        demonstrations = Benchmark(Path(scratch), DrivingQuestion, QuestionAnswer)

        def cases() -> Iterator[list[Case[DrivingQuestion, QuestionAnswer]]]:
            return ([Case(item, answer, None)] for item, answer in demonstrations.pairs())

        as_questions = ExportJob(
            demonstrations, job.output, job.final, job.rules, {}, cases, job.outcomes
        )
        return DrivingSuite().exporters()[name].write(as_questions)


_TRAINERS = {
    "llava": "LLaVA conversations",
    "sharegpt": "ShareGPT records",
    "trl": "prompts for TRL",
    "verl": "prompts for verl",
    "easyr1": "prompts for EasyR1",
    "swift": "records for ms-swift",
}
EXPORTERS: Mapping[str, Exporter] = {
    "metavqa": Exporter(
        _write_results, "MetaVQA's closed-loop result file", needs_run=True, takes_settings=False
    ),
    "scenarionet": Exporter(
        _write_dataset, "a ScenarioNet dataset folder", takes_settings=False, follows_rules=False
    ),
    "questions": Exporter(
        _write_demonstrations, "a driving benchmark with one question to a decision"
    ),
    **{
        name: Exporter(partial(_write_for_trainer, name), f"{records}, one to a decision")
        for name, records in _TRAINERS.items()
    },
}
