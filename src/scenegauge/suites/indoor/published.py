"""The published prompt, scorer and averaging, and how a run differs from the papers'."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import LETTERS, Question

MAX_TOKENS = 16
DIRECTION_LEVELS = ("object_rel_direction_easy", "object_rel_direction_medium", "object_rel_direction_hard")
_OPENING = "These are frames of a video."
_FOR_CHOICE = "Answer with the option's letter from the given choices directly."
PROMPT = Prompt(_OPENING, _OPENING, _FOR_CHOICE, "Please answer the question using a single word or phrase.")
PROMPT_FOR_GPT_AND_GEMINI = Prompt(
    _OPENING, _OPENING, _FOR_CHOICE, "Do not response anything other than a single number!"
)
_VSI_SIZES = (5130, 2362)  # in full, and Debiased


def first_word(item: Question, reply: str) -> str | float | None:
    word = reply.split(" ")[0].rstrip(".").strip()
    if item.options:
        return word.upper() if word.upper() in tuple(LETTERS[: len(item.options)]) else None
    try:
        return float(word)
    except ValueError:
        return None


def task_weights(tasks: Collection[str]) -> dict[str, float]:
    """Tasks count alike, and the direction levels that are present count as one task together."""
    levels = sum(task in DIRECTION_LEVELS for task in tasks)
    return {task: 1 / levels if task in DIRECTION_LEVELS else 1.0 for task in tasks}


def differences(benchmark: Benchmark[Any, Any], job: ScoreJob[Any]) -> dict[str, str]:
    found, manifest, run = {}, benchmark.manifest, job.run
    if manifest.imported is None:
        found["items"] = "these questions were built here, and are not the published ones"
    elif manifest.imported == "VSI-Bench" and len(benchmark) not in _VSI_SIZES:
        found["items"] = f"{len(benchmark):,} questions, where VSI-Bench has 5,130 and its Debiased subset 2,362"
    if run is None:
        found["prompt"] = "a bare file of predictions does not record its prompt, frames or decoding"
    elif run.prompt is not None:
        if run.prompt not in (asdict(PROMPT), asdict(PROMPT_FOR_GPT_AND_GEMINI)):
            found["prompt"] = "not the published prompt"
        counts, settings = run.frames["per_item"], run.settings
        senses = {"depths", "poses", "intrinsics"} & set(run.notes.get("model_inputs", ()))
        if settings.get("blind") or settings.get("control") or senses:
            found["frames"] = "the model was not given the frames alone and unchanged"
        elif max(counts, default=0) not in (8, 16, 32) or settings.get("image_size"):
            found["frames"] = "the papers show 8, 16 or 32 frames, at the model's own size"
        decoding = run.notes.get("decoding", settings)
        if (decoding.get("temperature"), decoding.get("max_tokens")) != (0, MAX_TOKENS):
            found["decoding"] = f"the papers decode greedily, with {MAX_TOKENS} new tokens"
    if job.rules != "published":
        found["scorer"] = (
            "replies are read in full and thresholds are exact; --rules published gives the papers' scorer"
        )
    return found
