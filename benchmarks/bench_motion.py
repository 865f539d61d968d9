"""Motion: accuracy, and time and memory at a million windows."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import SAMPLES, Figure, command_usage, python_usage, show, show_for_guide

import scenegauge
from scenegauge.benchmark.report import Report

DATA = SAMPLES / "motion"
# For each choice of inputs, by how many percent ADE must be under that of constant velocity.
GOALS = {
    "thor_magni": ("THÖR-MAGNI", {"motion": 18, "position": 35, "auto": 35}),
    "eth_ucy": ("ETH/UCY", {"auto": 0}),
}

# The least that gives the two figures: no check, no floor, no groups and no report.
PLAIN_SCORER = """
import json, sys
from itertools import chain, islice
import msgspec, numpy as np
def points(lines, field, decoder):
    paths = [getattr(record, field) for record in decoder.decode_lines(b"".join(lines))]
    return np.fromiter(chain.from_iterable(chain.from_iterable(paths)), float).reshape(len(paths), -1, 2)
of_answers, of_paths = (
    msgspec.json.Decoder(msgspec.defstruct("Line", [(field, list[tuple[float, float]])], gc=False))
    for field in ("answer", "path")
)
with open(sys.argv[1], "rb") as answers, open(sys.argv[2], "rb") as predictions:
    parts = []
    while lines := list(islice(answers, 128)):
        truth, paths = points(lines, "answer", of_answers), points(islice(predictions, 128), "path", of_paths)
        errors = np.linalg.norm(paths - truth, axis=2)
        parts.append(np.c_[errors.mean(axis=1), errors[:, -1]])
open(sys.argv[3], "w").write(json.dumps(np.concatenate(parts).mean(axis=0).tolist()))
"""


def million(scratch: Path, people: int = 2000, windows_each: int = 500) -> Iterator[Figure]:
    rng, steps = np.random.default_rng(0), windows_each + 19
    xy = rng.normal(0, 0.02, (people, steps, 2)).cumsum(axis=1).cumsum(axis=1).reshape(-1, 2).round(3)
    columns = {"time": np.tile(np.arange(steps) * 4 / 10, people), "person": np.repeat(np.arange(people), steps)}
    pd.DataFrame({**columns, "x": xy[:, 0], "y": xy[:, 1]}).to_csv(scratch / "crowd.csv", index=False)
    bench, run = scratch / "crowd", scratch / "crowd-run"
    commands = {
        "build": ["motion", scratch / "crowd.csv", "-o", bench, "--set", "stride=1"],
        "run": [bench, "--model", "baseline:cvm", "-o", run],
        "score": [bench, run],
    }
    used = {name: command_usage(name, *rest) for name, rest in commands.items()}
    peak_mb = max(usage.peak_mb for usage in used.values())
    yield Figure(
        f"`build`, `run` of `baseline:cvm` and `score`: {people * windows_each:,} windows of random walks",
        ", ".join(f"{name} {usage.peak_mb:.0f} MB in {usage.cpu_s:.0f} s" for name, usage in used.items()),
        "none",
        f"{peak_mb:.0f} MB",
        "under 1 GB",
        peak_mb < 1000,
    )
    files = bench / "answers.jsonl", run / "predictions.jsonl", scratch / "plain.json"
    plain = python_usage(["-c", PLAIN_SCORER, *files])
    metrics = json.loads((run / "report.json").read_text())["metrics"]
    assert np.allclose([metrics["ade"]["value"], metrics["fde"]["value"]], json.loads(files[2].read_text()))
    ours = used["score"]
    yield Figure(
        f"`score` of those {people * windows_each:,} windows, with its checks, floor and report",
        f"{ours.cpu_s:.0f} s, {ours.peak_mb:.0f} MB",
        f"msgspec and NumPy, for ADE and FDE alone: {plain.cpu_s:.0f} s, {plain.peak_mb:.0f} MB",
        f"{plain.cpu_s / ours.cpu_s:.2f}x",
        "under 30 s, at most 394 MB",
        ours.cpu_s < 30 and ours.peak_mb <= 394,
    )


def _scored(bench: Path, model: object, run: Path) -> Report:
    scenegauge.run(bench, model, run, workers=1)
    return scenegauge.score(bench, run, workers=1)


def _errors(metrics: dict) -> str:
    return f"{metrics['ade'].value:.4f} / {metrics['fde'].value:.4f}"


def accuracy(scratch: Path) -> Iterator[Figure]:
    training_s = []
    for data, (name, goals) in GOALS.items():
        bench = scratch / data
        scenegauge.build("motion", DATA / data, bench, workers=1)
        cvm = _scored(bench, "baseline:cvm", scratch / f"{data}-cvm")
        for inputs, least in goals.items():
            model = scratch / f"{data}-{inputs}"
            train = "train", bench, "--model", "heading", "-o", model, "--set", f"inputs={inputs}"
            training_s.append(python_usage(["-m", "scenegauge", *train]).cpu_s)
            ours = _scored(bench, model, scratch / f"{model.name}-run")
            gain = 100 * (1 - ours.metrics["ade"].value / cvm.metrics["ade"].value)
            yield Figure(
                f"`heading` on {name}, leaving one out, with `inputs={inputs}`: ADE / FDE",
                _errors(ours.metrics),
                f"`cvm`: {_errors(cvm.metrics)}",
                f"ADE {gain:.1f}% lower",
                f"{least}% lower" if least else "no higher",
                gain >= least,
                quality=True,
            )
            if data == "eth_ucy":
                rows = [[group, _errors(cvm.groups[group]), _errors(each)] for group, each in ours.groups.items()]
                show_for_guide("docs/motion.md", [["Scene", "cvm", "heading"], *rows])
    times = f"{min(training_s):.0f} to {max(training_s):.0f} s"
    yield Figure("`train --model heading` on all folds of the THÖR-MAGNI sample, or of ETH/UCY", times, "none", times)


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        for measured in (accuracy, million):
            yield from measured(Path(scratch))


if __name__ == "__main__":
    show(figures())
