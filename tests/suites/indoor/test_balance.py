"""Built questions cannot be answered from their text, and the audit notices when they can."""

import math
import shutil
from collections import Counter

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import GroupKFold, cross_val_predict

import scenegauge
from scenegauge.questions.records import truth_text
from scenegauge.suites.indoor.task_names import GROUPS
from scenegauge.suites.indoor.tasks import tasks
from tests.suites.indoor import guessers
from tests.suites.indoor.helpers import lines, random_room, room, write_lines, write_rooms


def forest_score(pairs):
    """A blind model that shares no code with the balancer or the audit."""
    rows = [(n, option) for n, (item, _) in enumerate(pairs) for option in item.options]
    named = [{f"role{k}": name for k, name in enumerate(answer.evidence["categories"])} for _, answer in pairs]
    features = DictVectorizer().fit_transform({"option": option, **named[n]} for n, option in rows).toarray()
    right = np.array([option == truth_text(*pairs[n]) for n, option in rows])
    forest, groups = (
        RandomForestClassifier(30, min_samples_leaf=3, random_state=0),
        [pairs[n][0].scene for n, _ in rows],
    )
    odds = cross_val_predict(forest, features, right, groups=groups, cv=GroupKFold(5), method="predict_proba")[:, 1]
    return 100 * right.reshape(len(pairs), -1)[np.arange(len(pairs)), odds.reshape(len(pairs), -1).argmax(1)].mean()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 11])
def test_the_official_scenes_give_questions_at_chance(seed, samples, tmp_path):
    scenegauge.build(
        "indoor", sorted(samples.glob("indoor/*_meta_info_val.json.gz")), tmp_path / "b", seed=seed, workers=1
    )
    audit = scenegauge.audit(tmp_path / "b").as_json()
    found = audit["blind"]["tasks"]
    assert audit["blind"]["leaks"] == []
    assert audit["geometry"]["disagreements"] == []
    assert all(each["n"] >= 500 for task, each in found.items() if "_rel_" in task)
    for task, least, ceiling in (("object_counting", 300, 40), ("object_abs_distance", 834, 27)):
        assert found[task]["n"] >= least
        assert max(found[task]["scores"].values()) <= ceiling
    for task in ("object_rel_distance", "object_rel_direction_hard"):
        pairs = [pair for pair in scenegauge.open_benchmark(tmp_path / "b").pairs() if pair[0].task == task]
        assert len(pairs) >= 800
        assert abs(forest_score(pairs) - 25) <= 450 * math.sqrt(0.25 * 0.75 / len(pairs))
    assert audit["blind"]["pooled"]["verdict"] == "at_chance"
    bench = scenegauge.open_benchmark(tmp_path / "b")
    assert guessers.given_away_counts(bench) == []
    assert max(guessers.counting_score(bench, otherwise) for otherwise in (1, 2, 3, 4)) <= 40
    counts = [answer.answer for item, answer in bench.pairs() if item.task == "object_counting"]
    assert counts.count(1) >= 0.15 * len(counts)
    write_lines(tmp_path / "guesses.jsonl", guessers.forest_replies(bench))
    assert scenegauge.score(tmp_path / "b", tmp_path / "guesses.jsonl").blind.gain.metrics["score"].low <= 0


@pytest.mark.slow
def test_a_hundred_generated_rooms_give_questions_at_chance(tmp_path):
    quick = {"steps": 1, "video": False, "image_px": 320}
    scenegauge.synth("rooms", tmp_path / "rooms", count=100, settings=quick)
    wanted = [name for name in tasks.names() if name in GROUPS["views"] or not name.startswith(("object_", "room_"))]
    scenegauge.build("indoor", tmp_path / "rooms", tmp_path / "b", tasks=wanted)
    audit = scenegauge.audit(tmp_path / "b").as_json()
    assert audit["blind"]["leaks"] == []
    assert set(audit["blind"]["tasks"]) == set(wanted)
    assert all(each["n"] >= 300 for each in audit["blind"]["tasks"].values() if each["chance"])
    assert audit["blind"]["pooled"]["verdict"] == "at_chance"
    assert guessers.order_score(scenegauge.open_benchmark(tmp_path / "b")) <= 35
    assert audit["geometry"]["disagreements"] == []


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Thirty places, the first ten of them scanned twice."""
    names = [f"scene{k:04d}_00" for k in range(30)] + [f"scene{k:04d}_01" for k in range(10)]
    rooms = [room(random_room(k, frame_count=0).objects, name=name) for k, name in enumerate(names)]
    return write_rooms(tmp_path_factory.mktemp("many") / "scenes", rooms)


@pytest.fixture(scope="module")
def bench(scenes):
    scenegauge.build("indoor", scenes, scenes.parent / "bench", tasks="object_rel_direction_hard", total=600)
    return scenes.parent / "bench"


def test_balancing_mends_the_lean_toward_the_front(scenes, bench, tmp_path):
    scenegauge.build(
        "indoor", scenes, tmp_path / "raw", tasks="object_rel_direction_hard", total=600, settings={"balance": False}
    )
    front = [
        np.mean(["front" in truth_text(*pair) for pair in scenegauge.open_benchmark(b).pairs()])
        for b in (tmp_path / "raw", bench)
    ]
    assert front[0] > 0.7
    assert abs(front[1] - 0.5) < 0.07
    assert [scenegauge.audit(b, output=tmp_path).as_json()["blind"]["passed"] for b in (tmp_path / "raw", bench)] == [
        False,
        True,
    ]


def plant_word(item, answer):
    item["question"] += " " + {"A": "Now", "B": "Say", "C": "Well", "D": "Look"}[answer["answer"]]


def plant_long_option(item, answer):
    item["options"]["ABCD".index(answer["answer"])] += " of you"


def plant_letter(item, answer):
    item["options"].insert(2, item["options"].pop("ABCD".index(answer["answer"])))
    answer["answer"] = "C"


@pytest.mark.parametrize("plant", [plant_word, plant_long_option, plant_letter])
def test_the_audit_finds_a_planted_leak_and_prunes_it(plant, bench, tmp_path):
    leaky = shutil.copytree(bench, tmp_path / "leaky")
    items, answers = lines(leaky / "items.jsonl"), lines(leaky / "answers.jsonl")
    for item, answer in list(zip(items, answers, strict=True))[::3]:
        plant(item, answer)
    write_lines(leaky / "items.jsonl", items)
    write_lines(leaky / "answers.jsonl", answers)
    found = scenegauge.audit(leaky, prune=tmp_path / "pruned").as_json()["blind"]
    assert found["leaks"] == ["object_rel_direction_hard"]
    planted = {item["id"] for item in items[::3]}
    assert np.mean([item["id"] in planted for item in lines(tmp_path / "pruned/items.jsonl")]) < 0.25


def test_one_scene_is_balanced_within_itself(tmp_path):
    scenes = write_rooms(tmp_path / "in", [room(random_room(3).objects)])
    scenegauge.build("indoor", scenes, tmp_path / "b", tasks="object_rel_direction_hard")
    counts = Counter(truth_text(*pair) for pair in scenegauge.open_benchmark(tmp_path / "b").pairs())
    assert len(counts) == 4
    assert len(set(counts.values())) == 1


def test_a_total_follows_its_mix_and_reports_a_shortfall(scenes, tmp_path):
    result = scenegauge.build(
        "indoor", scenes, tmp_path / "b", tasks="object_rel_distance_v3=3,room_size_estimation=1", total=400
    )
    assert result.counts["tasks"] == {"object_rel_distance_v3": 300, "room_size_estimation": 40}
    assert result.counts["shortfall"] == {"room_size_estimation": 60}


def test_rescans_stay_together_in_splits_exclusions_and_overlaps(scenes, tmp_path):
    scenegauge.build("indoor", scenes, tmp_path / "split", tasks="room_size_estimation", split={"test": 0.2})
    splits = {(item["scene"][:9], item["split"]) for item in lines(tmp_path / "split/items.jsonl")}
    assert Counter(split for _, split in splits) == {"test": 6, "train": 24}
    held = write_rooms(tmp_path / "held", [room([], name="scene0003_00")])
    scenegauge.build("indoor", held, tmp_path / "test")
    overlap = scenegauge.audit(tmp_path / "split", against=tmp_path / "test").as_json()["overlap"]
    assert (overlap["scenes"], overlap["rescans"]) == (["scene0003_00"], {"scene0003_01": ["scene0003_00"]})
    assert len(overlap["questions"]) == 2
    scenegauge.build("indoor", scenes, tmp_path / "train", tasks="room_size_estimation", exclude=tmp_path / "test")
    assert len(lines(tmp_path / "train/items.jsonl")) == 38
    assert scenegauge.audit(tmp_path / "train", against=tmp_path / "test").as_json()["overlap"]["passed"]
