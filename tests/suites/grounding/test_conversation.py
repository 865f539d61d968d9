"""Several sentences to one live belief."""

import pytest

from scenegauge.suites.grounding import LiveBelief, Speaker
from tests.suites.grounding.everyday import house

DESK, PIANO = (11, 9.7, 0.8), (5.33, 1.6, 1.25)


def after(*sentences):
    belief = LiveBelief(house(), "cup")
    for sentence in sentences:
        belief.hear(sentence)
    return belief


@pytest.mark.parametrize(
    "sentences",
    [
        ("It's on the desk", "No, actually it's on the piano"),
        ("It's on the desk.", "Sorry, I meant the piano"),
        ("It's on the desk", "I moved it to the piano"),
        ("It's on the desk or the piano", "It's high up", "It isn't on the desk"),
    ],
)
def test_a_later_sentence_mends_an_earlier_one(sentences):
    belief = after(*sentences)
    assert belief.mass_near(PIANO, 1) > 0.8 and belief.mass_near(DESK, 1) < 0.02


def test_a_denial_undoes_what_it_denies():
    assert after("It's on the desk", "It is not on the desk").mass_near(DESK, 1) < 0.03


def test_other_sentences_add_to_each_other():
    assert after("It's on a table", "It's in the hall").mass_near((4.3, 4.7, 0.85), 1) > 0.8


def test_left_is_the_speakers():
    for y, x in ((1, 7.1), (4.4, 9.9)):
        belief = LiveBelief(house())
        belief.hear("The sofa has a cat to its left", Speaker((8.5, y)))
        assert belief.target == "cat" and belief.best().position[0] == pytest.approx(x, abs=0.4)
