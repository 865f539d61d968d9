"""The camera step changes the colours of rendered frames, and nothing else."""

import shutil

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.driving.scenarionet import write_scenario
from scenegauge.formats.media.images import read_color
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import camera_pose
from scenegauge.render.sensor import CameraSensor
from scenegauge.render.street.appearance import PAINTS, cast
from scenegauge.render.street.dashcam import recorded_color, street_sensor
from scenegauge.render.street.stage import Stage
from scenegauge.suites.driving.loop.env import DrivingEnv
from tests.conftest import ROOT
from tests.suites.driving.helpers import lines, scenario, two_way_road

TINY = {"width": 256, "height": 144}
WATCHER = """
def load_model():
    return None, None, None

def inference(model, processor, tokenizer, prompt, rgb):
    return f"D) {rgb.sum()}"
"""


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "sd_street.pkl"
    write_scenario(path, scenario((14, 0, 0, 10), (20, 3.5, 180, 0), steps=6, features=two_way_road()))
    return path


def differing(first, second):
    files = [path.relative_to(first) for path in first.glob("[!.]*/**/*.*")]
    assert files
    return [file for file in files if (first / file).read_bytes() != (second / file).read_bytes()]


def test_ingest_changes_only_the_colour_frames(log, tmp_path):
    scenegauge.ingest(log, tmp_path / "mixed", settings=TINY, workers=1)
    scenegauge.ingest(log, tmp_path / "clean", settings=TINY | {"camera": "clean"}, workers=1)
    changed = differing(tmp_path / "mixed", tmp_path / "clean")
    assert sorted(file.name for file in changed) == ["rgb_front_0_0.png", "rgb_front_0_5.png"]


def test_questions_answers_and_marks_stay_as_they_are(log, tmp_path):
    mixed, clean = tmp_path / "mixed", tmp_path / "clean"
    for folder in (mixed, clean):
        settings = {"frames": TINY | {"camera": folder.name}, "image_format": "png", "balance": False}
        scenegauge.build("driving", log, folder, tasks="identify_color,identify_distance", settings=settings, workers=1)
    for name in ("items.jsonl", "answers.jsonl"):
        assert (mixed / name).read_bytes() == (clean / name).read_bytes()
    changed = differing(mixed, clean)
    assert {file.as_posix() for file in changed} == {item["media"][0] for item in lines(mixed / "items.jsonl")}
    filmed, drawn = (read_color(folder / changed[0]) for folder in (mixed, clean))
    plates = drawn.max(axis=2) == 0
    assert plates.any()
    assert not filmed[plates].any()


def test_a_photograph_is_left_alone(data, tmp_path):
    for camera in ("mixed", "clean"):
        settings = {"frames.camera": camera, "balance": False}
        options = {"tasks": "identify_type", "total": 1, "settings": settings, "workers": 1}
        scenegauge.build("driving", data / "nuscenes_rebuilt", tmp_path / camera, **options)
    assert not differing(tmp_path / "mixed", tmp_path / "clean")


def test_every_paint_stays_nearest_to_itself():
    paints = 255 * 0.82 * np.array(list(PAINTS.values()))
    for number in range(200):
        for surroundings in (70, 170):
            image = np.full((64, 16 * len(paints), 3), surroundings, np.uint8)
            image[:16] = paints.repeat(16, axis=0)
            filmed = street_sensor(str(number)).develop(image, np.random.default_rng(number))
            gaps = np.linalg.norm(filmed[8, 8::16, None] - paints, axis=2)
            assert gaps.argmin(axis=1).tolist() == list(range(len(paints)))


@pytest.mark.parametrize(
    ("before", "yaw", "smear_px"),
    [
        ((-3, 0, 0), 0, 0),  # straight on, however fast
        ((0, 0, -0.02), 0, 800 * 0.02 / 10),
        ((-1, 0, 0), np.pi / 2, 800 / 20 / 10),  # looking aside at something 20 m away
        ((0, 0, 3), 0, 8),  # a fault in the log
    ],
)
def test_blur_follows_the_ego(monkeypatch, before, yaw, smear_px):
    """With a focal length of 800 px, and a shutter that is open for a tenth of a step."""
    monkeypatch.setattr("scenegauge.render.street.dashcam.street_sensor", lambda _: CameraSensor(shutter_s=0.01))
    monkeypatch.setattr(CameraSensor, "develop", lambda self, image, rng, smear: smear)
    stage = Stage(scenario(), cast(scenario()))
    shot = stage.shoot(stage.logged(0), Camera.from_fov(1600, 16, np.pi / 2), camera_pose((0, 0, 1.5), yaw))
    found = recorded_color(shot, "mixed", np.array([before, (0, 0, 0)], float), "front")
    assert np.abs(found) == pytest.approx([smear_px, 0], abs=0.02)


def seen_in(bench, folder):
    (folder / "watcher.py").write_text(WATCHER)
    settings = {"replays": False, "camera": TINY}
    scenegauge.run(bench, f"py:{folder / 'watcher.py'}", folder / "run", settings=settings, overwrite=True)
    return {step["response"] for each in lines(folder / "run/predictions.jsonl") for step in each["steps"]}


def test_a_loop_is_driven_through_the_camera_of_its_benchmark(log, tmp_path):
    mixed, clean = tmp_path / "corrected", tmp_path / "published"
    for folder in (mixed, clean):
        scenegauge.build("driving-loop", log, folder, rules=folder.name, workers=1)
    scenegauge.export(mixed, "participant", tmp_path / "copy")
    assert seen_in(tmp_path / "copy", tmp_path) == seen_in(mixed, tmp_path) != seen_in(clean, tmp_path)


def test_a_released_loop_stays_clean(tmp_path, monkeypatch):
    released = shutil.copytree(ROOT / "tests/released/0.1.0/driving-loop-bench", tmp_path / "released")
    monkeypatch.delattr(CameraSensor, "develop")
    assert seen_in(released, tmp_path)
    settings = {"camera": "clean", "scenery": "bare"}
    scenegauge.build("driving-loop", released / "media", tmp_path / "again", settings=settings, workers=1)
    assert (tmp_path / "again/items.jsonl").read_bytes() == (released / "items.jsonl").read_bytes()


def test_the_environment_takes_the_camera_of_its_rules(log):
    def first_image(**keywords):
        return DrivingEnv(log, **TINY, **keywords).reset(seed=0)[0]["image"]

    assert (first_image() == first_image(camera="mixed", scenery="town", rules="published")).all()
    assert (first_image(camera="clean", scenery="bare") == first_image(rules="published")).all()
    assert (first_image() != first_image(camera="clean")).any()
    assert (first_image() != first_image(scenery="bare")).any()
    with pytest.raises(ScenegaugeError, match="mixed"):
        first_image(camera="phone")
