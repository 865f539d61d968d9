import json
import math
import re
import shutil
from collections import Counter

import numpy as np
import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import read_typed
from scenegauge.formats.driving.street_episodes import StoredEpisode
from scenegauge.formats.media.images import read_color, write_image
from scenegauge.geometry.rectangles import seen_from
from scenegauge.scene.street_graph import StreetGraph
from scenegauge.suites.driving.relations import SECTOR_CODES, heading_sector, sector
from tests.suites.driving.helpers import SMALL, lines

# Small images, asked about as if they had the usual width.
SCALED_DOWN = SMALL | {"margins": {"legibility": 480 / 1600}}


def refuse(name):
    raise AssertionError(f"{name} is not JSON")


@pytest.fixture(scope="module")
def photo_episodes(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCENEGAUGE_CACHE", str(folder / "cache"))
        for rules in ("published", "corrected"):
            settings = {"photo_boxes": "published"}  # the expected graphs list those
            scenegauge.ingest(data / "nuscenes_rebuilt", folder / rules, rules=rules, settings=settings, workers=1)
    return folder


@pytest.mark.parametrize("rules", ["published", "corrected"])
def test_the_photographs_scene_graphs(photo_episodes, expected, rules):
    for known in expected["nuscenes_rebuilt"].values():
        folder = photo_episodes / rules / known["frame"]
        world = folder / f"world_{folder.name}.json"
        json.loads(world.read_text(), parse_constant=refuse)
        graph, corners = (
            read_typed(world, StreetGraph),
            json.loads((folder / f"id2corners_{folder.name}.json").read_text()),
        )
        assert {node.id: node.type for node in graph.objects} == {
            name: each["type"] for name, each in known["objects"].items()
        }
        ahead_m = 1.39 * (rules == "corrected")  # the pose is at the rear axle
        assert graph.ego.pos == pytest.approx(
            known["ego"]["pos"] + ahead_m * np.array(known["ego"]["heading"]), abs=2e-3
        )
        ego = graph.ego.rectangle()
        for node in graph.objects:
            local, truth = seen_from(ego, node.rectangle()), known["objects"][node.id]
            np.testing.assert_allclose(corners[node.id], truth["id2corners"], atol=0.06)
            assert SECTOR_CODES[sector(seen_from(ego, ego), local)[0]] == truth["sector"]
            assert SECTOR_CODES[heading_sector(local[2])[0]] == truth["heading_sector"]
            assert math.hypot(local[0] + ahead_m, local[1]) == pytest.approx(truth["distance_m"], abs=2e-3)


def test_an_episode_as_published_is_read_and_a_missing_colour_shifts_nothing(photo_episodes, tmp_path):
    episode = shutil.copytree(photo_episodes / "published/scene-0061_0_0", tmp_path / "scene-0061_0_0")
    (before,) = StoredEpisode(episode).frames(("front",), Counter())
    owners, frame = before.sights["front"].owners(), episode / "0_0"
    mask = read_color(frame / "mask_front_0_0.png")
    mask[owners == 2] = 0
    write_image(frame / "mask_front_0_0.png", mask)
    (frame / "id2corners_0_0.json").rename(frame / "id2corner_0_0.json")
    (frame / "world_0_0.json").write_text((frame / "world_0_0.json").read_text().replace("null", "NaN"))
    (after,) = StoredEpisode(episode).frames(("front",), Counter())
    np.testing.assert_array_equal(after.sights["front"].owners(), np.where(owners == 2, -1, owners))
    assert after.domain == "real" and len(after.sights["front"].boxes) == 11
    scenegauge.build("driving", episode, tmp_path / "bench", tasks="describe_scenario", rules="published", workers=1)
    (answer,) = lines(tmp_path / "bench/answers.jsonl")
    assert answer["evidence"]["objects"] == [node.id for row, node in enumerate(before.graph.objects) if row != 2]


def test_a_missing_photograph_is_named_and_counted(data, tmp_path):
    root = tmp_path / "nuscenes"
    shutil.copytree(data / "nuscenes_rebuilt/v1.0-mini", root / "v1.0-mini")
    (root / "samples/CAM_BACK").mkdir(parents=True)
    gone, *others = sorted((data / "nuscenes_rebuilt/samples/CAM_BACK").iterdir())
    for photo in others:
        shutil.copyfile(photo, root / "samples/CAM_BACK" / photo.name)
    scenegauge.build(
        "driving", root, tmp_path / "bench", tasks="identify_position", settings={"frames.views": ["back"]}, workers=1
    )
    manifest, items = json.loads((tmp_path / "bench/benchmark.json").read_text()), lines(tmp_path / "bench/items.jsonl")
    assert manifest["skipped"]["all"]["missing_images"] == 1 and gone.name in manifest["warnings"][0]
    assert items and all(set(item["options"]) == {"left-back", "back", "right-back"} for item in items)


def test_twins_share_a_split_and_domains_come_in_given_shares(data, tmp_path):
    settings = {"frames.twins": True, "real_share": 0.25, "balance": False, "pair_twins": False}
    tasks, split = "identify_distance,identify_type,identify_position", {"test": 0.5}
    scenegauge.build(
        "driving", data / "nuscenes_rebuilt", tmp_path / "b", tasks=tasks, split=split, settings=settings, workers=1
    )
    items = lines(tmp_path / "b/items.jsonl")
    assert (
        len({(item["scene"].removesuffix("_twin"), item["split"]) for item in items})
        == len({item["split"] for item in items})
        == 2
    )
    assert all((item["domain"] == "sim") == item["scene"].endswith("_twin") for item in items)
    assert sum(item["domain"] == "real" for item in items) == pytest.approx(len(items) / 4, abs=1)


@pytest.fixture(scope="module")
def bench(streets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driving") / "bench"
    scenegauge.build("driving", streets, folder, per_scene=2, settings=SCALED_DOWN, workers=1)
    return folder


def test_a_few_scenes_keep_their_share_of_questions_whose_answers_are_labels(bench):
    counts = Counter(item["task"] for item in lines(bench / "items.jsonl"))
    assert (counts["grounding"], counts["order_leftmost"]) == (4, 4)


def test_labels_in_the_text_are_those_of_the_evidence(bench):
    items, answers = lines(bench / "items.jsonl"), lines(bench / "answers.jsonl")
    assert len({item["id"] for item in items}) == len(items) and len({item["task"] for item in items}) >= 28
    for item, answer in zip(items, answers, strict=True):
        assert (bench / item["media"][0]).is_file() and item["domain"] == "sim" and answer["explanation"]
        if item["task"] not in ("grounding", "describe_scenario"):
            named = re.findall(r"<(\d+)>", " ".join([item["question"], *item["options"]]))
            assert set(map(int, named)) == set(answer["evidence"]["labels"])
        if item["task"] == "order_leftmost":
            sideways = dict(
                zip(answer["evidence"]["labels"], (y for _, y, *_ in answer["evidence"]["footprints"]), strict=True)
            )
            order = [sideways[int(n)] for n in re.findall(r"\d+", item["options"]["ABCD".index(answer["answer"])])]
            assert order == sorted(order, reverse=True)


def test_text_only_types_stay_out_of_the_headline(bench, tmp_path):
    answers = lines(bench / "answers.jsonl")
    is_text_only = [bool(re.search("embodied_(distance|sideness)", answer["id"])) for answer in answers]
    replies = [
        {"id": a["id"], "response": "?" if apart else a["answer"]}
        for a, apart in zip(answers, is_text_only, strict=True)
    ]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, replies)))
    report, scored = scenegauge.score(bench, tmp_path / "p.jsonl"), sum(answer["answer"] != "" for answer in answers)
    assert (report.metrics["accuracy"].value, report.metrics["text_only_accuracy"].value) == (1, 0)
    assert report.published.metrics["accuracy"].value == pytest.approx(1 - sum(is_text_only) / scored)
    assert "renderer" in report.paper.differences


def test_descriptions_alone_cannot_be_scored(bench, tmp_path):
    scenegauge.run(bench, "baseline:oracle", tmp_path / "run", tasks="describe_scenario")
    assert lines(tmp_path / "run/predictions.jsonl")[0]["response"].startswith("The ")
    with pytest.raises(ScenegaugeError, match="nothing to score"):
        scenegauge.score(bench, tmp_path / "run")


def test_an_export_can_be_answered_and_scored_as_published_files(bench, tmp_path):
    scenegauge.export(bench, "metavqa", tmp_path / "out")
    records = json.loads((tmp_path / "out/data.json").read_text())
    assert all((tmp_path / "out" / record["obs"][0]).read_bytes()[1:4] == b"PNG" for record in records.values())
    assert all(
        re.search(r"\(A\) .+; \(B\) .+\.$", record["question"]) for record in records.values() if record["answer"]
    )
    responses = {name: record | {"model_response": record["answer"]} for name, record in records.items()}
    (tmp_path / "responses.json").write_text(json.dumps(responses))
    scenegauge.import_benchmark(tmp_path / "out", tmp_path / "again")
    for folder in (bench, tmp_path / "again"):
        assert scenegauge.score(folder, tmp_path / "responses.json").metrics["accuracy"].value == 1
    shifted = dict(zip(responses, reversed(responses.values()), strict=True))
    (tmp_path / "responses.json").write_text(json.dumps(shifted))
    with pytest.raises(ScenegaugeError, match="its question is not the benchmark's"):
        scenegauge.score(bench, tmp_path / "responses.json")


def test_ingested_episodes_give_the_answers_of_their_scenarios(streets, tmp_path):
    source, frames = sorted(streets.glob("sd_*"))[0], SMALL["frames"] | {"every_steps": 30}
    scenegauge.ingest(source, tmp_path / "scenes", settings=frames, workers=1)
    names = {path.name for path in (tmp_path / f"scenes/{source.stem}_0_30/0_30").iterdir()}
    assert names >= {
        f"{stem}_0_30.png" for stem in ("rgb_front", "mask_front", "depth_front", "semantic_front", "top_down", "front")
    }
    settings = {"frames": frames, "labels": "graph_order", "stable_labels": True}
    for name, path in (("direct", source), ("stored", tmp_path / "scenes")):
        scenegauge.build("driving", path, tmp_path / name, tasks="describe_scenario", settings=settings, workers=1)
    direct, stored = (lines(tmp_path / name / "answers.jsonl") for name in ("direct", "stored"))
    assert [each["explanation"] for each in direct] == [each["explanation"] for each in stored]
    first, second = (dict(zip(each["evidence"]["objects"], each["evidence"]["labels"], strict=True)) for each in direct)
    assert first.keys() & second.keys() and all(first[name] == second[name] for name in first.keys() & second.keys())


def test_a_share_of_photographs_needs_photographs(streets, tmp_path):
    with pytest.raises(ScenegaugeError, match="needs real frames"):
        scenegauge.build(
            "driving", streets, tmp_path / "b", tasks="grounding", settings=SMALL | {"real_share": 0.5}, workers=1
        )


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_at_any_worker_count(streets, bench, tmp_path):
    scenegauge.synth("streets", tmp_path / "scenes", count=2, settings={"steps": 31}, workers=2)
    scenegauge.build("driving", tmp_path / "scenes", tmp_path / "bench", per_scene=2, settings=SCALED_DOWN, workers=2)
    for first, second, pattern in (
        (streets, "scenes", "*.pkl"),
        (bench, "bench", "*.jsonl"),
        (bench, "bench", "media/*/*"),
    ):
        assert all(
            path.read_bytes() == (tmp_path / second / path.relative_to(first)).read_bytes()
            for path in first.glob(pattern)
        )
