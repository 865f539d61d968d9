"""How much of what a report rests on was reviewed."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.records import Outcome
from scenegauge.core.jsonio import to_plain
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.selection import SelectionNotes
from scenegauge.suites.indoor.records import IndoorEvidence

_Bench = Benchmark[Question, QuestionAnswer]
_Object = tuple[str, int]  # scene and instance id
_ROWS_AT_ONCE = 2000


class ReviewedShare(msgspec.Struct, frozen=True):
    objects: int  # that the scored questions name
    reviewed_objects: int
    questions: int  # that name any
    reviewed_questions: int  # that name only reviewed ones

    def in_words(self) -> str:
        return (
            f"Of the {self.objects:,} objects that these questions name, {self.reviewed_objects:,} "
            f"({self.reviewed_objects / self.objects:.0%}) were reviewed. Of the {self.questions:,} "
            f"questions about objects, {self.reviewed_questions:,} name only those."
        )


def _named_by_each(benchmark: _Bench, outcomes: Iterable[Outcome]) -> Iterator[set[_Object]]:
    index = benchmark.index
    rows = (index.row_of[outcome.id] for outcome in outcomes)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        for row, answer in zip(some, benchmark.answers_at(some), strict=True):
            scene = index.scene[row]
            yield {(scene, key) for key in IndoorEvidence.behind(answer).named_objects}


def summarise_review(benchmark: _Bench, outcomes: Iterable[Outcome]) -> Summary:
    """An imported benchmark has no review, and gets no note."""
    if benchmark.manifest.imported:
        return Summary()
    corrections = SelectionNotes.of(benchmark.manifest.notes).corrections
    scenes = corrections.scenes if corrections else {}
    reviewed = {(scene, key) for scene, changes in scenes.items() for key in changes.reviewed}
    if not reviewed:
        return Summary(notes=["None of the objects' labels was reviewed."])
    objects: set[_Object] = set()
    questions = reviewed_questions = 0
    for named in filter(None, _named_by_each(benchmark, outcomes)):
        objects |= named
        questions += 1
        reviewed_questions += named <= reviewed
    if not objects:
        return Summary()
    share = ReviewedShare(len(objects), len(objects & reviewed), questions, reviewed_questions)
    return Summary({"review": to_plain(share)}, [share.in_words()])
