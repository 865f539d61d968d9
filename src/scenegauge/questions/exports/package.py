"""An export being written: its record files, and each distinct set of frames once."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, Self

import yaml
from msgspec import Meta

from scenegauge.benchmark.jobs import ExportJob
from scenegauge.benchmark.manifests import CoordinatesName
from scenegauge.benchmark.predictor import MediaSetting
from scenegauge.core.atomic import write_bytes, write_text
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject, encode, to_plain, write_json
from scenegauge.core.notices import warn
from scenegauge.core.progress import progress
from scenegauge.core.seeding import digest_of
from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.media.images import decode_color, image_size
from scenegauge.models.token_counts import Size
from scenegauge.questions.coordinates import USUAL
from scenegauge.questions.explained import TargetName
from scenegauge.questions.exports.context import ContextMeter, Trainer
from scenegauge.questions.frame_subsets import FrameFilter
from scenegauge.questions.input_form import FormChoice
from scenegauge.questions.item_frames import DEFAULT_VIDEO_FRAMES, ItemFrames, video_of
from scenegauge.questions.lessons import LessonCount, Teacher
from scenegauge.questions.records import Question, QuestionAnswer, Response

if TYPE_CHECKING:
    from scenegauge.formats.parquet.writing import ParquetRows
    from scenegauge.questions.suite import QuestionSuite

_CLIP_FPS = 1  # trainers that sample by time then take every frame
_ASSUMED_SIZE = (640, 480)
QuestionExport = ExportJob[Question, QuestionAnswer, Response]
ItemTest = Callable[[Question, QuestionAnswer], bool]
ItemCause = Callable[[Question, QuestionAnswer], str]


class ExportSettings(Settings, frozen=True, kw_only=True):
    media: MediaSetting = "auto"  # images, in a format that has the choice
    frame_labels: bool | None = None  # None: as the rules have it
    frames: Annotated[int, Meta(ge=1)] | None = None
    image_size: Annotated[int, Meta(ge=16)] | None = None
    prompt_file: str | None = None
    prompt_frame: Rules = "corrected"
    target: TargetName = "answer"
    coordinates: CoordinatesName | None = None  # of points and boxes; None: fractions


@dataclass(frozen=True)
class ExportEntry:
    item: Question
    answer: QuestionAnswer
    prompt: str
    target: str
    form: TargetName
    has_frames: bool


class Exported(int):
    """The number of records, which is what an `Exporter` returns, with what else the user is told."""

    counts: JsonObject
    notes: list[str]


def _any_item(item: Question, answer: QuestionAnswer) -> bool:
    return True


def _no_cause(item: Question, answer: QuestionAnswer) -> str:
    return ""


class Package:
    """A folder; or, for a path that ends in .json or .jsonl, that one file with its media beside it."""

    def __init__(
        self,
        job: QuestionExport,
        settings: ExportSettings,
        suite: "QuestionSuite[Any, Any, Any, Any]",
        trainer: Trainer | None,
        shows_video: bool,
    ) -> None:
        job.benchmark.require_answers()
        self.job = job
        self.settings = settings
        self.suite = suite
        self.notes: list[str] = []
        choice = FormChoice(media=settings.media, frame_labels=settings.frame_labels)
        numbered = shows_video and settings.prompt_frame == "corrected"
        self.form = choice.settled(as_video=False, numbered=numbered)
        self.frames = ItemFrames(job.benchmark, self.settings.frames, self.settings.image_size)
        self._filter = FrameFilter(job.benchmark, self.frames, suite.frame_check())
        prompt = suite.prompt(settings.prompt_frame).with_template(settings.prompt_file)
        coordinates = settings.coordinates or USUAL
        self._teacher = Teacher(suite, prompt, settings.target, coordinates, settings.image_size)
        self._lessons = LessonCount(settings.target, settings.coordinates)
        self._meter = trainer and ContextMeter(trainer)
        self.is_file = job.final.suffix.lower() in (".json", ".jsonl")
        if self.is_file:
            self._media_root = job.output.parent
        else:
            self._media_root = job.output
        self._media_prefix = ""
        if self.is_file:
            self._media_prefix = f"{job.final.stem}_media/"
        self._streams: dict[Path, IO[bytes]] = {}
        self._tables: dict[str, ParquetRows] = {}
        self._lists: set[Path] = set()
        self._sizes: dict[str, Sequence[Size]] = {}  # of the frames in each file that is written
        self._stack = ExitStack()
        self._count = 0
        self._records_hash = hashlib.sha256()
        self._unfit: Counter[str] = Counter()

    def __enter__(self) -> Self:
        if not self.is_file:
            self.job.output.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            for path in self._lists:
                self._streams[path].write(b"\n]\n")

    def folder(self, format_name: str) -> Path:
        if self.is_file:
            raise ScenegaugeError(
                f"{format_name} is a folder of files; give -o a path that does not end in {self.job.final.suffix}"
            )
        return self.job.output

    def refuse_video(self, format_name: str) -> None:
        if self.settings.media == "video":
            raise ScenegaugeError(f"{format_name} holds images, so media=video cannot apply")

    def refuse_labels(self, format_name: str) -> None:
        if self.settings.frame_labels:
            raise ScenegaugeError(f"{format_name} holds videos, so frame_labels=true cannot apply")

    def _entry(self, item: Question, answer: QuestionAnswer, need_frames: bool) -> ExportEntry:
        has_frames = need_frames or video_of(item) is None or self.frames.are_at_hand(item)
        shown: Sequence[int] = range(DEFAULT_VIDEO_FRAMES)
        if has_frames:
            shown = self.frames.positions(item)
        lesson = self._teacher.lesson(item, answer, shown)
        self._lessons.add(lesson)
        return ExportEntry(
            lesson.item, lesson.answer, lesson.prompt, lesson.target, lesson.form, has_frames
        )

    def _keeps(self, item: Question, answer: QuestionAnswer, why_not: ItemCause) -> bool:
        cause = why_not(item, answer)
        if cause:
            self._unfit[cause] += 1
        return not cause and self._filter.keeps(item, answer)

    def entries(
        self,
        need_frames: bool = False,
        is_wanted: ItemTest = _any_item,
        why_not: ItemCause = _no_cause,
    ) -> Iterator[ExportEntry]:
        """Every wanted item, but those that the format cannot hold or that fail with the exported frames.

        One whose video is not at hand keeps its reference to it, unless `need_frames`.
        """
        lacking = 0
        with progress("export", len(self.job.benchmark)) as advance:
            for cases in self.job.cases():
                for case in cases:
                    pair = case.item, case.answer
                    if is_wanted(*pair) and self._keeps(*pair, why_not):
                        entry = self._entry(*pair, need_frames)
                        lacking += not entry.has_frames
                        self._count += 1
                        yield entry
                advance(len(cases))
        if lacking:
            warn(
                f"{lacking:,} records name a video that is not at hand; give --media to export their frames"
            )

    def _record_path(self, name: str) -> Path:
        if self.is_file:  # `x.json` and `x.jsonl` share their media folder
            name = f"{self._media_prefix}{self.job.final.name}.{name}"
        return self._media_root / name

    def finish(self) -> Exported:
        """Refuse an export with no record. Record what was left out, and the context that the rest needs."""
        tally = self._filter.tally()
        unfit = ", ".join(f"{cause} {count:,}" for cause, count in self._unfit.items())
        if not self._count:
            causes = f" ({unfit})" if unfit else ""
            raise ScenegaugeError(
                f"nothing to export: this format takes none of the chosen items{causes}"
            )
        reasons = self._lessons.finish()
        exported = Exported(self._count)
        exported.counts = reasons.as_json()
        exported.notes = [*reasons.notes(), *self.notes]
        if tally is not None:
            write_json(self._record_path("frames.json"), tally)
            exported.counts |= tally.counts()
            exported.notes += tally.notes()
        if unfit:
            exported.counts["left_out"] = {**exported.counts.get("left_out", {}), **self._unfit}
            exported.notes.append(
                f"This format cannot hold {self._unfit.total():,} items ({unfit})."
            )
        if self._meter:
            context = self._meter.context()
            text = yaml.safe_dump(to_plain(context), sort_keys=False, width=200)
            write_text(self._record_path("context.yaml"), text)
            exported.notes += context.notes()
        return exported

    def add_row(self, name: str, row: object, columns: Mapping[str, object]) -> None:
        """Append to a parquet file."""
        if name not in self._tables:
            from scenegauge.formats.parquet.writing import ParquetRows

            table = ParquetRows(self.job.output / name, columns)
            self._tables[name] = self._stack.enter_context(table)
        self._tables[name].add(row)
        self._records_hash.update(encode([name, row]))

    def add(self, name: str, record: object) -> None:
        """Append to a JSON list or a JSON lines file, as `name` ends."""
        if self.is_file:
            path = self.job.output
        else:
            path = self.job.output / name
        self._records_hash.update(encode([name, record]))
        is_list = path.suffix.lower() == ".json"
        is_new = path not in self._streams
        if is_new:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._streams[path] = self._stack.enter_context(path.open("wb"))
            if is_list:
                self._lists.add(path)
        if not is_list:
            self._streams[path].write(encode(record) + b"\n")
        elif is_new:
            self._streams[path].write(b"[\n" + encode(record))
        else:
            self._streams[path].write(b",\n" + encode(record))

    def records_digest(self) -> str:
        """Of all the records that have been added."""
        return self._records_hash.hexdigest()[:16]

    def _measure(self, entry: ExportEntry, sizes: Sequence[Size], as_video: bool) -> None:
        if self._meter:
            labels = [] if as_video else self.form.labels(entry.item, len(sizes))
            self._meter.add(sizes, as_video, "\n".join([*labels, entry.prompt]), entry.target)
            self._meter.frames_assumed |= not entry.has_frames

    def images(self, entry: ExportEntry, folder: str = "") -> list[str]:
        """The item's frames as files below `folder`, by path from the export's root."""
        item = entry.item
        positions = self.frames.positions(item)
        home = f"{self._media_prefix}{folder}images/{digest_of(item.scene, length=8)}"
        names = []
        for position, data in zip(positions, self.frames.at(item, positions), strict=True):
            source = (video_of(item), position) if video_of(item) else item.media[position]
            suffix = "jpg"
            if data.startswith(b"\x89PNG"):
                suffix = "png"
            names.append(f"{home}/{digest_of(source, length=12)}.{suffix}")
            if names[-1] not in self._sizes:
                self._sizes[names[-1]] = (image_size(data, item.id),)
                write_bytes(self._media_root / names[-1], data)
        self._measure(entry, [self._sizes[name][0] for name in names], as_video=False)
        return names

    def video(self, entry: ExportEntry, name: str | None = None) -> str:
        """A video of just the item's frames, by path from the export's root."""
        from scenegauge.formats.media.video import write_video

        item = entry.item
        if not entry.has_frames:
            count = item.frame_count or self.settings.frames or DEFAULT_VIDEO_FRAMES
            self._measure(entry, [_ASSUMED_SIZE] * count, as_video=True)
            return (video_of(item) or "").removeprefix("media/")
        sampled = item.frame_count if video_of(item) else 0
        name = self._media_prefix + (
            name or f"videos/{digest_of(item.scene, item.media, sampled)}.mp4"
        )
        if name not in self._sizes:
            frames = self.frames.of(item)
            self._sizes[name] = [image_size(data, item.id) for data in frames]
            pixels = (decode_color(data, item.id) for data in frames)
            write_video(self._media_root / name, pixels, _CLIP_FPS)
        self._measure(entry, self._sizes[name], as_video=True)
        return name

    def wants_video(self, entry: ExportEntry) -> bool:
        if not entry.has_frames:
            return True
        return self.form.is_video(entry.item, len(self.frames.positions(entry.item)))
