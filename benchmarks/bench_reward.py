"""Rewarding short completions, each for another question, in a process that has seen none of them."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Figure, show

import scenegauge
from scenegauge.formats.media.images import write_image

COUNT = 10_000
COLOURS = ("red", "dark green", "blue", "light grey", "brown")
# How models in training reply: tuned to the form, or not yet.
FORMS = (
    *("{}", " {}.", "{}", "Answer: {}", "<answer>{}</answer>", "The answer is {}.", "\\boxed{{{}}}"),
    "<think>The sofa is 1.2 m to the left, and the lamp 0.4 m behind it.</think>\n<answer>{}</answer>",
    "From the images, I would say {}.",
    "I cannot tell from these images.",
)
# One batch of 64 at a time. Loading the kinds of answer is timed with the first.
TIMED = """
import json, sys, time
completions, truths = json.load(open(sys.argv[1]))
start = time.process_time()
from scenegauge import reward
loaded = time.process_time()
earned = [each for at in range(0, len(truths), 64) for each in reward(completions[at : at + 64], truths[at : at + 64])]
print(loaded - start, time.process_time() - loaded, sum(earned) / len(earned))
"""


def benchmarks(folder):
    quick = {"workers": 1, "settings": {"balance": False}}
    scenegauge.synth("rooms", folder / "rooms", count=12, settings={"steps": 1, "video": False}, workers=1)
    scenegauge.build("indoor", folder / "rooms", folder / "walks", per_scene=50, **quick)
    scenegauge.build("indoor", folder / "rooms", folder / "views", tasks="views", per_scene=25, **quick)
    scenegauge.synth("streets", folder / "streets", count=2, settings={"steps": 31}, workers=1)
    scenegauge.build("driving", folder / "streets", folder / "driving", per_scene=25, **quick)
    write_image(folder / "set/a.png", np.zeros((8, 8, 3), np.uint8))
    rows = [{"question": f"What colour is object {n}?", "answer": COLOURS[n % 5], "image": "a.png"} for n in range(500)]
    (folder / "set/questions.json").write_text(json.dumps(rows))
    scenegauge.import_benchmark(folder / "set/questions.json", folder / "words")
    return [folder / name for name in ("walks", "views", "driving", "words")]


def exported(bench):
    output = bench.with_suffix(".swift")
    scenegauge.export(bench, "swift", output)
    return [json.loads(line) for line in (output / "test.jsonl").read_text().splitlines()]


def completion(row, of_task, rng):
    """The answer to some question of its task; half of the choices come with their option's text."""
    answer = of_task[rng.integers(len(of_task))]["messages"][1]["content"]
    listed = [line for line in row["messages"][0]["content"].splitlines() if line.startswith(f"{answer}. ")]
    if listed and rng.random() < 0.5:
        answer = listed[0]
    return [{"role": "assistant", "content": FORMS[rng.integers(len(FORMS))].format(answer)}]


def write_cases(folder):
    rng = np.random.default_rng(0)
    every = [row for bench in benchmarks(folder) for row in exported(bench)]
    rows = [every[number] for number in rng.choice(len(every), COUNT, replace=False)]
    by_task = {}
    for row in rows:
        by_task.setdefault(row["task"], []).append(row)
    completions = [completion(row, by_task[row["task"]], rng) for row in rows]
    (folder / "cases.json").write_text(json.dumps([completions, [row["solution"] for row in rows]]))
    return folder / "cases.json"


def figures():
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-c", TIMED, write_cases(Path(scratch))]
        runs = [subprocess.check_output(command, text=True).split() for _ in range(3)]
    load_s, reward_s, mean = min((tuple(map(float, run)) for run in runs), key=lambda run: run[0] + run[1])
    rate = COUNT / (load_s + reward_s)
    what = f"`reward` of {COUNT:,} short completions in ten forms, each of another question: five kinds, three suites"
    ours = f"{load_s:.2f} s to import + {reward_s:.2f} s; mean reward {mean:.2f}"
    yield Figure(what, ours, "none", f"{rate:,.0f} a second", "10,000", rate >= 10_000)


if __name__ == "__main__":
    show(figures())
