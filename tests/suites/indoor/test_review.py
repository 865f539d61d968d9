"""Which objects a review suspects, in a frame of flat colours."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from scenegauge.geometry.poses import camera_pose
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.indoor.review.room_review import RoomReview
from tests.suites.indoor.helpers import frame, room, thing

RED, BLUE = (30, 30, 200), (200, 60, 30)
# Object, colour, and the share of its rectangle's height that its mask covers.
PAINTED = [
    (thing(0, "sofa", (5, 2.0, 1.0), (0.8, 1.6, 0.8)), BLUE, 1.0),
    (thing(1, "backpack", (5, 0.5, 1.0), 0.4), RED, 1.0),
    (thing(2, "object", (5, -0.3, 1.0), 0.45), RED, 1.0),
    (thing(3, "suitcase", (5, -1.1, 1.0), 0.45), BLUE, 1.0),
    (thing(4, "bicycle", (5, -2.2, 1.0), (0.4, 1.3, 0.9)), BLUE, 0.15),
    (thing(5, "kettle", (5, 0.0, 2.5), (0.2, 0.9, 0.2)), BLUE, 1.0),
    (thing(6, "wall", (9, 0.0, 1.0), (0.1, 9, 3)), BLUE, 0.0),
]


@pytest.fixture(scope="module")
def painted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("painted")
    things = [each[0] for each in PAINTED]
    seen = frame(0, camera_pose((0, 0, 1.0), 0.0, 0.0), things)
    color, mask = np.full((480, 640, 3), 128, np.uint8), np.zeros((480, 640), np.uint16)
    for sighting, (_, colour, share) in zip(seen.sightings, PAINTED, strict=True):
        left, top, right, bottom = sighting.bbox_2d
        patch = np.s_[top : top + round(share * (bottom - top)), left:right]
        color[patch], mask[patch] = colour, sighting.instance_id + 1
    cv2.imwrite(str(folder / "color.png"), color)
    cv2.imwrite(str(folder / "mask.png"), mask)
    return room(things, [replace(seen, color=folder / "color.png", mask=folder / "mask.png")])


def review_of(painted, questions):
    named = [key for key, count in questions.items() for _ in range(count)]
    answers = [QuestionAnswer(id=str(k), answer=1, evidence={"objects": [key]}) for k, key in enumerate(named)]
    return RoomReview(painted, lambda: answers)


def test_each_kind_of_suspicion_falls_on_its_object_alone(painted):
    found = {card.thing.category: card.suspicions for card in review_of(painted, {}).cards}
    assert {name: [each.kind for each in own] for name, own in found.items()} == {
        "sofa": [],
        "backpack": ["look_alike"],
        "object": [],
        "suitcase": [],
        "bicycle": ["box"],
        "kettle": ["size"],
    }
    assert found["backpack"][0].other == 2


def test_the_most_relied_on_and_the_most_suspect_come_first(painted):
    cards = review_of(painted, {0: 50, 3: 12, 1: 10, 4: 2}).cards
    order = [(card.thing.category, card.questions) for card in cards]
    assert order == [("sofa", 50), ("backpack", 10), ("suitcase", 12), ("bicycle", 2), ("kettle", 0), ("object", 0)]


def test_a_crop_has_the_outline_round_its_object(painted):
    crop = review_of(painted, {}).looks.crop(painted.objects[1], 0).astype(int)
    is_outline = (np.abs(crop - (255, 213, 74)).max(axis=2) < 20).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(is_outline)
    assert abs(left + width / 2 - crop.shape[1] / 2) < 5
    inside = crop[top + height // 3 : top + 2 * height // 3, left + width // 3 : left + 2 * width // 3]
    assert np.median(inside, axis=(0, 1)).tolist() == list(RED[::-1])
