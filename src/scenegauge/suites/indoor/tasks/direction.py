"""Stand at one object, face another (or turn your back on it), and say where a third is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.seeding import rng_for
from scenegauge.questions.checking import Recomputed
from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, Places, told
from scenegauge.suites.indoor.maps import figures, turn_in_degrees
from scenegauge.suites.indoor.quadrants import QUADRANT_NAMES, QUADRANT_RULE
from scenegauge.suites.indoor.survey import Rivals
from scenegauge.suites.indoor.task import ROLES_OF_THREE, Draft, Sieve, Skip, Survey, Task, subsets
from scenegauge.suites.indoor.tasks.triangles import THREE_WAY_TASK, Triangles, fair_questions

_SPACING_M = (0.3, 5.0)  # between any two of the three objects
_MOST_STRAY_CORNERS = 2


@dataclass(frozen=True)
class Sectors:
    """Anticlockwise from straight ahead. A sector with no name is never asked about."""

    starts_deg: tuple[float, ...]
    names: tuple[str | None, ...]
    turn_deg: float = 0.0  # of the observer, from facing the second object

    def at(self, angles_deg: ArrayLike) -> IntArray:
        return np.asarray(np.searchsorted(self.starts_deg, angles_deg, side="right") - 1)


QUADRANTS = Sectors((0, 90, 180, 270), QUADRANT_NAMES)
SECTORS = {
    "object_rel_direction_hard": QUADRANTS,
    "object_rel_direction_medium": Sectors((0, 135, 225), ("left", "back", "right")),
    "object_rel_direction_easy": Sectors((0, 135, 225), ("left", None, "right")),
    "object_rel_direction_away": Sectors(QUADRANTS.starts_deg, QUADRANTS.names, 180.0),
}


def bearings_deg(
    stand: FloatArray, face: FloatArray, locate: FloatArray, turn_deg: float = 0.0
) -> FloatArray:
    """The anticlockwise angle in [0, 360) on the floor plan, for (..., 3) points."""
    ahead = face - stand
    toward = locate - stand
    radians = np.arctan2(toward[..., 1], toward[..., 0]) - np.arctan2(ahead[..., 1], ahead[..., 0])
    return np.asarray((np.degrees(radians) - turn_deg) % 360 % 360)


@dataclass(frozen=True)
class _Bearings:
    """One row a possible question."""

    sieve: Sieve
    angles_deg: FloatArray
    inside: IntArray  # the sector
    margins_deg: FloatArray


def _bearings(sectors: Sectors, survey: Survey, triples: IntArray) -> _Bearings:
    settings = survey.settings
    stand, face, locate = (survey.centres[column] for column in triples.T)
    angles = bearings_deg(stand, face, locate, sectors.turn_deg)
    inside = sectors.at(angles)
    corner_angles = bearings_deg(
        stand[:, None], face[:, None], survey.corners[triples[:, 2]], sectors.turn_deg
    )
    edges = np.array([*sectors.starts_deg, 360])
    since = angles - edges[inside]
    until = edges[inside + 1] - angles
    margins = np.minimum(since, until)
    spacings = survey.distances[triples, np.roll(triples, 1, axis=1)]
    bases = np.minimum(np.hypot(*(face - stand)[:, :2].T), np.hypot(*(locate - stand)[:, :2].T))
    one_sided = sectors is QUADRANTS and not settings.margin_on_both_sides
    sieve = Sieve(len(triples))
    sieve.require(
        np.asarray(((spacings >= _SPACING_M[0]) & (spacings <= _SPACING_M[1])).all(axis=1)),
        "too_close_or_too_far",
    )
    sieve.require(bases > max(settings.min_heading_base_m, 1e-6), "one_above_the_other")
    sieve.require(np.array([name is not None for name in sectors.names])[inside], "behind")
    sieve.require((until if one_sided else margins) >= settings.angle_margin_deg, "near_a_boundary")
    sieve.require(
        (sectors.at(corner_angles) != inside[:, None]).sum(axis=1) <= _MOST_STRAY_CORNERS,
        "across_a_boundary",
    )
    return _Bearings(sieve, angles, inside, margins)


def _triangles(survey: Survey, rivals: Rivals, triples: IntArray) -> Triangles:
    quadrants = _bearings(QUADRANTS, survey, triples)
    three_way = _bearings(SECTORS[THREE_WAY_TASK], survey, triples)
    # By place and name, so that every task, and every scan of the room, draws the same lots.
    of_object = np.zeros((len(survey.objects), 4))
    for number in survey.unique:
        of_object[number] = rng_for(rivals.seed, rivals.place, survey.name(number)).random(4)
    corners = triples[:: len(ROLES_OF_THREE)]
    of_triangle = of_object[corners].sum(axis=1) % 1  # a sum of uniform draws, wrapped, is uniform
    of_corner = (of_object[corners, 0] + of_triangle[:, 1:2]) % 1
    return Triangles(
        180 - np.abs(180 - quadrants.angles_deg[::2].reshape(-1, 3)),
        quadrants.sieve.passed.reshape(-1, 3, 2),
        three_way.sieve.passed.reshape(-1, 3, 2),
        np.column_stack([of_corner, of_triangle[:, 2:]]),
    )


def _ask(name: str, survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    sectors = SECTORS[name]
    chosen = np.array(survey.unique, int)[subsets(len(survey.unique), 3, 3 * budget, rng)]
    triples = chosen[:, ROLES_OF_THREE].reshape(-1, 3)
    found = _bearings(sectors, survey, triples)
    if survey.rivals is not None:
        fair = fair_questions(name, survey.rivals.tasks, _triangles(survey, survey.rivals, triples))
        found.sieve.require(fair.ravel(), "gives_another_away")

    def draft(row: int) -> Draft:
        numbers = triples[row].tolist()
        truth = sectors.names[found.inside[row]] or ""
        words = {
            role: spoken(survey.name(k))
            for role, k in zip(("stand", "face", "locate"), numbers, strict=True)
        }
        others = [each for each in sectors.names if each and each != truth]
        return Draft(
            truth,
            float(found.angles_deg[row]),
            words,
            others,
            numbers,
            margin=float(found.margins_deg[row]),
        )

    return found.sieve.draw(rng, budget, draft)


def _check(sectors: Sectors, asked: NamedInRoom) -> RoomAnswer:
    stand, face, locate = asked.named
    angle_deg = float(
        bearings_deg(stand.box.centre, face.box.centre, locate.box.centre, sectors.turn_deg)
    )
    side = "left" if angle_deg < 180 else "right"
    return Recomputed(sectors.names[int(sectors.at(angle_deg))] or side, angle_deg, asked.named)


def _explain(sectors: Sectors, kept: KeptQuestion) -> str:
    stand, face, locate = kept.objects
    sector = sectors.names.index(kept.truth)
    low, high = (*sectors.starts_deg, 360)[sector : sector + 2]

    def map_agrees(at: Places) -> bool:
        if at[stand] in (at[face], at[locate]):
            return False
        here, faced, sought = np.array([at[number] for number in kept.objects])
        return bool(low < bearings_deg(here, faced, sought, sectors.turn_deg) < high)

    turn_deg = (kept.evidence.measure + 180) % 360 - 180
    (turn,) = figures([turn_deg], 0, lambda each: low < each[0] % 360 < high)
    stance = "facing away from" if sectors.turn_deg else "facing"
    return told(
        kept.best_views(kept.objects),
        kept.map_of(kept.objects, agree=map_agrees),
        f"Standing at {kept.the(stand)} and {stance} {kept.the(face)}, "
        f"you would turn {turn_in_degrees(turn)} to face {kept.the(locate)}.",
        f"That direction is {kept.truth}.",
    )


def _task(
    name: str,
    template: str,
    stances: Sequence[str],
    questions: Sequence[str],
    published: bool = True,
    kept_share: float = 0.12,
) -> Task[Survey]:
    """Each stance goes with one question, so no sentence of a held-out paraphrase is trained on."""
    return Task(
        name,
        template,
        partial(_ask, name),
        published=published,
        kept_share=kept_share,
        check=partial(_check, SECTORS[name]),
        sketch="bearings",
        explain=partial(_explain, SECTORS[name]),
        plain_margin=45.0,
        pairs=True,
        paraphrases=tuple(map(str.__add__, stances, questions)),
    )


_STANCE = (
    "Imagine standing at the centre of the {stand} and looking toward the centre of the {face}. "
)
_QUARTER = "In which direction do you find the {locate}? " + QUADRANT_RULE
_FACING = (
    "Place yourself at the centre of the {stand}, facing the centre of the {face}. ",
    "You are at the middle of the {stand}, and the middle of the {face} is straight ahead of you. ",
    "Suppose you stand where the centre of the {stand} is and turn to face the centre of the {face}. ",
    "Take up a position at the centre of the {stand}, heading for the centre of the {face}. ",
    "Your viewpoint is the middle of the {stand}, and your gaze is fixed on the middle of the {face}. ",
    "From the centre of the {stand}, you look straight at the centre of the {face}. ",
    "Picture yourself in the middle of the {stand}, turned toward the middle of the {face}. ",
)
_FACING_AWAY = (
    "Place yourself at the centre of the {stand}, with your back turned squarely on the centre of the {face}. ",
    "You are at the middle of the {stand}, and the middle of the {face} is straight behind you. ",
    "Suppose you stand where the centre of the {stand} is and turn to face directly away from the centre of the "
    "{face}. ",
    "Take up a position at the centre of the {stand}, heading straight away from the centre of the {face}. ",
    "Your viewpoint is the middle of the {stand}, and your gaze points exactly away from the middle of the "
    "{face}. ",
    "From the centre of the {stand}, you look at the centre of the {face} and then make a half turn. ",
    "Picture yourself in the middle of the {stand}, turned so that the middle of the {face} is squarely at your "
    "back. ",
)
_QUARTERS = (
    "Your shoulders mark the line between front and back. Which quarter holds the {locate}?",
    "Where would you find the {locate}? Anything ahead of your shoulder line is front, and anything behind it is "
    "back.",
    "Which way from you would you look for the {locate}, if the line through your shoulders parts front from "
    "back?",
    "Call everything ahead of your shoulders front, and everything behind them back. In which quarter do you find "
    "the {locate}?",
    "Split the floor into quarters along your line of sight and the line of your shoulders. Which of them "
    "contains the {locate}?",
    "Which option gives the direction of the {locate}? The border between front and back runs through your "
    "shoulders.",
    "Locate the {locate} from there, with front for what lies before your shoulder line and back for what lies "
    "behind it.",
)
_THREE_WAYS = (
    "A turn of 135 degrees or more counts as back, and a smaller one as that side. Which way would you turn to "
    "face the {locate}?",
    "Where would you find the {locate}? Back is only for what takes a turn of 135 degrees or more to face.",
    "Which way from you would you look for the {locate}? Name the side, unless the turn is 135 degrees or more, "
    "which is back.",
    "Call a direction back when it is 135 degrees or more from your heading. In which direction do you find the "
    "{locate}?",
    "If facing the {locate} would take a turn of under 135 degrees, give the side; otherwise give back. Which is "
    "it?",
    "Which option gives the direction of the {locate}? Each side reaches round to 135 degrees, and from there on "
    "it is back.",
    "Locate the {locate} from there, using back for 135 degrees or more from straight ahead, and the side for "
    "less.",
)
_SIDES = (
    "Your line of sight splits the room in two. Which side holds the {locate}?",
    "On which side of you would you find the {locate}?",
    "To which side would you look for the {locate}?",
    "On which hand do you have the {locate}?",
    "Toward which side is the shorter turn to face the {locate}?",
    "Which option gives the side of your line of sight that has the {locate}?",
    "Locate the {locate} from there: on which side of your heading?",
)
HARD = _task("object_rel_direction_hard", _STANCE + _QUARTER, _FACING, _QUARTERS)
MEDIUM = _task(
    "object_rel_direction_medium",
    _STANCE + "In which direction do you find the {locate}? "
    "Choose back only if you would need to turn 135 degrees or more to look at it.",
    _FACING,
    _THREE_WAYS,
)
EASY = _task(
    "object_rel_direction_easy",
    _STANCE + "On which side of your line of sight do you find the {locate}?",
    _FACING,
    _SIDES,
    kept_share=0.35,
)
AWAY = _task(
    "object_rel_direction_away",
    "Imagine standing at the centre of the {stand} with the centre of the {face} directly behind you. "
    + _QUARTER,
    _FACING_AWAY,
    _QUARTERS,
    published=False,
)
