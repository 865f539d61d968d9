"""A scenario's items: as it was logged, with an adversary put in, or with hazards."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.records import Answer, Candidate, Skip
from scenegauge.core.atomic import copy_file
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.core.jsonio import decode
from scenegauge.core.notices import warn
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.geometry.rectangles import touching, with_size
from scenegauge.scene.road_area import features_near_ego
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.loop.adversary import find_attack, with_attack
from scenegauge.suites.driving.loop.course import SHORT_ROUTE_M, Course
from scenegauge.suites.driving.loop.drive import driven
from scenegauge.suites.driving.loop.hazards.items import hazard_trips
from scenegauge.suites.driving.loop.records import (
    HAZARD,
    DrivePrediction,
    LoopBuildJob,
    Trip,
    new_trip,
)
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

TASKS = ("logged", "safety_critical", "adversarial", HAZARD)


@lru_cache(maxsize=1)
def _read_drives(path: Path, _version: int) -> dict[str, list[int]]:
    episodes = (
        decode(line, DrivePrediction, path, number) for number, _, line in runs.whole_lines(path)
    )
    return {
        each.id: [step.number for step in each.steps] for each in episodes if each.status == "ok"
    }


def drives_of(folder: Path) -> dict[str, list[int]]:
    """Item id -> actions, for the finished episodes of a run."""
    if not runs.is_run(folder) or runs.read_run_manifest(folder).suite != "driving-loop":
        raise InputError(folder, "is not a run of the driving-loop suite")
    return _read_drives(
        folder.resolve() / runs.PREDICTIONS, file_version(folder / runs.PREDICTIONS)
    )


def log_contact_step(course: Course) -> int | None:
    """The first step at which an ego that follows the log touches something."""
    ego = with_size(course.logged, EGO_LENGTH_M, EGO_WIDTH_M)
    steps = np.flatnonzero((course.present & touching(ego[:, None], course.traffic)).any(axis=1))
    if not len(steps):
        return None
    return int(steps[0])


def _trip(
    name: str, scene: str, task: str, scenario: Scenario, job: LoopBuildJob, **evidence: Any
) -> Candidate[Trip, Answer]:
    """The file waits in the scratch folder until the item is known to be kept."""
    item = new_trip(name, scene, task, [f"media/{name}.pkl"], job.settings)
    write_scenario(job.scratch / item.media[0], scenario)
    course = Course.of(scenario)
    evidence |= {
        "route_m": course.route_m,
        "steps": course.steps,
        "adversary": scenario.adversary,
        "log_contact_step": log_contact_step(course),
    }
    return Candidate(item, Answer(id=name, evidence=evidence))


def _adversarial(scene: str, course: Course, job: LoopBuildJob) -> Candidate[Trip, Answer] | Skip:
    folder = job.settings.against_run_folder
    path = None
    if folder is not None:
        actions = drives_of(Path(folder)).get(scene)
        if actions is None:
            return Skip("not_driven_in_that_run", "adversarial")
        path = driven(course, actions).trace
    attack = find_attack(course, path)
    if attack is None:
        return Skip("no_vehicle_to_use", "adversarial")
    if attack.contact_step is None and job.settings.near_misses == "skip":
        return Skip("no_future_hits_the_ego", "adversarial")
    evidence = {
        "against": "log" if folder is None else "run",
        "contact_step": attack.contact_step,
        "history_ends_step": attack.start_step,
    }
    return _trip(
        f"{scene}_adv", scene, "adversarial", with_attack(course.scenario, attack), job, **evidence
    )


def trips(
    source: SceneSource[Scenario], job: LoopBuildJob
) -> Iterator[Candidate[Trip, Answer] | Skip]:
    scenario = source.load()
    yield from (Skip(reason, count=count) for reason, count in scenario.notes.items())
    course = Course.of(replace(scenario, features=tuple(features_near_ego(scenario))))
    if course.steps < scenario.steps:
        warn(
            f"{source.id}: the ego is not valid at the start or the end, so {course.steps} of {scenario.steps} "
            "steps are driven"
        )
    own_task = "safety_critical"
    if scenario.adversary is None:
        own_task = "logged"
    wanted = job.tasks or (("adversarial",) if job.settings.against_run_folder else (own_task,))
    if HAZARD in wanted:
        yield from hazard_trips(source.id, course, job)
        if len(wanted) == 1:
            return
    if course.route_m < SHORT_ROUTE_M and job.settings.short_routes == "skip":
        yield Skip("route_under_2_m")
        return
    if own_task in wanted:
        yield _trip(source.id, source.id, own_task, course.scenario, job)
    if "adversarial" in wanted:
        if scenario.adversary is None:
            yield _adversarial(source.id, course, job)
        else:
            yield Skip("has_an_adversary", "adversarial")


def keep_files(kept: list[Candidate[Trip, Answer]], job: LoopBuildJob) -> None:
    for name in sorted({name for candidate in kept for name in candidate.item.media}):
        copy_file(job.scratch / name, job.output / name)
