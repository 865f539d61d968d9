import csv
import gzip
import hashlib
import json
import random
from collections import defaultdict

import pytest

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.grounding.splits import canonical, pool
from tests.suites.grounding.helpers import items_and_answers, lines, study, write_root


def build(root, output, rules="corrected", **settings):
    scenegauge.build("grounding", root, output, rules=rules, settings=settings, workers=1)
    return json.loads((output / "benchmark.json").read_text())


@pytest.mark.parametrize("number", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_canonical_split_of_the_samples(vla3d, expected, tmp_path, number, monkeypatch):
    wanted = expected["splits"][number]
    monkeypatch.setenv("VLA3D_ROOT", str(vla3d))
    seed = {} if wanted["seed"] == 42 else {"seed": wanted["seed"]}
    scenegauge.build("grounding", [], tmp_path / "bench", rules="published", workers=1, **seed)
    scenegauge.export(tmp_path / "bench", "records", tmp_path / "records")
    for split, digest in wanted["sha256"].items():
        data = (tmp_path / "records" / f"{split}.tsv").read_bytes()
        assert (data.count(b"\n"), hashlib.sha256(data).hexdigest()) == (wanted["counts"][split], digest)
    assert "not the 7,637 folders" in (tmp_path / "bench" / "benchmark.json").read_text()


def test_unseen_scenes_of_the_whole_corpus(samples):
    with (samples / "grounding" / "canonical_scene_pool.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    entries = sorted(
        (pool.PoolEntry(row["dataset"], row["scene_id"]) for row in reversed(rows)), key=pool.PoolEntry.rank
    )
    names = [f"{entry.dataset}/{entry.id}" for entry in entries]
    split = canonical.canonical_split(names, dict.fromkeys(names, 1), 42, 0.05, 0.05)
    unseen = {name for name, part in split.items() if canonical.SPLITS[part.codes[0]] == "val_unseen"}
    assert unseen == {f"{row['dataset']}/{row['scene_id']}" for row in rows if row["held_out"] == "1"}
    assert len(unseen) == 382
    assert pool.is_published_pool(entries) and not pool.is_published_pool(entries[1:])


def test_evaluation_samples():
    seen = [(number, 1 + number % 7) for number in range(7000)]
    plain, others = list(range(0, 7000, 7)), list(range(0, 7000, 7))
    random.Random(42).shuffle(plain)
    random.Random(142).shuffle(others)
    assert canonical.table1_sample(seen, seen) == {
        "calibration": plain[:200], "val_seen": plain[200:600], "val_unseen": others[:400]
    }  # fmt: skip
    sample = canonical.figure3_sample(seen)
    assert (len(sample["calibration"]), len(sample["val_seen"])) == (200, 2000)
    assert {number for number in sample["val_seen"] if number % 7 == 0} == set(plain[40:440])


def test_choosing_scenes_or_a_sample_filters_after_the_split(tmp_path):
    root = write_root(write_root(tmp_path / "root", "abc"), "xy", "Unity")
    build(root, tmp_path / "all", "published")
    build(root, tmp_path / "some", "published", datasets="Unity")
    build(root, tmp_path / "sample", "published", sample="table1")
    everything = lines(tmp_path / "all" / "items.jsonl")
    assert lines(tmp_path / "some" / "items.jsonl") == [item for item in everything if item["scene"] in "xy"]
    was = {item["id"]: item["split"] for item in everything}
    sampled = {
        (was[i["id"]], i["split"], a["evidence"]["ambiguity"]) for i, a in items_and_answers(tmp_path / "sample")
    }
    assert {each for each in sampled if each[0] != "train"} == {
        ("val_seen", "calibration", 1),
        ("val_unseen", "val_unseen", 1),
    }
    with pytest.raises(ScenegaugeError, match="no dataset 'HM3D'"):
        build(root, tmp_path / "none", datasets="HM3D")


def test_unreadable_missing_and_stray_scenes_are_named(tmp_path):
    root = write_root(tmp_path / "root", "abcd")
    (root / "Matterport" / "b" / "b_scene_graph.json").write_text("{")
    (root / "Matterport" / "empty").mkdir()
    (root / "Matterport" / ".checkpoints").mkdir()
    (tmp_path / "pool.csv").write_text("dataset,scene_id\n" + "".join(f"Matterport,{name}\n" for name in "abcde"))
    manifest = build(root, tmp_path / "bench", "published", pool_file=str(tmp_path / "pool.csv"))
    causes, warnings = " ".join(manifest["failures"].values()), " ".join(manifest["warnings"])
    assert all(name in causes for name in ("b_scene_graph.json", "empty", ".checkpoints"))
    assert "missing from the pool, which changes the split: Matterport/e" in warnings
    assert "could not be read" in warnings and "the pool has 6 scenes" in warnings


def test_no_fact_and_no_place_is_on_both_sides(tmp_path):
    root = write_root(
        tmp_path / "root", [f"scene000{place}_0{scan}" for place in range(6) for scan in range(2)], "Scannet"
    )
    write_root(root, ["41000001", "41000002"], "ARKitScenes")
    manifest = build(root, tmp_path / "bench", all_phrases=True, unseen_share=0.4, seen_share=0.3)
    facts, places = defaultdict(set), defaultdict(set)
    for item, answer in items_and_answers(tmp_path / "bench"):
        involved = frozenset([answer["evidence"]["target_id"], *answer["evidence"]["anchor_ids"]])
        facts[item["scene"], involved].add(item["split"])
        places[item["scene"][:9]].add(item["split"] == "val_unseen")
    assert {len(splits) for splits in (*facts.values(), *places.values())} == {1}
    assert set().union(*facts.values()) == {"train", "val_seen", "val_unseen"}
    assert places["41000001"] == places["41000002"] == {False}
    assert "nothing says which ARKitScenes scans" in " ".join(manifest["warnings"])


def test_places_files(samples, tmp_path):
    (tmp_path / "3RScan.json").write_text('[{"reference": "a", "scans": [{"reference": "b"}]}]')
    assert pool.read_places(tmp_path / "3RScan.json") == {"a": "a", "b": "a"}
    visits = pool.read_places(samples / "scans" / "arkitscenes" / "3dod_train_val_splits.csv")
    assert "40753679" not in visits and len(set(visits.values())) < len(visits) / 2


def test_items_never_show_the_target(bench):
    for item, answer in items_and_answers(bench):
        assert set(item) == {"id", "scene", "task", "split", "fold", "media", "text"}
        graph = json.loads(gzip.decompress((bench / item["media"][0]).read_bytes()))
        assert {each["id"] for each in graph["objects"]} == set(range(7)) - {answer["evidence"]["target_id"]}


def test_a_room_drawn_round_its_objects_forgets_the_target():
    from scenegauge.suites.grounding import make_graph

    graph = make_graph({"label": o.label, "center": o.center, "size": o.size} for o in study().objects[:5])
    assert graph.bounds()[1, 0] > 4.5 and graph.without(4).bounds()[1, 0] == pytest.approx(2.3)


def test_participants_get_one_target_of_a_place(bench, tmp_path):
    scenegauge.export(bench, "participant", tmp_path / "copy")
    graphs = {(item["scene"], *item["media"]) for item in lines(tmp_path / "copy" / "items.jsonl")}
    assert graphs and len(graphs) == len({scene for scene, _ in graphs})
    assert not scenegauge.run(tmp_path / "copy", "baseline:prior", tmp_path / "run", workers=1).failures


def test_audit_finds_the_leak_of_the_published_split(bench, tmp_path):
    build(write_root(tmp_path / "root", "abc"), tmp_path / "leaky", "published")
    for folder, passed in ((bench, True), (tmp_path / "leaky", False)):
        found = scenegauge.suites.grounding.auditing.audit(scenegauge.open_benchmark(folder))
        assert {each.name: each.passed for each in found} == {"facts": passed, "places": True, "targets": True}
