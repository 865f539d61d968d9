"""Motion: accuracy, and time and memory at a million windows."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import SAMPLES, Figure, python_usage, show

import scenegauge

DATA = SAMPLES / "motion"


# The least that gives the two figures: no check, no floor, no groups and no report.
PLAIN_SCORER = """
import json, sys
from itertools import islice
import numpy as np
with open(sys.argv[1]) as answers, open(sys.argv[2]) as predictions:
    parts = []
    while truth := [json.loads(line)["answer"] for line in islice(answers, 128)]:
        paths = [json.loads(line)["path"] for line in islice(predictions, 128)]
        errors = np.linalg.norm(np.subtract(paths, truth), axis=2)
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
    used = {name: python_usage(["-m", "scenegauge", name, *rest, "--workers", 1]) for name, rest in commands.items()}
    peak_mb = max(usage.peak_mb for usage in used.values())
    yield Figure(
        f"Motion: {people * windows_each:,} windows through the command line",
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
        f"Motion: `score` of {people * windows_each:,} windows, with its checks, floor and report",
        f"{ours.cpu_s:.0f} s, {ours.peak_mb:.0f} MB",
        f"`json` and NumPy, for ADE and FDE alone: {plain.cpu_s:.0f} s, {plain.peak_mb:.0f} MB",
        f"{ours.cpu_s:.0f} s",
        "under 30 s, at most 394 MB",
        ours.cpu_s < 30 and ours.peak_mb <= 394,
    )


def accuracy(scratch: Path) -> Iterator[Figure]:
    goals = [("thor_magni", "motion", 18), ("thor_magni", "position", 35), ("thor_magni", "auto", 35)]
    for data, inputs, least in [*goals, ("eth_ucy", "auto", 0)]:
        bench, model = scratch / data, scratch / f"{data}-{inputs}"
        scenegauge.build("motion", DATA / data, bench, workers=1)
        start = time.process_time()
        scenegauge.train(bench, "heading", model, settings={"inputs": inputs})
        training_s, found = time.process_time() - start, {}
        for name, spec in (("ours", model), ("cvm", "baseline:cvm")):
            scenegauge.run(bench, spec, f"{model}-{name}")
            metrics = scenegauge.score(bench, f"{model}-{name}").metrics
            found[name] = metrics["ade"].value, metrics["fde"].value
        gain = 100 * (1 - found["ours"][0] / found["cvm"][0])
        yield Figure(
            f"Motion: ADE / FDE on {data}, leaving one out, inputs {inputs}",
            "{:.4f} / {:.4f}".format(*found["ours"]) + f", trained in {training_s:.0f} s",
            "CVM: {:.4f} / {:.4f}".format(*found["cvm"]),
            f"ADE {gain:.1f}% lower",
            f"{least}% lower" if least else "no higher",
            gain >= least,
        )


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        for measured in (accuracy, million):
            yield from measured(Path(scratch))


if __name__ == "__main__":
    show(figures())
