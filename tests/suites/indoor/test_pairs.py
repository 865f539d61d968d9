import json
import shutil
import zlib
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.parquet
import pytest

import scenegauge
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.core.errors import ScenegaugeError
from scenegauge.pipeline.scope import limited
from scenegauge.questions.kinds.number import are_far_apart
from scenegauge.questions.twin_options import shared_numbers
from scenegauge.web.board.hosted import metric_signs
from scenegauge.web.board.scorer import score_entry
from tests.suites.indoor.helpers import KINDS, frame, lines, random_room, room, thing, write_lines, write_rooms
from tests.suites.indoor.pair_checker import check_pairs, pairs_in

TASKS = "object_counting,object_size_estimation,room_size_estimation,object_abs_distance,object_rel_distance_v2"
TASKS += ",object_rel_direction_hard,camera_displacement"
SMALL = {"candidates_per_scene": 12}


def variant_of(place, number):
    """Number 0 is a random room. In the others two things are elsewhere, two are larger, and there are more cups."""
    first = random_room(place, frame_count=7)
    things = list(first.objects[:8])
    rng = np.random.default_rng([place, number])
    for k in (1, 2) if number else ():
        things[k] = thing(k, KINDS[k], rng.uniform((-2.5, -2.5, 0.3), (2.5, 2.5, 2.2)), things[k].box.lengths)
    for k in (3, 4):
        things[k] = thing(k, KINDS[k], things[k].box.centre, things[k].box.lengths * 1.7**number)
    things += [thing(8 + k, "cup", (k / 3, 2.6, 1), 0.1) for k in range(1 + place % 3 + 2 * number)]
    # Only the second frame shows the guitar, and only in the variants.
    frames = [
        frame(k, each.world_from_camera, [t for t in things if t.category != "guitar" or not number or k == 1])
        for k, each in enumerate(first.recording.frames)
    ]
    return room(things, frames, first.area_m2 * 1.6**number, f"room{place}{'xbm'[number]}")


def write_variants(folder, places, count=2, others=(), **stated):
    write_rooms(folder, [*(variant_of(place, k) for place in range(places) for k in range(count)), *others])
    scenes = json.loads((folder / "scene_metadata.json").read_text())
    for name in scenes.keys() - {each.id for each in others}:
        scenes[name] |= {"place": name[:-1], "variant": True, "dataset": "generated"} | stated
    (folder / "scene_metadata.json").write_text(json.dumps(scenes))
    return folder


def build(scenes, output, tasks=TASKS, settings=None, **flags):
    scenegauge.build("indoor", scenes, output, tasks=tasks, settings=SMALL | (settings or {}), workers=1, **flags)
    return output


def checked(scenes, bench):
    stored = json.loads((scenes / "scene_metadata.json").read_text())

    def truth_of(scene):
        boxes = stored[scene]["object_bboxes"]
        objects = [box | {"category": name} for name, own in boxes.items() for box in own]
        return {"area_m2": stored[scene]["room_size"], "objects": objects}

    counts = check_pairs(bench, truth_of)
    assert counts == json.loads((bench / "benchmark.json").read_text())["counts"]["pairs"]
    return counts


def scored(bench, replies, tmp_path, **flags):
    records = [{"id": name, "response": str(reply)} for name, reply in replies.items()]
    return scenegauge.score(bench, write_lines(tmp_path / "replies.jsonl", records), **flags)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return write_variants(tmp_path_factory.mktemp("pairs") / "scenes", 6)


@pytest.fixture(scope="module")
def bench(scenes):
    return build(scenes, scenes.parent / "bench")


def test_twins_have_one_text_and_two_sound_answers(scenes, bench):
    counts = checked(scenes, bench)
    assert counts.keys() == set(TASKS.split(",")) - {"camera_displacement"}
    assert counts["room_size_estimation"] == counts["object_counting"] == 6
    items = lines(bench / "items.jsonl")
    assert not any("pair" in item for item in items)
    texts = Counter((item["scene"][:-1], item["question"], *sorted(item["options"] or ())) for item in items)
    assert Counter(texts.values()).keys() == {1, 2}
    assert Counter(texts.values())[2] == sum(counts.values())


def test_no_text_scores_and_the_oracle_does(bench, tmp_path):
    items = lines(bench / "items.jsonl")
    truths = {each["id"]: each["answer"] for each in lines(bench / "answers.jsonl")}
    report = scored(bench, truths, tmp_path, output=tmp_path / "report")
    pairs = pairs_in(bench)
    assert (report.metrics["pair_score"].value, report.metrics["pair_score"].n) == (100, len(pairs))
    assert report.metrics["pair_score"].low == 100
    assert 0 < report.blind.metrics["pair_score"].value < 50
    assert "blind floor of pair_score" in (tmp_path / "report/report.html").read_text()
    # The best that one reply can do: one twin's truth, or what is nearest to both.
    for share in (0, 0.4):
        replies = {}
        for twins in pairs.values():
            low, high = sorted(answer["answer"] for _, answer in twins)
            reply = low if isinstance(low, str) else low + share * (high - low)
            replies |= {item["id"]: reply for item, _ in twins}
        assert scored(bench, replies, tmp_path).metrics["pair_score"].value == 0
    hashed = {item["id"]: "ABC1234"[zlib.crc32(item["question"].encode()) % 7] for item in items}
    assert scored(bench, hashed, tmp_path).metrics["pair_score"].value == 0


def test_what_is_right_and_what_counts_as_a_pair(bench, tmp_path):
    by_task = defaultdict(list)
    for twins in pairs_in(bench).values():
        by_task[twins[0][0]["task"]].append([answer for _, answer in twins])
    replies = {}
    for twins, factors in zip(by_task["room_size_estimation"], [(1.2, 0.8), (1, 1.21), (0.79, 1), (1,)], strict=False):
        replies |= {each["id"]: round(each["answer"] * by, 4) for each, by in zip(twins, factors, strict=False)}
    for twins, error in zip(by_task["object_counting"], (0, 0.1), strict=False):
        replies |= {each["id"]: each["answer"] + error for each in twins}
    report = scored(bench, replies, tmp_path, answered_only=True, rules="published")
    figures = {name: (each["pair_score"].value, each["pair_score"].n) for name, each in report.groups.items()}
    assert figures == {"room_size_estimation": (pytest.approx(100 / 3), 3), "object_counting": (50, 2)}
    assert report.metrics["pair_score"].value == 40
    assert any("1 items are scored without their twins" in note for note in report.notes)
    assert scored(bench, replies, tmp_path).groups["room_size_estimation"]["pair_score"].n == 6


@pytest.mark.slow
def test_the_audit_has_the_floor_and_learns_nothing_from_a_twin(bench, tmp_path):
    found = scenegauge.audit(bench, output=tmp_path, prune=tmp_path / "pruned").as_json()
    figures = {name: each["pair_score"]["value"] for name, each in found["shortcuts"]["entrants"].items()}
    assert [figures[name] for name in ("prior", "most_frequent", "median", "text")] == [0] * 4
    assert found["shortcuts"]["pair_score_floor"]["value"] == max(figures.values())
    scenegauge.run(bench, "baseline:twins", tmp_path / "run", workers=1)
    said = {each["id"]: each["response"] for each in lines(tmp_path / "run/predictions.jsonl")}
    assert all(said[one["id"]] != said[other["id"]] for (one, _), (other, _) in pairs_in(bench).values())
    assert found["blind"]["leaks"] == []
    left = pairs_in(tmp_path / "pruned")
    assert 0 < len(left) < len(pairs_in(bench))
    assert {len(twins) for twins in left.values()} == {2}


def test_limits_keep_pairs_whole_in_a_participant_copy_too(bench, tmp_path):
    scenegauge.export(bench, "participant", tmp_path / "copy")
    assert "places" not in {
        key for key, value in json.loads((tmp_path / "copy/benchmark.json").read_text()).items() if value
    }
    for folder in (bench, tmp_path / "copy"):
        items, opened, earlier = lines(folder / "items.jsonl"), open_benchmark(folder), set()
        for limit in range(2, len(items), 3):
            rows = set(limited(opened, opened.index.rows(), limit).tolist())
            paired = [items[row] for row in rows if items[row]["task"] != "camera_displacement"]
            texts = Counter((item["scene"][:-1], item["question"], str(item["options"])) for item in paired)
            assert set(texts.values()) <= {2}
            assert limit - limit % 2 <= len(rows) <= limit
            assert earlier <= rows
            earlier = rows
    scenegauge.run(tmp_path / "copy", "baseline:random", tmp_path / "run", limit=20, workers=1)
    report = scenegauge.score(bench, tmp_path / "run")
    assert 2 * report.metrics["pair_score"].n + report.groups["camera_displacement"]["score"].n == 20


def test_fewer_frames_drop_both_twins(bench, tmp_path):
    scenegauge.export(bench, "trl", tmp_path / "trl", settings={"frames": 2})
    kept = {name for file in tmp_path.rglob("*.parquet") for name in pyarrow.parquet.read_table(file)["id"].to_pylist()}
    assert {sum(item["id"] in kept for item, _ in twins) for twins in pairs_in(bench).values()} == {0, 2}


@pytest.mark.slow
def test_runs_are_compared_by_their_pairs(bench, tmp_path):
    for name in ("median", "oracle"):
        scenegauge.run(bench, f"baseline:{name}", tmp_path / name, workers=1)
    runs = [tmp_path / "median", tmp_path / "oracle"]
    assert scenegauge.compare(runs).runs[1].difference.metrics["pair_score"].value == 100
    assert "Pair score" in scenegauge.compare(runs, to="markdown").text


@pytest.mark.slow
def test_a_board_has_the_pair_score_of_a_report_and_other_boards_have_none(bench, paper_bench, tmp_path):
    scenegauge.run(bench, "baseline:twins", tmp_path / "run", workers=1)
    stated = scenegauge.score(bench, tmp_path / "run").metrics["pair_score"]
    (tmp_path / "upload").mkdir()
    shutil.copy(tmp_path / "run/predictions.jsonl", tmp_path / "upload")
    for source in ("baseline:twins", str(tmp_path / "upload")):
        assert (
            score_entry(open_benchmark(bench), source, tmp_path)["families"]["all"]["metrics"]["pair_score"] == stated
        )
    assert list(metric_signs(open_benchmark(paper_bench))) == ["score"]


@pytest.mark.parametrize(
    "flags",
    [
        {"total": 41, "split": "test=0.5", "settings": {"paraphrases": True}},
        pytest.param({"per_scene": 1, "settings": {"numeric_choices": True}}, marks=pytest.mark.slow),
    ],
)
def test_three_variants_beside_other_rooms(tmp_path, flags):
    scenes = write_variants(tmp_path / "scenes", 2, count=3, others=[variant_of(7, 0)])
    bench = build(scenes, tmp_path / "bench", **flags)
    items = lines(bench / "items.jsonl")
    if "paraphrases" in flags.get("settings", ()):
        assert len(items) == 41
        assert len({(item["scene"][:-1], item["split"]) for item in items}) == 3
        assert all(len({item["question"] for item, _ in twins}) == 1 for twins in pairs_in(bench).values())
        assert {len(twins) for twins in pairs_in(bench).values()} == {2}
    else:
        assert checked(scenes, bench)["room_size_estimation"] == 2
        assert max(Counter((item["scene"], item["task"]) for item in items).values()) <= flags.get("per_scene", 12)
    paired = {item["scene"] for twins in pairs_in(bench).values() for item, _ in twins}
    assert {item["scene"] for item in items} - paired == {"room7x"}


@pytest.mark.parametrize(
    ("count", "stated", "settings"), [(2, {"variant": False}, {}), (1, {}, {}), (2, {}, {"pairs": False})]
)
def test_rescans_and_lone_variants_make_no_pairs(tmp_path, count, stated, settings):
    scenes = write_variants(tmp_path / "scenes", 1, count, **stated)
    bench = build(scenes, tmp_path / "bench", "room_size_estimation", settings)
    assert len(lines(bench / "items.jsonl")) == count
    assert not pairs_in(bench)


def test_a_broken_variant_fails_alone_and_a_mended_one_is_paired(tmp_path):
    scenes = write_variants(tmp_path / "scenes", 1)
    sound = (scenes / "scene_metadata.json").read_text()
    broken = json.loads(sound)
    broken["room0b"]["object_bboxes"]["cup"][0]["axesLengths"][0] = -1
    (scenes / "scene_metadata.json").write_text(json.dumps(broken))
    result = scenegauge.build("indoor", scenes, tmp_path / "bench", tasks="room_size_estimation", workers=1)
    assert (list(result.failures), result.counts["items"]) == (["room0b"], 1)
    (scenes / "scene_metadata.json").write_text(sound)
    result = scenegauge.build("indoor", scenes, tmp_path / "bench", tasks="room_size_estimation", workers=1)
    assert result.counts["pairs"] == {"room_size_estimation": 1}


def test_variants_in_two_splits_are_refused(tmp_path):
    scenes = write_variants(tmp_path / "scenes", 1, split="train")
    text = (scenes / "scene_metadata.json").read_text()
    (scenes / "scene_metadata.json").write_text(text.replace('"train"', '"val"', 1))
    with pytest.raises(ScenegaugeError, match="different splits"):
        build(scenes, tmp_path / "bench")


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"counts": {"cup": 9}}, pytest.param({"more": [8]}, marks=pytest.mark.slow)])
def test_a_correction_takes_a_pair_whole_and_leaves_the_rest(change, scenes, bench, tmp_path):
    before = pairs_in(bench)
    flagged = next(name for name, twins in before.items() if twins[0][0]["scene"] == "room0b")
    changes = {"drop": [before[flagged][0][0]["id"]], "scenes": {"room1x": change}}
    (tmp_path / "corrections.json").write_text(json.dumps(changes))
    after = pairs_in(build(scenes, tmp_path / "bench", corrections=tmp_path / "corrections.json"))
    spoilt = {
        name
        for name, ((item, answer), _) in before.items()
        if item["scene"] == "room1b" and "cup" in [*answer["evidence"]["categories"], *(item["options"] or ())]
    }
    assert spoilt
    assert after == {name: twins for name, twins in before.items() if name not in {flagged, *spoilt}}


def test_no_question_names_a_thing_that_a_pair_counts(tmp_path):
    """Room 0 has one cup, and its variant three."""
    scenes = write_variants(tmp_path / "scenes", 1)
    for seed in range(4):
        shutil.rmtree(tmp_path / "bench", ignore_errors=True)
        flags = {"seed": seed, "balance": False, "settings": {"keep_apart": True, "candidates_per_scene": 99}}
        bench = build(scenes, tmp_path / "bench", "object_counting,camera_obj_abs_dist", **flags)
        assert [item["task"] for item in lines(bench / "items.jsonl") if "cup" in item["question"]] == [
            "object_counting"
        ] * 2


def test_a_kind_that_one_variant_lacks_is_counted_as_zero(tmp_path):
    second = variant_of(0, 1)
    lacking = replace(room([each for each in second.objects if each.category != "toilet"]), id="room0b")
    scenes = write_rooms(tmp_path / "scenes", [room(variant_of(0, 0).objects, name="room0x"), lacking])
    stored = json.loads((scenes / "scene_metadata.json").read_text())
    more = {"place": "room0", "variant": True, "dataset": "generated"}
    more["regions"] = [{"name": "bathroom", "outline": [[0, 0], [1, 0], [1, 1]]}]
    (scenes / "scene_metadata.json").write_text(json.dumps({name: each | more for name, each in stored.items()}))
    bench = build(scenes, tmp_path / "bench", "object_counting", {"min_count": 0})
    assert {tuple(answer["answer"] for _, answer in twins) for twins in pairs_in(bench).values()} == {(3, 1), (0, 1)}


@pytest.mark.parametrize(
    ("unit", "low", "high", "apart"),
    [("m", 0.6, 0.9, False), ("m", 0.6, 1.0, True), ("cm", 100, 150, False), ("count", 7, 8, True)],
)
def test_measures_are_over_one_and_a_half_times_apart(unit, low, high, apart):
    assert are_far_apart(unit, high, low) is apart


def test_no_rank_of_a_number_is_likelier_to_be_a_truth():
    rng = np.random.default_rng(0)
    ranks = Counter()
    for low, high in [(40, 62), (40, 120)] * 400:
        numbers = shared_numbers(low, high, 0, rng)
        assert numbers == sorted(set(numbers))
        ranks.update([numbers.index(low), numbers.index(high)])
    assert sorted(ranks) == [0, 1, 2, 3]
    assert max(ranks.values()) < 450
    assert min(min(shared_numbers(0.2, 0.4, 1, rng)) for _ in range(20)) == 0.1
