"""A folder for the `datasets` library, and a task for lmms-eval."""

import re
from importlib.resources import files

from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
from scenegauge.questions.coordinates import USUAL
from scenegauge.questions.explained import REPLY_TOKENS
from scenegauge.questions.exports.cards import split_name, write_card
from scenegauge.questions.exports.package import ExportEntry, Package
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import Question, QuestionAnswer


def _record(package: Package, entry: ExportEntry) -> JsonObject:
    item = entry.item
    images = []
    if entry.has_frames:
        images = package.images(entry)
    asked = {
        "question": item.question,
        "options": item.options or [],
        "prompt": entry.prompt,
        "unit": item.unit or "",
    }
    video = ""
    if not entry.has_frames:
        video = package.video(entry)
    return {
        "id": item.id,
        "scene": item.scene,
        "task": item.task,
        **asked,
        "answer": entry.target,
        "images": images,
        "labels": package.form.labels(item, len(images)),
        "video": video,
    }


def write_datasets(package: Package) -> None:
    """Frames are stored once and named by path: embedding them would repeat a scene's frames in every row."""
    package.refuse_video("datasets")
    package.folder("datasets")
    splits = {}
    for entry in package.entries():
        splits[split_name(entry.item)] = f"{split_name(entry.item)}.jsonl"
        package.add(splits[split_name(entry.item)], _record(package, entry))
    texts = (
        "id",
        "scene",
        "task",
        "question",
        "options",
        "prompt",
        "unit",
        "answer",
        "images",
        "labels",
        "video",
    )
    # Stated, since a first block of rows with no options would be taken for a column of nulls.
    features = [
        {"name": name, "list" if name in ("options", "images", "labels") else "dtype": "string"}
        for name in texts
    ]
    about = (
        "`images` are paths in this folder. "
        "Where there are `labels`, each is a text to put just before its image."
    )
    write_card(package, splits, about, package.records_digest(), features)


def _warn_of_places(package: Package, count: int) -> None:
    """A log does not record the coordinates that its prompts asked for."""
    settings = package.settings
    name = settings.coordinates or USUAL
    if settings.image_size and name.startswith("pixels"):
        raise ScenegaugeError(
            f"a log of lmms-eval cannot be scored in coordinates={name} of scaled images; leave out image_size"
        )
    warn(
        f"quick_score leaves out {count:,} items that ask for a point or a box; "
        f"give the log to `scenegauge score --set coordinates={name}`"
    )


def write_lmms_eval(package: Package) -> None:
    package.refuse_video("lmms-eval")
    folder = package.folder("lmms-eval")
    job = package.job
    suite = package.suite
    strata = sorted({suite.stratum_of(case.item, case.answer) for case in job.each_case()})
    scoring = ScoreJob(suite.score_settings(job.rules), job.rules)
    weights = suite.weighting(job.benchmark, scoring).weights(strata)
    only_training = all(case.item.split in suite.training_splits for case in job.each_case())

    def is_evaluated(item: Question, answer: QuestionAnswer) -> bool:
        is_for_training = item.split in suite.training_splits and not only_training
        return kind_of(item, answer).is_scored and not is_for_training

    places = 0
    for entry in package.entries(need_frames=True, is_wanted=is_evaluated):
        kind = kind_of(entry.item, entry.answer)
        stratum = suite.stratum_of(entry.item, entry.answer)
        record = _record(package, entry)
        record |= {
            "answer": suite.training_target(entry.item, entry.answer),
            "options": len(entry.item.options or ()),
            "stratum": stratum,
            "weight": float(weights[stratum]),
        }
        record["exact"] = not kind.has_published_reading
        record["is_place"] = bool(entry.item.image_size)
        places += record["is_place"]
        package.add("questions.jsonl", record)
    if places:
        _warn_of_places(package, places)
    name = "scenegauge_" + re.sub(r"\W", "_", job.final.name)
    templates = files("scenegauge.questions.exports")
    task = templates.joinpath("lmms_task.yaml").read_text().replace("TASK_NAME", name)
    budget = suite.run_settings(job.rules).max_tokens or 256
    if package.settings.target == "explained":
        budget = max(budget, REPLY_TOKENS)
    write_text(folder / f"{name}.yaml", task.replace("MAX_TOKENS", str(budget)))
    write_text(folder / "utils.py", templates.joinpath("lmms_utils.py").read_text())
