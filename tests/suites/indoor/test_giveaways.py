"""Outside training splits, no question gives away another's answer about the same place."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest

import scenegauge
from scenegauge.questions.records import truth_text
from tests.suites.indoor import guessers
from tests.suites.indoor.helpers import KINDS, random_room, room, thing, write_rooms

COUNT_AND_SIZE = "object_counting,object_counting_pair,object_size_estimation"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Forty places, ten of them scanned twice. Any kind is single in about half of the rooms."""

    def furnished(number, name):
        rng = np.random.default_rng(number)
        kinds = [kind for kind in KINDS for _ in range(rng.choice([1, 1, 1, 1, 2, 3, 4, 6]))]
        places = rng.uniform((-2, -2, 0), (2, 2, 1), (len(kinds), 3))
        return room([thing(k, kind, places[k], 0.1 + rng.random() / 5) for k, kind in enumerate(kinds)], name=name)

    rooms = [furnished(k, f"scene{k:04d}_{scan:02d}") for k in range(40) for scan in range(1 + (k < 10))]
    return write_rooms(tmp_path_factory.mktemp("furnished") / "scenes", rooms)


def built(scenes, folder, tasks, settings=(), **options):
    settings = {"check_annotations": False, **dict(settings)}
    scenegauge.build("indoor", scenes, folder, tasks=tasks, settings=settings, workers=1, **options)
    return scenegauge.open_benchmark(folder)


@pytest.mark.parametrize("size", [{}, {"per_scene": 2}, {"total": 150}])
def test_a_counted_kind_is_the_chair_of_no_question_about_any_scan_of_its_place(size, scenes, tmp_path):
    bench = built(scenes, tmp_path / "b", COUNT_AND_SIZE, **size)
    counts = Counter(answer.answer for item, answer in bench.pairs() if item.task == "object_counting")
    assert guessers.given_away_counts(bench) == []
    assert counts[1] >= 0.1 * counts.total()
    assert len(bench.index.task.names) == 3
    assert len(bench) == size.get("total", len(bench))
    assert bench.manifest.skipped["object_size_estimation"]["gives_another_away"] > 0


def test_the_audit_sees_the_leak_when_it_is_left_open(scenes, tmp_path):
    bench = built(scenes, tmp_path / "b", COUNT_AND_SIZE, {"keep_apart": False, "candidates_per_scene": 20})
    assert len(guessers.given_away_counts(bench)) > 20
    scores = scenegauge.audit(tmp_path / "b").as_json()["blind"]["tasks"]["object_counting"]["scores"]
    assert scores["scene"] > max(scores["prior"], scores["text"]) + 10


def test_a_training_split_keeps_what_the_test_split_must_leave_out(scenes, tmp_path):
    bench = built(scenes, tmp_path / "b", COUNT_AND_SIZE, split={"test": 0.25})
    split_of = {item.id: item.split for item in bench.items()}
    assert {split_of[name] for name in guessers.given_away_counts(bench)} == {"train"}
    assert len({bench.place_of(item.scene) for item in bench.items("test")}) == 10


def test_a_correction_fills_no_gap_with_a_giveaway(scenes, tmp_path):
    before = built(scenes, tmp_path / "a", COUNT_AND_SIZE, per_scene=1)
    dropped = [item.id for item in before.items() if item.task == "object_counting"]
    (tmp_path / "fix.toml").write_text(f"drop = {dropped!r}")
    after = built(scenes, tmp_path / "b", COUNT_AND_SIZE, per_scene=1, corrections=tmp_path / "fix.toml")
    assert len(after.index.rows(tasks=["object_counting"])) > len(dropped) / 2
    assert guessers.given_away_counts(after) == []


def test_numbers_offered_for_a_size_are_offered_once_and_beside_no_comparison(scenes, tmp_path):
    bench = built(scenes, tmp_path / "b", "object_size_estimation,object_size_comparison", {"numeric_choices": True})
    assert len(bench.index.task.names) == 2
    for pairs in guessers.by_place(bench).values():
        named = defaultdict(list)
        for item, answer in pairs:
            named[item.task] += answer.evidence["categories"]
        sized = named["object_size_estimation"]
        assert len(set(sized)) == len(sized)
        assert not set(sized) & set(named["object_size_comparison"])


@pytest.mark.slow
def test_a_triangle_that_is_asked_about_often_has_no_likelier_answer(scenes, tmp_path):
    def back_shares(bench):
        asked = defaultdict(list)
        for item, answer in bench.pairs():
            asked[item.scene, frozenset(answer.evidence["categories"])].append("back" in truth_text(item, answer))
        return [
            np.mean([back for each in asked.values() if (len(each) > 1) == often for back in each]) for often in (0, 1)
        ]

    rare, often = back_shares(built(scenes, tmp_path / "b", "object_rel_direction_hard", total=5000))
    assert abs(often - 0.5) < 0.05
    rare, often = back_shares(
        built(scenes, tmp_path / "open", "object_rel_direction_hard", {"keep_apart": False}, total=5000)
    )
    assert often - rare > 0.2


def test_few_rooms_reserve_a_quarter_of_their_single_objects_for_counting(tmp_path):
    scenes = write_rooms(tmp_path / "in", [room([thing(k, kind, (k, 0, 0)) for k, kind in enumerate(KINDS[:8])])])
    bench = built(scenes, tmp_path / "b", "object_counting,object_size_estimation")
    assert bench.manifest.counts["tasks"] == {"object_counting": 2, "object_size_estimation": 6}
    assert len(built(scenes, tmp_path / "alone", "object_counting")) == 8


def test_no_two_orders_share_a_pair_and_no_two_moves_share_their_frames(tmp_path):
    scenes = write_rooms(tmp_path / "in", [random_room(k, f"room{k}", 12) for k in range(3)])
    moves = [f"camera_movement_direction_v{number}" for number in (1, 2, 3)]
    bench = built(scenes, tmp_path / "b", ["obj_appearance_order", *moves], {"appearance_gap_frames": 1})
    asked = Counter()
    for item, answer in bench.pairs():
        about = combinations(sorted(answer.evidence["categories"]), 2)
        asked.update((item.scene, *each) for each in ([answer.evidence["frames"]] if item.task in moves else about))
    assert len(bench.index.task.names) == 4
    assert len(bench.index.rows(tasks=["obj_appearance_order"])) > 3
    assert set(asked.values()) == {1}
