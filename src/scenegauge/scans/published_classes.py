"""The class lists of the published pipeline, which `--rules published` keeps to."""

from collections.abc import Callable, Sequence

from scenegauge.scans.vocabulary import canonical_name


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


SCANNET = _names(
    "bed, chair, sofa, table, window, bookshelf, counter, desk, refrigerator, pillow, monitor, door, lamp, printer,"
    "towel, tv, nightstand, plant, keyboard, backpack, trash bin, closet, microwave, fan, washing machine, mirror,"
    "piano, radiator, telephone, clock, guitar, bicycle, oven, computer mouse"
)
# Kinds of a listed class, which the published metadata counts under it.
_SCANNET_KINDS = {
    "chair": _names(
        "office chair, armchair, sofa chair, folded chair, rocking chair, recliner chair, massage chair"
    ),
    "table": _names("coffee table, end table, dining table, side table, round table, folded table"),
    "counter": _names("kitchen counter, bathroom counter"),
    "bed": _names("bunk bed, loft bed"),
    "lamp": _names("desk lamp, table lamp, wall lamp, night lamp"),
    "refrigerator": _names("mini fridge"),
    "trash bin": _names("recycling bin"),
}
# Used when the download's own `top100_instance.txt` is not found.
SCANNETPP = _names(
    "backpack, bag, basket, bed, binder, blanket, blinds, book, bookshelf, bottle, bowl, box, bucket, cabinet,"
    "ceiling lamp, chair, clock, coat hanger, computer tower, container, crate, cup, curtain, cushion, cutting board,"
    "door, exhaust fan, file folder, headphones, heater, jacket, jar, kettle, keyboard, kitchen cabinet, laptop,"
    "light switch, marker, microwave, monitor, mouse, office chair, painting, pan, paper bag, paper towel, picture,"
    "pillow, plant, plant pot, poster, pot, power strip, printer, rack, refrigerator, shelf, shoe rack, shoes, sink,"
    "slippers, smoke detector, soap dispenser, socket, sofa, speaker, spray bottle, stapler, storage cabinet, suitcase,"
    "table, table lamp, tap, telephone, tissue box, toilet, toilet brush, toilet paper, towel, trash can, tv,"
    "whiteboard, whiteboard eraser, window"
)


def published_naming(
    dataset: str, own_list: Sequence[str] | None
) -> Callable[[str, str], str | None]:
    """A function from an object's category and raw label to its published name, or None if it is left out."""

    def scannet(category: str, _: str) -> str | None:
        name = canonical_name(category)
        name = next((listed for listed, kinds in _SCANNET_KINDS.items() if name in kinds), name)
        if name not in SCANNET:
            return None
        return name

    if dataset == "scannet":
        return scannet
    if dataset == "scannetpp":
        kept = frozenset(own_list or SCANNETPP)
        return lambda _, raw_label: raw_label if raw_label in kept else None
    return lambda _, raw_label: raw_label
