"""Generated everyday statements: true by geometry that is worked out afresh here, and off by default."""

import math
import re

import msgspec
import numpy as np
import pytest
import shapely

import scenegauge
from scenegauge.core.errors import ScenegaugeError
from scenegauge.formats.vla3d.folders import SceneFolder
from scenegauge.formats.vla3d.tables import write_tables
from scenegauge.scene.graph import SceneGraph
from scenegauge.suites.grounding.everyday.tasks import EVERYDAY_TASKS
from scenegauge.suites.grounding.language.wording import RELATIONS
from tests.suites.grounding.everyday import house
from tests.suites.grounding.helpers import items_and_answers, lines, thing

SMALL_THINGS = (
    thing(100, "book", (12.3, 3.6, 0.15), (0.2, 0.15, 0.2), region=1),
    thing(101, "bag", (10.9, 9.7, 0.1), (0.3, 0.2, 0.2), region=6),
    thing(102, "towel", (3, 2.4, 0.77), (0.2, 0.2, 0.04), region=0),
)


@pytest.fixture(scope="module")
def graph():
    given = house()
    objects = []
    for each in given.objects:
        color = each.colors[0].word if each.colors else None
        objects.append(thing(each.id, each.label, each.center, each.size, color, each.region, each.heading))
    return SceneGraph(objects=(*objects, *SMALL_THINGS), regions=given.regions)


@pytest.fixture(scope="module")
def built(graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everyday")
    for name in ("one", "two"):
        scene = SceneFolder(folder / "root" / "Matterport" / name, "Matterport", name)
        write_tables(scene, msgspec.structs.replace(graph, id=name))
    settings = {"unseen": "two", "seen_share": 0}
    scenegauge.build("grounding", folder / "root", folder / "bench", tasks="everyday", settings=settings, workers=1)
    return folder / "bench"


def of_task(built, graph, task):
    found = [(item, answer["evidence"]) for item, answer in items_and_answers(built) if item["task"] == task]
    assert found
    for item, truth in found:
        anchors = [graph.object_by_id[key] for key in truth["anchor_ids"]]
        yield item, graph.object_by_id[truth["target_id"]], anchors


def footprint(box):
    return shapely.Polygon(box.corners()[:4, :2])


def test_they_are_made_only_on_request(built, bench):
    assert {item["task"] for item in lines(built / "items.jsonl")} == set(EVERYDAY_TASKS)
    plain = lines(bench / "items.jsonl")
    assert {item["task"] for item in plain} <= set(RELATIONS) and not any("speaker" in item for item in plain)
    with pytest.raises(ScenegaugeError, match=r"canonical split .* no either task"):
        scenegauge.build("grounding", built.parent / "root", built.parent / "x", tasks="either", rules="published")


def test_distances_are_true(built, graph):
    for item, target, (anchor,) in of_task(built, graph, "distance"):
        amount, unit = re.search(r"([\d.]+) (cm|feet|m)", item["text"]).groups()
        said_m = float(amount) * {"cm": 0.01, "feet": 0.3048, "m": 1}[unit]
        assert footprint(anchor).distance(shapely.Point(target.center[:2])) == pytest.approx(said_m, abs=0.16)


def test_directions_are_true_from_the_speaker(built, graph):
    for item, target, (anchor,) in of_task(built, graph, "direction"):
        sight = np.subtract(anchor.center[:2], item["speaker"]["position"])
        step = np.subtract(target.center, anchor.center)[:2]
        ahead, left = sight @ step, sight[0] * step[1] - sight[1] * step[0]
        words = max({"behind": ahead, "front": -ahead, "left": left, "right": -left}.items(), key=lambda p: p[1])[0]
        assert f" {words} " in item["text"]
        assert math.atan2(sight[1], sight[0]) == pytest.approx(item["speaker"]["heading"], abs=1e-3)


def test_a_picked_anchor_is_the_nearest_of_its_kind(built, graph):
    for item, _, (anchor,) in of_task(built, graph, "picked_anchor"):
        room = graph.members[anchor.region]
        marks = [each for each in room if item["text"].endswith(f" {each.label}.")]
        kind = [each for each in room if each.label == anchor.label]
        assert len(kind) > 1
        assert any(min(kind, key=lambda each: footprint(each).distance(footprint(mark))) is anchor for mark in marks)


def test_parts_and_rooms_are_true(built, graph):
    texts = {item["text"] for item, _, _ in of_task(built, graph, "part")}
    assert {"The book is on the bottom shelf of the bookshelf.", "The towel is in the middle of the table."} <= texts
    assert any(text.startswith("The bag is on the floor") for text in texts)
    for item, target, _ in of_task(built, graph, "room"):
        assert f"in the {graph.region_by_id[target.region].name}" in item["text"]


def test_the_true_one_of_two_places_comes_first_half_the_time(built, graph):
    firsts = [f"{anchor.label} or " in item["text"] for item, _, (anchor,) in of_task(built, graph, "either")]
    assert len(firsts) > 60 and 0.35 < np.mean(firsts) < 0.65


@pytest.mark.slow
def test_they_are_read_scored_and_learnt_from(built, tmp_path):
    reports = {}
    for name, model, settings in [
        ("prior", "baseline:prior", {}),
        ("oracle", "baseline:prior", {"proposer": "oracle"}),
        ("fitted", "baseline:relation", {}),
    ]:
        scenegauge.run(built, model, tmp_path / name, split="val_unseen", limit=180, settings=settings, workers=1)
        reports[name] = scenegauge.score(built, tmp_path / name)
    prior, oracle, fitted = (report.metrics for report in reports.values())
    assert prior["proposer_recall"].value > 0.98 and reports["prior"].details["fallbacks"] == {}
    assert max(oracle["nll"].value, fitted["nll"].value) < prior["nll"].value
    scenegauge.export(built, "participant", tmp_path / "copy")
    assert "tree" not in (tmp_path / "copy" / "items.jsonl").read_text()
