"""Writing a benchmark folder. The manifest comes last, so a folder that has one is whole."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from scenegauge.benchmark.folder import ANSWERS, ITEMS, MANIFEST
from scenegauge.benchmark.line_index import ItemIndex, count_items
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.ratings import RatingNotes
from scenegauge.benchmark.twins import VariantNotes, count_pairs
from scenegauge.core.atomic import atomic_path
from scenegauge.core.jsonio import JsonObject, encode_lines, write_json


def lines_of(records: Iterable[object]) -> bytes:
    return encode_lines(records)


def nested_counts(skipped: Mapping[tuple[str, str], int]) -> dict[str, dict[str, int]]:
    nested: dict[str, dict[str, int]] = {}
    for (task, reason), count in sorted(skipped.items()):
        if count:
            nested.setdefault(task, {})[reason] = int(count)
    return nested


def write_benchmark(
    folder: Path, parts: Iterable[tuple[bytes, bytes]], manifest: BenchmarkManifest
) -> BenchmarkManifest:
    """Write lines of items and their answers, then `manifest` with its id and counts filled in."""
    (folder / MANIFEST).unlink(missing_ok=True)
    digest = hashlib.sha256()
    answers_digest = hashlib.sha256()
    ratings = RatingNotes.of(manifest.notes)
    with (
        atomic_path(folder / ITEMS) as items_path,
        atomic_path(folder / ANSWERS) as answers_path,
        items_path.open("wb") as items,
        answers_path.open("wb") as answers,
    ):
        for item_lines, answer_lines in parts:
            digest.update(ratings.unrated(item_lines))
            answers_digest.update(answer_lines)
            items.write(item_lines)
            answers.write(answer_lines)
    if manifest.participant:
        (folder / ANSWERS).unlink()
    by = count_items(folder / ITEMS)
    counts: JsonObject = {"items": by["scene"].total(), "scenes": len(by["scene"])}
    counts |= {"tasks": dict(sorted(by["task"].items())), "splits": dict(by["split"])}
    if VariantNotes.of(manifest.notes).paired_tasks:
        counts["pairs"] = count_pairs(ItemIndex(folder / ITEMS), manifest)
    places = {
        scene: manifest.places[scene]
        for scene in by["scene"]
        if manifest.places.get(scene, scene) != scene
    }
    manifest = msgspec.structs.replace(
        manifest, id=digest.hexdigest()[:16], counts=counts, places=places
    )
    if not manifest.participant:
        manifest = msgspec.structs.replace(manifest, answers_digest=answers_digest.hexdigest()[:16])
    write_json(folder / MANIFEST, manifest)
    return manifest
