"""100,000 questions on a few views, with their images, from 100 generated rooms."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from measure import Figure, command_usage, cpu_seconds, show

import scenegauge

ROOMS = 100
QUESTIONS = 100_000
_SAMPLED = 2000


def plain_images(bench, scenes, folder):
    """What any generator does for each question at the least: read its frames, draw its marks, write them."""
    recordings = json.loads((scenes / "frame_metadata.json").read_text())
    files = {
        (scene, frame["frame_id"]): str(scenes / frame["file_path_color"])
        for scene, recording in recordings.items()
        for frame in recording["frames"]
    }
    with (bench / "answers.jsonl").open() as stream:
        answers = [json.loads(line) for row, line in enumerate(stream) if row % (QUESTIONS // _SAMPLED) == 0]

    def write():
        for row, answer in enumerate(answers):
            evidence = answer["evidence"]
            for view in {mark["view"] for mark in evidence.get("marks", ())}:
                image = cv2.imread(files[answer["id"].partition(":")[0], evidence["frames"][view]])
                for point in evidence["points"]:
                    cv2.circle(image, point, 9, (0, 0, 255), 2)
                cv2.imwrite(str(folder / f"{row}-{view}.jpg"), image)

    return len(answers) / cpu_seconds(write, 1)


def figures():
    with TemporaryDirectory() as name:
        folder = Path(name)
        scenes, bench = folder / "scenes", folder / "bench"
        scenegauge.synth("rooms", folder / "rooms", count=ROOMS, settings={"steps": 1, "video": False}, workers=1)
        scenegauge.ingest(folder / "rooms", scenes, settings={"video": False}, workers=1)
        options = ["--tasks", "views", "--total", QUESTIONS, "--split", "train"]
        use = command_usage("build", "indoor", scenes, "-o", bench, *options)
        count = len(scenegauge.open_benchmark(bench))
        plain_rate = plain_images(bench, scenes, folder)
    rate = count / use.cpu_s
    yield Figure(
        f"`build` training data: {count:,} balanced questions on views, with their images, from {ROOMS} ingested rooms",
        f"{use.cpu_s:.0f} s, {use.peak_mb:.0f} MB",
        f"none; OpenCV writes just the marked images, on a sample of {_SAMPLED:,}, at"
        f" {plain_rate:.0f} questions a second",
        f"{rate:.0f} a second",
        f"{QUESTIONS:,} questions, 100 a second, under 1 GB",
        count == QUESTIONS and rate >= 100 and use.peak_mb < 1000,
        headline=True,
    )


if __name__ == "__main__":
    show(figures())
