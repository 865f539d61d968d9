"""Reading the published `<set>/<split>.json` files against a benchmark."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from scenegauge.benchmark import runs
from scenegauge.benchmark.jobs import Submission
from scenegauge.core.errors import InputError, unknown_name
from scenegauge.core.files import read_text_head
from scenegauge.core.notices import warn
from scenegauge.formats.archives.paths import entered, folder_name
from scenegauge.formats.folders import plain_name
from scenegauge.formats.nonrigid.matches import SplitFile
from scenegauge.formats.nonrigid.pairs import PAIRS, published_set
from scenegauge.suites.matching.records import PairBenchmark, PairPrediction

_SET_THEN_SPLIT = "__"  # in a file's name, for uploads that lose their folders


def _names_of(path: Path) -> tuple[str, str]:
    """The set that a file's name gives, if any, and the split."""
    stem = re.sub(r"( \(\d+\))?(\.json)?(\.zip)?$", "", plain_name(path), count=1)
    dataset, _, split = stem.rpartition(_SET_THEN_SPLIT)
    return dataset, split


def _is_published(path: Path, tasks: set[str]) -> bool:
    if path.name in (PAIRS, runs.MANIFEST, *runs.REPORTS) or ".jsonl" in path.name.lower():
        return False
    if _names_of(path)[1] in tasks:
        return True
    head = read_text_head(path).lstrip("\ufeff \t\r\n")
    return head.startswith("[") and '"id"' not in head  # our own records lead with an id


def _sets_meant(path: Path, datasets: set[str]) -> set[str]:
    """Those that a file may belong to. Empty for a file of a published set that this benchmark does not hold."""
    named, _ = _names_of(path)
    home = named or folder_name(path.absolute().parent).lower()
    meant = {each for each in datasets if each.lower() == home}
    if meant:
        return meant
    published = published_set(home)
    if published:
        return {each for each in datasets if published_set(each) == published}
    if named:
        raise InputError(path, str(unknown_name("set", named, datasets)))
    return datasets


def _split_of(path: Path, splits: Sequence[str]) -> str | None:
    """None for a file of a published set that this benchmark does not hold."""
    meant = _sets_meant(path, {split.partition("/")[0] for split in splits})
    if not meant:
        return None
    _, task = _names_of(path)
    within = [split for split in splits if split.partition("/")[0] in meant]
    found = [split for split in within if split.partition("/")[2].lower() == task]
    if not found:
        raise InputError(
            path, str(unknown_name("split", task, {split.partition("/")[2] for split in within}))
        )
    if len(found) > 1:
        example = found[0].replace("/", _SET_THEN_SPLIT)
        cause = f"could be {' or '.join(found)}; put it in a folder named for its set, or name it {example}.json"
        raise InputError(path, cause)
    return found[0]


def _predictions(benchmark: PairBenchmark, files: dict[str, Path]) -> Iterator[PairPrediction]:
    for split, path in files.items():
        items = list(benchmark.items(split))
        entries = SplitFile(path, items[0].split_size)
        for item in items:
            yield PairPrediction(id=item.id, **entries.matched(item.position, item.sizes).fields())


def _files_under(path: Path) -> list[Path]:
    if ".json" not in path.name.lower():
        path = entered(path)
    if not path.is_dir():
        return [path]
    named = (
        each
        for each in path.rglob("*")
        if ".json" in each.name.lower() and not each.name.startswith(".")
    )
    return sorted(each for each in named if each.is_file())


def _by_split(published: Sequence[Path], splits: Sequence[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in published:
        split = _split_of(path, splits)
        if split is not None and files.setdefault(split, path) != path:
            raise InputError(path, f"is a second file for {split}, after {files[split]}")
    if not files:
        raise InputError(published[0], "belongs to a set that this benchmark does not hold")
    return files


def read_split_files(
    paths: Sequence[Path], benchmark: PairBenchmark
) -> Submission[PairPrediction] | None:
    index = benchmark.index
    given = [file for path in paths for file in _files_under(path)]
    tasks = {name.lower() for name in index.task.names}
    published = [path for path in dict.fromkeys(given) if _is_published(path, tasks)]
    if not published:
        return None
    for path in given:
        if path not in published and path.name not in runs.REPORTS:
            warn(f"{path} is passed over: it is not named for a split")
    files = _by_split(published, index.split.names)
    notes = []
    if len(files) < len(published):
        notes.append(
            f"{len(published) - len(files)} files of sets that this benchmark does not hold were passed over."
        )
    ids = frozenset(index.ids[row] for row in index.rows(list(files)))
    return Submission(_predictions(benchmark, files), ids, notes=notes)
