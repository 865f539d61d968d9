"""Data and a reward file for TRL, verl, EasyR1 and ms-swift. A frame is stored once, and named by its path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scenegauge.core.atomic import write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.questions.exports import reward_files
from scenegauge.questions.exports.cards import split_name, write_card
from scenegauge.questions.exports.conversations import image_markers, without_markers
from scenegauge.questions.exports.package import ExportEntry, Package
from scenegauge.questions.ground_truth import ground_truth_of
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.lessons import refuse_published_reader
from scenegauge.questions.records import Question, QuestionAnswer

_TURNS = [{"role": str, "content": [{"type": str, "text": str}]}]
# `datasets` makes the decoded column `images` of `file_names`.
_TRL_COLUMNS = {
    **dict.fromkeys(("id", "scene", "task"), str),
    "prompt": _TURNS,
    "completion": _TURNS,
    "file_names": [str],
    "ground_truth": str,
}
_VERL_COLUMNS = {
    "data_source": str,
    "prompt": [{"role": str, "content": str}],
    "images": [str],
    "ability": str,
    "reward_model": {"style": str, "ground_truth": str},
    "extra_info": {"index": int, **dict.fromkeys(("id", "scene", "split", "completion"), str)},
}


@dataclass(frozen=True, slots=True)
class _Problem:
    entry: ExportEntry
    split: str
    ground_truth: str

    @property
    def names(self) -> JsonObject:
        item = self.entry.item
        return {"id": item.id, "scene": item.scene, "task": item.task}


def _problems(package: Package, format_name: str, reward_file: str) -> Iterator[_Problem]:
    job = package.job
    suite = package.suite
    package.refuse_video(format_name)
    refuse_published_reader(suite, job.rules, package.settings.target)
    write_text(package.folder(format_name) / "reward.py", reward_file)
    if suite.scores_in_its_own_way:
        warn(
            f"the {suite.name} suite has a score_scene of its own, which the reward does not follow"
        )
    if suite.marking_under(job.rules).reader == "published" and suite.has_published_scorer:
        package.notes.append(
            "The reward reads as the published scorer does, which may credit one entry of a list."
        )

    def lacks_credit(item: Question, answer: QuestionAnswer) -> str:
        try:
            if kind_of(item, answer).is_scored:
                suite.check_answer(item, answer)
                return ""
        except ScenegaugeError:
            pass
        return "cannot_be_scored"

    for entry in package.entries(need_frames=True, why_not=lacks_credit):
        scorer = suite.own_scorer(job.benchmark, entry.item, job.rules)
        truth = ground_truth_of(entry.item, entry.answer, entry.form, scorer)
        yield _Problem(entry, split_name(entry.item), truth)


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": without_markers(text)}


def _parts(package: Package, entry: ExportEntry, count: int) -> list[JsonObject]:
    labels = package.form.labels(entry.item, count)
    parts: list[JsonObject] = []
    for position in range(count):
        if labels:
            parts.append(_text(labels[position]))
        parts.append({"type": "image"})
    return [*parts, _text(entry.prompt)]


def write_trl(package: Package) -> None:
    """An image folder, whose paths `datasets` resolves wherever it lies."""
    patterns = {}
    for problem in _problems(package, "trl", reward_files.TRL):
        entry = problem.entry
        folder = f"{problem.split}/"
        images = [name.removeprefix(folder) for name in package.images(entry, folder)]
        row = problem.names | {
            "prompt": [{"role": "user", "content": _parts(package, entry, len(images))}],
            "completion": [{"role": "assistant", "content": [_text(entry.target)]}],
            "file_names": images,
            "ground_truth": problem.ground_truth,
        }
        package.add_row(f"{folder}metadata.parquet", row, _TRL_COLUMNS)
        patterns[problem.split] = f"{folder}**"
    about = "For TRL: `prompt` and `images`, with `completion` for SFT and `ground_truth` for `scenegauge.reward`."
    # The library caches the absolute path of each image.
    digest = digest_of(package.records_digest(), package.job.final.resolve().as_uri())
    write_card(package, patterns, about, digest)


def _with_markers(package: Package, entry: ExportEntry) -> tuple[str, Sequence[str]]:
    """The prompt, and the absolute paths of its images: these trainers' workers have other working folders."""
    images = [str(package.job.final / name) for name in package.images(entry)]
    return image_markers(package, entry.item, len(images)) + without_markers(entry.prompt), images


def write_verl(package: Package) -> None:
    for index, problem in enumerate(_problems(package, "verl", reward_files.VERL)):
        item = problem.entry.item
        prompt, images = _with_markers(package, problem.entry)
        about = {"index": index, "id": item.id, "scene": item.scene, "split": problem.split}
        row = {
            "data_source": f"scenegauge/{item.task}",  # verl reports each source apart
            "prompt": [{"role": "user", "content": prompt}],
            "images": images,
            "ability": "spatial",
            "reward_model": {"style": "rule", "ground_truth": problem.ground_truth},
            "extra_info": about | {"completion": problem.entry.target},
        }
        package.add_row(f"{problem.split}.parquet", row, _VERL_COLUMNS)


def write_easyr1(package: Package) -> None:
    """No column but `answer` reaches its reward."""
    for problem in _problems(package, "easyr1", reward_files.EASYR1):
        prompt, images = _with_markers(package, problem.entry)
        row = {"problem": prompt, "images": images, "answer": problem.ground_truth}
        row |= {"completion": problem.entry.target}
        package.add(f"{problem.split}.jsonl", problem.names | row)


def write_swift(package: Package) -> None:
    """Its GRPO drops the assistant's turn, so one file serves SFT too."""
    for problem in _problems(package, "swift", reward_files.SWIFT):
        prompt, images = _with_markers(package, problem.entry)
        messages = [
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": without_markers(problem.entry.target)},
        ]
        row = {"messages": messages, "images": images, "solution": problem.ground_truth}
        package.add(f"{problem.split}.jsonl", problem.names | row)
