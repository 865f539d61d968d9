"""The evidence pictures of indoor questions."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely

import scenegauge
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.geometry.boxes import OrientedBox
from scenegauge.geometry.outline import area_inside_m2, rings_of
from scenegauge.render.floor_plan import PlanArea, PlanBox, draw_floor_plan
from scenegauge.scans.measures import area_and_centre
from scenegauge.scene.mesh import LabelledMesh
from scenegauge.suites.indoor.frame_marks import LONGEST_EDGE, FrameSketch
from scenegauge.suites.indoor.origins import origin_of_frames
from tests.suites.indoor.helpers import at, frame, random_room, thing


@pytest.fixture
def written(monkeypatch):
    """Every text that is drawn."""
    texts = []
    put_text = cv2.putText
    monkeypatch.setattr(cv2, "putText", lambda image, text, *rest: texts.append(text) or put_text(image, text, *rest))
    return texts


def first_of(folder, task):
    benchmark = open_benchmark(folder)
    item = next(item for item in benchmark.items() if item.task == task)
    (answer,) = benchmark.answers_for([item])
    return benchmark, item, answer


def pictures_of(folder, task):
    benchmark, item, answer = first_of(folder, task)
    return suite_of(benchmark).pictures(benchmark, item, answer), answer


def test_the_longest_edge_is_drawn_where_the_camera_sees_it(written):
    shelf = thing(1, "shelf", (0, 0, 2.1), (1.2, 0.4, 0.2))
    sketch = FrameSketch(np.zeros((480, 640, 3), np.uint8), frame(0, at(0, 0, 0)))
    sketch.measure(shelf.box, (0, 0, 255))
    # At 2 m and a focal length of 500, the near edges run from x = 170 to 470, at y = 190 and 290.
    is_yellow = (sketch.pixels == LONGEST_EDGE).all(axis=2)
    assert is_yellow[190, 172:468].mean() > 0.9 or is_yellow[290, 172:468].mean() > 0.9
    assert not is_yellow[:, :160].any()
    assert written == ["120 cm", "40 cm"]


def test_a_box_behind_the_camera_draws_nothing():
    sketch = FrameSketch(np.zeros((480, 640, 3), np.uint8), frame(0, at(0, 0, 0)))
    sketch.measure(thing(1, "shelf", (0, 0, -2)).box, (0, 0, 255))
    assert not sketch.pixels.any()


def test_pictures_name_objects_by_id_and_the_plan_has_a_legend(paper_bench, written):
    _, answer = pictures_of(paper_bench, "object_abs_distance")
    for kind, key in zip(answer.evidence["categories"], answer.evidence["objects"], strict=True):
        assert written.count(f"{kind} #{key}") >= 2  # in a frame and on the plan
        assert kind in written
    assert {"shortest gap", "camera's walk", "other objects, by id"} <= set(written)


def test_the_outline_of_a_scan_holds_its_area():
    xy = np.mgrid[0:8.001:0.1, 0:6.001:0.1].reshape(2, -1).T
    xy = xy[(xy[:, 0] <= 4.001) | (xy[:, 1] <= 3.001)]
    mesh = LabelledMesh(np.column_stack([xy, np.zeros(len(xy))]), np.zeros((0, 3), int), np.zeros(len(xy), int))
    (ring,) = area_and_centre(mesh, Path("room")).outline
    l_shape = shapely.box(0, 0, 8, 6) - shapely.box(4, 3, 8, 6)
    assert shapely.Polygon(ring).symmetric_difference(l_shape).area < 0.1
    assert len(ring) < 20


def test_a_hole_is_no_floor():
    rings = rings_of(shapely.box(-2, -2, 2, 2) - shapely.box(-1, -1, 1, 1))
    assert area_inside_m2(rings) == 12
    plan = draw_floor_plan([PlanBox(OrientedBox.upright((2, 2, 0), (0.01, 0.01, 1)))], [], 448, PlanArea(rings))
    assert plan[224, 224].tolist() == [255, 255, 255] != plan[224, 74].tolist()


def test_a_room_size_without_an_outline_says_so(paper_bench, written):
    pictures, _ = pictures_of(paper_bench, "room_size_estimation")
    assert "does not hold the outline" in pictures[-1].caption
    assert "measured floor" not in written


def test_only_frames_that_are_no_recording_are_marked():
    recorded = random_room(0)
    rendered = replace(recorded, recording=replace(recorded.recording, rendered=True))
    assert origin_of_frames(recorded) is None
    assert origin_of_frames(rendered).label == "rendered"


@pytest.mark.slow
def test_a_real_plan_shows_its_outline_and_marks_its_stand_ins(samples, tmp_path, written):
    scenegauge.ingest([samples / "scans/roomplan"], tmp_path / "scenes", settings={"video": False}, workers=1)
    scenegauge.build("indoor", tmp_path / "scenes", tmp_path / "bench", tasks="room_size_estimation", workers=1)
    pictures, answer = pictures_of(tmp_path / "bench", "room_size_estimation")
    assert pictures[-1].caption == f"Floor plan: {answer.answer} m² inside the outline"
    assert "measured floor" in written
    benchmark, item, _ = first_of(tmp_path / "bench", "room_size_estimation")
    assert suite_of(benchmark).origin_of_frames(benchmark, item).label == "stand-ins"
