"""MetaVQA's own parser and statistics, and its files in and out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from scenegauge.benchmark.jobs import ExportJob, Imported, ImportJob
from scenegauge.benchmark.records import Candidate, Outcome
from scenegauge.core.atomic import write_bytes
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import convert, encode, write_json
from scenegauge.core.notices import warn
from scenegauge.formats.images import decode_color, encode_image
from scenegauge.formats.metavqa import Record, is_metavqa, options_of, read_entries, with_options
from scenegauge.formats.traffic_inputs import place_of
from scenegauge.questions.frames import Frames
from scenegauge.questions.records import LETTERS, QuestionAnswer, Response
from scenegauge.scene.street_graph import Domain
from scenegauge.suites.driving.records import DrivingQuestion

_MARKED_LETTER = re.compile(r"\([A-Ha-h]\)|[A-Ha-h]\)|[A-H]")
_AFTER_ANSWER = re.compile(r"Answer[^:]{0,200}:\s*([A-Z])")
_REAL_EPISODE = re.compile(r"scene-\d+_0_\d+")


def published_choice(reply: str, options: Sequence[str]) -> str | None:
    """What the published parser takes from a reply, faults and all. It need not be an option's letter."""
    text = re.split("assistant|ASSISTANT", reply)[-1]
    if len(text) == 1:
        return text.upper()
    if named := [letter for letter, option in zip(LETTERS, options, strict=False) if option in text]:
        return named[-1]
    if marked := _MARKED_LETTER.findall(text):
        return str(marked[-1][min(1, len(marked[-1]) - 1)].upper())
    return stated[1] if (stated := _AFTER_ANSWER.search(text)) else None


def statistics(outcomes: Iterable[Outcome]) -> dict[str, Any]:
    """The published statistics file. A question with no response counts as wrong and as a parse failure."""
    total, correct, unread = Counter[str](), Counter[str](), 0
    for outcome in outcomes:
        if outcome.values:
            domain = outcome.groups[-1].removeprefix("domain/")
            for key in ("", domain, f"{domain}_{outcome.groups[0]}"):
                total[key] += 1
                correct[key] += int(max(outcome.values.values()))
            unread += outcome.reading is None
    return {
        "total_questions": total[""],
        "fail_rate": unread / max(total[""], 1),
        "total_correct": correct[""],
        "total_sims": total["sim"],
        "total_reals": total["real"],
        "sim_correct": correct["sim"],
        "real_correct": correct["real"],
        "stats": {
            key: {"total": n, "correct": correct[key], "accuracy": correct[key] / n}
            for key, n in total.items()
            if "_" in key
        },
    }


def _as_list(value: list[str] | str | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _media_name(stated: str, root: Path) -> tuple[str, bool]:
    """Files often name paths of the machine that made them, so the longest ending that exists under `root` is used."""
    path = PurePosixPath(stated.replace("\\", "/"))
    parts = [part for part in path.parts if part.strip("/.") and not part.endswith(":")]
    for start in range(max(1, len(parts) - 1)):
        if root.joinpath(*parts[start:]).is_file():
            return "/".join(("media", *parts[start:])), True
    return "/".join(("media", *(parts[-3:] if path.is_absolute() else parts))), False


def _imported(
    name: str, record: Record, path: Path, root: Path, lacking: Counter[str]
) -> Candidate[DrivingQuestion, QuestionAnswer]:
    world, images = _as_list(record.world), [_media_name(each, root) for each in _as_list(record.obs)]
    if not images:
        raise InputError(path, "names no image in obs", f"record {name}")
    episode = PurePosixPath(world[0].replace("\\", "/")).parent.name if world else ""
    guessed: Domain = "real" if _REAL_EPISODE.fullmatch(episode) else "sim"
    lacking.update(domain=record.domain is None, image=not all(found for _, found in images))
    item = DrivingQuestion(
        id=name,
        scene=episode or images[0][0].removeprefix("media/"),
        task=record.type,
        question=record.question,
        options=options_of(record, path, name),
        media=[relative for relative, _ in images],
        verbatim=True,
        domain=record.domain or guessed,
    )
    evidence = {"objects": record.objects or [], "world": world}
    return Candidate(
        item, QuestionAnswer(id=name, answer=record.answer or "", explanation=record.explanation, evidence=evidence)
    )


def import_questions(job: ImportJob) -> Imported[DrivingQuestion, QuestionAnswer] | None:
    path = job.path / "data.json" if job.path.is_dir() else job.path
    if not is_metavqa(path):
        return None
    root, lacking = (job.media or path.parent).resolve(), Counter[str]()
    found = [
        _imported(name, convert(entry, Record, path, f"record {name}"), path, root, lacking)
        for name, entry in read_entries(path)
    ]
    if lacking["domain"]:
        warn(f"{path}: {lacking['domain']:,} records have no domain; it is taken from the episode's name")
    if lacking["image"]:
        warn(f"{path}: {lacking['image']:,} records name an image that is not under {root}; `run` will need --media")
    places = {each.item.scene: place_of(each.item.scene) for each in found}
    return Imported("MetaVQA", sorted(found, key=lambda each: each.item.scene), places, root)


def read_responses(paths: Sequence[Path]) -> Iterator[Response]:
    """A record without a response is passed over, and so counts as missing."""
    first_seen: dict[str, Path] = {}
    for path in paths:
        for name, entry in read_entries(path):
            if name in first_seen:
                raise InputError(path, f"the id is also in {first_seen[name]}", f"record {name}")
            first_seen[name] = path
            if (reply := entry.get("model_response")) is not None:
                yield Response(id=name, response=str(convert(reply, str | int | float, path, f"record {name}")))  # type: ignore[arg-type]


def _record(item: DrivingQuestion, answer: QuestionAnswer, opening: str, images: list[str]) -> dict[str, Any]:
    text = item.question if item.verbatim else f"{opening} {item.question}"
    options: list[Any] = [
        int(each) if item.task == "grounding" and each.isdecimal() else each for each in item.options or ()
    ]
    return {
        "question": with_options(text, item.options) if item.options and not item.verbatim else text,
        "answer": answer.answer,
        "explanation": answer.explanation or "",
        "type": item.task,
        "objects": answer.evidence.get("objects", []),
        "world": answer.evidence.get("world", [f"{item.scene}/{answer.evidence.get('frame', 0)}"]),
        "obs": images,
        "options": dict(zip(LETTERS, options, strict=False)),
        "domain": item.domain,
    }


def export_questions(opening: str, job: ExportJob) -> int:
    """`data.json` and `obs/`; from a run, each record also has its response. Ids that are not numbers are numbered."""
    job.benchmark.require_answers()
    frames, outcomes, count = Frames(job.benchmark), job.outcomes(), 0
    copies: dict[str, str] = {}
    keeps_ids = all(name.isdecimal() for name in job.benchmark.index.ids)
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
            record = _record(
                case.item,
                case.answer,
                opening,
                [copies.get(name, name.removeprefix("media/")) for name in case.item.media],
            )
            if job.run:
                response = case.prediction.response if case.prediction else None
                record |= {"model_response": response, "final_choice": next(outcomes).reading or ""}
            key = case.item.id if keeps_ids else str(job.benchmark.index.row_of[case.item.id])
            stream.write((b",\n" if count else b"{\n") + encode(key) + b": " + encode(record))
            count += 1
        stream.write(b"\n}\n" if count else b"{}\n")
    write_json(job.output / "obs" / "old2new.json", copies)
    return count


def export_statistics(job: ExportJob) -> int:
    found = statistics(job.outcomes())
    write_json(job.output, found)
    return int(found["total_questions"])
