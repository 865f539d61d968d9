"""`scenegauge import`."""

from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


def import_benchmark(
    path: Annotated[
        str,
        Argument(
            metavar="FILE_OR_FOLDER", help="A set of questions, or its OWNER/NAME on the hub."
        ),
    ],
    output: opt.Output,
    more_scenes: opt.MoreScenes = None,
    media: opt.Media = None,
    scenes: opt.Scenes = None,
    subset: Annotated[
        str | None,
        Option(metavar="NAME", help="Such as VSI-Bench's `debiased`, or ReVSI's `32_frame`."),
    ] = None,
    layout: Annotated[
        str | None,
        Option(metavar="NAME_OR_FILE.toml", help="By default, it is told from the content."),
    ] = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    rules: opt.Rules = "corrected",
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Read a published benchmark, changing no question or answer."""
    paths = opt.scene_paths(scenes, more_scenes)
    result = scenegauge.import_benchmark(
        path,
        output,
        media=media,
        scenes=paths,
        subset=subset,
        layout=layout,
        config=config,
        settings=opt.changes(sets),
        rules=rules,
        overwrite=overwrite,
    )
    show_result(result, as_json)
