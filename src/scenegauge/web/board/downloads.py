"""The participant copy as a zip. It is the only part of a benchmark that any route serves."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from scenegauge.benchmark.folder import MANIFEST, Benchmark
from scenegauge.core.atomic import atomic_path
from scenegauge.core.jsonio import parse_json, read_json, write_json
from scenegauge.core.ledger import STATE
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.execution.staleness import state_of
from scenegauge.pipeline.export import export
from scenegauge.pipeline.handouts import secret
from scenegauge.web.board.editions import EDITION_NOTE, Edition


@dataclass(frozen=True, slots=True)
class Download:
    path: Path
    copy_id: str
    items: int
    truth_public: bool


def _pack(benchmark: Benchmark, edition: Edition, name: str, path: Path) -> None:
    with atomic_path(path) as target, TemporaryDirectory(dir=path.parent) as home:
        export(benchmark.folder, "participant", Path(home, name))
        manifest = read_json(Path(home, name, MANIFEST))
        manifest["notes"][EDITION_NOTE] = edition.folder.name
        write_json(Path(home, name, MANIFEST), manifest)
        with zipfile.ZipFile(target, "w") as archive:
            for file in sorted(Path(home).rglob("*")):
                if STATE in file.relative_to(home).parts:
                    continue
                if file.suffix.startswith(".json"):
                    packing = zipfile.ZIP_DEFLATED
                else:
                    packing = zipfile.ZIP_STORED
                archive.write(file, file.relative_to(home), packing)


def prepare_download(benchmark: Benchmark, edition: Edition, name: str, home: Path) -> Download:
    """It unpacks to a folder called `name`."""
    # With another secret the copy has other ids, and the host would not know those of the old one.
    content = digest_of(state_of(benchmark.folder), edition.folder.name, secret().hex(), name)
    path = home / f"{name}-{content}.zip"
    if not path.exists():
        _pack(benchmark, edition, name, path)
    with zipfile.ZipFile(path) as archive:
        copy = parse_json(archive.read(f"{name}/{MANIFEST}"), path)
    return Download(path, copy["id"], copy["counts"]["items"], copy["truth_public"])
