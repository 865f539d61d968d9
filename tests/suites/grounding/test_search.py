"""Hard episodes, and active search."""

import json
import math
import shutil

import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.records import Case
from scenegauge.core.notices import collected_warnings
from scenegauge.formats.rooms.trajectory import Trajectory
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.suites.grounding.loop.records import Replayed
from scenegauge.suites.grounding.loop.search import SceneSearches, Searched
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.suite import UNFILMED_ROOMS
from tests.conftest import ROOT
from tests.suites.grounding.helpers import items_and_answers, lines, room_of, study, thing

SMALL = {"frames": 4, "image_width_px": 64, "key_views": 4}
GRAPH = room_of(
    *study().objects,
    thing(7, "cup", (2.85, 3.8, 0.55), (0.1, 0.1, 0.1)),
    thing(8, "cabinet", (5.5, 0.5, 0.5), (0.8, 0.6, 1)),
    thing(9, "book", (5.5, 0.5, 0.5), (0.2, 0.15, 0.05)),
    thing(10, "stool", (1.5, 1.9, 0.25), (0.4, 0.4, 0.5)),
)


def build(scenes, output, **settings):
    return scenegauge.build("grounding-loop", scenes, output, settings=SMALL | settings, workers=1)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search") / "scenes"
    write_tables(SceneFolder(folder / "a", "scenes", "a"), GRAPH)
    return folder


@pytest.fixture(scope="module")
def hard(scenes):
    build(scenes, scenes.parent / "hard", false_share=0, noisy_share=0, episodes=6)
    return scenes.parent / "hard"


def test_every_relation_has_its_turn_and_the_groups_are_right(hard):
    pairs = items_and_answers(hard)
    assert {item["task"] for item, _ in pairs} == {"above", "below", "between", "in", "near", "on"}
    (book,) = [answer["evidence"] for item, answer in pairs if item["task"] == "in"]
    assert book["first_seen_frame"] is None and book["start"]["goal_ids"] == [9, 8]
    assert book["groups"] == ["sentence/true", "size/small", "class/look_alikes", "camera/exact"]
    (bed,) = [answer["evidence"] for item, answer in pairs if item["target_label"] == "bed"]
    assert bed["groups"] == ["sentence/true", "size/large", "class/unique", "camera/exact"]


def test_a_false_sentence_points_elsewhere_and_only_the_answers_say_so(scenes, tmp_path):
    build(scenes, tmp_path / "bench", false_share=1, search=False)
    false = [(i, a) for i, a in items_and_answers(tmp_path / "bench") if "sentence/false" in a["evidence"]["groups"]]
    assert len(false) >= 2
    # A bed on a desk would be plainly false.
    assert {item["task"] for item, _ in false if item["target_label"] == "bed"} == {"near"}
    for item, answer in false:
        (said,) = answer["evidence"]["utterances"]
        anchors = [GRAPH.object_by_id[key] for key in said["anchor_object_ids"]]
        assert said["is_false"] and GRAPH.object_by_id[answer["evidence"]["target_id"]].label in said["text"]
        assert all(each.label in said["text"] and math.dist(each.center, answer["answer"]) > 1.5 for each in anchors)
        assert item["sentences"] == [{"timestep": 0, "text": said["text"]}]
    scenegauge.export(tmp_path / "bench", "participant", tmp_path / "copy")
    assert not any(word in (tmp_path / "copy/items.jsonl").read_text() for word in ("false", "seen", "start"))
    assert not (tmp_path / "copy/private").exists()


def test_more_frames_and_noise_keep_the_path(hard, scenes, tmp_path):
    build(scenes, tmp_path / "bench", frames=16, noisy_share=1, label_noise=0.3, search=False, episodes=1)
    exact, noisy = (Trajectory(each / "media/a/trajectory") for each in (hard, tmp_path / "bench"))
    for few, many in zip(exact.world_from_camera, noisy.world_from_camera[::4], strict=True):
        assert np.allclose(few.matrix, many.matrix)
    assert np.mean(exact.labels(1) != noisy.labels(4)) > 0.25
    read = (noisy.depth_m(4) > 0) & (exact.depth_m(1) > 0)
    spreads = (noisy.depth_m(4) - exact.depth_m(1))[read] / (exact.depth_m(1)[read] / 2) ** 2
    assert spreads.std() == pytest.approx(0.01, rel=0.2)


def test_a_setting_that_does_nothing_is_named(scenes, tmp_path):
    with collected_warnings() as warnings:
        build(scenes, tmp_path / "b", noisy_share=0, label_noise=0.3, search=False, search_limit_m=9, episodes=1)
    assert all(f"{name} has no effect" in " ".join(warnings) for name in ("label_noise", "search_limit_m"))


def test_success_is_weighted_by_path_length():
    assert Searched(2, 40, True, 8).spl == 0.25 and Searched(0, 40, True, 0).spl == 1
    assert (Searched(2, 40, False, 3).spl, Searched(2, 40, False, 3).counted_m) == (0, 40)


def test_a_search_keeps_to_the_floor_and_ends_in_reach_of_the_target(hard):
    benchmark = scenegauge.open_benchmark(hard)
    item, answer = next(pair for pair in benchmark.pairs() if pair[0].target_label == "bed")
    search = SceneSearches(benchmark, "a", FusionSettings()).walk(Case(item, answer, Replayed(id=item.id, mixtures=[])))
    path = np.array(search.path_xy)
    steps_m = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert search.found and steps_m.max() < 0.08 and steps_m.sum() == pytest.approx(search.walked_m)

    def gaps_m(box):
        return np.linalg.norm(np.maximum(np.abs(path - box.center[:2]) - np.divide(box.size[:2], 2), 0), axis=1)

    assert min(gaps_m(GRAPH.object_by_id[key]).min() for key in (0, 4, 5, 6, 8)) > 0.1
    straight_m, last_m = gaps_m(GRAPH.object_by_id[4])[[0, -1]]
    assert last_m <= 1 and straight_m - 1 <= search.shortest_m <= search.walked_m + 0.15


@pytest.mark.slow
def test_the_scorer_walks_the_search_whatever_figures_are_handed_in(hard, tmp_path):
    scenegauge.run(hard, "baseline:prior", tmp_path / "run", settings={"videos": 0, "similarity": "names"}, workers=1)
    honest = scenegauge.score(hard, tmp_path / "run", workers=1)
    assert honest.metrics["search_success_rate"].value == 100 and honest.metrics["spl"].value > 0.5
    assert "the shortest way is" in (tmp_path / "run/report.html").read_text()
    claims = [
        {"id": each["id"], "steps": each["steps"], "spl": 1, "path_length": 0}
        for each in lines(tmp_path / "run/predictions.jsonl")
    ]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, claims)))
    claimed = scenegauge.score(hard, tmp_path / "p.jsonl", workers=1).metrics
    assert (claimed["spl"].value, claimed["path_length"].value) == (0, 40)


@pytest.mark.slow
def test_a_generated_home_has_a_thing_in_a_cupboard_that_no_frame_shows(tmp_path):
    homes = {**UNFILMED_ROOMS, "plans": ["multi-room"]}
    scenegauge.synth("rooms", tmp_path / "homes", count=1, seed=11, settings=homes, workers=1)
    build(tmp_path / "homes", tmp_path / "bench", search=False, false_share=0)
    (stowed,) = [answer["evidence"] for item, answer in items_and_answers(tmp_path / "bench") if item["task"] == "in"]
    assert stowed["first_seen_frame"] is None and stowed["surface_points"] > 20


def test_a_report_says_that_steps_of_the_first_release_do_not_compare(tmp_path):
    for name in ("grounding-loop-bench", "grounding-loop-run"):
        shutil.copytree(ROOT / "tests/released/0.1.0" / name, tmp_path / name)
    report = scenegauge.score(tmp_path / "grounding-loop-bench", tmp_path / "grounding-loop-run", workers=1)
    assert "come from release 0.1.0" in " ".join(report.notes) and "spl" not in report.metrics
