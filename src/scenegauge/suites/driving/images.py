"""The marked images of the questions that were kept."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Candidate
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.formats.media.images import write_image
from scenegauge.render.marks import Marker
from scenegauge.scene.street_graph import CameraImage
from scenegauge.suites.driving.frames.episodes import StreetEpisode
from scenegauge.suites.driving.records import DrivingCandidate, DrivingEvidence, MarkHints
from scenegauge.suites.driving.settings import DrivingSettings
from scenegauge.suites.driving.tasks import tasks

_LABEL = re.compile(r"<(\d+)>")


def _renumbered(candidate: DrivingCandidate, new_labels: Mapping[int, int]) -> DrivingCandidate:
    def changed(text: str) -> str:
        return _LABEL.sub(lambda match: f"<{new_labels.get(int(match[1]), match[1])}>", text)

    item = candidate.item
    item = msgspec.structs.replace(
        item,
        question=changed(item.question),
        options=item.options and list(map(changed, item.options)),
    )
    answer = candidate.answer
    labels = [new_labels[label] for label in DrivingEvidence.behind(answer).labels or ()]
    evidence = answer.evidence | DrivingEvidence(labels=labels).as_json()
    answer = msgspec.structs.replace(
        answer, explanation=changed(answer.explanation or ""), evidence=evidence
    )
    return Candidate(item, answer)


def _named_rows(kept: Sequence[DrivingCandidate]) -> set[int]:
    naming = [each for each in kept if tasks.get(each.item.task).marks == "named"]
    return {row for each in naming for row in MarkHints.of(each.hints).rows}


def _with_images(
    sight: CameraImage,
    stem: str,
    kept: Sequence[DrivingCandidate],
    job: BuildJob[DrivingSettings],
    gone: Collection[str],
) -> Iterator[DrivingCandidate]:
    """Questions about particular objects share an image that marks only those, numbered afresh in the same order."""
    color = sight.color()
    owners = sight.owners()
    if color.shape[:2] != owners.shape:
        raise InputError(stem, "the image and its mask differ in size")
    marker = Marker(owners, job.settings.marks, sight.boxes)
    written = set()
    wanted = _named_rows(kept)
    for candidate in (each for each in kept if each.item.id not in gone):
        hints = MarkHints.of(candidate.hints)
        marks = dict(hints.marks)
        kind = tasks.get(candidate.item.task).marks
        outlined = None
        if kind == "own":
            outlined = hints.rows
        elif kind == "named" and wanted:
            marks = {row: label for row, label in marks.items() if row in wanted}
            if not job.settings.stable_labels:
                new_labels = {label: new for new, label in enumerate(sorted(marks.values()))}
                marks = {row: new_labels[label] for row, label in marks.items()}
                candidate = _renumbered(candidate, new_labels)
        name = f"{stem}_{digest_of(job.seed, sorted(marks.items()), outlined, length=8)}.{job.settings.image_format}"
        if name not in written:
            written.add(name)
            write_image(job.output / name, marker.draw(color, marks, outlined))
        yield Candidate(msgspec.structs.replace(candidate.item, media=[name]), candidate.answer)


def with_images(
    episode: StreetEpisode,
    kept: Sequence[DrivingCandidate],
    job: BuildJob[DrivingSettings],
    gone: Collection[str] = (),
) -> list[DrivingCandidate]:
    if not kept:
        return []
    by_picture = defaultdict(list)
    for candidate in kept:
        evidence = DrivingEvidence.behind(candidate.answer)
        by_picture[evidence.frame or 0, evidence.view].append(candidate)
    finished: list[DrivingCandidate] = []
    for frame in episode.frames(job.settings.frames, {number for number, _ in by_picture}):
        for view, sight in frame.sights.items():
            here = by_picture.get((frame.number, view))
            if here:
                try:
                    finished += _with_images(
                        sight, f"media/{episode.name}/{frame.number}_{view}", here, job, gone
                    )
                except InputError as error:
                    warn(f"{error}; its {len(here)} question(s) are left out")
    return finished
