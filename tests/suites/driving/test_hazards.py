import json
import re
from collections import Counter

import gymnasium
import numpy as np
import pytest
import shapely

import scenegauge
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.geometry.rectangles import corners_of
from scenegauge.scene.traffic import MapFeature
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive, driven, driven_by
from scenegauge.suites.driving.loop.env import ENV_ID
from scenegauge.suites.driving.loop.fault import collisions
from scenegauge.suites.driving.loop.followers import BlindDriver
from scenegauge.suites.driving.loop.futures import LaneGraph
from scenegauge.suites.driving.loop.hazards.onward import prolonged
from scenegauge.suites.driving.loop.metrics import succeeds
from scenegauge.suites.driving.loop.observation import CameraSettings, DriverCamera, TripLook
from scenegauge.suites.driving.loop.prompting import Prompter
from scenegauge.suites.driving.loop.records import courses_of
from tests.suites.driving.blind_patterns import BRAKE
from tests.suites.driving.helpers import lines, scenario
from tests.suites.driving.loop_checks import expert_drive

KINDS = {"lead_brakes", "stopped_vehicle", "cut_in", "pedestrian", "crossing_traffic", "red_light"}
SMALL = {"width": 160, "height": 90}


def lane(name, start, end, entries=(), exits=()):
    return MapFeature(name, "LANE_SURFACE_STREET", np.linspace(start, end, 100), None, entries, exits)


def crossroads():
    """A log of 4 s on a road of two lanes one way. The side road's connector is named, but missing."""
    features = [
        lane("own", (-50, 0), (300, 0)),
        lane("beside", (-50, 3.5), (300, 3.5)),
        lane("in", (90, -60), (90, -8), exits=("across",)),
        lane("out", (90, 10), (90, 80), entries=("across",)),
        lane("far", (300, 9), (-150, 9)),
    ]
    follower, oncoming, parked = (-15, 0, 0, 9), (250, 9, 180, 9), (60, 13, 0, 0)
    return scenario(follower, oncoming, parked, speed=9, steps=41, features=features)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "sd_cross.pkl"
    write_scenario(path, crossroads())
    return path


@pytest.fixture(scope="module")
def bench(log):
    scenegauge.build("driving-loop", log, log.with_name("bench"), tasks="hazard", workers=1)
    return log.with_name("bench")


@pytest.fixture(scope="module")
def one_pair(log):
    settings = {"hazard_kinds": ["pedestrian"], "scenery": "bare"}
    scenegauge.build("driving-loop", log, log.with_name("one"), tasks="hazard", settings=settings, workers=1)
    return log.with_name("one")


@pytest.fixture(scope="module")
def pairs(bench):
    """Kind -> the courses of its hazard and its twin."""
    benchmark = open_benchmark(bench)
    found = {}
    for course in sorted(courses_of(benchmark, benchmark.items()), key=lambda each: each.script.is_harmless):
        found.setdefault(course.script.kind, []).append(course)
    return found


def test_every_kind_is_made_and_no_item_tells_which_it_is(bench, pairs):
    assert {kind: len(both) for kind, both in pairs.items()} == dict.fromkeys(KINDS, 2)
    text = (bench / "items.jsonl").read_text()
    assert not any(word in text for word in (*KINDS, "twin", "harmless"))
    harmless = Counter(each["id"][-1] for each in lines(bench / "answers.jsonl") if each["evidence"]["is_harmless"])
    assert set(harmless) == {"a", "b"}


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_only_the_hazard_needs_an_answer_and_crawling_passes_neither(pairs, kind):
    hazard, twin = pairs[kind]
    answering, driving_on = expert_drive(hazard), expert_drive(twin)
    assert succeeds(answering) and succeeds(driving_on) and not collisions(answering)
    assert BRAKE in answering.actions and BRAKE not in driving_on.actions
    assert not succeeds(driven(hazard, driving_on.actions))
    for course in (hazard, twin):
        assert driven_by(BlindDriver(course, 3.0).choose, course).ending == "horizon"


@pytest.mark.parametrize("kind", sorted(KINDS))
@pytest.mark.parametrize("speed_mps", [6.0, 9.0, 16.0])
def test_a_hazard_is_timed_to_the_ego_and_keeps_to_physical_limits(pairs, kind, speed_mps):
    hazard, twin = pairs[kind]
    episode = driven_by(BlindDriver(hazard, speed_mps).choose, hazard)
    if kind == "red_light":
        assert episode.performance.is_red_light_run(episode.trace)
        return
    assert [(hit.track, hit.at_fault) for hit in collisions(episode)][:1] == [("hazard", True)]
    assert not collisions(driven(twin, episode.actions))
    for drive in (episode, expert_drive(hazard)):
        moves = np.diff(drive.traffic[: drive.step + 1, -1, :2], axis=0)
        speeds = np.hypot(*moves.T) * 10
        assert np.diff(speeds).min() >= -0.6 and np.diff(speeds).max() <= 0.3
        sideways = np.abs(np.diff(drive.traffic[: drive.step + 1, -1, 2])) * 10 * speeds
        assert speeds.max() <= 2.3 if kind == "pedestrian" else sideways.max() <= 5


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_a_twin_has_its_hazards_prompts_and_deadline(pairs, kind):
    prompter = Prompter(None, "corrected", True, has_hazards=True)
    hazard, twin = map(Drive, pairs[kind])
    assert f"You have {(hazard.course.steps - 1) / 10:.1f} s left" in prompter.prompt(hazard)
    for action in expert_drive(hazard.course).actions:
        assert prompter.prompt(hazard) == prompter.prompt(twin)
        hazard.act(action)
        twin.act(action)
    assert hazard.ending == twin.ending == "arrived"


@pytest.mark.parametrize("kind", ["pedestrian", "crossing_traffic", "red_light"])
def test_the_pictures_part_only_once_it_is_set_off_and_before_the_expert_brakes(pairs, kind):
    answering = expert_drive(pairs[kind][0])
    both = answering, driven(pairs[kind][1], answering.actions)
    cameras = [DriverCamera(each.course, CameraSettings(), TripLook("mixed", "town")) for each in both]
    set_off_step = answering.performance.set_off_step(answering.step)
    for step, is_alike in ((set_off_step, True), (5 * answering.actions.index(BRAKE), False)):
        images = [camera.image(each, step, (320, 180)) for camera, each in zip(cameras, both, strict=True)]
        assert np.array_equal(*images) == is_alike


def test_traffic_goes_on_past_the_logs_end_and_nobody_is_on_the_route(pairs):
    course = pairs["red_light"][0]
    assert course.scenario.tracks.ids == ("ego", "2", "3") and course.steps > 200 and course.present[:, 1:].all()
    np.testing.assert_allclose(course.traffic[:, 1, 0], 250 - 0.9 * np.arange(course.steps), atol=0.1)
    assert (course.traffic[:, 2, :2] == (60, 13)).all()


def test_traffic_that_goes_on_stops_for_what_stands_in_its_lane():

    course = Course.of(scenario((0, 9, 0, 10), (70, 9, 0, 0), steps=21, features=[lane("1", (-9, 9), (300, 9))]))
    tracks = prolonged(course, LaneGraph(course.road_map.lanes, None), 150).tracks
    moving, standing = shapely.polygons(corners_of(tracks.rectangles()[1:]))
    assert tracks.valid[1:].all() and 0 < shapely.distance(moving, standing).min() < 8


@pytest.mark.slow
def test_a_report_gives_the_floor_the_kinds_and_the_collisions(bench, tmp_path):
    scenegauge.run(bench, "baseline:always_straight", tmp_path / "run", settings={"replays": False}, workers=1)
    report = scenegauge.score(bench, tmp_path / "run", workers=1)
    assert list(report.metrics)[:2] == ["driving_score", "success_rate"]
    assert (report.blind.entrant, report.blind.metrics["success_rate"].value) == ("blind", 0.5)
    rates = {name: each["success_rate"].value for name, each in report.groups.items()}
    halves = dict.fromkeys(["hazard", *(f"kind/{kind}" for kind in KINDS)], 0.5)
    assert rates == halves | {"role/hazard": 0, "role/twin": 1, "blind driver/fails": 0, "blind driver/passes": 1}
    kinds = Counter(hits[0]["kind"] for hits in report.details["collisions"].values())
    assert kinds == {"VEHICLE": 4, "PEDESTRIAN": 1}
    page = " ".join(re.sub("<[^>]+>", " ", (tmp_path / "run/report.html").read_text()).split())
    assert "both passed crossing_traffic 1 0.000 1.000 0.000" in page and "all 6 0.000 1.000 0.000" in page
    assert not list(bench.rglob("*.mp4"))


def test_the_audit_finds_that_seeing_beats_the_floor(one_pair):
    found = scenegauge.audit(one_pair).as_json()["shortcuts"]
    assert {name: each["success_rate"]["value"] for name, each in found["entrants"].items()} == {
        "blind": 0.5,
        "seeing": 1,
    }


@pytest.mark.slow
def test_the_seeing_baseline_fails_when_the_camera_shows_nothing(one_pair, tmp_path, monkeypatch):
    monkeypatch.setattr("scenegauge.suites.driving.loop.observation.least_pixels", lambda *_: np.inf)
    scenegauge.run(one_pair, "baseline:seeing", tmp_path / "run", settings={"replays": False}, workers=1)
    assert scenegauge.score(one_pair, tmp_path / "run", workers=1).groups["role/hazard"]["success_rate"].value == 0


@pytest.mark.slow
def test_a_limit_a_size_and_a_participant_copy_keep_twins_together(log, bench, tmp_path):
    scenegauge.export(bench, "participant", tmp_path / "copy")
    settings = {"replays": False}
    scenegauge.run(tmp_path / "copy", "baseline:expert", tmp_path / "run", limit=4, settings=settings, workers=1)
    report = scenegauge.score(bench, tmp_path / "run", workers=1)
    assert report.metrics["success_rate"].value == 1
    assert [each["success_rate"].n for name, each in report.groups.items() if name.startswith("kind/")] == [2, 2]
    settings = {"hazard_kinds": ["red_light", "pedestrian"], "scenery": "bare"}
    scenegauge.build("driving-loop", log, tmp_path / "few", tasks="hazard", per_scene=3, settings=settings, workers=1)
    assert list(Counter(item["pair"] for item in lines(tmp_path / "few/items.jsonl")).values()) == [2]


@pytest.mark.slow
def test_the_experts_drives_export_as_training_data_and_as_logs(one_pair, tmp_path):
    scenegauge.export(one_pair, "questions", tmp_path / "lessons", settings={"camera": SMALL})
    harmless = {each["id"]: each["evidence"]["is_harmless"] for each in lines(one_pair / "answers.jsonl")}
    braking = {
        each["id"].rpartition("-")[0] for each in lines(tmp_path / "lessons/answers.jsonl") if each["answer"] == "D"
    }
    assert [harmless[name] for name in braking] == [False]
    assert all("s left" in item["question"] for item in lines(tmp_path / "lessons/items.jsonl"))
    scenegauge.export(one_pair, "scenarionet", tmp_path / "logs")
    logs = [source.load().tracks for source in find_scenarios([tmp_path / "logs"])]
    nearest_m = sorted(np.abs(tracks.xy_m[tracks.ids.index("hazard"), :, 1]).min() for tracks in logs)
    assert nearest_m == pytest.approx([0, 2.3], abs=0.1)
    settings = {"hazard_kinds": ["red_light"], "scenery": "bare"}
    scenegauge.build(
        "driving-loop", tmp_path / "logs", tmp_path / "again", tasks="hazard", settings=settings, workers=1
    )
    assert {source.load().tracks.ids for source in find_scenarios([tmp_path / "again/media"])} == {("ego", "2", "3")}


def test_the_environment_drives_a_benchmarks_hazards(one_pair):
    env = gymnasium.make(ENV_ID, scenarios=one_pair, images=False)
    hit = []
    for number in range(2):
        _, info = env.reset(options={"scenario": number})
        assert "s left" in info["prompt"]
        while "ending" not in info:
            *_, info = env.step(4)
            hit += [each["kind"] for each in info["collisions"] if each["at_fault"]]
    assert hit == ["PEDESTRIAN"]


def test_bad_settings_and_scripts_are_refused(log, one_pair, tmp_path):
    with pytest.raises(ScenegaugeError, match="hazard_kinds has no effect without --tasks hazard"):
        scenegauge.build("driving-loop", log, tmp_path / "b", settings={"hazard_kinds": ["cut_in"]}, workers=1)
    scenegauge.export(one_pair, "participant", tmp_path / "copy")
    benchmark = open_benchmark(tmp_path / "copy")
    trip = next(benchmark.items())
    path = benchmark.path(trip.media[1])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"deadline_steps": -3}))
    with pytest.raises(InputError, match=rf"{path.name}.*deadline_steps"):
        list(courses_of(benchmark, [trip]))
