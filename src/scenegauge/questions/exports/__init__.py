"""Questions in the formats of trainers and other evaluators, each with exactly its item's frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.core.settings import Rules
from scenegauge.questions.exports.conversations import write_llava, write_sharegpt
from scenegauge.questions.exports.evaluators import write_datasets, write_lmms_eval
from scenegauge.questions.exports.package import Package
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import QuestionAnswer

PromptFor = Callable[[Rules], Prompt]
Target = Callable[[Any, QuestionAnswer], str]


def _export(write: Callable[[Package], None], prompt: PromptFor, target: Target, job: ExportJob) -> int:
    with Package(job, prompt(job.rules), target) as package:
        write(package)
    return package.count


def exporter(write: Callable[[Package], None], description: str, prompt: PromptFor, target: Target) -> Exporter:
    return Exporter(partial(_export, write, prompt, target), description)


def training_exporters(prompt: PromptFor, target: Target) -> dict[str, Exporter]:
    formats = {
        "llava": (write_llava, "LLaVA conversations; give the trainer this folder as its image folder."),
        "sharegpt": (write_sharegpt, "ShareGPT records with their dataset_info.json, for LLaMA-Factory."),
        "datasets": (write_datasets, "Open the folder with datasets.load_dataset(PATH)."),
        "lmms-eval": (write_lmms_eval, "An lmms-eval task; give the folder as --include_path."),
    }
    return {name: exporter(write, description, prompt, target) for name, (write, description) in formats.items()}
