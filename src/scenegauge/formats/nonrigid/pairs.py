"""Sets of image pairs: `selected_pairs.json`, and the names of sets and splits."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import encode, read_json
from scenegauge.core.limits import GIGABYTE
from scenegauge.formats.archives.paths import entered, folder_name, is_named_archive
from scenegauge.formats.folders import child, entries

PAIRS = "selected_pairs.json"
TEST_SETS = ("test_single_obj", "test_multiple_obj", "test_scale")
MAX_PAIRS_BYTES = 2 * GIGABYTE
_SET_NAME = re.compile(r"(?:test[ _-])?(?:(single|multiple)[ _-]obj(?:ects?)?|scale)")
_SPLIT_NAME = re.compile(r"\w[\w .+-]{0,119}")

Pair = tuple[str, str]


def published_set(name: str) -> str | None:
    """The test set that goes by `name`, such as "Single Object" or "single_object"."""
    found = _SET_NAME.fullmatch(name.lower())
    if found is None:
        return None
    if not found[1]:
        return "test_scale"
    return f"test_{found[1]}_obj"


def split_family(split: str) -> str:
    """A split's name without its levels: `deformation_2-scale_1` belongs to `deformation-scale`."""
    return re.sub(r"(deformation|scale)_\d+", r"\1", split)


def set_name(listing: Path) -> str:
    return folder_name(listing.parent)


def find_sets(path: Path, depth: int = 3) -> list[Path]:
    """The pair lists at or below `path`, which is such a list, or a folder or archive of one set or of several.

    A set that lies unpacked beside its archive is found once.
    """
    if path.is_file() and ".json" in path.name.lower():
        return [path]
    own = child(path := entered(path), PAIRS)
    if own:
        return [own]
    below = []
    if depth:
        below = entries(path)
    unpacked = [found for each in below if each.is_dir() for found in find_sets(each, depth - 1)]
    packed = [
        found
        for each in below
        if is_named_archive(each)
        for found in find_sets(entered(each), depth - 1)
    ]
    return unpacked + [found for found in packed if set_name(found) not in map(set_name, unpacked)]


def _image_path(value: object) -> str | None:
    if not isinstance(value, str) or "\0" in value:
        return None
    path = PurePosixPath(value.strip().replace("\\", "/").lstrip("/"))
    if ".." in path.parts or "rgba" not in path.name:
        return None
    return str(path)


def read_pairs(path: Path) -> dict[str, list[Pair]]:
    """Split -> pairs of image paths, relative to the file's folder and in the file's order."""
    raw = read_json(path, MAX_PAIRS_BYTES)
    if not isinstance(raw, dict) or not raw:
        raise InputError(path, "must be an object that gives each split a list of [path1, path2]")
    checked: dict[str, str | None] = {}  # an image is in many pairs
    splits: dict[str, list[Pair]] = {}
    for split, pairs in raw.items():
        if not _SPLIT_NAME.fullmatch(split):
            raise InputError(path, f"the split name {split[:150]!r} cannot be the name of a file")
        if not isinstance(pairs, list):
            raise InputError(path, "must be a list of [path1, path2]", f"split {split}")
        splits[split] = []
        for position, pair in enumerate(pairs):
            if (
                not isinstance(pair, list)
                or len(pair) != 2
                or not all(isinstance(each, str) for each in pair)
            ):
                raise InputError(path, "must be two image paths", f"split {split}, pair {position}")
            first, second = (
                checked.get(each) or checked.setdefault(each, _image_path(each)) for each in pair
            )
            if first is None or second is None:
                cause = f"{pair[first is not None][:200]!r} must name an rgba image inside the set's folder"
                raise InputError(path, cause, f"split {split}, pair {position}")
            splits[split].append((first, second))
    return splits


def write_pairs(path: Path, splits: Mapping[str, Iterable[Pair]]) -> None:
    """One pair to a line, streamed: a training list holds millions."""
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write(b"{")
        for number, (split, pairs) in enumerate(splits.items()):
            stream.write((b",\n" if number else b"\n") + encode(split) + b": [")
            stream.writelines(
                (b",\n" if position else b"\n") + encode(pair)
                for position, pair in enumerate(pairs)
            )
            stream.write(b"\n]")
        stream.write(b"\n}\n")
