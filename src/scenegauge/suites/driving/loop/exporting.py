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
from scenegauge.formats.driving.scenarionet import write_summary
from scenegauge.formats.media.images import write_image
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.expert import Expert
from scenegauge.suites.driving.loop.observation import (
    Bearings,
    CameraSettings,
    DriverCamera,
    read_prompt,
)
from scenegauge.suites.driving.loop.records import (
    RUN_SETTINGS,
    DriveDetails,
    DrivePrediction,
    Trip,
    course_of,
    replayed,
)
from scenegauge.suites.driving.loop.stepping import AT_FAULT, STEPS_PER_DECISION
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.suite import DrivingSuite
from scenegauge.suites.driving.vehicle import ACTIONS


class DemonstrationSettings(Settings, frozen=True, kw_only=True):
    camera: CameraSettings = CameraSettings()
    prompt_file: str | None = None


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


def _write_dataset(job: _Job) -> int:
    names = []
    for case in job.each_case():
        stem = Path(case.item.media[0]).name
        names.append(stem if stem.startswith("sd_") else f"sd_scenegauge_v1_{stem}")
        copy_file(job.benchmark.path(case.item.media[0]), job.output / names[-1])
    write_summary(job.output, names)
    return len(names)


def _good_drive(
    job: _Job, case: Case[Trip, Answer, DrivePrediction]
) -> tuple[Drive, list[int]] | None:
    """The run's drive, or without a run the expert's; None unless it stays on its route and causes no collision."""
    course = course_of(job.benchmark, case.item)
    if job.run is None:
        episode = Drive(course, case.item.traffic)
        expert = Expert(course)
        actions = []
        while not episode.ending:
            actions.append(expert.choose(episode))
            episode.act(actions[-1])
    elif (
        case.status == "ok"
        and case.prediction
        and not any(step.unreadable for step in case.prediction.steps)
    ):
        episode = replayed(course, case.item, case.prediction)
        actions = [step.number for step in case.prediction.steps]
    else:
        return None
    if episode.ending == "off_route" or episode.trace[:, AT_FAULT].any():
        return None
    return (episode, actions)


def _demonstrations(
    job: _Job, folder: Path, settings: DemonstrationSettings
) -> Iterator[tuple[bytes, bytes]]:
    template = read_prompt(settings.prompt_file, job.rules)
    left_out = 0
    kept = 0
    for case in job.each_case():
        found = _good_drive(job, case)
        if found is None:
            left_out += 1
            continue
        (finished, actions) = found
        trip = case.item
        kept = kept + 1
        episode = Drive(finished.course, trip.traffic)
        camera_view = DriverCamera(finished.course, settings.camera, trip.look)
        for count, number in enumerate(actions):
            name = f"{trip.id}-{count * STEPS_PER_DECISION}"
            image = f"media/{trip.id}/{episode.step}.jpg"
            write_image(folder / image, camera_view.image(episode, episode.step))
            item = DrivingQuestion(
                id=name,
                scene=trip.scene,
                task="drive",
                split=trip.split if len(job.benchmark.index.split.names) > 1 else "train",
                question=Bearings.of(episode).prompt(
                    template, RUN_SETTINGS[job.rules].names_back_sector
                ),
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
        raise ScenegaugeError(
            "every drive left its route, caused a collision or had an unreadable reply; none is fit to learn from"
        )
    if left_out:
        warn(
            f"{left_out} drive(s) left the route, caused a collision or had an unreadable reply, and are left out"
        )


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
    "llava": Exporter(
        partial(_write_for_trainer, "llava"), "LLaVA conversations, one to a decision"
    ),
    "sharegpt": Exporter(
        partial(_write_for_trainer, "sharegpt"), "ShareGPT records, one to a decision"
    ),
}
