import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from scenegauge.core.errors import InputError
from scenegauge.formats.driving.traffic_inputs import read_scenario
from scenegauge.scene.traffic import MapFeature, TrafficLight
from scenegauge.suites.driving.loop.adversary import choose_future, find_attack, with_attack
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, driven
from scenegauge.suites.driving.loop.drivers import read_action
from scenegauge.suites.driving.loop.env import ENV_ID
from scenegauge.suites.driving.loop.metrics import corrected_values
from scenegauge.suites.driving.loop.road_rules import drives_wrong_way
from tests.suites.driving.helpers import scenario, two_way_road
from tests.suites.driving.loop_checks import assert_baselines_agree, assert_is_fair_attack, expert_drive

LEFT, RIGHT, BRAKE, STRAIGHT = 0, 1, 3, 4


def values(made, action, traffic="replay"):
    return corrected_values(driven(Course.of(made), [action] * 99, traffic))


def test_the_fixed_baselines_on_the_unpacked_scenarios(data, expected):
    paths = sorted((data / "scenarios").glob("*.pkl"))
    assert len(paths) == 4
    for path in paths:
        assert_baselines_agree(Course.of(read_scenario(path)), expected["scenarios"][path.name])


def test_braking_from_10_m_a_second():
    found = values(scenario(), BRAKE)
    stop_m = 10**2 / (2 * 7.09)
    assert found["route_completion"] == found["driving_score"] == pytest.approx(stop_m / 60, abs=0.003)
    assert found["fde"] == pytest.approx(60 - stop_m, abs=0.15)


@pytest.mark.parametrize(
    ("other", "action", "at_fault"),
    [
        ((30, 0, 0, 0), STRAIGHT, 1),
        ((-12, 0, 0, 16), STRAIGHT, 0),
        ((40, 0, 180, 8), BRAKE, 0),
        ((30, -30, 90, 10), STRAIGHT, 1),
    ],
    ids=["into a parked car", "struck from behind", "rammed while standing", "crossing"],
)
def test_who_is_at_fault(other, action, at_fault):
    found = values(scenario(other), action)
    assert (found["collision_rate"], found["at_fault_collision_rate"]) == (1, at_fault)


def test_a_bus_collides_at_its_logged_length():
    across = (30, 6.5, 90, 0)
    assert [values(scenario(across, size=(length, 2.5, 3)), STRAIGHT)["collision_rate"] for length in (12, 5.74)] == [
        1,
        0,
    ]


def test_neither_standing_nor_leaving_beats_finishing_even_with_a_crash():
    made = scenario((50, 0, 0, 0), features=two_way_road())
    swerving = corrected_values(driven(Course.of(made), [STRAIGHT] * 7 + [RIGHT] * 9))
    assert swerving["off_road_rate"] == swerving["left_road_rate"] == 1 and swerving["route_completion"] > 0.7
    crashing = values(made, STRAIGHT)
    assert crashing["driving_score"] == 0.5 > max(swerving["driving_score"], values(made, BRAKE)["driving_score"])
    assert crashing["left_road_rate"] == crashing["wrong_way_rate"] == 0


def test_wrong_way_needs_a_second_in_the_opposing_lane():
    course = Course.of(scenario(features=two_way_road()))
    trace = driven(course, [STRAIGHT] * 99).trace.copy()
    trace[10:19, 1] = 3.5
    assert not drives_wrong_way(course, trace)
    trace[19, 1] = 3.5
    assert drives_wrong_way(course, trace)
    assert "wrong_way_rate" not in values(scenario(), STRAIGHT)


@pytest.mark.parametrize(("red_steps", "ran"), [(40, 0), (48, 1), (61, 0)], ids=["green", "red", "the log ran it too"])
def test_red_lights(red_steps, ran):
    """Going straight reaches the line at step 46, the log at step 50."""
    lane = MapFeature("9", "LANE_SURFACE_STREET", np.array([[50.0, 0], [70, 0]]))
    states = ("LANE_STATE_STOP",) * red_steps + ("LANE_STATE_GO",) * (61 - red_steps)
    made = scenario(features=[lane], lights=[TrafficLight("9", np.array([50.0, 0]), states)])
    assert values(made, STRAIGHT)["red_light_rate"] == ran


def test_idm_traffic_brakes_for_the_ego_and_otherwise_follows_the_log():
    made = scenario((-20, 0, 0, 10), (-35, 0, 0, 10), (90, 3.5, 180, 10), steps=91)
    assert values(made, BRAKE)["collision_rate"] == 1 and values(made, BRAKE, "idm")["collision_rate"] == 0
    episode = driven(Course.of(made), [BRAKE] * 99, "idm")
    ego_x, (first_x, second_x) = episode.now[0], episode.traffic[-1, 1:3, 0]
    assert 4.5 < ego_x - first_x < 9 and 4.5 < first_x - second_x < 12
    np.testing.assert_allclose(episode.traffic[:, 3], episode.course.traffic[:, 3])


def test_an_ego_that_is_invalid_at_the_start_begins_where_its_log_does():
    made = scenario()
    made.tracks.valid[0, :10] = made.tracks.valid[0, 30:33] = False
    made.tracks.clear_invalid()
    course = Course.of(made)
    assert (course.steps, course.start.tolist(), course.route_m) == (51, [10, 0, 0, 10], pytest.approx(50))
    made.tracks.valid[0] = False
    with pytest.raises(InputError, match="fewer than two steps"):
        Course.of(made)


def test_a_route_under_2_m_arrives_at_once():
    episode = Drive(Course.of(scenario(speed=0.1)))
    episode.act(STRAIGHT)
    assert (episode.ending, episode.step, episode.completion) == ("arrived", 1, 1)


@pytest.mark.parametrize("traffic", ["replay", "idm"])
def test_the_expert_passes_a_parked_car(traffic):
    found = corrected_values(expert_drive(Course.of(scenario((30, -0.6, 0, 0))), traffic))
    assert (found["driving_score"], found["collision_rate"]) == (1, 0)


def test_a_reply_of_d_and_a_bracket_brakes():
    assert (read_action("D)", "corrected"), read_action("D)", "published")) == (BRAKE, None)


def test_the_selection_rule():
    scores, weights, closest = np.log([0.6, 0.3, 0.1]), np.array([0.5, 0.5]), np.array([3.0, 1, 2])
    assert choose_future(scores, np.array([[0, 9, 1], [0, 0, 1]]), weights, closest) == 1  # 0.137 against 0.099
    assert choose_future(scores, np.array([[0, 60, 1], [0, 0, 1]]), weights, closest) == 2
    assert choose_future(scores, np.zeros((2, 3), int), weights, closest) == 1
    late_and_early = np.array([[0] * 6 + [9, 2]])  # the eighth has the seventh's prior, however low its own score
    assert choose_future(-(np.arange(8.0) ** 2), late_and_early, np.ones(1), np.ones(8)) == 7


def test_an_adversary_hits_the_log_or_a_models_own_path():
    course = Course.of(scenario((25, 0, 0, 10), (150, 3.5, 180, 5), steps=91, features=two_way_road()))
    assert_is_fair_attack(course, with_attack(course.scenario, find_attack(course)), course.logged)
    slow = driven(course, [2] + [STRAIGHT] * 99).trace
    assert_is_fair_attack(course, with_attack(course.scenario, find_attack(course, slow)), slow)


def test_the_environment_passes_gymnasiums_checker(streets):
    env = gymnasium.make(ENV_ID, scenarios=streets, width=160, height=90, render_mode="rgb_array")
    check_env(env.unwrapped)


def test_an_episode_without_images_draws_nothing(streets, tmp_path, monkeypatch):
    monkeypatch.setattr("scenegauge.suites.driving.loop.observation.Stage", None)
    (tmp_path / "prompt.txt").write_text("Go at {speed}!")
    env = gymnasium.make(ENV_ID, scenarios=streets, images=False, prompt_file=str(tmp_path / "prompt.txt"))
    observation, info = env.reset(options={"scenario": 1})
    assert info["prompt"] == f"Go at {observation['speed'][0]:.1f} m/s!" and info["scenario"].endswith("0001")
    for count in range(1, 7):
        observation, _, terminated, truncated, info = env.step(BRAKE)
        assert (terminated, truncated, info["step"]) == (False, count == 6, 5 * count)
    assert observation["speed"] == 0 and info["ending"] == "horizon"
