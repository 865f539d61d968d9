"""MetaVQA's question and response files, read."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath

from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import Imported, ImportJob
from scenegauge.benchmark.records import Candidate
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import convert
from scenegauge.core.notices import warn
from scenegauge.formats.questions.metavqa import (
    MetaVqaRecord,
    holds_metavqa_questions,
    options_of,
    read_entries,
)
from scenegauge.formats.questions.result_fields import KEY
from scenegauge.formats.questions.result_files import Records, ResultFile
from scenegauge.questions.records import QuestionAnswer
from scenegauge.scene.street_graph import Domain
from scenegauge.suites.driving.records import DrivingEvidence, DrivingQuestion

_REAL_EPISODE = re.compile(r"scene-\d+_0_\d+")


def _as_list(value: list[str] | str | None) -> list[str]:
    if isinstance(value, str):
        return [value]
    return value or []


def _media_name(stated: str, root: Path) -> tuple[str, bool]:
    """Files often name paths of the machine that made them, so the longest ending that exists under `root` is used."""
    path = PurePosixPath(stated.replace("\\", "/"))
    parts = [part for part in path.parts if part.strip("/.") and not part.endswith(":")]
    for start in range(max(1, len(parts) - 1)):
        if root.joinpath(*parts[start:]).is_file():
            return "/".join(("media", *parts[start:])), True
    return "/".join(("media", *(parts[-3:] if path.is_absolute() else parts))), False


def _imported(
    name: str, record: MetaVqaRecord, path: Path, root: Path, lacking: Counter[str]
) -> Candidate[DrivingQuestion, QuestionAnswer]:
    world = _as_list(record.world)
    images = [_media_name(each, root) for each in _as_list(record.obs)]
    if not images:
        raise InputError(path, "names no image in obs", f"record {name}")
    episode = ""
    if world:
        episode = PurePosixPath(world[0].replace("\\", "/")).parent.name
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
    evidence = DrivingEvidence(objects=record.objects or [], world=world).as_json()
    return Candidate(
        item,
        QuestionAnswer(
            id=name, answer=record.answer or "", explanation=record.explanation, evidence=evidence
        ),
    )


def import_questions(job: ImportJob) -> Imported[DrivingQuestion, QuestionAnswer] | None:
    from scenegauge.formats.driving.traffic_inputs import place_of

    if job.path.is_dir():
        path = job.path / "data.json"
    else:
        path = job.path
    if not holds_metavqa_questions(path):
        return None
    if job.subset or job.scenes:
        raise InputError(
            path, f"is MetaVQA, for which --{'subset' if job.subset else 'scenes'} has no meaning"
        )
    root = (job.media or path.parent).resolve()
    lacking = Counter[str]()
    found = [
        _imported(name, convert(entry, MetaVqaRecord, path, f"record {name}"), path, root, lacking)
        for name, entry in read_entries(path)
    ]
    if lacking["domain"]:
        warn(
            f"{path}: {lacking['domain']:,} records have no domain; it is taken from the episode's name"
        )
    if lacking["image"]:
        warn(
            f"{path}: {lacking['image']:,} records name an image that is not under {root}; `run` will need --media"
        )
    places = {each.item.scene: place_of(each.item.scene) for each in found}
    return Imported("MetaVQA", sorted(found, key=lambda each: each.item.scene), places, root)


def _item_id(name: str, benchmark: Benchmark[DrivingQuestion, QuestionAnswer]) -> str:
    """An export numbers built items by row."""
    index = benchmark.index
    is_row = (
        name not in index.row_of
        and name.isdecimal()
        and len(name) < 12
        and int(name) < len(index.ids)
    )
    if is_row and not benchmark.manifest.imported:
        return index.ids[int(name)]
    return name


def responses_of(
    file: ResultFile, benchmark: Benchmark[DrivingQuestion, QuestionAnswer]
) -> Records:
    """A MetaVQA record is known by its key. One without a response is passed over, and so counts as missing."""
    entries = list(file.records)
    if not any("model_response" in entry for _, entry in entries):
        return entries
    return (
        (place, entry | {"id": _item_id(entry[KEY], benchmark)})
        for place, entry in entries
        if entry.get("model_response") is not None
    )
