"""From words to a tree. Trees are written as `relation thing[terms that pick it]`, with | between places."""

import csv

import pytest

from scenegauge.suites.grounding import make_graph
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED, plain_name
from scenegauge.suites.grounding.language.wording import announcement
from scenegauge.suites.grounding.places.surroundings import GraphLookup
from scenegauge.suites.grounding.sensors.base import SensorInput
from scenegauge.suites.grounding.sensors.rule_proposer import RuleProposer
from scenegauge.suites.grounding.sentences.parsing import plain_relation, read_sentence, target_in
from tests.suites.grounding.everyday import house

NAMES = GraphLookup(house()).vocabulary


def written(term):
    def thing(each):
        return each.name + (f"[{', '.join(map(written, each.terms))}]" if each.terms else "")

    rank = f"#{term.rank}" * (term.rank > 1)
    return f"{'not ' * term.negated}{term.relation}{rank} {' & '.join(map(thing, term.things))}"


@pytest.mark.parametrize(
    ("sentence", "target", "tree"),
    [
        ("There is a lamp on the desk.", "lamp", "on desk"),
        ("There is a e is a table that is between both of the chairs", "table", "between chairs & chairs"),
        ("There is a walk in closet that is next to the other big bed", "walk in closet", "near other big bed"),
        ("A green t-shirt is on the no smoking sign", "green t shirt", "on no smoking sign"),
        ("A cat sits in between the sofa and a lamp", "cat", "between sofa & lamp"),
        ("It slid between the sofa cushions", "", "at sofa cushions"),
        ("There is a book that is between both of the cushions", "book", "between cushions & cushions"),
        ("lamp", "lamp", ""),
        ("the book is on the nightstand closest to the door", "book", "on nightstand[closest door]"),
        ("It's on the second closest chair to the fridge", "", "on chair[closest#2 fridge]"),
        ("The cup is on the table, the one with the lamp on it", "cup", "on table[with lamp]"),
        (
            "My pen is on the nightstand in the bedroom nearest the door",
            "pen",
            "on nightstand[closest door], in bedroom",
        ),
        ("It's in the fridge on the top shelf", "", "in top shelf[of fridge]"),
        ("it's in the desk's top drawer", "", "in top drawer[of desk]"),
        ("The cat's on the floor by the window", "cat", "on floor, near window"),
        ("the keys are right behind the TV", "keys", "behind tv"),
        ("The bag is to the piano's left", "bag", "left piano"),
        ("The cat's near the sofa", "cat", "near sofa"),
        ("My phone's right under the chair on the left near the window", "phone", "below left chair[near window]"),
        ("The ball is in the back left corner of the office", "ball", "in back left corner[of office]"),
        ("The envelope is either on or under the desk", "envelope", "on desk | below desk"),
        ("The bib's on the chair, unless it's in the sink", "bib", "on chair | in sink"),
        ("The car's left of the sofa, sorry, the right", "car", "right sofa"),
        ("There's no cup on the desk, but there is one on the piano", "cup", "on piano, not on desk"),
        ("The cup is on a table. The table is next to the sofa.", "cup", "on table[near sofa]"),
        ("Head for the office; the pen is on the desk in there", "pen", "at office, on desk"),
        ("The desk, that's where the laptop is", "laptop", "at desk"),
        ("Have you tried the fridge?", "", "at fridge"),
        ("I left the bag on my left", "bag", "left me"),
        ("It's on the red or the green chair", "", "on red chair | on green chair"),
        ("It's on the desk, the piano or the counter", "", "on desk | on piano | on counter"),
        ("If it's not on the desk, it's on the piano", "", "on desk | on piano"),
        ("It could be on the desk, but it could also be on the piano", "", "on desk | on piano"),
        ("There is no lamp on the desk", "lamp", "not on desk"),
        ("It's not on the desk, the piano or the counter", "", "not on desk, not on piano, not on counter"),
        ("The lamp is not on the desk but under the bed", "lamp", "below bed, not on desk"),
        ("its near the sofa but not under it", "", "near sofa, not below sofa"),
        ("It's on the table, not the one in the kitchen", "", "on table, not on table[in kitchen]"),
        ("I checked the desk and it's not there. Try the counter.", "", "at counter, not at desk"),
        ("The cup is missing from the desk", "cup", "not at desk"),
        ("Don't forget the keys on the desk", "keys", "on desk"),
        ("The cup is on the desk... actually no, the piano", "cup", "on piano"),
        ("It's on the table by the sofa, I mean by the mirror", "", "on table[near mirror]"),
        ("It's usually on the desk but today it's on the piano", "", "on piano"),
        ("Someone moved the vase from the desk to the piano", "vase", "at piano"),
        ("go get the cup from the counter", "cup", "at counter"),
        ("Bring the mug with the red handle from the counter to the desk", "mug", "at counter"),
        ("The letter from Anna is on the desk", "letter", "on desk"),
        ("the desk has a laptop on it", "laptop", "on desk"),
        ("There's a table by the sofa; the keys are on it.", "keys", "on table[near sofa]"),
        ("I'm in the kitchen and my phone is on the table", "phone", "on table, maybe_in kitchen"),
    ],
)
def test_trees(sentence, target, tree):
    parsed = read_sentence(sentence, NAMES)
    assert " | ".join(", ".join(map(written, place)) for place in parsed.places) == tree
    assert (parsed.target, parsed.unread) == (target, ())


@pytest.mark.parametrize(
    ("words", "metres"),
    [
        ("2m", 2),
        ("1,5 metres", 1.5),
        ("one point five meters", 1.5),
        ("a metre and a half", 1.5),
        ("one and a half metres", 1.5),
        ("1½ m", 1.5),
        ("half a metre", 0.5),
        ("twenty-five centimetres", 0.25),
        ("a hundred and fifty cm", 1.5),
        ("about 2-3 feet", 0.762),
        ("5 ft 6 inches", 1.6764),
        ("a couple of yards away", 1.8288),
    ],
)
def test_distances(words, metres):
    ((term,),) = read_sentence(f"The ball is {words} from the piano", NAMES).places
    assert (written(term), term.distance_m) == ("near piano", pytest.approx(metres))


@pytest.mark.parametrize(
    ("sentence", "unread"),
    [
        ("The cup is on the desk, glorpward", "glorpward"),
        ("It's on the chair I was sitting on", "i was sitting on"),
        ("The cup was snatched from the desk", "the cup was snatched from the desk"),
        ("It was on the desk but someone took it", "someone took it"),
        ("The cat is on the sofa and the dog is under the piano", "the dog is under the piano"),
        ("It's on the desk, no wait", "no wait"),
        ("Put the cup on the desk", "put"),
        ("on the table by the door " * 40, "more than 64 terms, or 8 deep"),
    ],
)
def test_what_has_no_part_in_the_tree_is_kept(sentence, unread):
    assert read_sentence(sentence, NAMES).unread == (unread,)


def test_a_sentence_can_take_back_the_one_before():
    assert read_sentence("No, actually it's on the piano").retracts
    assert not read_sentence("It's on the desk, no, on the piano").retracts
    assert not read_sentence("No keys are on the piano").retracts


def test_every_class_of_the_dataset_can_be_target_and_anchor(samples):
    with (samples / "grounding" / "labels" / "nyuv2_classes.csv").open() as file:
        labels = {row[1] for row in list(csv.reader(file))[1:]} - NEVER_MENTIONED
    assert len(labels) > 850
    for label in sorted(labels):
        box = {"label": label, "size": (1, 1, 1)}
        graph = make_graph([box | {"center": (1, 1, 1), "color": "red"}, box | {"center": (3, 1, 1)}])
        text = announcement(f"the {label} that is on the red {label}")
        question = SensorInput(graph, text)
        assert [each.anchors for each in RuleProposer(64)(question)] == [(0,)], text
        assert (question.fallbacks, plain_relation(text), target_in(text)) == ([], "on", plain_name(label))
