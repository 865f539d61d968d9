"""`scenegauge audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Option
from scenegauge.cli.printing import ROWS_SHOWN, print_json, say, table

if TYPE_CHECKING:
    from scenegauge.pipeline.audit import Audit


def audit(
    benchmark: opt.Bench,
    more_scenes: opt.MoreScenes = None,
    against: Annotated[
        Path | None, Option(metavar="OTHER_BENCH", help="Look for what the two share.")
    ] = None,
    scenes: opt.Scenes = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="For the page; by default, BENCH.")
    ] = None,
    prune: Annotated[
        Path | None, Option(metavar="NEW_BENCH", help="Write a copy without the flagged items.")
    ] = None,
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
    _show(result)
    for written in (result.page, prune):
        if written:
            say(f"Wrote {written}")
    if not result.passed and not prune and any(part.prune for part in result.findings):
        say("Next: the same command with --prune NEW_BENCH, to leave out the flagged items")


def _show(audit: "Audit") -> None:
    from scenegauge.benchmark.pages import figure

    for part in audit.findings:
        say(f"{part.name.replace('_', ' ').capitalize()}: {part.verdict}")
        for data in part.tables[:1]:
            table(
                data.header,
                ([figure(cell, data.decimals) for cell in row] for row in data.rows[:ROWS_SHOWN]),
            )
        say()
