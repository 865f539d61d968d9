"""`referential_statements.json`, first and second edition."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject, read_typed, write_json
from scenegauge.formats.vla3d.graphs import color_words
from scenegauge.scene.graph import Mention, SceneGraph, Statement

_SIZE_WORDS = ("big", "small")


class _Anchor(msgspec.Struct, gc=False):
    index: str | int
    color_used: str | None = ""
    size_used: str | None = ""


class _StatementAnnotation(msgspec.Struct, gc=False):
    target_index: str | int
    relation: str
    anchors: dict[str, _Anchor] = {}
    target_color_used: str | None = ""
    target_size_used: str | None = ""


class _StatementsFile(msgspec.Struct):
    regions: dict[
        str, dict[str, list[_StatementAnnotation] | str | int]
    ]  # the key `region` holds a name, not a sentence


def _mention(index: str | int, color: str | None, size: str | None) -> Mention:
    return Mention(int(index), (color or size or "").strip())


def read_statements(path: Path) -> Iterator[Statement]:
    """Every annotation, in file order. False statements of the second edition are passed over."""
    for region, sentences in read_typed(path, _StatementsFile).regions.items():
        for text, annotations in sentences.items():
            for raw in annotations if isinstance(annotations, list) else ():
                try:
                    target = _mention(raw.target_index, raw.target_color_used, raw.target_size_used)
                    anchors = tuple(
                        _mention(a.index, a.color_used, a.size_used) for a in raw.anchors.values()
                    )
                    statement = Statement(text, int(region), raw.relation, target, anchors)
                except ValueError:
                    raise InputError(
                        path, "an id is not a whole number", f"region {region}, {text!r}"
                    ) from None
                yield statement


def _words(mention: Mention) -> tuple[str, str]:
    spaced = ""
    if mention.word:
        spaced = f"{mention.word} "
    if mention.word in _SIZE_WORDS:
        return ("", spaced)
    return (spaced, "")


def _anchor_record(mention: Mention, graph: SceneGraph) -> JsonObject:
    thing = graph.object_by_id[mention.id]
    (color, size) = _words(mention)
    return {
        "index": str(thing.id),
        "class": thing.label,
        "position": thing.center,
        "color": color_words(thing),
        "size": thing.volume,
        "color_used": color,
        "size_used": size,
    }


def _annotation(statement: Statement, graph: SceneGraph) -> JsonObject:
    target = graph.object_by_id[statement.target.id]
    (color, size) = _words(statement.target)
    rivals = [
        o for o in graph.members[target.region] if o.label == target.label and o.id != target.id
    ]
    kinds = {"between": "ternary", "closest": "ordered", "farthest": "ordered"}
    return {
        "target_index": str(target.id),
        "target_class": target.label,
        "target_position": target.center,
        "target_colors": color_words(target),
        "target_size": target.volume,
        "target_color_used": color,
        "target_size_used": size,
        "distractor_ids": [str(rival.id) for rival in rivals],
        "relation": statement.relation,
        "relation_type": kinds.get(statement.relation, "binary"),
        "anchors": {
            f"anchor_{k + 1}": _anchor_record(anchor, graph)
            for k, anchor in enumerate(statement.anchors)
        },
    }


def write_statements(path: Path, graph: SceneGraph, statements: Iterable[Statement]) -> None:
    """The first edition's layout."""
    regions: dict[str, JsonObject] = {str(region.id): {} for region in graph.regions}
    for statement in statements:
        by_text = regions[str(statement.region)]
        by_text.setdefault(statement.text, []).append(_annotation(statement, graph))
    for region in graph.regions:
        regions[str(region.id)]["region"] = region.name
    write_json(path, {"scene_name": graph.id, "regions": regions}, indent=0)
