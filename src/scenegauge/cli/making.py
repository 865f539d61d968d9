"""Commands that make, check and convert scenes and benchmarks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import print_json, say, show_audit, show_result


def synth(
    kind: Annotated[str, Argument(metavar="KIND", help="rooms, streets, objects or walkers.")],
    output: opt.Output,
    count: Annotated[int | None, Option(help="How many scenes.")] = None,
    seed: opt.Seed = 0,
    rules: opt.Rules = "corrected",
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Generate scenes whose truth is exact."""
    result = scenegauge.synth(
        kind,
        output,
        count=count,
        seed=seed,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    show_result(result, as_json)


def ingest(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Datasets, scans, clouds or metadata files.")],
    output: opt.Output,
    format_name: Annotated[str | None, Option("--format", metavar="NAME", help="By default, detected.")] = None,
    frames: Annotated[int | None, Option(help="Frames sampled from each scan.  [default: 32]")] = None,
    split_list: Annotated[Path | None, Option(metavar="FILE", help="Only the scenes that this file lists.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="The dataset's label table.")] = None,
    units: Annotated[str | None, Option(help="Of your own cloud, such as m, cm or mm.")] = None,
    up: Annotated[str | None, Option(metavar="AXIS", help="Of your own cloud, such as z or y.")] = None,
    class_field: Annotated[str | None, Option(metavar="NAME", help="The cloud's field of classes.")] = None,
    instance_field: Annotated[str | None, Option(metavar="NAME", help="The cloud's field of instances.")] = None,
    class_names: Annotated[Path | None, Option(metavar="FILE", help="The names of the cloud's classes.")] = None,
    rules: opt.Rules = "corrected",
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Read scans or driving logs into metadata, frames and masks."""
    result = scenegauge.ingest(
        paths,
        output,
        format=format_name,
        frames=frames,
        split_list=split_list,
        labels=labels,
        units=units,
        up=up,
        class_field=class_field,
        instance_field=instance_field,
        class_names=class_names,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    show_result(result, as_json)


def build(
    suite: Annotated[
        str, Argument(help="indoor, driving, driving-loop, grounding, grounding-loop, matching or motion.")
    ],
    output: opt.Output,
    inputs: Annotated[list[Path] | None, Argument(metavar="INPUT...", help="Scenes, or a raw dataset.")] = None,
    tasks: Annotated[
        list[str] | None, Option(metavar="a,b", help="Only these; a=3,b=1 also shares out --total.")
    ] = None,
    per_scene: Annotated[int | None, Option(help="Most items of one task from one scene.")] = None,
    total: Annotated[int | None, Option(help="Items in all; a shortfall is reported.")] = None,
    seed: Annotated[int | None, Option(help="By default 0, or the paper's under the published rules.")] = None,
    split: Annotated[list[str] | None, Option(metavar="NAME=SHARE", help="Split by place; the rest is train.")] = None,
    exclude: Annotated[list[Path] | None, Option(metavar="BENCH", help="Leave out its places; repeatable.")] = None,
    balance: Annotated[bool | None, Option("--balance/--no-balance", help="Balance answers by content.")] = None,
    corrections: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Corrected labels, dropped questions; repeatable.")
    ] = None,
    templates: Annotated[Path | None, Option(metavar="FILE", help="Your own wording of the questions.")] = None,
    frames: Annotated[int | None, Option(help="Frames sampled from a raw scan.")] = None,
    rules: opt.Rules = "corrected",
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Make a benchmark or a training set from scenes."""
    result = scenegauge.build(
        suite,
        inputs or [],
        output,
        tasks=tasks,
        per_scene=per_scene,
        total=total,
        seed=seed,
        split=split,
        exclude=exclude or [],
        balance=balance,
        corrections=corrections or [],
        templates=templates,
        frames=frames,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    show_result(result, as_json)


def import_benchmark(
    path: Annotated[Path, Argument(metavar="FILE_OR_FOLDER", help="VSI-Bench, VSTI-Bench or MetaVQA.")],
    output: opt.Output,
    more_scenes: opt.MoreScenes = None,
    media: opt.Media = None,
    scenes: opt.Scenes = None,
    subset: Annotated[str | None, Option(metavar="NAME", help="Such as VSI-Bench's `debiased`.")] = None,
    rules: opt.Rules = "corrected",
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Read a published benchmark, changing no question or answer."""
    paths = opt.scene_paths(scenes, more_scenes)
    result = scenegauge.import_benchmark(
        path, output, media=media, scenes=paths, subset=subset, rules=rules, overwrite=overwrite
    )
    show_result(result, as_json)


def audit(
    benchmark: opt.Bench,
    more_scenes: opt.MoreScenes = None,
    against: Annotated[Path | None, Option(metavar="OTHER_BENCH", help="Look for what the two share.")] = None,
    scenes: opt.Scenes = None,
    output: Annotated[Path | None, Option("--output", "-o", help="For the page; by default, BENCH.")] = None,
    prune: Annotated[Path | None, Option(metavar="NEW_BENCH", help="Write a copy without the flagged items.")] = None,
    media: opt.Media = None,
    seed: opt.Seed = 0,
    rules: opt.InheritedRules = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Check for guessable questions, wrong answers and overlap."""
    result = scenegauge.audit(
        benchmark,
        against=against,
        scenes=opt.scene_paths(scenes, more_scenes),
        output=output,
        prune=prune,
        media=media,
        seed=seed,
        rules=rules,
        overwrite=overwrite,
    )
    if as_json:
        print_json(result.as_json())
        return
    show_audit(result)
    for written in (result.page, prune):
        if written:
            say(f"Wrote {written}")
    if not result.passed and not prune:
        say("Next: the same command with --prune NEW_BENCH, to leave out the flagged items")


def export(
    source: Annotated[Path, Argument(metavar="BENCH_OR_RUN")],
    to: Annotated[str, Option(metavar="FORMAT", help="participant, csv, or a format of the suite.")],
    output: opt.Output,
    benchmark: opt.MovedBench = None,
    split: opt.Split = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Write a benchmark or a run in another tool's format."""
    result = scenegauge.export(
        source,
        to,
        output,
        benchmark=benchmark,
        split=split,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        overwrite=overwrite,
    )
    show_result(result, as_json)
