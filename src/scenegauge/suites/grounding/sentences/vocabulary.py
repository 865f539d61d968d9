"""The kinds of name that the parser tells apart: rooms, parts, adjectives and a scene's own objects."""

from dataclasses import dataclass
from functools import cached_property

from scenegauge.questions.wording import plural
from scenegauge.suites.grounding.language.colors import COLOR_WORDS
from scenegauge.suites.grounding.sentences.lexicon import NAMES, comma_list


def _usual_words(*groups: str) -> dict[str, str]:
    """Each phrase of a group -> the group's first."""
    return {name: comma_list(group)[0] for group in groups for name in comma_list(group)}


ROOMS = _usual_words(
    "room",
    "house, home, apartment, flat, building",
    "kitchen, kitchenette, galley",
    "living room, livingroom, lounge, sitting room, family room, familyroom, front room, den, "
    "parlour, parlor, tv room, living area, lounge room",
    "dining room, diningroom, dining area",
    "bedroom, bed room",
    "bathroom, bath room, restroom, washroom, lavatory, wc, ensuite, en suite, powder room, "
    "shower room",
    "hallway, hall, corridor, passage, passageway, entryway, entrance hall, foyer, lobby, landing",
    "office, study, home office, workroom",
    "laundry room, laundry, utility room, laundryroom",
    "basement, cellar",
    "attic, loft",
    "nursery, playroom",
    "garden, yard, backyard",
    *comma_list("garage, pantry, balcony, porch, patio, gym, library, upstairs, downstairs"),
)
ROOMS |= {plural(name): usual for name, usual in ROOMS.items()}
SURFACES = _usual_words("floor, ground, flooring, floorboards", "wall, walls", "ceiling")
# Those of a room or of an object.
SHARED_PARTS = _usual_words(
    "corner, corners",
    "middle, centre, center",
    "end, ends",
    "side, sides, half, part",
    "edge, edges, rim, lip",
    "back, rear, backrest",
    "front",
)
OBJECT_PARTS = _usual_words(
    "top, surface, lid, mantel, mantle, mantelpiece, roof",
    "bottom, base, leg, legs, feet, hearth, underside",
    "shelf, shelves, rack, level, tier, row, compartment, step",
    "drawer, drawers",
    "foot",
    "head, headboard, pillow, pillows",
    "seat, cushion, cushions, covers, duvet, sheets",
    "arm, arms, armrest",
    "sill, ledge",
    "door, doors, handle, knob, hook, doorknob, frame",
    "inside, interior",
)
PARTS = SHARED_PARTS | OBJECT_PARTS
COLORS = {word: word for word in COLOR_WORDS} | _usual_words(
    "gray, grey, silver", "brown, tan, beige", "white, cream", "aqua, turquoise, teal",
    "purple, violet, lilac", "maroon, burgundy", "yellow, gold, golden",
)  # fmt: skip
SIZES = _usual_words(
    "big, large, huge, double, king, queen, master, main",
    "biggest, bigger, larger, largest",
    "small, little, tiny, single, guest, spare",
    "smallest, smaller, littlest",
    "tall, taller, tallest, high",
    "short, shorter, shortest, low",
    "long, longer, longest, wide, wider, widest",
    "narrow, narrower, narrowest",
)
POSITIONS = _usual_words(
    "left, leftmost",
    "right, rightmost",
    "middle, centre, center, central",
    "top, upper, highest, higher, topmost, uppermost",
    "bottom, lower, lowest, bottommost",
    "near, nearest, closest, nearer, closer",
    "far, farthest, furthest, farther, further",
)
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
ORDINALS |= {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4, "5th": 5}
SHADES = frozenset({"light", "dark", "pale", "bright", "deep"})
ADJECTIVES = frozenset({*COLORS, *SIZES, *POSITIONS, *ORDINALS, "other"})
# A clause that holds one of these is about a place, though nothing else in it is understood.
SPATIAL = frozenset(
    comma_list(
        "north, south, east, west, outdoors, indoors, elsewhere, through, across, diagonal, "
        "diagonally, wrong, opposite"
    )
)


def ending(name: str, known: frozenset[str] | dict[str, str]) -> str:
    """The longest run of last words that is known, or ""."""
    words = name.split()[-8:]
    tails = (" ".join(words[start:]) for start in range(len(words)))
    return next((tail for tail in tails if tail in known), "")


@dataclass(frozen=True)
class SceneVocabulary:
    """What one scene's objects and rooms can be called."""

    objects: frozenset[str] = frozenset()
    rooms: frozenset[str] = frozenset()

    @cached_property
    def names(self) -> frozenset[str]:
        return self.objects.union(self.rooms, ROOMS, NAMES)

    def is_room(self, name: str) -> bool:
        room = max(ending(name, ROOMS), ending(name, self.rooms), key=len)
        return len(room) > len(ending(name, self.objects))

    def is_object(self, name: str) -> bool:
        return bool(ending(name, self.objects)) and not self.is_room(name)

    def is_known(self, name: str) -> bool:
        return self.is_object(name) or self.is_room(name)

    def is_setting(self, name: str) -> bool:
        """A room, or its floor, a wall or its ceiling."""
        return self.is_room(name) or bool(ending(name, SURFACES))


def is_bare_part(name: str) -> bool:
    """Such as "top drawer" or "left end", which need something to be a part of."""
    *others, last = name.split() or [""]
    return last in PARTS and all(word in ADJECTIVES or word in PARTS for word in others)
