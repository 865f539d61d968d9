"""What kinds of object can do: contain, support, stand over things. Also the class lists of the benchmark."""

import re
from functools import lru_cache

from scenegauge.scene.graph import GraphObject

CONTAINER, CABINET, UPRIGHT, STRUCTURE, HAS_SPACE_UNDER, SUPPORT = (1 << bit for bit in range(6))

_NYU_IDS_BY_ROLE = {
    CONTAINER: {8, 12, 13, 17, 24, 26, 136, 140, 158, 169, 174, 238, 275, 278, 498, 499},
    CABINET: {3},
    UPRIGHT: {21, 28, 609, 615, 850},
    STRUCTURE: {21, 28, 609, 615, 850, 4, 11},
    HAS_SPACE_UNDER: {3, 7, 19, 36, 42, 51, 88, 150, 157, 158, 169, 174, 204, 291, 344, 356, 460},
    SUPPORT: {
        3,
        5,
        17,
        19,
        36,
        42,
        50,
        65,
        77,
        83,
        88,
        153,
        157,
        158,
        169,
        204,
        291,
        356,
        359,
        429,
        510,
        515,
        625,
    },
}

# For scenes without NYU ids: the NYUv2 class that behaves alike, the NYU40 class, and the names that they go by.
_KINDS = (
    (21, "wall", "wall"),
    (11, "floor", "floor"),
    (4, "ceiling", "ceiling"),
    (28, "door", "door, doorframe, door frame, doorway"),
    (59, "window", "window"),
    (3, "cabinet", "cabinet, cupboard, wardrobe, closet, sideboard"),
    (157, "bed", "bed, mattress"),
    (5, "chair", "chair, armchair"),
    (83, "sofa", "sofa, couch, settee"),
    (19, "table", "table"),
    (356, "table", "coffee table"),
    (36, "desk", "desk"),
    (7, "counter", "counter, countertop, worktop, kitchen island"),
    (88, "bookshelf", "bookshelf, bookcase, book shelf"),
    (42, "shelves", "shelves, shelf, shelving, rack"),
    (169, "dresser", "dresser, chest of drawers"),
    (158, "nightstand", "nightstand, night stand, bedside table"),
    (17, "refrigerator", "refrigerator, refridgerator, fridge"),
    (172, "television", "television, tv, tv monitor"),
    (124, "toilet", "toilet"),
    (24, "sink", "sink, washbasin"),
    (136, "bathtub", "bathtub, bath tub, bath"),
    (144, "lamp", "lamp"),
    (64, "picture", "picture, painting, poster"),
    (122, "mirror", "mirror"),
    (119, "pillow", "pillow, cushion"),
    (89, "curtain", "curtain"),
    (80, "blinds", "blinds"),
    (135, "towel", "towel"),
    (1, "books", "book"),
    (26, "box", "box, crate"),
    (55, "bag", "bag, backpack"),
    (130, "floormat", "rug, carpet, mat"),
    (150, "otherfurniture", "stool"),
    (204, "otherfurniture", "bench"),
    (291, "otherfurniture", "tv stand"),
    (359, "otherfurniture", "ottoman"),
    (12, "otherfurniture", "garbage bin, trash bin, trash can, bin, wastebasket"),
    (140, "otherprop", "container, basket, bucket"),
    (13, "otherprop", "microwave"),
    (238, "otherprop", "oven"),
    (8, "otherprop", "dishwasher"),
    (278, "otherprop", "washing machine, washer"),
    (498, "otherprop", "dryer"),
)
_KIND_OF = {name: (nyu_id, nyu40) for nyu_id, nyu40, names in _KINDS for name in names.split(", ")}
_SAME_THING = (
    "sofa, couch, settee",
    "television, tv, tv monitor",
    "refrigerator, refridgerator, fridge",
    "garbage bin, trash bin, trash can, garbage can, wastebasket, bin",
    "nightstand, night stand, bedside table",
    "bookshelf, bookcase, book shelf",
    "shelves, shelf, shelving",
    "washing machine, washer",
    "pillow, cushion",
    "dresser, chest of drawers",
    "bathtub, bath tub, bath",
    "whiteboard, white board",
    "cabinet, cupboard",
    "picture, painting",
    "rug, carpet",
)
USUAL_NAMES = {name: names.split(", ")[0] for names in _SAME_THING for name in names.split(", ")}

NEVER_MENTIONED = frozenset({"floor", "wall", "ceiling", "space"})
BENCHMARK_LABELS = frozenset(
    {
        "cabinet",
        "bed",
        "chair",
        "sofa",
        "table",
        "bookshelf",
        "picture",
        "counter",
        "blinds",
        "desk",
        "shelves",
    }
    | {
        "curtain",
        "dresser",
        "pillow",
        "mirror",
        "floormat",
        "clothes",
        "books",
        "refrigerator",
        "television",
    }
    | {
        "paper",
        "towel",
        "showercurtain",
        "box",
        "whiteboard",
        "nightstand",
        "toilet",
        "sink",
        "lamp",
        "bathtub",
    }
    | {"bag", "otherprop", "otherfurniture", "otherstructure", "person"}
)
_HUNG_KINDS = ("door", "window", "wall", "picture", "mirror", "curtain", "blinds")
_TALL_SHELVES_M = 0.7
_MISSPELT = {"refridgerator": "refrigerator", "excercise equipment": "exercise equipment"}


def plain_name(label: str) -> str:
    """Lower-case words with single spaces."""
    return " ".join(re.findall(r"[^\W_]+", label.lower()))


def spelt_right(label: str) -> str:
    return _MISSPELT.get(label, label)


@lru_cache(maxsize=8192)
def usual_name(label: str) -> str:
    """One name for all synonyms: "couch" and "Sofa" both give "sofa"."""
    name = spelt_right(plain_name(label))
    return USUAL_NAMES.get(name, name)


@lru_cache(maxsize=8192)
def kind_of(label: str) -> tuple[int, str]:
    """NYUv2 id and NYU40 class for a name, or for its last words ("office chair"); -1 if there is none."""
    words = plain_name(label).split()
    for start in range(len(words)):
        tail = " ".join(words[start:])
        kind = _KIND_OF.get(tail) or _KIND_OF.get(tail.removesuffix("s"))
        if kind:
            return kind
    return -1, "otherprop"


@lru_cache(maxsize=8192)
def _roles(nyu_id: int) -> int:
    return sum(role for role, ids in _NYU_IDS_BY_ROLE.items() if nyu_id in ids)


def roles_of(thing: GraphObject) -> int:
    return _roles(thing.nyu_id if thing.nyu_id >= 0 else kind_of(thing.label)[0])


@lru_cache(maxsize=8192)
def _holds(label: str, is_container: bool, is_tall: bool) -> str:
    kind = kind_of(label)[1]
    if kind in ("shelves", "bookshelf"):
        return "shelves" if is_tall else "top"
    if kind in _HUNG_KINDS:
        return "face"
    if kind in ("chair", "sofa"):
        return "seat"
    return "inside" if is_container and kind not in ("dresser", "nightstand") else "top"


def how_it_holds(thing: GraphObject) -> str:
    """Where it usually has things: "top", "inside", "shelves", "seat", or hung on its "face"."""
    is_container = bool(roles_of(thing) & (CONTAINER | CABINET))
    return _holds(thing.label, is_container, thing.size[2] > _TALL_SHELVES_M)


def is_door(thing: GraphObject) -> bool:
    return kind_of(thing.label)[1] == "door"


def listed_label(thing: GraphObject, repair: bool) -> str:
    """The NYU40 class as the class lists are matched against it; they spell several classes unlike the data."""
    label = thing.nyu40_label.strip().lower()
    if not repair:
        return label
    return spelt_right(label).replace(" ", "")
