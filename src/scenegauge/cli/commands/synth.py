"""`scenegauge synth`."""

from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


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
