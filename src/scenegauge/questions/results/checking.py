"""Holding a file's rows against the benchmark, and saying no more of it than their author may know."""

from pathlib import Path

from scenegauge.core.errors import InputError
from scenegauge.formats.questions.result_rows import ReplyRow
from scenegauge.questions.records import QuestionBenchmark
from scenegauge.questions.results.statements import Mismatch, first_mismatch, states_anything

_QUOTED_CHARACTERS = 200


def _quoted(value: object) -> str:
    text = " ".join(str(value).split())
    if len(text) > _QUOTED_CHARACTERS:
        text = f"{text[:_QUOTED_CHARACTERS]}..."
    return repr(text)


class RowChecker:
    """An upload's stated truth is never looked at: to refuse it or not would tell the answer."""

    def __init__(self, benchmark: QuestionBenchmark, is_upload: bool) -> None:
        self.benchmark = benchmark
        self._is_upload = is_upload
        self.checks_truth = benchmark.has_answers and not is_upload

    def mismatch(self, row: ReplyRow, position: int) -> Mismatch | None:
        """Against the item in that row of the benchmark."""
        if not states_anything(row):
            return None
        answer = None
        if row.truths and self.checks_truth:
            (answer,) = self.benchmark.answers_at([position])
        return first_mismatch(row, self.benchmark.items_at([position])[0], answer)

    def cause(self, name: str, mismatch: Mismatch) -> str:
        """`name` says which item the row was taken for, in the file's own terms."""
        field, value = mismatch.stated
        verb = "are" if mismatch.what == "options" else "is"
        cause = f"its {mismatch.what} {verb} not the benchmark's: for {name} the file has {_quoted(value)}"
        if self._is_upload:
            return f"{cause} in the field {field}"
        return f"{cause}, and the benchmark {_quoted(mismatch.expected)}"

    def check(self, path: Path, row: ReplyRow, name: str, position: int) -> None:
        """For a row that has the id `name`."""
        mismatch = self.mismatch(row, position)
        if mismatch is None:
            return
        cause = f"{self.cause(f'the id {name!r}', mismatch)}. Are these replies to other questions?"
        if not self._is_upload:
            field = mismatch.stated.field
            cause += f" If the field {field} means something else, add --set ignore_fields={field}"
        raise InputError(path, cause, row.place)
