"""The words of statements."""

from collections.abc import Sequence

from scenegauge.scene.graph import GraphObject

RELATIONS = ("above", "below", "between", "in", "near", "on")  # those that the benchmark asks about
PHRASES = {
    "above": ("above", "over"),
    "below": ("below", "under", "beneath", "underneath"),
    "between": ("between", "in between", "in the middle of"),
    "closest": ("closest to", "nearest to"),
    "farthest": ("farthest from", "most distant from", "farthest away from"),
    "in": ("in", "inside", "within"),
    "near": ("near", "next to", "close to", "adjacent to", "beside"),
    "on": ("on",),
}
PUBLISHED_PLURALS = frozenset(
    {
        "blinds",
        "books",
        "cabinets",
        "closet doors",
        "clothes",
        "curtains",
        "doors",
        "kitchen cabinets",
    }
    | {"mailboxes", "pipes", "shelves", "shoes", "shower walls", "stairs"}
)
_SIZE_RATIO = 1.2


def _largest_face(thing: GraphObject) -> float:
    _, middle, longest = sorted(thing.size)
    return middle * longest


def size_word(thing: GraphObject, rivals: Sequence[GraphObject]) -> str | None:
    face = _largest_face(thing)
    faces = [_largest_face(rival) for rival in rivals]
    if all(_SIZE_RATIO * face < other for other in faces):
        return "small"
    if all(face > _SIZE_RATIO * other for other in faces):
        return "big"
    return None


def telling_word(
    thing: GraphObject, group: Sequence[GraphObject], sizes: bool = True
) -> str | None:
    """The colour or size that singles `thing` out in `group`: empty if it is alone, None if nothing does."""
    rivals = [other for other in group if other.id != thing.id]
    if not rivals:
        return ""
    taken = {color.word for rival in rivals for color in rival.colors}
    own = next((color.word for color in thing.colors if color.word not in taken), None)
    return own or (size_word(thing, rivals) if sizes else None)


def announcement(statement: str) -> str:
    """From "the oven that is ..." to "There is an oven that is ..."."""
    rest = statement.removeprefix("the ")
    if " that are " in rest:
        return f"There are {rest}"
    sounds_like_you = rest.lower().startswith(("ut", "uni", "uk", "urinal", "us"))
    vowel = rest.lower().startswith(tuple("aeiou")) and not sounds_like_you
    return f"There is {'an' if vowel else 'a'} {rest}"
