"""Commands that run, score, compare and train models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import exit_for, print_json, say, show_comparison, show_demo, show_report, show_result

Model = Annotated[str, Option(metavar="MODEL", help=opt.MODEL_HELP)]
Limit = Annotated[int | None, Option(help="Only this many items, spread over the tasks.")]
Frames = Annotated[int | None, Option(help="Most frames shown for one item.")]
ImageSize = Annotated[int | None, Option(metavar="PIXELS", help="Shrink images to this longest side.")]
Device = Annotated[str | None, Option(help="For local models: auto, cpu, cuda, ...")]
BatchSize = Annotated[int | None, Option(help="Items that a local model takes at once.")]
TrustCode = Annotated[bool, Option("--trust-remote-code", help="Let an hf: model run its own code.")]


def demo(
    suite: Annotated[str, Argument(help="Any suite.")] = "indoor",
    output: opt.Output = Path("demo"),
    model: Annotated[str | None, Option(metavar="MODEL", help="Run this beside the baselines.")] = None,
    count: Annotated[int | None, Option(help="How many scenes.")] = None,
    limit: Limit = None,
    base_url: opt.BaseUrl = None,
    seed: opt.Seed = 0,
    rules: opt.Rules = "corrected",
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Generate scenes, build, run, score and report; no download."""
    from scenegauge.pipeline.common import command_line

    result = scenegauge.demo(
        suite,
        output,
        model=model,
        count=count,
        limit=limit,
        seed=seed,
        base_url=base_url,
        rules=rules,
        settings=opt.changes(sets),
        workers=workers,
        overwrite=overwrite,
    )
    if as_json:
        print_json(result)
    else:
        show_demo(result)
        say(f"\nWrote {result.report}")
        say(f"Next: open that page, or {command_line('run', result.benchmark, '--model', 'MODEL', '-o', 'run')}")
    exit_for(result.failures)


def run(
    benchmark: opt.Bench,
    model: Model,
    output: Annotated[Path | None, Option("--output", "-o", help="The run's folder; give it again to resume.")] = None,
    split: opt.Split = None,
    tasks: Annotated[list[str] | None, Option(metavar="a,b", help="Only these tasks.")] = None,
    limit: Limit = None,
    base_url: opt.BaseUrl = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count requests and images, and send nothing.")] = False,
    frames: Frames = None,
    image_size: ImageSize = None,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="Your own prompt template.")] = None,
    temperature: Annotated[float | None, Option(help="By default 0: greedy decoding.")] = None,
    max_tokens: Annotated[int | None, Option(help="The budget of one reply.")] = None,
    blind: Annotated[bool, Option("--blind", help="Send the text alone.")] = False,
    control: Annotated[
        str | None,
        Option(help="single-frame, shuffled-frames, other-scene, rotated-options, mirrored or boxes-as-text."),
    ] = None,
    concurrency: Annotated[int | None, Option(help="Requests in flight.  [default: 8]")] = None,
    retries: Annotated[int | None, Option(help="Further tries of one request.  [default: 5]")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Of one reply.  [default: 600]")] = None,
    api_key_env: Annotated[str | None, Option(metavar="NAME", help="[default: OPENAI_API_KEY]")] = None,
    device: Device = None,
    batch_size: BatchSize = None,
    adapter: Annotated[str | None, Option(help="A peft adapter for an hf: model.")] = None,
    trust_remote_code: TrustCode = False,
    media: opt.Media = None,
    seed: opt.Seed = 0,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    keep_answers: Annotated[
        bool, Option("--keep-answers", help="Go on although the model has changed; the report says so.")
    ] = False,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Put a benchmark's items to a model."""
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


def score(
    benchmark: opt.Bench,
    predictions: Annotated[list[Path], Argument(metavar="PREDICTIONS...", help="A run, or submission files.")],
    output: Annotated[Path | None, Option("--output", "-o", help="For the report; by default, the run.")] = None,
    split: opt.Split = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Score predictions and write a report."""
    from scenegauge.pipeline.common import command_line
    from scenegauge.pipeline.score import report_folder

    report = scenegauge.score(
        benchmark,
        predictions,
        output=output,
        split=split,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
    )
    if as_json:
        print_json(report)
        return
    show_report(report)
    folder = report_folder(predictions, output)
    if folder is None:
        say("Next: add -o DIR to write report.json and report.html")
    else:
        say(f"Wrote {folder / 'report.json'} and {folder / 'report.html'}")
        say(f"Next: open that page{'' if output else ', or ' + command_line('view', folder)}")


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN RUN...", help="Each is compared with the first.")],
    benchmark: opt.MovedBench = None,
    rules: opt.InheritedRules = None,
    as_json: opt.Json = False,
) -> None:
    """Paired differences between runs, with intervals."""
    comparison = scenegauge.compare(runs, benchmark=benchmark, rules=rules)
    if as_json:
        print_json(comparison)
    else:
        show_comparison(comparison)


def train(
    benchmark: opt.Bench,
    model: Model,
    output: opt.Output,
    steps: Annotated[int | None, Option(help="Optimiser steps.")] = None,
    epochs: Annotated[int | None, Option(help="Passes over the training items.")] = None,
    learning_rate: Annotated[float | None, Option()] = None,
    batch_size: BatchSize = None,
    frames: Frames = None,
    image_size: ImageSize = None,
    device: Device = None,
    trust_remote_code: TrustCode = False,
    media: opt.Media = None,
    seed: opt.Seed = 0,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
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
        device=device,
        trust_remote_code=trust_remote_code,
        seed=seed,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        overwrite=overwrite,
    )
    show_result(result, as_json)
