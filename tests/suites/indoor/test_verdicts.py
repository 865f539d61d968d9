"""A verdict on an object stops just the questions that it spoils. What a question names is read from its text."""

import json
import logging

import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from tests.suites.indoor.helpers import KINDS, random_room, write_rooms
from tests.suites.indoor.test_corrections import build, mentions

TASKS = "object_counting,object_size_estimation,object_abs_distance,object_rel_distance_v2,obj_appearance_order"
TASKS += ",camera_obj_abs_dist,camera_displacement"
UNMEASURED = ("object_counting", "obj_appearance_order")
OPTIONS = {"tasks": TASKS, "balance": False, "settings": {"candidates_per_scene": 12}}
PIANO, KETTLE = 1, 8


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """One of each of eight kinds, and three kettles."""
    room = random_room(1, "den", frame_count=12)
    return write_rooms(tmp_path_factory.mktemp("verdicts") / "scenes", [room])


@pytest.fixture(scope="module")
def before(scenes):
    return build(scenes, scenes.parent / "before", **OPTIONS)


def after(scenes, tmp_path, *fixes, **options):
    return build(scenes, tmp_path / "after", *(f"[scenes.den]\n{fix}" for fix in fixes), **OPTIONS, **options)


def naming(questions, name):
    return {key for key, pair in questions.items() if mentions(pair, name)}


def test_a_confirmation_changes_no_question(scenes, before, tmp_path):
    assert after(scenes, tmp_path, "confirmed = [0, 1, 2]") == before


@pytest.mark.parametrize("fault", ["more", "unrecognisable"])
def test_a_thing_that_cannot_be_picked_out_is_not_named(fault, scenes, before, tmp_path):
    left = after(scenes, tmp_path, f"{fault} = [{PIANO}]")
    assert naming(before, "piano")
    assert not naming(left, "piano")
    assert all(left[key] == before[key] for key in before.keys() - naming(before, "piano"))


def test_a_wrong_box_stops_measures_but_not_the_order_of_appearance(scenes, before, tmp_path):
    left = after(scenes, tmp_path, f"wrong_box = [{PIANO}]")
    measured = {key for key in naming(before, "piano") if before[key][0].task not in UNMEASURED}
    assert measured < naming(before, "piano")
    assert before.keys() - left.keys() == measured
    assert {left[key][0].task for key in naming(left, "piano")} <= set(UNMEASURED)


def test_a_kind_with_unlabelled_members_is_counted_once_its_count_is_given(scenes, before, tmp_path):
    def counts(questions):
        asked = (questions[key] for key in naming(questions, "kettle"))
        return [answer.answer for item, answer in asked if item.task == "object_counting"]

    assert counts(before) == [3]
    assert counts(after(scenes, tmp_path, f"more = [{KETTLE}]")) == []
    assert counts(after(scenes, tmp_path, f"more = [{KETTLE}]\ncounts = {{kettle = 9}}")) == [9]


def test_a_later_file_takes_a_verdict_back(scenes, before, tmp_path):
    assert after(scenes, tmp_path, f"wrong_box = [{PIANO}]", f"confirmed = [{PIANO}]") == before


def test_a_verdict_on_an_object_that_the_room_lacks_is_an_error(scenes, tmp_path):
    with pytest.raises(ScenegaugeError, match="77"):
        after(scenes, tmp_path, "unrecognisable = [77]")


def test_a_build_keeps_to_confirmed_objects(scenes, tmp_path):
    fix = "confirmed = [0, 2, 3, 4]\nrename = {1 = 'organ'}\nwrong_box = [5]"
    left = after(scenes, tmp_path, fix, confirmed_only=True)
    named = {name for name in [*KINDS, "organ"] if naming(left, name)}
    assert named == {"sofa", "organ", "guitar", "clock", "plant"}
    assert any(item.task == "camera_displacement" for item, _ in left.values())


def test_a_report_states_the_reviewed_share(scenes, tmp_path):
    fix = "[scenes.den]\nconfirmed = [0, 1]"
    asked = build(scenes, tmp_path / "bench", fix, **OPTIONS | {"tasks": "object_size_estimation"})
    reviewed = len(naming(asked, "sofa") | naming(asked, "piano"))
    assert 0 < reviewed < len(asked)
    scenegauge.run(tmp_path / "bench", "baseline:oracle", tmp_path / "run", workers=1)
    report = scenegauge.score(tmp_path / "bench", tmp_path / "run")
    # Each of these questions names one object of its own.
    assert report.details["review"] == {
        "objects": len(asked),
        "reviewed_objects": reviewed,
        "questions": len(asked),
        "reviewed_questions": reviewed,
    }
    assert f"({reviewed / len(asked):.0%}) were reviewed" in (tmp_path / "run/report.html").read_text()


def test_a_build_that_forgets_a_review_warns(tmp_path, caplog):
    scenes = write_rooms(tmp_path / "scenes", [random_room(1, "den", frame_count=0)])
    file = tmp_path / "scenes-corrections.json"
    file.write_text(json.dumps({"scenes": {"den": {"more": [PIANO]}}}))
    with caplog.at_level(logging.WARNING):
        scenegauge.build("indoor", scenes, tmp_path / "a", tasks="room_size_estimation", corrections=file)
        assert "give it with --corrections" not in caplog.text
        scenegauge.build("indoor", scenes, tmp_path / "b", tasks="room_size_estimation")
    assert f"{file} holds corrections of these scenes" in caplog.text
