"""The outcome of one episode, which is simulated again from its actions."""

from collections.abc import Iterator, Mapping, Sequence

from scenegauge.benchmark.records import Answer, Case, Outcome, Status
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.fault import Collision, collisions, in_words
from scenegauge.suites.driving.loop.metrics import (
    MEASURES,
    forfeit_values,
    published_values,
    reward,
)
from scenegauge.suites.driving.loop.records import (
    DriveDetails,
    DrivePrediction,
    LoopScoreSettings,
    Trip,
    TripEvidence,
    replayed,
)

_OFFENCES = {
    "left_road_rate": "left the road",
    "wrong_way_rate": "wrong way",
    "red_light_rate": "red light",
}


def offences_in(values: Mapping[str, float]) -> list[str]:
    return [words for name, words in _OFFENCES.items() if values.get(name)]


def _reading(episode: Drive, values: Mapping[str, float], hits: Sequence[Collision]) -> str:
    ending = f"{episode.ending_in_words} after {episode.step * STEP_S:.1f} s"
    if script := episode.course.script:
        ending = f"{in_words(script.kind)}{' (twin)' * script.is_harmless}: {ending}"
    worst = sorted(hits, key=lambda each: (each.at_fault, each.closing_mps))[-1:]
    return ", ".join([ending, *(each.words for each in worst), *offences_in(values)])


def _groups(course: Course, trip: Trip) -> Iterator[str]:
    yield trip.task
    if course.script:
        yield f"kind/{course.script.kind}"
        yield "role/twin" if course.script.is_harmless else "role/hazard"


def groups_by_blind_driver(values: Mapping[str, float]) -> tuple[str, ...]:
    if "success_rate" not in values:
        return ()
    return ("blind driver/passes" if values["success_rate"] else "blind driver/fails",)


def outcome_of(
    course: Course, case: Case[Trip, Answer, DrivePrediction], settings: LoopScoreSettings
) -> Outcome:
    is_corrected = settings.measures == "corrected"
    status: Status = case.status
    driven = None
    if status == "ok":
        driven = case.prediction
    steps = driven.steps if driven else []
    unreadable = sum(step.unreadable for step in steps)
    values = forfeit_values(course, with_offences=is_corrected)
    theirs = forfeit_values(course, with_offences=False)
    earned = 0.0
    reading = None
    hits = []
    if driven:
        episode = replayed(course, case.item, driven)
        theirs = published_values(episode)
        earned = reward(episode.trace)
        if is_corrected and unreadable == len(steps):
            status = "unreadable"  # the fallback action drove, not the model
        else:
            values = MEASURES[settings.measures](episode)
            hits = collisions(episode)
            reading = _reading(episode, values, hits)
        values["unreadable_rate"] = unreadable / len(steps)
    script = course.script
    details = DriveDetails(
        actions="".join(step.action for step in steps),
        unreadable=unreadable,
        reward=earned,
        log_collides=TripEvidence.behind(case.answer).log_contact_step is not None,
        collisions=hits,
        hazard_kind=script.kind if script else None,
        is_harmless=bool(script and script.is_harmless),
        pair=case.item.pair or None,
    )
    return Outcome(
        id=case.item.id,
        status=status,
        values=values,
        groups=tuple(_groups(course, case.item)),
        published=theirs if is_corrected else None,
        reading=reading,
        details=details.as_json(),
    )
