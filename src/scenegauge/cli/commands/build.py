"""`scenegauge build`."""

from pathlib import Path
from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


def build(
    suite: Annotated[
        str,
        Argument(
            help="indoor, driving, driving-loop, grounding, grounding-loop, matching or motion."
        ),
    ],
    output: opt.Output,
    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT...", help="Scenes, or a raw dataset.")
    ] = None,
    tasks: Annotated[
        list[str] | None, Option(metavar="a,b", help="Only these; a=3,b=1 also shares out --total.")
    ] = None,
    per_scene: Annotated[int | None, Option(help="Most items of one task from one scene.")] = None,
    total: Annotated[int | None, Option(help="Items in all; a shortfall is reported.")] = None,
    seed: Annotated[
        int | None, Option(help="By default 0, or the paper's under the published rules.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(metavar="NAME=SHARE", help="Split by place; the rest is train.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, Option(metavar="BENCH", help="Leave out its places; repeatable.")
    ] = None,
    balance: Annotated[
        bool | None, Option("--balance/--no-balance", help="Balance answers by content.")
    ] = None,
    corrections: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Corrected labels, dropped questions; repeatable."),
    ] = None,
    confirmed_only: Annotated[
        bool, Option("--confirmed-only", help="Ask only about objects that a review confirmed.")
    ] = False,
    templates: Annotated[
        Path | None,
        Option(metavar="FILE_OR_BENCH", help="Your own wording, or an imported benchmark's."),
    ] = None,
    frames: Annotated[
        int | None, Option(help="Frames sampled from a raw scan.  [default: 32]")
    ] = None,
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
        confirmed_only=confirmed_only,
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
