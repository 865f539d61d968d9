"""The fine-tuning experiment of docs/local-models.md, sized for a CPU. Give it a folder to work in; it resumes.

SmolVLM learns single-view questions from generated rooms, its twin learns them without the pictures, and both are
tested on the two real scans. The questions share frames, so each frame goes through the vision part once.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from measure import SAMPLES

import scenegauge
from scenegauge.benchmark.suite import open_benchmark
from scenegauge.pipeline.outcomes import scoring

MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
TASKS = [
    "camera_obj_abs_dist",
    "camera_obj_rel_dist_v3",
    *(f"obj_obj_relative_pos_{axis}" for axis in ("lr", "nf", "ud")),
]
ROOMS = 24
FRAMES_OF_A_ROOM = 8
TRAINING_QUESTIONS = 960
FRAMES_OF_A_SCAN = 110  # all that the samples have
LEAST_TEST_QUESTIONS = 500
FRAMES_OF_A_STRETCH = 11  # neighbouring frames are alike, so intervals resample stretches of the walks
# A model sees one question at a time, so questions that tell of each other may stay.
QUESTIONS = {"single_frame": True, "keep_apart": False, "candidates_per_scene": 2000}
TUNING = {"learning_rate": 5e-4, "batch_size": 8, "gradient_checkpointing": False}


def benchmarks(folder):
    scenegauge.synth("rooms", folder / "rooms", count=ROOMS, settings={"steps": 1, "video": False}, workers=1)
    common = {"tasks": TASKS, "settings": QUESTIONS, "workers": 1}
    size = {"total": TRAINING_QUESTIONS, "frames": FRAMES_OF_A_ROOM}
    taught = scenegauge.build("indoor", folder / "rooms", folder / "taught", split="train", **size, **common)
    scans = [SAMPLES / "scans" / name for name in ("scannet", "arkitscenes")]
    real = scenegauge.build("indoor", scans, folder / "real", per_scene=250, frames=FRAMES_OF_A_SCAN, **common)
    print("training", taught.counts, "test", real.counts, sep="\n", flush=True)
    if real.counts["items"] < LEAST_TEST_QUESTIONS:
        raise SystemExit(f"the real scans gave fewer than {LEAST_TEST_QUESTIONS} questions")


def scores(real, run, items):
    """Each item's, from 0 to 100."""
    with scoring(open_benchmark(real), [run]) as scored:
        by_id = {outcome.id: outcome.values["score"] for outcome in scored.outcomes()}
    return np.array([by_id[item["id"]] for item in items])


def mean_over_tasks(values, tasks, weights):
    return np.mean([np.average(values[tasks == task], weights=weights[tasks == task]) for task in set(tasks)])


def print_table(folder):
    items = [json.loads(line) for line in (folder / "real/items.jsonl").read_text().splitlines()]
    tasks = np.array([item["task"] for item in items])
    scenes = np.array([item["scene"] for item in items])
    stretches = [f"{item['scene']} {int(Path(item['media'][0]).stem) // FRAMES_OF_A_STRETCH}" for item in items]
    names, stretch_of = np.unique(stretches, return_inverse=True)
    # Weights and not counts, so that no draw leaves a task without questions.
    draws = np.random.default_rng(0).exponential(size=(2000, len(names)))[:, stretch_of]
    sighted, blind, prior = (
        scores(folder / "real", folder / f"run_{name}", items) for name in ("sighted", "blind", "prior")
    )
    parts = {"Mean of the tasks": tasks != ""} | {task: tasks == task for task in sorted(set(tasks))}
    parts |= {scene: scenes == scene for scene in sorted(set(scenes))}
    print("| | Questions | With pictures | Tuned blind | `baseline:prior` | Gain from pictures |")
    for name, rows in parts.items():
        means = [mean_over_tasks(each[rows], tasks[rows], np.ones(rows.sum())) for each in (sighted, blind, prior)]
        gains = [mean_over_tasks((sighted - blind)[rows], tasks[rows], weights[rows]) for weights in draws]
        low, high = np.percentile(gains, (2.5, 97.5))
        cells = " | ".join(f"{mean:.1f}" for mean in means)
        print(f"| {name} | {rows.sum()} | {cells} | {means[0] - means[1]:.1f} ({low:.1f} to {high:.1f}) |")


def main(folder):
    benchmarks(folder)
    for name, blind in (("sighted", False), ("blind", True)):
        trained = scenegauge.train(folder / "taught", MODEL, folder / name, blind=blind, settings=TUNING)
        scenegauge.run(folder / "real", folder / name, folder / f"run_{name}", blind=blind, settings={"max_tokens": 8})
        print(name, trained.counts, scenegauge.score(folder / "real", folder / f"run_{name}").statuses, flush=True)
    scenegauge.run(folder / "real", "baseline:prior", folder / "run_prior")
    print_table(folder)
    print(f"{time.process_time() / 60:.0f} CPU minutes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
