"""The copy of a benchmark that may be handed out: no answers, no `private/`, no seed, opaque ids."""

import hashlib
import hmac
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ExportJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.records import Item
from scenegauge.benchmark.suite import suites
from scenegauge.benchmark.writing import lines_of, write_benchmark
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn

OPAQUE_PREFIX = "p-"


def _disguise(benchmark: Benchmark[Any, Any]) -> Callable[[str], str]:
    """Keyed by the digest of the real items, which participants never see. Mending an answer leaves it as it is."""
    if not benchmark.has_answers:
        raise InputError(benchmark.folder, "has no answers, so it is no source for a participant copy")
    key = benchmark.manifest.id.encode()
    return lambda name: OPAQUE_PREFIX + hmac.new(key, name.encode(), hashlib.sha256).hexdigest()[:20]


def _shareable(benchmark: Benchmark[Any, Any]) -> Iterator[list[Item]]:
    suite = suites.get(benchmark.manifest.suite)
    for rows in benchmark.index.by_scene(benchmark.index.rows()).values():
        yield list(suite.participant_items(benchmark, benchmark.items_at(rows)))


def opaque_rows(benchmark: Benchmark[Any, Any]) -> dict[str, int]:
    """The row behind each id of the participant copy."""
    disguise, row_of = _disguise(benchmark), benchmark.index.row_of
    return {disguise(item.id): row_of[item.id] for items in _shareable(benchmark) for item in items}


def copy_media(benchmark: Benchmark[Any, Any], names: set[str], target: Path) -> None:
    """Copy the named media that lie in the folder itself; what is only referred to stays so."""
    for name in sorted(names):
        source = benchmark.find(name)
        if PurePosixPath(name).parts[0] != "media" or not source or not source.is_relative_to(benchmark.folder):
            continue
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target / name, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target / name)


def write_participant_copy(job: ExportJob) -> int:
    benchmark, source = job.benchmark, job.benchmark.manifest
    disguise, media = _disguise(benchmark), set[str]()

    def parts() -> Iterator[tuple[bytes, bytes]]:
        for items in _shareable(benchmark):
            media.update(name for item in items for name in item.media)
            hidden = [msgspec.structs.replace(item, id=disguise(item.id)) for item in items]
            yield lines_of(sorted(hidden, key=lambda item: item.id)), b""  # the original order can tell, too

    manifest = BenchmarkManifest(
        suite=source.suite,
        rules=source.rules,
        settings={key: value for key, value in source.settings.items() if "seed" not in key},
        imported=source.imported,
        notes={key: source.notes[key] for key in source.public_notes},
        public_notes=source.public_notes,
        participant=True,
        truth_public=suites.get(source.suite).truth_is_public(benchmark),
    )
    job.output.mkdir()
    count: int = write_benchmark(job.output, parts(), manifest).counts["items"]
    copy_media(benchmark, media, job.output)
    if benchmark.media_root:
        warn("the benchmark's large media is not in the copy; participants give its folder with `run --media`")
    if manifest.truth_public:
        warn("the truth of this benchmark is public, and the copy says so")
    return count
