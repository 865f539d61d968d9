import math
import re

import numpy as np
import pytest

from scenegauge.suites.driving.tasks import tasks
from scenegauge.suites.driving.tasks.embodied import Manoeuvre, _collisions
from scenegauge.suites.driving.vehicle import ACTIONS
from tests.suites.driving.helpers import drafts, street, truths

FOUR = (7, 4), (20, -9, 90), (45, 0, 180), (14, 12, 135)


def options_of(draft):
    return list(draft.order or [draft.truth, *draft.others])


def test_there_are_thirty_types():
    assert len(tasks.names()) == 30


@pytest.mark.parametrize(
    ("task", "answers"),
    [
        ("identify_distance", ["close", "medium", "far", "medium"]),
        ("identify_position", ["left-front", "right-front", "front", "left-front"]),
        ("identify_heading", ["front", "left", "back", "left-back"]),
        ("predict_crash_ego_still", ["No", "No", "Yes", "No"]),
        ("predict_crash_ego_dynamic", ["No", "No", "Yes", "No"]),
        ("identify_color", ["red"] * 4),
        ("identify_type", ["car"] * 4),
    ],
)
def test_questions_about_one_object(task, answers):
    assert truths(task, street(*FOUR)) == {(label,): answer for label, answer in enumerate(answers)}


@pytest.mark.parametrize(
    ("task", "pair", "answer"),
    [
        ("pick_closer", (2, 0), "<0> is closer"),
        ("relative_distance", (1, 3), "medium"),
        ("relative_position", (1, 0), "right-front"),
        ("relative_position", (0, 1), "left-back"),
        ("relative_heading", (0, 2), "No"),
        ("relative_predict_crash_still", (2, 1), "No"),
    ],
)
def test_questions_about_two_objects(task, pair, answer):
    assert truths(task, street(*FOUR))[pair] == answer


@pytest.mark.parametrize(
    ("name", "order"),
    [("closest", "0312"), ("leftmost", "3021"), ("rightmost", "1203"), ("frontmost", "2130"), ("backmost", "0312")],
)
def test_extremes_and_orders(name, order):
    assert [each.truth for each in drafts(f"identify_{name}", street(*FOUR))] == [f"<{order[0]}>"]
    assert [each.truth for each in drafts(f"order_{name}", street(*FOUR))] == [", ".join(f"<{n}>" for n in order)]


def test_crossing_paths_crash_only_at_the_same_time():
    together, apart = street((10, 0), (30, -20, 90)), street((10, 0), (30, -40, 90))
    assert truths("relative_predict_crash_dynamic", together) == {(0, 1): "Yes", (1, 0): "Yes"}
    assert all(
        each.truth == "No" and "not at the same time" in each.explanation
        for each in drafts("relative_predict_crash_dynamic", apart)
    )
    assert truths("relative_predict_crash_still", street((10, 5), (30, 5))) == {(0, 1): "Yes", (1, 0): "No"}


@pytest.mark.parametrize("rules", ["corrected", "published"])
def test_headings_either_side_of_astern_are_alike(rules):
    found = drafts("relative_heading", street((20, 4, 179), (30, 4, -179), rules=rules))
    assert [(each.truth, round(each.measure)) for each in found] == [("Yes", 2)] * 2


def test_one_centimetre_decides_nothing():
    near_tie = (20, 5), (20.01, -5), (40, 9), (60, -9)
    assert not drafts("identify_backmost", street(*near_tie)) and not drafts("order_backmost", street(*near_tie))
    assert not drafts("identify_distance", street((10.2, 0)))
    assert drafts("identify_backmost", street(*near_tie, rules="published"))[0].truth == "<0>"


def test_a_car_60_m_ahead_hits_us_or_the_reach_is_stated():
    assert truths("predict_crash_ego_still", street((60, 0, 180))) == {(0,): "Yes"}
    (as_published,) = drafts("predict_crash_ego_still", street((60, 0, 180), rules="published"))
    assert as_published.truth == "No" and "for 49 m" in tasks.get("predict_crash_ego_still").template.format_map(
        as_published.words
    )


def test_the_time_of_impact_is_in_real_seconds():
    gap_of_20_m = street((20 + 4.515 / 2 + 2, 0))
    (draft,) = _collisions(gap_of_20_m, Manoeuvre(ACTIONS[4], 2.0, "18 m/s", (18.0,)), np.random.default_rng(0))
    assert draft.truth == "Yes" and draft.measure == pytest.approx(1.1, abs=0.02) and "after 1.1 s" in draft.explanation


def test_embodied_answers_follow_from_the_stated_speed():
    checked = 0
    for draft in (each for seed in range(8) for each in drafts("embodied_distance", street(), seed)):
        speed, seconds = (float(draft.words[name].split()[0]) for name in ("speed", "duration"))
        rate = {"KEEP_STRAIGHT": 0.436, "SLOW_DOWN": -3.68, "BRAKE": -7.09}.get(draft.words["action"].split()[0])
        if rate and speed < 20:
            moving_s = min(seconds, speed / -rate if rate < 0 else math.inf)
            assert draft.measure == pytest.approx(speed * moving_s + rate * moving_s**2 / 2, abs=0.2)
            checked += 1
    assert checked > 20
    sides = {
        (each.words["action"].split()[0], each.truth)
        for seed in range(8)
        for each in drafts("embodied_sideness", street(), seed)
    }
    assert {pair for pair in sides if pair[1] != "front"} == {
        ("TURN_LEFT", "left-front"),
        ("TURN_RIGHT", "right-front"),
    }


def test_only_options_that_can_occur_are_offered():
    assert options_of(drafts("identify_distance", street((7, 4)))[0]) == ["close", "medium", "far"]
    assert set(options_of(drafts("identify_position", street((7, 4)))[0])) == {"left-front", "front", "right-front"}


@pytest.mark.parametrize("rules", ["corrected", "published"])
def test_no_two_options_name_the_same_thing(rules):
    scene = street(
        (9, 4, 0, "Pickup", "Gray"), (20, 4, 0, "Sedan", "Grey"), (30, 4, 0, "Car"), (40, 4, 0, "Vehicle"), rules=rules
    )
    for seed in range(10):
        assert all(
            options_of(each).count("grey") <= 1 and "gray" not in options_of(each)
            for each in drafts("identify_color", scene, seed)
        )
        for each in drafts("identify_type", scene, seed):
            assert len({"car", "sedan", "vehicle"} & set(options_of(each))) <= 1


def test_a_list_is_the_whole_answer_for_the_objects_named():
    crowd = street(*((12 + 6 * n, 6) for n in range(6)), (15, -6), (25, -6), (35, -6))
    found = [
        each
        for seed in range(10)
        for each in drafts("describe_sector", crowd, seed)
        if each.words["sector"] == "left-front"
    ]
    assert found
    for draft in found:
        named = [int(label) for label in re.findall(r"\d+", draft.words["objects"])]
        assert draft.truth == f"[{', '.join(f'<{label}>' for label in named if label < 6)}]"
        assert len({option.count("<") for option in options_of(draft)}) == 1


def test_a_description_answers_in_the_terms_that_it_asks_for():
    (draft,) = drafts("describe_scenario", street((7, 4, 90), (20, -9, 0, "Cone", "Orange")))
    assert draft.truth == "" and "clock" not in tasks.get("describe_scenario").template
    assert draft.explanation.split("\n") == [
        "The red car <0> in our left-front sector is at close range and faces our left.",
        "The orange traffic cone <1> in our right-front sector is at medium range.",
    ]


def test_over_fifty_marks_get_distinct_grounding_numbers():
    draft = drafts("grounding", street(*((10 + n, 5) for n in range(60))))[0]
    assert len(set(draft.labels.values())) == 60 and draft.truth == str(draft.labels[draft.objects[0]])
