"""`scenegauge import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import show_result


def import_benchmark(
    path: Annotated[
        Path, Argument(metavar="FILE_OR_FOLDER", help="VSI-Bench, VSTI-Bench or MetaVQA.")
    ],
    output: opt.Output,
    more_scenes: opt.MoreScenes = None,
    media: opt.Media = None,
    scenes: opt.Scenes = None,
    subset: Annotated[
        str | None, Option(metavar="NAME", help="Such as VSI-Bench's `debiased`.")
    ] = None,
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
