"""From a sentence to a mixture, in the house of `sentences/house.json`."""

import json
import math
import random

import numpy as np
import pytest

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import collected_warnings
from scenegauge.geometry.poses import Pose
from scenegauge.suites.grounding import LanguageSensor, Mixture, Speaker, make_graph
from tests.suites.grounding.everyday import FOLDER, house, marks
from tests.suites.grounding.helpers import lines, moved

HOUSE = house()
SENSOR = LanguageSensor()
DESK_TOP = (11, 9.7, 0.8)
# A table in the open, with a chair on each side of it.
OPEN_ROOM = make_graph(
    [{"label": "table", "center": (0, 0, 0.4), "size": (1, 1, 0.8)}]
    + [{"label": "chair", "center": (x, 0, 0.45), "size": (0.5, 0.5, 0.9)} for x in (-1.6, 1.6)],
    [{"center": (0, 0, 1.3), "size": (9, 9, 2.6)}],
)


def heard(sentence, graph=HOUSE, speaker=None):
    with collected_warnings() as warnings:
        points = SENSOR.locate(graph, sentence, speaker).sample(3000, np.random.default_rng(0))
    return points, " ".join(warnings)


def share_near(points, place, radius_m=1.0):
    return (np.linalg.norm(points[:, : len(place)] - place, axis=1) < radius_m).mean()


@pytest.mark.parametrize("name", ["development", "aside"])
def test_everyday_sentences_are_placed(name):
    found = list(marks(SENSOR, HOUSE, FOLDER / f"{name}.jsonl"))
    assert len(found) >= 80
    assert np.mean([mark.is_right for mark in found]) >= 0.85
    assert np.mean([mark.is_silently_wrong for mark in found]) <= 0.02


def test_the_marks_fail_a_sensor_that_does_not_listen():
    found = list(marks(LanguageSensor("baseline:room"), HOUSE, FOLDER / "aside.jsonl"))
    assert not any(mark.is_right for mark in found) and sum(mark.is_silently_wrong for mark in found) > 60


@pytest.mark.parametrize(
    ("sentence", "word"),
    [
        ("The cup is on the wobbly desk", "wobbly"),
        ("The cup is on the desk next to the harpsichord", "harpsichord"),
        ("The cup is on the desk, glorpward", "glorpward"),
        ("The cup is on the purple desk", "purple"),
        ("The cup is on the desk in the garage", "garage"),
        ("The cup is on the desk under the piano", "piano"),
        ("The cup is on the desk to my left", "me"),
        ("The cup is on the dsek", "dsek"),
    ],
)
def test_words_that_cannot_be_used_widen_the_mixture_and_are_named(sentence, word):
    plain, silence = heard("Could you please fetch my cup? It's on the desk, thanks.")
    points, warning = heard(sentence)
    assert not silence and word in warning.partition("scene:")[2]
    assert 0.4 < share_near(points, DESK_TOP) < share_near(plain, DESK_TOP) - 0.1


def test_a_sort_that_the_graph_does_not_label_is_told_by_its_size():
    for sentence, place in (("on the dining table", (3, 2.4)), ("by the floor lamp", (6.95, 3.6))):
        points, warning = heard(f"It's {sentence}")
        assert share_near(points, place) > 0.85 and not warning


def test_terms_that_cannot_both_hold_share_the_mass():
    points, warning = heard("The cup is on the desk in the kitchen")
    assert "in kitchen" in warning
    assert share_near(points, DESK_TOP) > 0.1 and (points[:, 0] < 5).mean() > 0.3
    points, warning = heard("The cup is on the desk, next to the piano")
    assert "near piano" in warning and min(share_near(points, place) for place in (DESK_TOP, (5.6, 1.6))) > 0.2


@pytest.mark.parametrize("sentence", ["It's in the office, but not on the desk", "It isn't on the desk"])
def test_a_denial_leaves_a_hole(sentence):
    mixture = SENSOR.locate(HOUSE, sentence)
    on_desk, mid_room = mixture.log_density([(11, 9.7, 0.9), (11, 7.5, 0.9)])
    assert on_desk < mid_room - math.log(4)


@pytest.mark.parametrize("heading", [0, 0.7, 2.5, -2])
@pytest.mark.parametrize(
    ("words", "turn"), [("left of", 1), ("to the right of", -1), ("behind", 0), ("in front of", 2)]
)
def test_directions_are_as_the_speaker_sees_them(words, turn, heading):
    speaker = Speaker((-3 * math.cos(heading), -3 * math.sin(heading)), heading)
    points, warning = heard(f"The ball is {words} the table", OPEN_ROOM, speaker)
    angle = heading + turn * math.pi / 2
    assert share_near(points, (0.9 * math.cos(angle), 0.9 * math.sin(angle)), 0.8) > 0.75 and not warning


def test_without_a_speaker_directions_are_spread_over_their_readings():
    points, _ = heard("The ball is left of the table", OPEN_ROOM)
    assert all(0.15 < share_near(points, place, 0.6) < 0.3 for place in [(0.9, 0), (-0.9, 0), (0, 0.9), (0, -0.9)])
    # The dresser stands against the wall at x = 4.4, so it has one front and two lefts.
    assert share_near(heard("The ball is in front of the dresser")[0], (3.5, 7.9)) > 0.8
    points, _ = heard("The ball is left of the dresser")
    assert min(share_near(points, (4.1, y), 0.7) for y in (7.0, 8.8)) > 0.3


def test_the_left_one_depends_on_the_speaker():
    for y, x in ((-3, -1.6), (3, 1.6)):
        for words in ("the left chair", "the chair to the left of the table", "the chair on my left"):
            points, _ = heard(f"It's on {words}", OPEN_ROOM, Speaker((0, y), math.copysign(math.pi / 2, -y)))
            assert share_near(points, (x, 0)) > 0.9, words


def test_a_speaker_may_be_a_camera_a_base_or_plain_fields():
    camera = np.array([[0, 0, 1, -3], [-1, 0, 0, 0], [0, -1, 0, 1.2], [0, 0, 0, 1]])  # looks along +x
    for speaker in (camera, Pose.from_yaw(0, (-3, 0, 0)), {"position": np.array([-3, 0]), "heading": 0}):
        assert share_near(heard("It's two metres to my left", OPEN_ROOM, speaker)[0], (-3, 2.1)) > 0.9
    for speaker, message in (((1, 2, 0.5), "4 x 4"), (2 * camera, "rigid"), ({"position": (0, 0), "yaw": 1}, "yaw")):
        with pytest.raises(ScenegaugeError, match=message):
            SENSOR.locate(OPEN_ROOM, "It's on the table", speaker)


def test_a_transposed_pose_does_not_put_the_speaker_at_the_origin():
    with pytest.raises(ScenegaugeError, match=r"speaker: .* transposed"):
        SENSOR.locate(OPEN_ROOM, "It's to my left", Pose.from_yaw(1, (-3, 0, 0)).matrix.T)


def test_a_distance_is_a_ring_within_the_house():
    points, _ = heard("The ball is 3 m from the table", OPEN_ROOM)
    gaps_m = np.linalg.norm(np.maximum(np.abs(points[:, :2]) - 0.5, 0), axis=1)
    assert np.mean(np.abs(gaps_m - 2.85) < 0.7) > 0.85 and np.abs(points[:, :2].mean(axis=0)).max() < 0.3
    assert "50 m" in heard("The ball is 50 m from the table", OPEN_ROOM)[1]


def test_shelves_are_told_apart_by_height():
    heights = [np.median(heard(f"It's on the {level} shelf of the bookcase")[0][:, 2]) for level in ("bottom", "top")]
    assert heights[0] < 0.4 and 1.5 < heights[1] < 1.9


@pytest.mark.parametrize(
    "sentence",
    [
        "It's on the floor by the office window",
        "It's at the foot of the big bed",
        "It's left of the sofa",
        "It's a metre from the chair closest to the fridge",
    ],
)
def test_the_answer_moves_and_turns_with_the_house(sentence):
    turned, pose = moved(HOUSE, 1.1, (40, -7, 3))
    here, there = (SENSOR.locate(graph, sentence) for graph in (HOUSE, turned))
    assert there.mean == pytest.approx(pose.apply(here.mean), abs=0.02)


def test_the_blob_at_the_anchor_stays_deaf_to_all_but_the_anchor():
    blob = LanguageSensor("baseline:anchor")
    said = ("on the bottom shelf of", "left of", "2 m from", "near")
    means = [blob.locate(HOUSE, f"It's {words} the bookcase").mean for words in said]
    assert np.ptp(means, axis=0).max() < 1e-9


def test_a_python_model_is_told_of_the_speaker_or_that_is_noted(tmp_path):
    answer = "[1], [[{}, 0, 0]], [[[1, 0, 0], [0, 1, 0], [0, 0, 1]]]"
    (tmp_path / "a.py").write_text(f"def locate(g, s, speaker=None): return {answer.format('speaker.position[0]')}")
    (tmp_path / "b.py").write_text(f"def locate(g, s): return {answer.format(0)}")
    with collected_warnings() as warnings:
        assert LanguageSensor(f"py:{tmp_path / 'a.py'}").locate(HOUSE, "here", Speaker((7, 1))).mean[0] == 7
        assert not warnings
        LanguageSensor(f"py:{tmp_path / 'b.py'}").locate(HOUSE, "here", Speaker((7, 1)))
    assert "speaker_not_used" in warnings[0]


def test_any_jumble_of_words_gives_a_sound_mixture():
    rng = random.Random(0)
    sentences = [line["text"].split() for line in lines(FOLDER / "development.jsonl")]
    labels = {each["label"] for each in json.loads((FOLDER / "house.json").read_text())["objects"]}
    heap = make_graph([{"label": label, "center": (0, 0, 0), "size": (0, 0, 0)} for label in sorted(labels) * 2])
    for _ in range(200):
        first, second = rng.sample(sentences, 2)
        text = " ".join(first[: rng.randrange(len(first) + 1)] + second[rng.randrange(len(second)) :])
        with collected_warnings():
            mixture = SENSOR.locate(rng.choice([HOUSE, heap]), text, rng.choice([None, Speaker((3, 2), 1)]))
        assert Mixture.checked(mixture.weights, mixture.means, mixture.covariances).weights == pytest.approx(
            mixture.weights
        )
