import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain_grounding import as_facts, plain_relations
from scenegauge.core.files import read_bytes
from scenegauge.formats.vla3d.folders import GRAPH, STATEMENTS, find_scene_folders
from scenegauge.formats.vla3d.statements import read_statements
from scenegauge.formats.vla3d.tables import read_tables
from scenegauge.questions.wording import plural
from scenegauge.suites.grounding.language.colors import main_colors
from scenegauge.suites.grounding.language.relations import region_relations, scene_relations, with_ranks
from scenegauge.suites.grounding.language.statements import make_statements
from scenegauge.suites.grounding.language.wording import RELATIONS, announcement
from tests.suites.grounding.helpers import moved, room_of, study, thing


def facts(graph, near_gap_m=0.5):
    return as_facts(scene_relations(graph, near_gap_m)[0])


def sentences(graph):
    return {s.text for s in make_statements(graph, scene_relations(graph, 0.5), True, RELATIONS)}


@pytest.mark.parametrize("number", range(4))
def test_sample_relations_and_statements_follow_from_the_tables(vla3d, number):
    folder = find_scene_folders(vla3d)[number]
    graph = read_tables(folder)
    relations = scene_relations(graph, None)
    for key, region in json.loads(read_bytes(folder.need(GRAPH)))["regions"].items():
        ours, theirs = relations[int(key)], region["relationships"]
        ours = with_ranks(ours, graph.members[int(key)]) if folder.id == "loft" else ours
        for name, lists in ours.targets.items():
            assert {str(anchor): list(map(str, ids)) for anchor, ids in lists.items()} == theirs[name], name
        for target, pairs in ours.between.items():
            assert list(map(set, pairs)) == [set(map(int, pair)) for pair in theirs["between"][str(target)]]
    made, published = list(make_statements(graph, relations, False)), list(read_statements(folder.need(STATEMENTS)))
    assert [s for s in made if s.relation != "between"] == [s for s in published if s.relation != "between"]

    def unordered(statements):
        between = (s for s in statements if s.relation == "between")
        return Counter((s.target, frozenset(s.anchors), tuple(sorted(s.text.split()))) for s in between)

    assert unordered(made) == unordered(published)


def test_relations_of_a_study():
    one = {(name, target, *anchors) for name, target, anchors in facts(study()) if len(anchors) == 1}
    assert {fact for fact in one if fact[0] != "near"} == {
        ("on", 1, 0), ("above", 2, 0), ("below", 3, 0),
        *(fact for fact in one if {fact[1], fact[2]} == {2, 3}),
    }  # fmt: skip
    assert ("between", 4, frozenset({5, 6})) in facts(study())
    assert {("near", 5, 4), ("near", 4, 6)} <= one
    assert not {("near", 1, 0), ("near", 5, 6)} & one


@pytest.mark.parametrize(("gap_m", "is_near"), [(0.49, True), (0.51, False)])
def test_near_is_a_gap_between_boxes(gap_m, is_near):
    graph = room_of(
        thing(0, "sofa", (1, 1, 0.4), (2, 1, 0.8)), thing(1, "lamp", (2.1 + gap_m, 1, 0.4), (0.2, 0.2, 0.8))
    )
    assert (("near", 1, frozenset([0])) in facts(graph)) == is_near


def test_containers_are_known_by_name_without_nyu_ids():
    cup = thing(1, "cup", (1, 1, 0.5), (0.1, 0.1, 0.1))
    assert ("in", 1, frozenset([0])) in facts(room_of(thing(0, "Kitchen cupboard", (1, 1, 0.5), (1, 1, 1)), cup))
    assert ("in", 1, frozenset([0])) not in facts(room_of(thing(0, "piano", (1, 1, 0.5), (1, 1, 1)), cup))


@given(st.integers(0, 10_000), st.floats(-3, 3))
def test_relations_agree_with_shapely_and_ignore_the_pose(seed, yaw_rad):
    rng, names = np.random.default_rng(seed), ("cabinet", "table", "box", "door", "cup")
    boxes = [(rng.choice(names), rng.uniform(0, 1.5, 3), rng.uniform(0.05, 1.2, 3) ** 2) for _ in range(12)]
    graph = room_of(*(thing(n, *box, heading=rng.uniform(-4, 4)) for n, box in enumerate(boxes)))
    assert facts(graph, None) == plain_relations(graph.objects, graph.regions[0])
    assert facts(moved(graph, yaw_rad, (40, -7, 3))[0]) == facts(graph)


def test_empty_rooms_and_flat_boxes_have_no_overlaps():
    assert as_facts(region_relations([], study().regions[0], 0.5)) == set()
    flat = room_of(thing(0, "desk", (1, 1, 0.4), (1, 1, 0.8)), thing(1, "paper", (1, 1, 2), (0, 0, 0)))
    assert facts(flat) == set()


def test_corrected_sentences_single_out_their_anchors():
    said = sentences(study())
    assert {"the bed that is between both of the nightstands", "the bed that is beside the brown nightstand"} <= said
    assert "the white nightstand that is near the bed" in said
    twins = room_of(*(thing(n, "chair", (1 + 0.7 * n, 1, 0.4), (0.5, 0.5, 0.8)) for n in range(3)))
    assert not any(" near " in text for text in sentences(twins))
    assert "the chair that is near the other chair" in sentences(room_of(*twins.objects[:2]))


def test_wording():
    assert announcement("the olive ottoman that is on the rug") == "There is an olive ottoman that is on the rug"
    assert announcement("the shelves that are over the bed") == "There are shelves that are over the bed"
    names = ("shelves", "bookshelf", "box of paper", "mattress", "caddy")
    assert list(map(plural, names)) == ["shelves", "bookshelves", "boxes of paper", "mattresses", "caddies"]


def test_colour_words():
    rgb = np.array([(120, 72, 30)] * 60 + [(245, 245, 240)] * 35 + [(200, 20, 20)] * 5, np.uint8)
    assert [(color.word, color.share) for color in main_colors(rgb)] == [("brown", 0.6), ("white", 0.35)]
