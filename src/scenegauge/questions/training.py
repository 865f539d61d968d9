"""`train` for question suites."""

from collections.abc import Callable

import numpy as np

from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.settings import Rules, resolve
from scenegauge.models.tuning import TuningSettings, fine_tune
from scenegauge.questions.frame_subsets import FrameCheck, FrameFilter, FrameNotes, no_frame_check
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import QuestionBenchmark, Target


def train_on_questions(
    benchmark: QuestionBenchmark,
    job: TrainJob,
    prompt_for: Callable[[Rules], Prompt],
    target: Target,
    check: FrameCheck = no_frame_check,
) -> Trained:
    """Tune on the `train` split, each item shown exactly as `run` would show it, unless it then fails."""
    if job.model.kind != "hf":
        raise ScenegaugeError(f"only an hf: model can be fine-tuned on questions, not {job.model}")
    if "train" not in benchmark.index.split.names:
        raise InputError(
            benchmark.folder, "has no train split; build it with --split test=0.2, or --split train"
        )
    settings = resolve(TuningSettings(prompt_frame=job.rules), job.changes)
    prompt = prompt_for(settings.prompt_frame).with_template(settings.prompt_file)
    frames = ItemFrames(benchmark, settings.frames, settings.image_size)
    holding = FrameFilter(benchmark, frames, check)
    rows = []
    for item, answer in benchmark.pairs("train"):
        if holding.keeps(item, answer):
            frames.positions(item)
            rows.append(benchmark.index.row_of[item.id])
    rows.sort()
    left_out = FrameNotes(fewer_frames=holding.tally())

    def example(number: int) -> tuple[ChatRequest, str]:
        (item,) = benchmark.items_at([rows[number]])
        (answer,) = benchmark.answers_at([rows[number]])
        images = frames.of(item)
        return ChatRequest(prompt.text(item, len(images)), images), target(item, answer)

    notes = fine_tune(job.model.name, example, len(rows), job.output, settings, job.seed)
    scenes = list(benchmark.index.scene.counts(np.array(rows)))
    return Trained(settings, scenes, notes.as_json() | left_out.as_json())
