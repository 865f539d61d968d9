"""SmolVLM in float32, run and tuned by scenegauge and by a plain transformers loop. Whole processes are timed."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Figure, python_usage, show

import scenegauge

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PLAIN = Path(__file__).with_name("plain_vlm.py")
QUESTIONS = 18  # VSI-Bench's average for a scene
TUNED = 8  # whole steps of four
SCENES = 5
TASKS = "object_size_estimation,object_abs_distance,object_rel_distance,object_rel_direction_medium,object_counting"


def benchmark(folder, scenes, frames, total, **options):
    rooms = folder / f"rooms-{scenes}"
    scenegauge.synth("rooms", rooms, count=scenes, seed=3, settings={"steps": 1, "video": False}, workers=1)
    bench = folder / f"bench-{scenes}-{frames}-{total}"
    options |= {"rules": "published", "settings": {"frames": frames}, "workers": 1}
    built = scenegauge.build("indoor", rooms, bench, tasks=TASKS, total=total, **options)
    assert built.counts["items"] == total
    return bench


def ours(command, bench, *more):
    return python_usage(["-m", "scenegauge", command, bench, "--model", f"hf:{MODEL}", "-o", f"{bench}-out", *more])


def peer(work, bench, count):
    """Its usage, and what it returns."""
    result = bench.with_name("plain.json")
    return python_usage([PLAIN, work, MODEL, bench, count, result]), json.loads(result.read_text())


def answering(folder):
    bench = benchmark(folder, 1, 8, QUESTIONS)
    shared = ours("run", bench)
    plain, plain_replies = peer("answer", bench, QUESTIONS)
    _, afresh_s = peer("answer-afresh", bench, 1)
    stored = map(json.loads, Path(f"{bench}-out/predictions.jsonl").read_text().splitlines())
    assert plain_replies == [[each["response"], each["input_tokens"], each["output_tokens"]] for each in stored]
    ratio = plain.cpu_s / shared.cpu_s
    yield Figure(
        f"`run` SmolVLM-256M on {QUESTIONS} questions about the same 8 frames",
        f"{shared.cpu_s:.0f} s",
        f"a transformers loop that encodes the frames once, with the same replies: {plain.cpu_s:.0f} s"
        f" (one that does so for each question takes {afresh_s:.0f} s for the first alone)",
        f"{ratio:.1f}x",
        "10x",
        ratio >= 10,
        headline=True,
    )

    many = ours("run", benchmark(folder, SCENES, 8, SCENES * QUESTIONS))
    growth = many.peak_mb / shared.peak_mb
    what = f"Peak memory of `run` with SmolVLM-256M on {SCENES} scenes, each with {QUESTIONS} questions on 8 frames"
    baseline = f"one scene: {shared.peak_mb:.0f} MB"
    yield Figure(what, f"{many.peak_mb:.0f} MB", baseline, f"{growth:.2f}x", "at most 1.05x", growth <= 1.05)


def tuning(folder):
    bench = benchmark(folder, 1, 8, TUNED, split={"train": 1})
    shared = ours("train", bench)
    plain, _ = peer("tune", bench, TUNED)
    ratio = plain.cpu_s / shared.cpu_s
    yield Figure(
        f"`train` SmolVLM-256M for one epoch on {TUNED} questions about the same 8 frames",
        f"{shared.cpu_s:.0f} s, {shared.peak_mb:.0f} MB",
        f"a peft loop that encodes the frames once: {plain.cpu_s:.0f} s, {plain.peak_mb:.0f} MB",
        f"{ratio:.1f}x",
        "3x",
        ratio >= 3,
    )

    bench = benchmark(folder, 1, 32, 4, split={"train": 1})
    estimate = scenegauge.train(bench, f"hf:{MODEL}", dry_run=True).counts["memory_gb"] * 1024
    shared = ours("train", bench)
    plain, _ = peer("tune", bench, 1)
    share = shared.peak_mb / plain.peak_mb
    yield Figure(
        "Peak memory of a step of tuning SmolVLM-256M on 4 questions of 32 frames",
        f"{shared.peak_mb:.0f} MB (`--dry-run`: {estimate:.0f} MB)",
        f"that loop on one of them: {plain.peak_mb:.0f} MB",
        f"{share:.0%}",
        "under 50%",
        share < 0.5,
    )


def figures():
    with TemporaryDirectory() as name:
        yield from answering(Path(name))
        yield from tuning(Path(name))


if __name__ == "__main__":
    show(figures())
