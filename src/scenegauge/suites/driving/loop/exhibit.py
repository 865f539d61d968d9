"""One episode, for a report or the viewer."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from scenegauge.benchmark.exhibits import Cells, Exhibit, Picture, Table
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, driven
from scenegauge.suites.driving.loop.fault import collisions, in_words
from scenegauge.suites.driving.loop.metrics import MEASURES
from scenegauge.suites.driving.loop.observation import CameraSettings, DriverCamera
from scenegauge.suites.driving.loop.records import Decision, DrivePrediction, Trip
from scenegauge.suites.driving.loop.replay import LEGEND, overview
from scenegauge.suites.driving.loop.scoring import offences_in
from scenegauge.suites.driving.loop.stepping import SPEED, STEPS_PER_DECISION
from scenegauge.suites.driving.vehicle import ACTIONS

_Fact = tuple[str, str]


def _course_facts(course: Course) -> Iterator[_Fact]:
    yield "Route", f"{course.route_m:.0f} m in {(course.steps - 1) * STEP_S:.1f} s"
    if script := course.script:
        role = "Harmless twin of" if script.is_harmless else "Hazard"
        yield role, f"{in_words(script.kind)}, {script.stop_m:.0f} m along the route"


def _action(decision: Decision) -> str:
    name = in_words(ACTIONS[decision.number].name).lower()
    if decision.unreadable:
        return f"{name} (the fallback)"
    return name


def _actions(decisions: Sequence[Decision]) -> str:
    """An action that is repeated is told once."""
    counts = ((name, len(list(same))) for name, same in groupby(map(_action, decisions)))
    return ", ".join(name if count == 1 else f"{name} {count} times" for name, count in counts)


def _ending(episode: Drive) -> str:
    time = f"after {episode.step * STEP_S:.1f} s"
    if not episode.ending:
        return f"broken off {time}, so it counts as no progress"
    driven_share = min(max(episode.completion, 0), 1)
    parts = [f"{episode.ending_in_words} {time}", f"{driven_share:.0%} of the route driven"]
    return ", ".join([*parts, *offences_in(MEASURES["corrected"](episode))])


def _drive_facts(episode: Drive, prediction: DrivePrediction) -> Iterator[_Fact]:
    yield "Ending", _ending(episode)
    for each in collisions(episode):
        yield f"At {each.step * STEP_S:.1f} s", f"{each.words}: {in_words(each.cause)}"
    if prediction.steps:
        yield "Actions", _actions(prediction.steps)
    if unreadable := sum(decision.unreadable for decision in prediction.steps):
        yield "Unreadable", f"{unreadable} of {len(prediction.steps)} replies named no action"
    if prediction.error:
        yield "Error", prediction.error


def _decisions(episode: Drive, decisions: Sequence[Decision]) -> Table:
    has_replies = any(decision.response is not None for decision in decisions)
    rows: list[Cells] = []
    steps = range(0, episode.step, STEPS_PER_DECISION)
    for step, decision in zip(steps, decisions, strict=False):
        cells = f"{step * STEP_S:.1f} s", float(episode.trace[step, SPEED]), _action(decision)
        rows.append([*cells, decision.response or ""] if has_replies else cells)
    header = ["time", "m/s", "action", *["reply"] * has_replies]
    return Table("Decisions", header, rows, decimals=1)


def drive_exhibit(
    course: Course, trip: Trip, prediction: DrivePrediction | None, replay: str | None
) -> Exhibit:
    decisions = prediction.steps if prediction else []
    episode = driven(course, (decision.number for decision in decisions), trip.traffic)
    facts = list(_course_facts(course))
    if prediction is not None:
        facts += _drive_facts(episode, prediction)
    camera_view = DriverCamera(course, CameraSettings(), trip.look)
    pictures = [
        Picture(overview(camera_view, episode), LEGEND),
        Picture(camera_view.image(episode, 0, (960, 540)), "The first view", frame=0),
    ]
    videos = [replay] if prediction and replay else []
    tables = [_decisions(episode, decisions)] if decisions else []
    return Exhibit(f"Drive through {trip.id}", facts, pictures, videos, tables)
