"""MetaVQA's question, response and statistics files, written."""

from typing import Any

from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import encode, write_json
from scenegauge.formats.media.images import decode_color, encode_image
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.records import LETTERS, QuestionAnswer
from scenegauge.suites.driving.published import OPENING, published_text, statistics
from scenegauge.suites.driving.records import DrivingQuestion


def _record(item: DrivingQuestion, answer: QuestionAnswer, images: list[str]) -> dict[str, Any]:
    options: list[Any] = [
        int(each) if item.task == "grounding" and each.isdecimal() else each for each in item.options or ()
    ]
    return {
        "question": item.question if item.verbatim else f"{OPENING} {published_text(item)}",
        "answer": answer.answer,
        "explanation": answer.explanation or "",
        "type": item.task,
        "objects": answer.evidence.get("objects", []),
        "world": answer.evidence.get("world", [f"{item.scene}/{answer.evidence.get('frame', 0)}"]),
        "obs": images,
        "options": dict(zip(LETTERS, options, strict=False)),
        "domain": item.domain,
    }


def _write_questions(job: ExportJob) -> int:
    """`data.json` and `obs/`; from a run, each record also has its response. Built items are numbered by row."""
    job.benchmark.require_answers()
    if job.run and job.run.settings.get("control") == "rotated-options":
        raise ScenegaugeError("that run's letters are of rotated options, which this format cannot say; use --to csv")
    frames, outcomes, count = ItemFrames(job.benchmark), job.outcomes(), 0
    copies: dict[str, str] = {}
    keeps_ids = job.benchmark.manifest.imported or all(name.isdecimal() for name in job.benchmark.index.ids)
    job.output.mkdir()
    with (job.output / "data.json").open("wb") as stream:
        for case in (case for scene in job.cases() for case in scene):
            for position, name in enumerate(case.item.media):
                if name not in copies and job.benchmark.find(name):
                    copies[name], (data,) = f"obs/{len(copies)}.png", frames.at(case.item, [position])
                    is_png = data.startswith(b"\x89PNG")
                    write_bytes(
                        job.output / copies[name], data if is_png else encode_image(decode_color(data, name), ".png")
                    )
            images = [copies.get(name, name.removeprefix("media/")) for name in case.item.media]
            record = _record(case.item, case.answer, images)
            if job.run:
                response = case.prediction.response if case.prediction else None
                record |= {"model_response": response, "final_choice": next(outcomes).reading or ""}
            key = case.item.id if keeps_ids else str(job.benchmark.index.row_of[case.item.id])
            stream.write((b",\n" if count else b"{\n") + encode(key) + b": " + encode(record))
            count += 1
        stream.write(b"\n}\n" if count else b"{}\n")
    write_json(job.output / "obs" / "old2new.json", copies)
    return count


def _write_statistics(job: ExportJob) -> int:
    found = statistics(job.outcomes())
    write_json(job.output, found)
    return int(found["total_questions"])


EXPORTERS = {
    "metavqa": Exporter(
        _write_questions, "MetaVQA's data.json and obs/; from a run, with its responses", takes_settings=False
    ),
    "metavqa-stats": Exporter(_write_statistics, "MetaVQA's statistics file", needs_run=True, takes_settings=False),
}
