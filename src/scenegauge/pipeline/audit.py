"""`audit`: can a benchmark be answered without looking, is it right, and does it overlap another?"""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from scenegauge.benchmark.exhibits import Table
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import AuditJob, Findings
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.benchmark.pages import audit_page
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.benchmark.writing import lines_of, write_benchmark
from scenegauge.core.atomic import copy_folder, write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.fingerprints import Fingerprint
from scenegauge.core.jsonio import JsonObject, to_plain, write_json
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import Rules, check_rules
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import PathLike, Paths, Result, existing_paths, optional_path
from scenegauge.pipeline.execution.output import Request, claim, is_outside
from scenegauge.pipeline.execution.staleness import mark_stale, record_sources, state_of
from scenegauge.pipeline.participant import copy_media
from scenegauge.pipeline.released_builds import keep_released_build
from scenegauge.pipeline.same_images import same_images
from scenegauge.pipeline.shortcut_audit import audit_shortcuts

_SHORT_NUMBER = re.compile(r"[0-9]{1,5}")  # ARKitScenes' names have eight digits


class NothingToAudit(ScenegaugeError):
    """The suite has no check of its own, and no other benchmark was given."""


class Audit(msgspec.Struct, frozen=True):
    suite: str
    rules: str
    n: int
    findings: list[Findings]
    page: str | None

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.findings)

    def as_json(self) -> JsonObject:
        """`audit.json`: each part's details under its name."""
        parts = {
            each.name: {"passed": each.passed, "verdict": each.verdict, **each.details}
            for each in self.findings
        }
        plain: JsonObject = to_plain(
            {"suite": self.suite, "rules": self.rules, "n": self.n, "passed": self.passed}
        )
        return plain | dict(to_plain(parts))


def _contents(benchmark: Benchmark, places: set[str]) -> Iterator[tuple[str, str]]:
    """Id and a digest of what is asked, for the items of `places`. Wording and option order do not count."""
    for item in benchmark.items():
        place = benchmark.place_of(item.scene)
        if place in places:
            asked = suite_of(benchmark).substance(benchmark, item)
            yield item.id, digest_of(place, item.task, asked)


def _shared_scenes(benchmark: Benchmark, other: Benchmark) -> dict[str, list[str]]:
    """Scene -> the scenes of `other` that show its place, where there are any."""
    theirs: dict[str, list[str]] = {}
    for scene in other.index.scene.names:
        theirs.setdefault(other.place_of(scene), []).append(scene)
    places = {scene: benchmark.place_of(scene) for scene in benchmark.index.scene.names}
    return {scene: theirs[place] for scene, place in places.items() if place in theirs}


def _shared_items(benchmark: Benchmark, other: Benchmark, places: set[str]) -> list[str]:
    asked = {digest for _, digest in _contents(other, places)}
    return [name for name, digest in _contents(benchmark, places) if digest in asked]


def _overlap(benchmark: Benchmark, other: Benchmark) -> Findings:
    shared = _shared_scenes(benchmark, other)
    scenes = sorted(scene for scene, twins in shared.items() if scene in twins)
    rescans = {}
    for scene, twins in shared.items():
        if twins != [scene]:
            rescans[scene] = [each for each in twins if each != scene]
    places = {benchmark.place_of(scene) for scene in shared}
    questions = _shared_items(benchmark, other, places)
    verdict = (
        f"Shared with {other.folder.name}: {len(scenes)} scenes, {len(rescans)} scenes whose place it shows in "
        f"another scan, and {len(questions)} items."
    )
    if numbered := sum(bool(_SHORT_NUMBER.fullmatch(place)) for place in places):
        verdict += (
            f" {numbered} of those places are named only by a short number, which unrelated sets "
            "can share by chance."
        )
    details = {
        "scenes": scenes,
        "rescans": rescans,
        "places": sorted(places),
        "questions": questions,
    }
    tables = []
    if shared:
        rows = [
            (scene, benchmark.place_of(scene), ", ".join(twins))
            for scene, twins in sorted(shared.items())
        ]
        tables.append(Table("Places in both benchmarks", ("scene", "place", "there as"), rows))
    index = benchmark.index
    prune = frozenset(name for row, name in enumerate(index.ids) if index.scene[row] in shared)
    return Findings("overlap", verdict, not shared, details, tables, prune)


def _findings(benchmark: Benchmark, job: AuditJob, floor_rules: Rules) -> list[Findings]:
    suite = suite_of(benchmark)
    if job.scenes and not (suite.audits_scenes or is_outside(suite)):
        raise ScenegaugeError(
            f"the audit of the {suite.name} suite reads no scenes; leave out --scenes"
        )
    findings = [*audit_shortcuts(benchmark, floor_rules), *suite.audit(benchmark, job)]
    if job.against is not None:
        findings.append(_overlap(benchmark, job.against))
        if suite.compares_images or suite_of(job.against).compares_images:
            findings.append(same_images(benchmark, job.against))
    if not findings:
        raise NothingToAudit(
            f"for the {suite.name} suite, audit checks overlap only; give --against"
        )
    return findings


def _write_pages(
    result: Audit, folder: Path, benchmark: Benchmark, other: Benchmark | None
) -> None:
    write_json(folder / "audit.json", result.as_json())
    write_text(
        folder / "audit.html",
        audit_page(benchmark.folder.name, result.suite, result.n, result.findings),
    )
    record_sources(
        folder, "audit", [each.folder for each in (benchmark, other) if each is not None]
    )


def _write_pruned(benchmark: Benchmark, dropped: set[str], output: Path, overwrite: bool) -> None:
    index = benchmark.index
    twins = benchmark.twins[[index.row_of[name] for name in dropped if name in index.row_of]]
    dropped = dropped | {index.ids[row] for row in twins[twins != ABSENT]}
    asked = {"benchmark": benchmark.id, "dropped": digest_of(sorted(dropped))}
    request = Request(
        "audit",
        asked,
        {"the benchmark": Fingerprint(state_of(benchmark.folder))},
        [benchmark.folder],
    )
    media: set[str] = set()

    def parts() -> Iterator[tuple[bytes, bytes]]:
        for item, answer in benchmark.pairs():
            if item.id not in dropped:
                media.update(item.media)
                # As it is written, with any field that the item's record leaves unread.
                written = benchmark.index.lines.read([benchmark.index.row_of[item.id]], dict)
                yield lines_of(written), lines_of([answer])

    notes = benchmark.manifest.notes | {"pruned": {"from": benchmark.id, "dropped": len(dropped)}}
    root = None
    if benchmark.media_root:
        root = str(benchmark.media_root)
    keep_released_build(output)
    with claim(output, request, overwrite) as folder:
        if (benchmark.folder / "private").is_dir():
            copy_folder(benchmark.folder / "private", folder.path / "private")
        lines = list(parts())
        copy_media(benchmark, media, folder.path)
        write_benchmark(
            folder.path,
            lines,
            msgspec.structs.replace(benchmark.manifest, notes=notes, media_root=root),
        )
        folder.finish(Result(command="audit", output=""))


@checked
def audit(
    benchmark: PathLike,
    *,
    against: PathLike | None = None,
    scenes: Paths = (),
    output: PathLike | None = None,
    prune: PathLike | None = None,
    media: PathLike | None = None,
    seed: int = 0,
    rules: str | None = None,
    overwrite: bool = False,
) -> Audit:
    """Check a benchmark, writing `audit.json` and `audit.html` into it or into `output`.

    `prune` names a new benchmark without the guessable, wrong, unseen and shared items.
    """
    opened = open_benchmark(benchmark, optional_path(media))
    opened.require_answers()
    other = None
    if against:
        other = open_benchmark(against)
    # So that the blind scores of tasks compare with papers.
    usual = "published"
    if not opened.manifest.imported:
        usual = opened.manifest.rules
    job = AuditJob(check_rules(rules or usual), seed, existing_paths(scenes), other)
    if seed and prune is None and not is_outside(suite_of(opened)):
        warn("--seed is not used: it breaks ties in what --prune leaves out")
    # The floor is by the scorer of reports and boards, whatever the tables of tasks use.
    findings = _findings(opened, job, check_rules(rules or opened.manifest.rules))
    folder = Path(output or benchmark)
    result = Audit(
        opened.manifest.suite, job.rules, len(opened), findings, str(folder / "audit.html")
    )
    try:
        _write_pages(result, folder, opened, other)
    except OSError as error:
        if output is not None:
            raise
        warn(f"the audit's page was not written ({error.strerror}); name a folder for it with -o")
        result = msgspec.structs.replace(result, page=None)
    mark_stale(opened.folder)
    if prune is not None:
        _write_pruned(
            opened, {name for each in findings for name in each.prune}, Path(prune), overwrite
        )
    return result
