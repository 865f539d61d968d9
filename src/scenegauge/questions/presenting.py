"""Giving a request's frames their form: numbers, or the times of a video."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.sized_cache import SizedCache
from scenegauge.questions.input_form import InputForm
from scenegauge.questions.item_frames import ItemFrames, video_of
from scenegauge.questions.records import Question, QuestionBenchmark

FrameTimes = Callable[[QuestionBenchmark, Question], Sequence[float] | None]


@SizedCache
def _size(image: bytes) -> tuple[int, int]:
    from scenegauge.formats.media.images import image_size

    return image_size(image, "a frame")


class Presenter:
    def __init__(
        self, benchmark: QuestionBenchmark, frames: ItemFrames, form: InputForm, times: FrameTimes
    ) -> None:
        self._benchmark = benchmark
        self._frames = frames
        self._form = form
        self._times = times

    def _times_s(self, item: Question, positions: Sequence[int]) -> list[float]:
        """They rise even where a control has shuffled the frames, which they must not give away."""
        video = video_of(item)
        every: Sequence[float] | None
        if video:
            every = self._frames.video_times_s(video)
        else:
            every = self._times(self._benchmark, item)
        if every is None:
            return []
        times_s = [every[position] for position in sorted(positions)]
        if any(later <= earlier for earlier, later in pairwise(times_s)):
            return []
        return times_s

    def lacks_times(self, item: Question, positions: Sequence[int]) -> bool:
        return self._form.is_video(item, len(positions)) and not self._times_s(item, positions)

    def in_form(
        self, request: ChatRequest, item: Question, positions: Sequence[int]
    ) -> ChatRequest:
        """The request's images are the frames of `item` at `positions`."""
        count = len(request.images)
        if not self._form.is_video(item, count):
            return replace(request, labels=self._form.labels(item, count))
        if len(set(map(_size, request.images))) > 1:
            raise ScenegaugeError(
                f"the frames of {item.scene} differ in size, so they are no video; "
                "use --set media=images"
            )
        return replace(request, as_video=True, times_s=self._times_s(item, positions))
