"""The copy of a benchmark that may be handed out: no answers, no `private/`, no seed, opaque ids."""

import hashlib
import hmac
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ExportJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.records import Item
from scenegauge.benchmark.suite import suite_of
from scenegauge.benchmark.writing import lines_of, write_benchmark
from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import copy_file, copy_folder
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.handouts import Handout, remember, secret
from scenegauge.pipeline.item_digests import build_of, item_digests, text_digest

OPAQUE_PREFIX = "p-"
Disguise = Callable[[str], str]


def _disguise(key: bytes) -> Disguise:
    return lambda name: (
        OPAQUE_PREFIX + hmac.new(key, name.encode(), hashlib.sha256).hexdigest()[:20]
    )


def disguise_of(benchmark: Benchmark) -> Disguise:
    """From an item's own id to the one that it has in a participant copy."""
    return _disguise(hmac.digest(secret(), build_of(benchmark).encode(), "sha256"))


def _shareable(benchmark: Benchmark) -> Iterator[list[Item]]:
    suite = suite_of(benchmark)
    for rows in benchmark.index.by_scene(benchmark.index.rows()).values():
        yield list(suite.participant_items(benchmark, benchmark.items_at(rows)))


def shareable_rows(benchmark: Benchmark) -> IntArray:
    """The rows of a whole participant copy."""
    row_of = benchmark.index.row_of
    return np.array(
        sorted(row_of[item.id] for items in _shareable(benchmark) for item in items), np.int64
    )


def _handout(benchmark: Benchmark, rows: IntArray, disguise: Disguise, copy_id: str) -> Handout:
    names = [benchmark.index.ids[row] for row in rows]
    return Handout(
        copy_id, benchmark.id, list(map(disguise, names)), names, item_digests(benchmark, rows)
    )


def _remember(handout: Handout) -> None:
    digests = hashlib.sha256(
        handout.digests.text.tobytes() + handout.digests.media.tobytes()
    ).hexdigest()
    remember(handout, digest_of(handout.copy_id, handout.benchmark_id, digests))


def released_handout(benchmark: Benchmark) -> Handout:
    """The copy that release 0.1.0 made of this benchmark, whose ids it keyed on the benchmark's own."""
    return _handout(
        benchmark, shareable_rows(benchmark), _disguise(benchmark.manifest.id.encode()), ""
    )


def remember_released_copy(benchmark: Benchmark) -> None:
    """For a benchmark of release 0.1.0, which may have been handed out: keep what its ids need after a rebuild."""
    if not benchmark.is_of_first_release:
        return
    handout = released_handout(benchmark)
    try:
        _remember(handout)
    except InputError as error:
        warn(
            f"{error}. A participant copy of {benchmark.folder} cannot be scored against a later build"
        )


def recover_released_copy(copy: Benchmark, rebuilt: Benchmark) -> Handout | None:
    """For a copy of release 0.1.0 whose benchmark is gone: its items are known again by all but their ids.

    None if `rebuilt` has none of them. Those that it lacks keep their opaque ids.
    """

    def content(item: Item) -> int:
        return text_digest(msgspec.structs.replace(item, id=""))

    twins: dict[int, Item | None] = {}
    for item in rebuilt.items():
        key = content(item)
        # Of two that look alike, nothing tells which was which.
        twins[key] = None if key in twins else item
    digests = item_digests(copy, copy.index.rows())
    names = list(copy.index.ids)
    for item in copy.items():
        if twin := twins.pop(content(item), None):
            row = copy.index.row_of[item.id]
            names[row] = twin.id
            digests.text[row] = text_digest(twin)
    if names == list(copy.index.ids):
        return None
    handout = Handout(copy.id, copy.id, list(copy.index.ids), names, digests)
    _remember(handout)
    return handout


def copy_media(benchmark: Benchmark, names: set[str], target: Path) -> None:
    """Copy the named media that lie in the folder itself; what is only referred to stays so."""
    for name in sorted(names):
        source = benchmark.find(name)
        if (
            PurePosixPath(name).parts[0] != "media"
            or not source
            or not source.is_relative_to(benchmark.folder)
        ):
            continue
        if source.is_dir():
            copy = copy_folder
        else:
            copy = copy_file
        copy(source, target / name)


def write_participant_copy(job: ExportJob) -> int:
    benchmark = job.benchmark
    source = job.benchmark.manifest
    if not benchmark.has_answers:
        raise InputError(
            benchmark.folder, "has no answers, so it is no source for a participant copy"
        )
    remember_released_copy(benchmark)
    disguise = disguise_of(benchmark)
    wanted = {case.item.id for case in job.each_case()}
    media = set[str]()
    rows = list[int]()

    def parts() -> Iterator[tuple[bytes, bytes]]:
        # Chosen from the whole benchmark first, so that copies of two splits give nothing away together.
        for shareable in _shareable(benchmark):
            items = [item for item in shareable if item.id in wanted]
            if items:
                suite_of(benchmark).write_participant_files(benchmark, items, job.output)
            media.update(name for item in items for name in item.media)
            rows.extend(benchmark.index.row_of[item.id] for item in items)
            hidden = [msgspec.structs.replace(item, id=disguise(item.id)) for item in items]
            # The original order can tell, too.
            yield lines_of(sorted(hidden, key=lambda item: item.id)), b""

    manifest = BenchmarkManifest(
        suite=source.suite,
        rules=source.rules,
        settings={key: value for key, value in source.settings.items() if "seed" not in key},
        imported=source.imported,
        notes={key: source.notes[key] for key in source.public_notes},
        public_notes=source.public_notes,
        media_prefix=source.media_prefix,
        participant=True,
        truth_public=suite_of(benchmark).truth_is_public(benchmark),
    )
    job.output.mkdir()
    manifest = write_benchmark(job.output, parts(), manifest)
    if not rows:
        raise InputError(
            benchmark.folder,
            "each item of those splits gives away another's answer, so none is left",
        )
    copy_media(benchmark, media, job.output)
    _remember(_handout(benchmark, np.array(sorted(rows)), disguise, manifest.id))
    if benchmark.media_root:
        warn(
            "the benchmark's large media is not in the copy; participants give its folder with `run --media`"
        )
    if manifest.truth_public:
        warn("the truth of this benchmark is public, and the copy says so")
    return len(rows)
