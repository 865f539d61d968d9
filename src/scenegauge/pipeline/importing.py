"""`import`: a published benchmark, with no question or answer changed."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from scenegauge.benchmark.jobs import Imported, ImportJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.suite import Suite, suites
from scenegauge.benchmark.writing import lines_of, write_benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import digest_path
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.notices import collected_warnings, warn
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.build import first_run
from scenegauge.pipeline.common import PathLike, Paths, Result, existing_paths, optional_path
from scenegauge.pipeline.execution.output import Request, claim, is_outside
from scenegauge.pipeline.released_builds import keep_released_build


def _read(job: ImportJob) -> tuple[Suite, Imported]:
    for suite in suites:
        imported = suite.import_benchmark(job)
        if imported is not None:
            return suite, imported
    known = ", ".join(name for suite in suites for name in suite.import_formats)
    raise InputError(job.path, f"is in no known benchmark format ({known})")


def _lines(suite: Suite, imported: Imported, source: Path) -> Iterator[tuple[bytes, bytes]]:
    for candidate in imported.candidates:
        try:
            suite.check_candidate(candidate)
        except ScenegaugeError as error:
            raise InputError(source, str(error)) from None
        yield lines_of([candidate.item]), lines_of([candidate.answer])


@checked
def import_benchmark(
    path: PathLike,
    output: PathLike,
    *,
    media: PathLike | None = None,
    scenes: Paths = (),
    subset: str | None = None,
    rules: str = "corrected",
    overwrite: bool = False,
) -> Result:
    """Read a published benchmark's file or folder. `scenes` lets its items be checked and drawn from geometry."""
    source = existing_paths(path)[0]
    job = ImportJob(
        source,
        Path(output).resolve(),
        check_rules(rules),
        optional_path(media),
        existing_paths(scenes),
        subset,
    )
    given = {each.name: each for each in (source, *job.scenes)}
    with Fingerprints() as fingerprints:
        found = {name: fingerprints.bounded([path]) for name, path in given.items()}
    inputs = {name: each.content for name, each in found.items()}
    settings = {"subset": subset}
    request = Request(
        "import",
        {"rules": rules, "settings": settings},
        # By their place in the command, since a file that was renamed is no other input.
        {
            f"--scenes {number}" if number else "the source": each
            for number, each in enumerate(found.values())
        },
        [source],
        lambda: {name: digest_path(path)[:16] for name, path in given.items()},
        by_plugin=any(map(is_outside, suites)),
    )
    keep_released_build(job.output)
    with claim(job.output, request, overwrite) as folder:
        suite, imported = _read(job)
        manifest = BenchmarkManifest(
            suite=suite.name,
            rules=job.rules,
            settings=settings,
            inputs=inputs,
            imported=imported.name,
            places=dict(imported.places),
            notes=imported.notes,
            media_root=str(imported.media_root) if imported.media_root else None,
        )
        with collected_warnings() as warnings:  # each once, though every item may give it
            manifest = write_benchmark(folder.path, _lines(suite, imported, source), manifest)
        for message in warnings:
            warn(message)
        if not manifest.item_count:
            raise InputError(source, "holds no item")
        result = folder.finish(Result(command="import", output=str(output), counts=manifest.counts))
    return msgspec.structs.replace(result, next=first_run(suite, output))
