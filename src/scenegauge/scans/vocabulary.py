"""One vocabulary of object names across datasets."""

import re
import unicodedata

# Instances that no question should name: the room's shell, and labels that say nothing.
NOT_OBJECTS = frozenset(
    {"wall", "floor", "ceiling", "object", "structure", "furniture", "remove", "split", "beam"}
)
NO_CLASS = frozenset(
    {
        "",
        "none",
        "void",
        "unlabeled",
        "unlabelled",
        "unannotated",
        "unclassified",
        "undefined",
        "background",
        "ignore",
    }
)

_SYNONYMS = {
    "bicycle": ("bike", "bycicle"),
    "bookshelf": ("bookcase", "book shelf"),
    "ceiling light": ("ceiling lamp",),
    "clothes": ("clothing", "set of clothing"),
    "coat rack": ("coatrack",),
    "computer mouse": ("mouse",),
    "doorframe": ("door frame",),
    "dresser": ("chest of drawers",),
    "dumbbell": ("dumbell",),
    "keyboard": ("computer keyboard",),
    "nightstand": ("night stand", "bedside table"),
    "object": (
        "otherprop",
        "otherfurniture",
        "otherstructure",
        "other",
        "unknown",
        "misc",
        "clutter",
        "item",
    ),
    "plant": ("potted plant", "indoor plant", "houseplant"),
    "refrigerator": ("refridgerator", "fridge"),
    "shelf": ("shelving",),
    "sofa": ("couch",),
    "trash bin": (
        "trash can",
        "trashcan",
        "garbage bin",
        "garbage can",
        "waste bin",
        "wastebasket",
        "rubbish bin",
    ),
    "tv": ("tv monitor", "tv screen", "television"),
    "wardrobe": ("wardrobe closet", "wardrobe cabinet", "closet wardrobe"),
    "washing machine": ("washer",),
}
_CANONICAL = {word: name for name, words in _SYNONYMS.items() for word in words}
_IRREGULAR = {
    "shelves": "shelf",
    "bookshelves": "bookshelf",
    "knives": "knife",
    "scarves": "scarf",
    "mice": "mouse",
}
_IRREGULAR |= {
    "leaves": "leaf",
    "people": "person",
    "tomatoes": "tomato",
    "potatoes": "potato",
    "cookies": "cookie",
}
_NO_SINGULAR = re.compile(
    r"(blinds|clothes|stairs|headphones|earphones|pants|shorts|jeans|trousers|scissors|pliers|tongs|glasses|goggles"
    r"|binoculars|thermos|lens|canvas|atlas|gas|christmas|series|electronics|scales|.*(ss|us|is))"
)
_GROUP = re.compile(r"(stack|pile|set|row|group|bunch|boxes|stacks) of ")


def _words(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).lower().replace("_", " ").split())


def _singular(name: str) -> str:
    *rest, last = name.split(" ")
    if (
        "of" in rest
        or _NO_SINGULAR.fullmatch(last)
        or (len(last) < 4 and last != "tvs")
        or not last.isascii()
    ):
        return name
    ending = r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!')s$"
    last = _IRREGULAR.get(last) or re.sub(ending, "", re.sub(r"(?<=\w\w)ies$", "y", last))
    return " ".join([*rest, last])


def canonical_name(label: str) -> str:
    """Lower case, singular, and one word for one thing: `Couches` gives `sofa`."""
    name = _singular(_words(label) or "object")
    return _CANONICAL.get(name, name)


def head_word(label: str) -> str:
    """The last word of its canonical name, which says what it is: `Office Chairs` gives `chair`."""
    return canonical_name(label).rpartition(" ")[2]


def is_shell(category: str) -> bool:
    return head_word(category) in ("wall", "floor", "ceiling")


def is_nameable(category: str) -> bool:
    """Whether a question can name an object of this category."""
    name = canonical_name(category)
    return not (name in NOT_OBJECTS or is_shell(name) or re.fullmatch(r"class -?\d+", name))


def is_group(raw_label: str | None) -> bool:
    """Whether an instance with this label is several things, as `pillows` or `stack of chairs` is."""
    name = _words(raw_label or "")
    return bool(name) and (_singular(name) != name or bool(_GROUP.match(name)))
