"""`import`: a published benchmark, with no question or answer changed."""

from pathlib import Path

import msgspec

from scenegauge.benchmark.jobs import ImportJob
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.suite import suites
from scenegauge.benchmark.writing import ENTRIES, lines_of, write_benchmark
from scenegauge.core.errors import InputError
from scenegauge.core.reading import digest_path
from scenegauge.core.settings import check_rules
from scenegauge.pipeline.build import first_run
from scenegauge.pipeline.common import PathLike, Paths, Result, existing_paths, optional_path
from scenegauge.pipeline.output import claim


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
        source, Path(output).resolve(), check_rules(rules), optional_path(media), existing_paths(scenes), subset
    )
    inputs = {each.name: digest_path(each)[:16] for each in (source, *job.scenes)}
    settings = {"subset": subset}
    request = {"command": "import", "rules": rules, "settings": settings}
    with claim(job.output, request, inputs, overwrite, reads=[source], replaces=ENTRIES) as folder:
        for suite in suites:
            imported = suite.import_benchmark(job)
            if imported is not None:
                break
        else:
            raise InputError(source, "is in no known benchmark format (VSI-Bench, VSTI-Bench, MetaVQA)")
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
        parts = ((lines_of([each.item]), lines_of([each.answer])) for each in imported.candidates)
        manifest = write_benchmark(folder.path, parts, manifest)
        if not manifest.counts["items"]:
            raise InputError(source, "holds no item")
        result = folder.finish(Result(command="import", output=str(output), counts=manifest.counts))
    return msgspec.structs.replace(result, next=first_run(suite, output))
