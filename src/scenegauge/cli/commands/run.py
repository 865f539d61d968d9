"""`scenegauge run`."""

from pathlib import Path
from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


def run(
    benchmark: Annotated[
        list[Path],
        Argument(metavar="BENCH...", help="Folders that `build` or `import` wrote."),
    ],
    model: opt.Model,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="The folder of the run, or runs; give it again to resume.",
        ),
    ] = None,
    split: opt.Split = None,
    tasks: Annotated[list[str] | None, Option(metavar="a,b", help="Only these tasks.")] = None,
    limit: opt.Limit = None,
    base_url: opt.BaseUrl = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count requests and images, and send nothing.")
    ] = False,
    frames: opt.Frames = None,
    image_size: opt.ImageSize = None,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="Your own prompt template.")] = None,
    temperature: Annotated[float | None, Option(help="0 is greedy decoding.  [default: 0]")] = None,
    max_tokens: Annotated[int | None, Option(help="The budget of one reply.")] = None,
    blind: Annotated[bool, Option("--blind", help="Send the text alone.")] = False,
    control: Annotated[
        str | None,
        Option(
            help="single-frame, shuffled-frames, other-scene, rotated-options, circular, mirrored or boxes-as-text."
        ),
    ] = None,
    concurrency: Annotated[int | None, Option(help="Requests in flight.  [default: 8]")] = None,
    retries: Annotated[
        int | None, Option(help="Further tries of one request.  [default: 5]")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Of one reply.  [default: 600]")
    ] = None,
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="[default: OPENAI_API_KEY]")
    ] = None,
    device: opt.Device = None,
    batch_size: opt.BatchSize = None,
    adapter: Annotated[str | None, Option(help="A peft adapter for an hf: model.")] = None,
    trust_remote_code: opt.TrustCode = False,
    media: opt.Media = None,
    seed: opt.Seed = 0,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    keep_answers: Annotated[
        bool,
        Option("--keep-answers", help="Go on although the model has changed; the report says so."),
    ] = False,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Put the items of one or several benchmarks to a model."""
    result = scenegauge.run(
        benchmark,
        model,
        output,
        split=split,
        tasks=tasks,
        limit=limit,
        base_url=base_url,
        media=media,
        seed=seed,
        dry_run=dry_run,
        frames=frames,
        image_size=image_size,
        prompt=prompt,
        temperature=temperature,
        max_tokens=max_tokens,
        blind=blind,
        control=control,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        api_key_env=api_key_env,
        device=device,
        batch_size=batch_size,
        adapter=adapter,
        trust_remote_code=trust_remote_code,
        keep_answers=keep_answers,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    show_result(result, as_json)
