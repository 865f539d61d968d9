"""The fine-tuning experiment of docs/models.md, sized for a CPU. Give it a folder to work in; it resumes."""

import sys
from pathlib import Path

import scenegauge

MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
TASKS = "obj_obj_relative_pos_lr,camera_obj_abs_dist"


def main(folder):
    scenegauge.synth("rooms", folder / "rooms", count=20, settings={"steps": 1, "video": False}, workers=1)
    bench = folder / "bench"
    options = {"per_scene": 3, "split": {"test": 0.4}, "settings": {"single_frame": True}, "workers": 1}
    scenegauge.build("indoor", folder / "rooms", bench, tasks=TASKS, **options)
    print(scenegauge.train(bench, MODEL, folder / "tuned", settings={"learning_rate": 5e-4}).counts)
    for name, model in (("before", MODEL), ("after", folder / "tuned")):
        scenegauge.run(bench, model, folder / name, settings={"max_tokens": 8})
        report = scenegauge.score(bench, folder / name)
        print(name, report.statuses, report.metrics, report.groups, "blind", report.blind.metrics, report.blind.groups)
    print("after minus before", scenegauge.compare([folder / "before", folder / "after"]).runs[1].difference)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
