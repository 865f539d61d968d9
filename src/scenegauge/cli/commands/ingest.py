"""`scenegauge ingest`."""

from pathlib import Path
from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


def ingest(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Datasets, scans, clouds or metadata files.")
    ],
    output: opt.Output,
    format_name: Annotated[
        str | None, Option("--format", metavar="NAME", help="By default, detected.")
    ] = None,
    frames: Annotated[
        int | None, Option(help="Frames sampled from each scan.  [default: 32]")
    ] = None,
    split_list: Annotated[
        Path | None, Option(metavar="FILE", help="Only the scenes that this file lists.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="The dataset's label table.")
    ] = None,
    units: Annotated[str | None, Option(help="Of your own cloud, such as m, cm or mm.")] = None,
    up: Annotated[
        str | None, Option(metavar="AXIS", help="Of your own cloud, such as z or y.")
    ] = None,
    class_field: Annotated[
        str | None, Option(metavar="NAME", help="The cloud's field of classes.")
    ] = None,
    instance_field: Annotated[
        str | None, Option(metavar="NAME", help="The cloud's field of instances.")
    ] = None,
    class_names: Annotated[
        Path | None, Option(metavar="FILE", help="The names of the cloud's classes.")
    ] = None,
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
