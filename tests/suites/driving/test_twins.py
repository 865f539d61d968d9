"""A photograph and its twin: the same marks and questions, kept together, and the gap between them."""

import json
from collections import Counter, defaultdict

import msgspec
import numpy as np
import pytest

import scenegauge
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.formats.driving.nuscenes import read_recording
from scenegauge.formats.media.images import read_color
from scenegauge.render.marks import mark_color
from scenegauge.suites.driving.frames.photographed import photographed_frames
from scenegauge.suites.driving.frames.rendered import twin_frames
from scenegauge.suites.driving.frames.settings import FrameSettings
from scenegauge.suites.driving.selection import _thin_domain
from tests.suites.driving.helpers import lines

TASKS = "identify_distance,identify_color,relative_position,order_leftmost,embodied_sideness,describe_scenario"
TWINS = {"frames.twins": True, "frames.camera": "clean", "frames.scenery": "bare"}


def build(data, folder, settings=None, **options):
    options = {"tasks": TASKS, "workers": 1} | options
    scenegauge.build("driving", data / "nuscenes_rebuilt", folder, settings=TWINS | (settings or {}), **options)
    return folder


def pairs_of(folder):
    found = defaultdict(dict)
    for item in lines(folder / "items.jsonl"):
        found[item["pair"]][item["domain"]] = item
    assert found and all(pair.keys() == {"real", "sim"} for pair in found.values())
    return [(pair["real"], pair["sim"]) for pair in found.values()]


@pytest.fixture(scope="module")
def bench(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCENEGAUGE_CACHE", str(folder / "cache"))
        return build(data, folder / "bench", {"image_format": "png"}, per_scene=4, total=41, split={"a": 0.5, "b": 0.5})


def test_both_have_the_same_questions_answers_and_marks(bench):
    answers = {answer.pop("id"): answer for answer in lines(bench / "answers.jsonl")}
    assert 30 <= len(answers) <= 41
    for real, twin in pairs_of(bench):
        assert twin["scene"] == real["scene"] + "_twin" and real["task"] != "identify_color"
        assert all(real[key] == twin[key] for key in ("task", "question", "options", "split"))
        assert answers[real["id"]] == answers[twin["id"]]

    def labels_drawn(name):
        packed = read_color(bench / name).astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
        counts = np.bincount(packed.ravel(), minlength=1 << 24)
        return {n for n in range(20) if counts[np.dot(mark_color(n, "black"), [1 << 16, 1 << 8, 1])] > 40}

    real, twin = next(pair for pair in pairs_of(bench) if pair[0]["task"] == "describe_scenario")
    labels = set(answers[real["id"]]["evidence"]["labels"])
    assert labels_drawn(real["media"][0]) == labels_drawn(twin["media"][0]) == labels


def test_a_limit_and_a_participant_copy_keep_pairs_whole(bench, tmp_path):
    scenegauge.export(bench, "participant", tmp_path / "copy")
    assert len(pairs_of(tmp_path / "copy")) == len(pairs_of(bench))
    scenegauge.run(tmp_path / "copy", "baseline:random", tmp_path / "run", limit=9)
    pair_of = {item["id"]: item["pair"] for item in lines(tmp_path / "copy/items.jsonl")}
    asked = Counter(pair_of[each["id"]] for each in lines(tmp_path / "run/predictions.jsonl"))
    assert list(asked.values()) == [2] * 4


def test_the_report_gives_the_paired_gap(bench, tmp_path):
    truth = {answer["id"]: answer["answer"] for answer in lines(bench / "answers.jsonl")}
    scored = [pair for pair in pairs_of(bench) if pair[0]["task"] not in ("describe_scenario", "embodied_sideness")]
    wrong = {real["id"] for real, _ in scored[:3]} | {scored[0][1]["id"]}
    replies = [{"id": name, "response": "?" if name in wrong else answer} for name, answer in truth.items()]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, replies)))
    scenegauge.score(bench, tmp_path / "p.jsonl", output=tmp_path)
    figures, n = json.loads((tmp_path / "report.json").read_text())["details"]["twin_gap"]["metrics"], len(scored)
    assert figures["gap"] == {"value": pytest.approx(-2 / n), "low": None, "high": None, "n": n}
    assert (figures["real"]["value"], figures["rendered"]["value"]) == pytest.approx((1 - 3 / n, 1 - 1 / n))
    assert f"{-2 / n:+.3f}" in (tmp_path / "report.html").read_text()


def test_the_interval_of_the_gap_resamples_places(bench, tmp_path):
    """Six copies of the pairs are six places, in three of which every photograph is answered wrongly."""
    manifest = json.loads((bench / "benchmark.json").read_text())
    truth = {answer["id"]: answer for answer in lines(bench / "answers.jsonl")}
    pairs = [pair for pair in pairs_of(bench) if pair[0]["task"] == "relative_position"]
    records = defaultdict(list)
    for place in range(6):
        for side, scene in enumerate((f"s{place}", f"s{place}_twin")):
            for item in (pair[side] for pair in pairs):
                name, answer = f"{place}{item['id']}", truth[item["id"]]
                records["items"].append(item | {"id": name, "scene": scene})
                records["answers"].append(answer | {"id": name})
                records["p"].append({"id": name, "response": answer["answer"] if side or place % 2 else "?"})
    manifest["places"] = {f"s{place}_twin": f"s{place}" for place in range(6)}
    manifest["notes"]["variants"] = [[photos, twin] for twin, photos in manifest["places"].items()]
    (tmp_path / "benchmark.json").write_text(json.dumps(manifest))
    for name, rows in records.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    gap = scenegauge.score(tmp_path, tmp_path / "p.jsonl").details["twin_gap"]["metrics"]["gap"]
    assert gap["value"] == -0.5 and -1 <= gap["low"] <= -0.8 and -0.2 <= gap["high"] <= 0


@pytest.mark.parametrize(
    ("share", "real", "pairs", "rendered"),
    [(0.5, 6, 10, 6), (0.25, 0, 3, 6), (0.6, 8, 10, 2), (0.75, 8, 4, 0), (0, 0, 0, 6), (1, 8, 0, 0)],
)
def test_a_share_of_photographs_parts_no_pair(share, real, pairs, rendered):
    """Ten pairs, then eight lone real questions and six lone rendered ones."""
    is_real = np.repeat([True, False, True, False], [10, 10, 8, 6])
    partners = np.r_[10:20, 0:10, [ABSENT] * 14]
    keep = np.ones(34, bool)
    _thin_domain(keep, is_real, partners, share, 0)
    assert (keep[:10] == keep[10:20]).all()
    assert (keep[20:28].sum(), keep[:10].sum(), keep[28:].sum()) == (real, pairs, rendered)


@pytest.mark.slow
def test_a_dropped_question_takes_its_twin_and_an_impossible_share_is_named(data, tmp_path):
    before = pairs_of(build(data, tmp_path / "before", tasks="identify_distance"))
    (tmp_path / "drop.json").write_text(json.dumps({"drop": [before[0][1]["id"]]}))
    settings = {"corrections_file": str(tmp_path / "drop.json"), "real_share": 0.25}
    after = pairs_of(build(data, tmp_path / "after", settings, tasks="identify_distance"))
    assert after == before[1:]
    (warning,) = open_benchmark(tmp_path / "after").manifest.warnings
    assert "real_share=0.25 is out of reach" in warning


@pytest.mark.slow
def test_no_building_hides_in_a_twin_what_its_photograph_shows(data):
    recording = read_recording(data / "nuscenes_rebuilt/v1.0-mini", 1)
    town = FrameSettings(views=("leftf", "rightb"))
    bare = msgspec.structs.replace(town, scenery="bare")
    photos = photographed_frames(recording, town, Counter())
    frames = zip(photos, twin_frames(recording, None, town), twin_frames(recording, None, bare), strict=True)
    for photo, built_up, open_ground in frames:
        for view in town.views:
            shown = {node.id for node in photo.graph.objects if view in node.observing_camera}
            rows = [row for row, node in enumerate(built_up.graph.objects) if node.id in shown]
            with_town, without = (each.sights[view].rendering.pixel_counts[rows] for each in (built_up, open_ground))
            assert rows and (with_town == without).all()
