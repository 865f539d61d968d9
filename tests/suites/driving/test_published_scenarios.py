"""The 111 closed-loop scenarios."""

from collections import Counter

import numpy as np
import pytest

import scenegauge
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.suites.driving.loop.adversary import find_attack, with_attack
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import driven
from scenegauge.suites.driving.loop.metrics import corrected_values, published_values
from scenegauge.suites.driving.loop.trips import log_contact_step
from scenegauge.suites.driving.suite import DrivingSuite
from tests.suites.driving.loop_checks import FIXED, assert_baselines_agree, assert_is_fair_attack, expert_drive

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def courses(data):
    sources = find_scenarios([data / "scenarios/safety_critical.tar.xz", data / "scenarios/real.tar.xz"])
    return {f"{source.id}.pkl": Course.of(source.load()) for source in sources}


@pytest.fixture(scope="module")
def real(courses):
    return [course for name, course in courses.items() if "nuscenes" in name]


def test_tracks_and_baselines_agree_scenario_by_scenario(courses, expected):
    assert courses.keys() == expected["scenarios"].keys()
    for name, course in courses.items():
        known = expected["scenarios"][name]
        assert Counter(course.scenario.tracks.kinds) == known["tracks"]
        assert_baselines_agree(course, known)
    assert (
        sum(log_contact_step(course) is not None for course in courses.values())
        == expected["totals"]["replay_hits_default_size"]
    )
    straight = [published_values(driven(course, [FIXED["always_straight"]] * 99)) for course in courses.values()]
    means = [
        np.mean([each[name] for each in straight]) for name in ("route_completion", "off_road_rate", "collision_rate")
    ]
    assert means == pytest.approx([0.661, 0.586, 0.342], abs=6e-4)


def test_the_expert_completes_the_real_routes_and_beats_the_other_baselines(real):
    rng, expert = np.random.default_rng(0), [corrected_values(expert_drive(course)) for course in real]
    assert np.mean([each["route_completion"] for each in expert]) >= 0.9
    assert np.mean([each["at_fault_collision_rate"] for each in expert]) <= 0.05
    for choices in ([3], [4], range(8)):
        scores = [corrected_values(driven(course, rng.choice(choices, 50)))["driving_score"] for course in real]
        assert np.mean(scores) < np.mean([each["driving_score"] for each in expert])


def test_an_adversary_is_found_for_four_in_five_real_scenarios(real):
    """All 54 have a moving ego and another vehicle within 30 m."""
    attacks = [(course, find_attack(course)) for course in real]
    hits = [(course, attack) for course, attack in attacks if attack and attack.contact_step]
    for course, attack in hits:
        assert_is_fair_attack(course, with_attack(course.scenario, attack), course.logged)
    assert len(hits) >= 0.8 * len(real)


def test_hazards_on_real_logs_need_eyes(real, tmp_path):
    """A ninth of the scenarios; benchmarks/bench_hazards.py takes them all."""
    for course in real[::9]:
        write_scenario(tmp_path / "logs" / f"sd_{course.scenario.id}.pkl", course.scenario)
    scenegauge.build("driving-loop", tmp_path / "logs", tmp_path / "bench", tasks="hazard", workers=1)
    found = scenegauge.audit(tmp_path / "bench").as_json()["shortcuts"]["entrants"]
    assert found["seeing"]["success_rate"]["n"] >= 2 * 100 / 9
    assert found["seeing"]["success_rate"]["value"] >= 0.8 and found["blind"]["success_rate"]["value"] <= 0.5


def test_every_type_that_needs_the_picture_is_at_chance(data, tmp_path, monkeypatch):
    # Blind models never open the images, so they are not drawn.
    monkeypatch.setattr(DrivingSuite, "finish_scene", lambda self, source, kept, job: kept)
    inputs = [data / "scenarios/safety_critical.tar.xz", data / "scenarios/real.tar.xz"]
    scenegauge.build("driving", inputs, tmp_path / "bench", workers=1)
    tasks = scenegauge.audit(tmp_path / "bench").as_json()["blind"]["tasks"]
    judged = {task: each for task, each in tasks.items() if task not in DrivingSuite.text_only_tasks}
    assert len(judged) == 27
    assert {task: each for task, each in judged.items() if each["n"] < 300 or not each["at_chance"]} == {}
