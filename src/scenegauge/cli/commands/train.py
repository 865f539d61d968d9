"""`scenegauge train`."""

from pathlib import Path
from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Option
from scenegauge.cli.printing import show_result


def train(
    benchmark: opt.Bench,
    model: Annotated[
        str,
        Option(
            metavar="MODEL",
            help="hf:NAME_OR_FOLDER to fine-tune, or one of the suite's own, such as social or lsm.",
        ),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model's folder; give it again to resume.")
    ] = None,
    steps: Annotated[int | None, Option(help="Optimiser steps.")] = None,
    epochs: Annotated[int | None, Option(help="Passes over the training items.")] = None,
    learning_rate: Annotated[float | None, Option(help="By default, the model's own.")] = None,
    batch_size: Annotated[int | None, Option(help="Items in one optimiser step.")] = None,
    frames: opt.Frames = None,
    image_size: opt.ImageSize = None,
    blind: Annotated[
        bool, Option("--blind", help="Teach from the text alone, as a control.")
    ] = False,
    device: opt.Device = None,
    trust_remote_code: opt.TrustCode = False,
    media: opt.Media = None,
    seed: opt.Seed = 0,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the memory of fine-tuning, and train nothing.")
    ] = False,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Train or fine-tune a model on a benchmark's training items."""
    result = scenegauge.train(
        benchmark,
        model,
        output,
        steps=steps,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        frames=frames,
        image_size=image_size,
        blind=blind,
        device=device,
        trust_remote_code=trust_remote_code,
        seed=seed,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        dry_run=dry_run,
        overwrite=overwrite,
    )
    show_result(result, as_json)
