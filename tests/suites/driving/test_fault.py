"""Whose fault a collision is. The ego's lane runs along y = 0, and an opposing one along y = 3.5."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from scenegauge.geometry.polylines import poses_at
from scenegauge.scene.traffic import MapFeature
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import driven, driven_by
from scenegauge.suites.driving.loop.fault import collisions
from scenegauge.suites.driving.loop.followers import HazardExpert
from scenegauge.suites.driving.loop.metrics import corrected_values
from tests.suites.driving.helpers import scenario, two_way_road

LEFT, RIGHT, BRAKE, STRAIGHT, BIG_LEFT = 0, 1, 3, 4, 6
ON = [STRAIGHT] * 30
LANE_CHANGE = [LEFT, STRAIGHT, RIGHT, *ON]
X = np.arange(-50.0, 200)
SECOND_LANE = [two_way_road()[0], MapFeature("2", "LANE_SURFACE_STREET", np.column_stack([X, 0 * X + 3.5]))]


def along(made, row, corners, speed):
    """Send a track along a line, at a steady speed."""
    line = np.array(corners, float)
    fine = np.concatenate([np.linspace(a, b, 50, endpoint=False) for a, b in pairwise(line)])
    made.tracks.move(row, 0, poses_at(fine, speed * made.times_s))
    return made


def only_collision(made, actions):
    (found,) = collisions(driven(Course.of(made), actions))
    return found


@pytest.mark.parametrize("features", [two_way_road(), ()], ids=["with a map", "without"])
@pytest.mark.parametrize("ends_at_y", [0, 1.5], ids=["head on", "a glancing blow"])
@pytest.mark.parametrize("crosses_at_x", [70, 48], ids=["early", "late"])
def test_an_oncoming_car_that_crosses_the_line_costs_nothing(features, ends_at_y, crosses_at_x):
    corners = [(80, 3.5), (crosses_at_x + 6, 3.5), (crosses_at_x - 4, ends_at_y), (-50, ends_at_y)]
    made = along(scenario((0, 0, 0, 0), features=features), 1, corners, 10)
    found = corrected_values(driven(Course.of(made), ON))
    assert (found["collision_rate"], found["at_fault_collision_rate"]) == (1, 0)
    assert found["driving_score"] == found["success_rate"] == 1
    assert only_collision(made, ON).cause == "oncoming_in_the_egos_lane"


@pytest.mark.parametrize(
    ("other", "features", "actions", "cause"),
    [
        ((70, 3.5, 180, 10), two_way_road(), LANE_CHANGE, "ego_left_its_lane"),
        ((55, 3.5, 180, 8), two_way_road(), [*LANE_CHANGE[:3], *[BRAKE] * 20], "ego_left_its_lane"),
        ((-15, 3.5, 0, 18), SECOND_LANE, LANE_CHANGE, "ego_left_its_lane"),
        ((-12, 0, 0, 16), two_way_road(), ON, "struck_from_behind"),
        ((20, 0, 0, 4), two_way_road(), ON, "ego_could_have_stopped"),
        ((9, 0, 0, 0), two_way_road(), [BRAKE] * 20, "ego_could_have_stopped"),
        ((40, -16, 90, 4), two_way_road(), ON, "ego_could_have_stopped"),
        ((0, 2.1, 0, 0), (), [BIG_LEFT, *ON], "ego_could_have_stopped"),
        ((3, 0, 0, 10), two_way_road(), ON, "appeared_on_the_ego"),
        ((40, 0, 180, 8), two_way_road(), [BRAKE] * 20, "ego_was_standing"),
    ],
    ids=[
        "the ego crosses the line",
        "and stops there",
        "it cuts up a faster car",
        "struck from behind",
        "into a slower car",
        "into what stood there from the start",
        "into a car that was long seen to cross",
        "into what stands beside it",
        "overlapping from the start",
        "rammed while standing",
    ],
)
def test_the_cause(other, features, actions, cause):
    found = only_collision(scenario(other, features=features), actions)
    assert (found.cause, found.at_fault) == (cause, cause in ("ego_left_its_lane", "ego_could_have_stopped"))


def test_a_car_alongside_that_swings_in_cannot_be_avoided():
    corners = [(1, 3.5), (30, 3.5), (38, 0), (200, 0)]
    found = only_collision(along(scenario((0, 0, 0, 0), features=SECOND_LANE), 1, corners, 10.8), ON)
    assert (found.cause, found.at_fault) == ("too_sudden_to_avoid", False)


@pytest.mark.parametrize(("appears_step", "at_fault"), [(10, True), (29, False)])
def test_what_appears_ahead_counts_only_if_there_is_room_to_stop(appears_step, at_fault):
    """The ego reaches it in step 34, and needs half a second and 9 m."""
    made = scenario((40, 0, 0, 0))
    made.tracks.valid[1, :appears_step] = False
    assert only_collision(made, ON).at_fault == at_fault


def test_speeding_makes_nothing_unavoidable():
    """At 22 m/s the ego has no room to stop. At the logged 6 m/s it would have."""
    made = scenario((60, 0, 0, 0), speed=6, steps=121)
    made.tracks.valid[1, :15] = False
    course = Course.of(made)
    (found,) = collisions(driven(replace(course, start=np.array([0, 0, 0, 22.0])), ON))
    assert found.at_fault


def test_turning_across_a_car_that_keeps_its_lane_is_the_egos_fault():
    made = scenario((62, 3.5, 180, 8), features=two_way_road(), steps=81)
    along(made, 0, [(0, 0), (24, 0), (30, 1.2), (35, 4), (38, 9), (39, 60)], 7)
    course = Course.of(made)
    (found,) = collisions(driven_by(HazardExpert(course, 7).choose, course))
    assert found.at_fault


def test_what_was_hit_and_how_fast():
    """The ego gains 0.436 m/s each second from 10 m/s, and closes 15.5 m on a car at 4 m/s in 2.38 s."""
    found = only_collision(scenario((20, 0, 0, 4)), ON)
    assert (found.step, found.track, found.kind) == (24, "1", "VEHICLE")
    assert (found.ego_mps, found.other_mps, found.closing_mps) == pytest.approx((11.05, 4, 7.05), abs=0.03)
