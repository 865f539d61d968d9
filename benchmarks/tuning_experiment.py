"""The fine-tuning experiment of docs/local-models.md, sized for a CPU. Give it a folder to work in; it resumes.

SmolVLM learns single-view questions from generated rooms, its twin learns them without the pictures, and both are
tested on the two real scans. The questions share frames, so each frame goes through the vision part once.
"""

import sys
import time
from pathlib import Path

from measure import SAMPLES

import scenegauge

MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
TASKS = "camera_obj_abs_dist,camera_obj_rel_dist_v3,obj_obj_relative_pos_lr,obj_obj_relative_pos_nf"
ROOMS = 24
FRAMES_OF_A_ROOM = 8
TRAINING_QUESTIONS = 960
LEAST_TEST_QUESTIONS = 500
# A model sees one question at a time, so questions that tell of each other may stay.
QUESTIONS = {"single_frame": True, "keep_apart": False, "candidates_per_scene": 2000}
TUNING = {"learning_rate": 5e-4, "batch_size": 8, "gradient_checkpointing": False}


def benchmarks(folder):
    scenegauge.synth("rooms", folder / "rooms", count=ROOMS, settings={"steps": 1, "video": False}, workers=1)
    common = {"tasks": TASKS, "settings": QUESTIONS, "workers": 1}
    size = {"total": TRAINING_QUESTIONS, "frames": FRAMES_OF_A_ROOM}
    taught = scenegauge.build("indoor", folder / "rooms", folder / "taught", split="train", **size, **common)
    scans = [SAMPLES / "scans" / name for name in ("scannet", "arkitscenes")]
    real = scenegauge.build("indoor", scans, folder / "real", per_scene=150, frames=48, **common)
    print("training", taught.counts, "test", real.counts, sep="\n", flush=True)
    if real.counts["items"] < LEAST_TEST_QUESTIONS:
        raise SystemExit(f"the real scans gave fewer than {LEAST_TEST_QUESTIONS} questions")


def show(name, report):
    tasks = {task: round(each["score"].value, 1) for task, each in report.groups.items()}
    print(name, f"{report.metrics['score'].value:.1f}", tasks, report.statuses, flush=True)


def main(folder):
    benchmarks(folder)
    for name, blind in (("sighted", False), ("blind", True)):
        trained = scenegauge.train(folder / "taught", MODEL, folder / name, blind=blind, settings=TUNING)
        print(name, trained.counts, flush=True)
    runs = (("sighted", folder / "sighted", False), ("blind", folder / "blind", True), ("untuned", MODEL, False))
    for name, model, blind in runs:
        scenegauge.run(folder / "real", model, folder / f"run_{name}", blind=blind, settings={"max_tokens": 8})
        show(name, scenegauge.score(folder / "real", folder / f"run_{name}"))
    print(f"{time.process_time() / 60:.0f} CPU minutes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
