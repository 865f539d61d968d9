"""The published prompt, scorer and averaging, and how a run differs from the papers'."""

from collections.abc import Collection
from dataclasses import asdict

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.core.settings import Rules, as_recorded
from scenegauge.questions.chat_predictor import (
    SENSORS,
    AskSettings,
    ChatNotes,
    Decoding,
    ShownFrames,
)
from scenegauge.questions.marking import MarkingSettings, is_as_published
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import LETTERS, Question

MAX_TOKENS = 16
DIRECTION_LEVELS = (
    "object_rel_direction_easy",
    "object_rel_direction_medium",
    "object_rel_direction_hard",
)
_OPENING = "These are frames of a video."
_FOR_CHOICE = "Answer with the option's letter from the given choices directly."
PROMPT = Prompt(
    _OPENING, _OPENING, _FOR_CHOICE, "Please answer the question using a single word or phrase."
)
PROMPT_FOR_GPT_AND_GEMINI = Prompt(
    _OPENING, _OPENING, _FOR_CHOICE, "Do not response anything other than a single number!"
)
_VSI_SIZES = (5130, 2362)  # in full, and Debiased


def first_word(item: Question, reply: str) -> str | float | None:
    word = reply.split(" ")[0].rstrip(".").strip()
    if item.options:
        if word.upper() not in tuple(LETTERS[: len(item.options)]):
            return None
        return word.upper()
    try:
        return float(word)
    except ValueError:
        return None


def task_weights(tasks: Collection[str]) -> dict[str, float]:
    """Tasks count alike, and the direction levels that are present count as one task together."""
    levels = sum(task in DIRECTION_LEVELS for task in tasks)
    return {task: 1 / levels if task in DIRECTION_LEVELS else 1.0 for task in tasks}


RUN_SETTINGS: dict[Rules, AskSettings] = {
    "corrected": AskSettings(prompt_frame="corrected"),
    "published": AskSettings(prompt_frame="published", max_tokens=MAX_TOKENS),
}


def _run_differences(run: RunManifest) -> dict[str, str]:
    found = {}
    settings = as_recorded(AskSettings(), run.settings)
    notes = ChatNotes.of(run.notes)
    if run.prompt not in (asdict(PROMPT), asdict(PROMPT_FOR_GPT_AND_GEMINI)):
        found["prompt"] = "not the published prompt"
    most_frames = max(ShownFrames.of(run.frames).per_item, default=0)
    if settings.blind or settings.control or SENSORS.intersection(notes.model_inputs):
        found["frames"] = "the model was not given the frames alone and unchanged"
    elif most_frames not in (8, 16, 32) or settings.image_size:
        found["frames"] = "the papers show 8, 16 or 32 frames, at the model's own size"
    decoding = notes.decoding or Decoding(settings.temperature, settings.max_tokens)
    if decoding != Decoding(0, MAX_TOKENS):
        found["decoding"] = f"the papers decode greedily, with {MAX_TOKENS} new tokens"
    return found


def differences(benchmark: Benchmark, job: ScoreJob[MarkingSettings]) -> dict[str, str]:
    found = {}
    if benchmark.manifest.imported is None:
        found["items"] = "these questions were built here, and are not the published ones"
    elif benchmark.manifest.imported == "VSI-Bench" and len(benchmark) not in _VSI_SIZES:
        found["items"] = (
            f"{len(benchmark):,} questions, where VSI-Bench has 5,130 and its Debiased subset 2,362"
        )
    if job.run is None:
        found["prompt"] = (
            "a bare file of predictions does not record its prompt, frames or decoding"
        )
    elif job.run.prompt is not None:
        found |= _run_differences(job.run)
    if not is_as_published(job.settings):
        found["scorer"] = (
            "replies are read in full and thresholds are exact; --rules published gives the papers' scorer"
        )
    return found
