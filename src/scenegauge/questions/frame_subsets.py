"""Whether a question's answer still holds when fewer of its frames are shown, and the count of those that do."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import msgspec

from scenegauge.benchmark.line_index import ABSENT
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, JsonRecord
from scenegauge.core.sampling import evenly
from scenegauge.questions.item_frames import ItemFrames, video_of
from scenegauge.questions.records import Question, QuestionAnswer, QuestionBenchmark


class FrameVerdict(msgspec.Struct, frozen=True, omit_defaults=True):
    state: Literal["holds", "fails", "unknown"]
    reason: str = ""


HOLDS = FrameVerdict("holds")
NUMBERS_ITS_FRAMES = FrameVerdict("fails", "numbers_its_frames")
# A suite's verdict on an item that is shown only the images at these positions of its `media`.
FrameCheck = Callable[[QuestionBenchmark, Question, QuestionAnswer, Sequence[int]], FrameVerdict]


def no_frame_check(
    benchmark: QuestionBenchmark, item: Question, answer: QuestionAnswer, shown: Sequence[int]
) -> FrameVerdict:
    return FrameVerdict("unknown", "suite_does_not_check_frames")


def _own_verdict(
    benchmark: QuestionBenchmark,
    item: Question,
    answer: QuestionAnswer,
    most_frames: int,
    check: FrameCheck,
) -> FrameVerdict:
    is_sampled = video_of(item) is not None
    if not is_sampled and len(item.media) <= most_frames:
        return HOLDS
    if benchmark.manifest.imported:
        return FrameVerdict("unknown", "imported_question")
    if is_sampled:
        return FrameVerdict("unknown", "sampled_from_a_video")
    if item.frame_count is not None:
        return NUMBERS_ITS_FRAMES
    return check(benchmark, item, answer, evenly(range(len(item.media)), most_frames))


def verdict_on(
    benchmark: QuestionBenchmark,
    item: Question,
    answer: QuestionAnswer,
    most_frames: int,
    check: FrameCheck,
) -> FrameVerdict:
    """For the frames that `ItemFrames` picks. No media file is opened. A pair holds whole or not at all."""
    own = _own_verdict(benchmark, item, answer, most_frames, check)
    row = int(benchmark.twins[benchmark.index.row_of[item.id]])
    if own.state == "fails" or row == ABSENT:
        return own
    (twin,) = benchmark.items_at([row])
    (of_twin,) = benchmark.answers_at([row])
    other = _own_verdict(benchmark, twin, of_twin, most_frames, check)
    if other.state == "fails":
        return FrameVerdict("fails", "twin_does_not_hold")
    return other if own == HOLDS else own


def _spelt(reasons: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in reasons.items())


class FrameTally(JsonRecord, frozen=True, kw_only=True):
    frames: int  # the most that an item is shown
    hold: int
    fail: dict[str, int]  # reason -> items
    unknown: dict[str, int]

    @classmethod
    def of_verdicts(cls, frames: int, verdicts: Counter[FrameVerdict]) -> "FrameTally":
        def reasons(state: str) -> dict[str, int]:
            return {each.reason: n for each, n in verdicts.most_common() if each.state == state}

        return cls(
            frames=frames, hold=verdicts[HOLDS], fail=reasons("fails"), unknown=reasons("unknown")
        )

    def counts(self) -> JsonObject:
        """For the result of `export` or `train`."""
        tables = {"left_out": self.fail, "not_checked": self.unknown}
        return {name: table for name, table in tables.items() if table}

    def notes(self, fate: str = "Those are left out.") -> list[str]:
        """`fate` says what became of the items that fail."""
        notes = []
        failed = sum(self.fail.values())
        if failed:
            notes.append(
                f"With frames={self.frames}, {self.hold:,} items still hold and {failed:,} do not "
                f"({_spelt(self.fail)}). {fate}"
            )
        elif self.hold:
            notes.append(f"With frames={self.frames}, {self.hold:,} items still hold.")
        if self.unknown:
            notes.append(
                f"For {sum(self.unknown.values()):,} items it is not known whether the answer holds "
                f"with frames={self.frames} ({_spelt(self.unknown)}). They are kept."
            )
        return notes


class FrameNotes(JsonRecord, frozen=True, kw_only=True):
    """Part of a model's `notes` and of a report's `details`."""

    fewer_frames: FrameTally | None = None


class FrameFilter:
    """Keeps an item unless it is known to fail with the frames that are shown, and counts the verdicts."""

    def __init__(self, benchmark: QuestionBenchmark, frames: ItemFrames, check: FrameCheck) -> None:
        self._benchmark = benchmark
        self._frames = frames
        self._check = check
        self._verdicts: Counter[FrameVerdict] = Counter()

    def keeps(self, item: Question, answer: QuestionAnswer) -> bool:
        most_frames = self._frames.budget
        if most_frames is None:
            return True
        if self._frames.would_renumber(item):
            verdict = NUMBERS_ITS_FRAMES
        else:
            verdict = verdict_on(self._benchmark, item, answer, most_frames, self._check)
        self._verdicts[verdict] += 1
        return verdict.state != "fails"

    def tally(self) -> FrameTally | None:
        """None where no number of frames was asked for. It is an error if no item was kept."""
        if self._frames.budget is None:
            return None
        tally = FrameTally.of_verdicts(self._frames.budget, self._verdicts)
        if tally.fail and not (tally.hold or tally.unknown):
            raise ScenegaugeError(
                f"no item holds with frames={tally.frames} ({_spelt(tally.fail)}); "
                f"ask for more frames, or build with --frames {tally.frames}"
            )
        return tally
