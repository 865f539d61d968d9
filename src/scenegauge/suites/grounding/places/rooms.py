"""Which rooms a name could mean."""

from scenegauge.scene.graph import Region
from scenegauge.suites.grounding.language.labels import plain_name
from scenegauge.suites.grounding.places.surroundings import (
    FITS_IN_PART,
    WORD_DOUBT,
    Surroundings,
)
from scenegauge.suites.grounding.places.zones import bottom_m
from scenegauge.suites.grounding.sentences.lexicon import comma_list
from scenegauge.suites.grounding.sentences.vocabulary import ROOMS, ending

_STOREY_M = 1.5
# For a graph that does not name its rooms.
_FURNISHED_WITH = {
    "kitchen": "stove, refrigerator, dishwasher, microwave",
    "bedroom": "bed",
    "bathroom": "toilet, bathtub, shower",
    "living room": "sofa",
    "office": "desk",
    "dining room": "dining table",
    "laundry room": "washing machine, dryer",
}


def _kinds(region: Region) -> set[str]:
    """For "Bedroom 2", "hall/stairwell" or "master bedroom"."""
    words = plain_name(region.name).split()
    runs = {" ".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
    kinds = {ROOMS[run] for run in runs if run in ROOMS}
    if words == ["toilet"]:
        kinds.add("bathroom")
    return kinds


def on_storey(word: str, regions: list[Region], everywhere: tuple[Region, ...]) -> list[Region]:
    """Those that are "upstairs" or "downstairs"; none in a house of one storey."""
    floors_m = [bottom_m(region) for region in everywhere]
    if max(floors_m) - min(floors_m) < _STOREY_M:
        return []
    if word == "upstairs":
        return [region for region in regions if bottom_m(region) > min(floors_m) + _STOREY_M]
    return [region for region in regions if bottom_m(region) < max(floors_m) - _STOREY_M]


def _of_kind(kind: str, scene: Surroundings) -> list[Region]:
    regions = scene.graph.regions
    if kind in ("room", "house"):
        return list(regions)
    if kind in ("upstairs", "downstairs"):
        return on_storey(kind, list(regions), regions)
    return [region for region in regions if kind in _kinds(region)]


def _by_furniture(kind: str, scene: Surroundings) -> list[Region]:
    names = comma_list(_FURNISHED_WITH.get(kind, ""))
    held = {thing.region for name in names for thing in scene.lookup.nouns.named(name)}
    return [region for region in scene.graph.regions if region.id in held]


def rooms_named(name: str, scene: Surroundings) -> tuple[list[Region], list[str]]:
    """With the words before the room's name, which are still to be read."""
    own = ending(name, scene.lookup.vocabulary.rooms)
    usual = ending(name, ROOMS)
    said = max(own, usual, key=len)
    before = name.removesuffix(said).split()
    joined = said.replace(" ", "")
    exact = [
        each for each in scene.graph.regions if plain_name(each.name).replace(" ", "") == joined
    ]
    kind = ROOMS.get(said, "")
    found = _of_kind(kind, scene)
    # A house may have both a living room and a family room.
    is_particular = said != kind or kind == "living room"
    if said != usual or (exact and is_particular):
        found = exact
    if not found:
        scene.doubt(said, FITS_IN_PART, WORD_DOUBT)
        found = _by_furniture(kind, scene)
    return found, before
