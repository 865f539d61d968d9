"""From sets of pairs to a benchmark. Images and masks go to `media/`, the truth to `private/`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Answer, Candidate
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.files import digest_path, read_head
from scenegauge.core.jsonio import read_json
from scenegauge.core.limits import MEGABYTE
from scenegauge.core.notices import warn
from scenegauge.core.sources import SceneSource, check_scene_id
from scenegauge.formats.archives.paths import copy_out, folder_name
from scenegauge.formats.media.images import image_size
from scenegauge.formats.nonrigid.matches import Size
from scenegauge.formats.nonrigid.pairs import Pair, find_sets, read_pairs, set_name
from scenegauge.formats.nonrigid.views import sibling
from scenegauge.suites.matching.records import (
    MatchingEvidence,
    OriginHints,
    PairBuildSettings,
    PairItem,
)
from scenegauge.suites.matching.truth import read_surfaces

LEAST_SECRET_SEED = 1 << 40


@dataclass(frozen=True, slots=True)
class _ListedPair:
    split: str
    position: int
    split_size: int
    pair: Pair


@dataclass(frozen=True, slots=True)
class PairSequence:
    """The pairs that begin in one sequence of a set."""

    folder: Path
    pairs: list[_ListedPair]


def _sets_of(inputs: Sequence[Path]) -> list[Path]:
    lists: list[Path] = []
    for path in inputs:
        found = find_sets(path)
        if not found:
            raise InputError(path, "holds no selected_pairs.json, so it is no set of image pairs")
        # Training sets are large and are not for scoring, so they are taken only when named alone.
        lists += [each for each in found if not set_name(each).startswith("train")] or found
    homes: dict[str, Path] = {}
    for path in (each.absolute().parent.resolve() / each.name for each in lists):
        first = homes.setdefault(set_name(path), path)
        if first != path:
            raise InputError(
                path, f"its set has the same name as that of {first}; build them apart"
            )
    return list(homes.values())


def find_sequences(inputs: Sequence[Path]) -> list[SceneSource[PairSequence]]:
    sources = []
    for listing in _sets_of(inputs):
        folder = listing.parent
        sequences = defaultdict[str, list[_ListedPair]](list)
        for split, pairs in read_pairs(listing).items():
            for position, pair in enumerate(pairs):
                name = re.sub(r"_deformed_timestep_\d+$", "", PurePosixPath(pair[0]).parts[0])
                sequences[name].append(_ListedPair(split, position, len(pairs), pair))
        for name, listed in sequences.items():
            images = [
                folder / path for path in sorted({path for each in listed for path in each.pair})
            ]
            others = [
                sibling(image, prefix)
                for image in images
                for prefix in ("bgmask", "segmentation", "uv")
            ]
            # Every dataset has a sequence_000, so a place is known by its picture.
            place = None
            if images[0].is_file():
                place = digest_path(images[0])[:16]
            scene = check_scene_id(f"{set_name(listing)}-{name}")
            files = (listing, *images, *others)
            origin = [folder.parent / "synth.json"]
            sources.append(
                SceneSource(scene, partial(PairSequence, folder, listed), files, place, origin.copy)
            )
    return sources


def _inspect(rgba: Path) -> tuple[Size, bool]:
    """A view's size, and whether it has a truth."""
    size = image_size(read_head(rgba, MEGABYTE), rgba)
    uv = sibling(rgba, "uv")
    has_truth = uv.is_file()
    for path in [
        sibling(rgba, "bgmask"),
        *([sibling(rgba, "segmentation"), uv] if has_truth else []),
    ]:
        if image_size(read_head(path, MEGABYTE), path) != size:
            raise InputError(path, f"is not the size of {rgba.name}")
    return size, has_truth


def _origin(folder: Path) -> OriginHints:
    manifest = folder.parent / "synth.json"
    made = None
    if manifest.is_file():
        made = read_json(manifest)
    seed = None
    if isinstance(made, dict):
        seed = made.get("seed")
    if not isinstance(seed, int):
        return OriginHints()
    return OriginHints(generated=True, secret=abs(seed) >= LEAST_SECRET_SEED)


def pair_candidates(source: SceneSource[PairSequence]) -> Iterator[Candidate[PairItem, Answer]]:
    sequence = source.load()
    inspect = cache(_inspect)
    dataset = folder_name(sequence.folder)
    origin = _origin(sequence.folder)
    for listed in sequence.pairs:
        (size1, known1), (size2, known2) = (inspect(sequence.folder / path) for path in listed.pair)
        paths = [PurePosixPath(dataset, path) for path in listed.pair]
        item = PairItem(
            id=f"{dataset}.{listed.split}.{listed.position:04d}",
            scene=source.id,
            task=listed.split,
            split=f"{dataset}/{listed.split}",
            media=[
                f"media/{path}" for path in (*paths, *(sibling(path, "bgmask") for path in paths))
            ],
            dataset=dataset,
            position=listed.position,
            split_size=listed.split_size,
            sizes=(size1, size2),
        )
        surfaces = [
            f"private/{source.id}/{PurePosixPath(path).with_suffix('.npy')}" for path in listed.pair
        ]
        if not (known1 and known2):
            warn(
                f"{dataset} lacks uv images: methods can be run on it and exported, but not scored here"
            )
            surfaces = []
        answer = Answer(id=item.id, evidence=MatchingEvidence(surfaces=surfaces).as_json())
        yield Candidate(item, answer, origin.as_json())


def _linked(source: Path, target: Path) -> bool:
    with suppress(OSError), atomic_path(target) as scratch:
        scratch.hardlink_to(source.resolve())
        return True
    return False


def bring_files(
    sequence: PairSequence,
    kept: list[Candidate[PairItem, Answer]],
    job: BuildJob[PairBuildSettings],
) -> None:
    def original(media: str) -> Path:
        return sequence.folder.joinpath(*PurePosixPath(media).parts[2:])

    for name in sorted({name for each in kept for name in each.item.media}):
        if not (job.settings.link and _linked(original(name), job.output / name)):
            copy_out(original(name), job.output / name)
    views = {
        name: original(image)
        for each in kept
        for name, image in zip(
            MatchingEvidence.behind(each.answer).surfaces, each.item.media, strict=False
        )
    }
    for name, surface in zip(views, read_surfaces(list(views.values())), strict=True):
        surface.save(job.output / name)
