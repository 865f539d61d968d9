"""MetaVQA's question, response and statistics files, written."""

from collections.abc import Iterator

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, write_json
from scenegauge.core.settings import as_recorded
from scenegauge.formats.media.images import decode_color, encode_image
from scenegauge.formats.tables.json_members import write_members
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.records import LETTERS, QuestionAnswer, Response
from scenegauge.suites.driving.published import OPENING, published_text, statistics
from scenegauge.suites.driving.records import DrivingEvidence, DrivingQuestion

_Job = ExportJob[DrivingQuestion, QuestionAnswer, Response]


def _record(item: DrivingQuestion, answer: QuestionAnswer, images: list[str]) -> JsonObject:
    options: list[str | int] = list(item.options or ())
    if item.task == "grounding":
        options = [int(each) if each.isdecimal() else each for each in item.options or ()]
    question = item.question
    if not item.verbatim:
        question = f"{OPENING} {published_text(item)}"
    evidence = DrivingEvidence.behind(answer)
    world = evidence.world
    if world is None:
        world = [f"{item.scene}/{evidence.frame or 0}"]
    return {
        "question": question,
        "answer": answer.answer,
        "explanation": answer.explanation or "",
        "type": item.task,
        "objects": evidence.objects or [],
        "world": world,
        "obs": images,
        "options": dict(zip(LETTERS, options, strict=False)),
        "domain": item.domain,
    }


class _Observations:
    """The images under `obs/`, each once and as PNG."""

    def __init__(self, job: _Job) -> None:
        self._job = job
        self._frames = ItemFrames(job.benchmark)
        self.copies: dict[str, str] = {}

    def of(self, item: DrivingQuestion) -> list[str]:
        for position, name in enumerate(item.media):
            if name not in self.copies and self._job.benchmark.find(name):
                (data,) = self._frames.at(item, [position])
                if not data.startswith(b"\x89PNG"):
                    data = encode_image(decode_color(data, name), ".png")
                self.copies[name] = f"obs/{len(self.copies)}.png"
                write_bytes(self._job.output / self.copies[name], data)
        return [self.copies.get(name, name.removeprefix("media/")) for name in item.media]


def _write_questions(job: _Job) -> int:
    """`data.json` and `obs/`; from a run, each record also has its response. Built items are numbered by row."""
    job.benchmark.require_answers()
    if job.run and as_recorded(AskSettings(), job.run.settings).control == "rotated-options":
        raise ScenegaugeError(
            "that run's letters are of rotated options, which this format cannot say; use --to csv"
        )
    index = job.benchmark.index
    keeps_ids = job.benchmark.manifest.imported or all(name.isdecimal() for name in index.ids)
    observations = _Observations(job)
    outcomes = job.outcomes()
    keys = []

    def members() -> Iterator[tuple[str, JsonObject]]:
        for case in job.each_case():
            record = _record(case.item, case.answer, observations.of(case.item))
            if job.run:
                record["model_response"] = case.prediction and case.prediction.response
                record["final_choice"] = next(outcomes).reading or ""
            keys.append(case.item.id if keeps_ids else str(index.row_of[case.item.id]))
            yield keys[-1], record

    write_members(job.output / "data.json", members())
    write_json(job.output / "obs" / "old2new.json", observations.copies)
    return len(keys)


def _write_statistics(job: ExportJob) -> int:
    found = statistics(job.outcomes())
    write_json(job.output, found)
    return int(found["total_questions"])


EXPORTERS = {
    "metavqa": Exporter(
        _write_questions,
        "MetaVQA's data.json and obs/; from a run, with its responses",
        takes_settings=False,
    ),
    "metavqa-stats": Exporter(
        _write_statistics, "MetaVQA's statistics file", needs_run=True, takes_settings=False
    ),
}
