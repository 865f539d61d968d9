"""Exactly the frames that an item shows, scaled once and reused across its scene's questions."""

import threading
from functools import lru_cache
from pathlib import Path, PurePosixPath

from scenegauge.benchmark.folder import Benchmark
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import read_bytes
from scenegauge.core.limits import MEGABYTE
from scenegauge.core.sampling import evenly
from scenegauge.core.sized_cache import SizedCache
from scenegauge.formats.archives.paths import archived_files
from scenegauge.questions.records import Question

DEFAULT_VIDEO_FRAMES = 32
_MOST_CACHED_BYTES = 64 * MEGABYTE
_ANY_SIZE_PX = 1 << 30
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm")


def video_of(item: Question) -> str | None:
    """The video that is sampled for an item, if it has no frames of its own."""
    if len(item.media) == 1 and item.media[0].lower().endswith(VIDEO_SUFFIXES):
        return item.media[0]
    if item.media:
        return None
    return item.video


def _members_by_name(archive: Path) -> dict[str, list[Path]]:
    members: dict[str, list[Path]] = {}
    for member in archived_files(archive):
        members.setdefault(member.name, []).append(member)
    return members


class ItemFrames:
    """`budget` is the most frames of one item; `longest_px` the longest side of each."""

    def __init__(
        self,
        benchmark: Benchmark,
        budget: int | None = None,
        longest_px: int | None = None,
        video_frames: int = DEFAULT_VIDEO_FRAMES,
    ) -> None:
        self._benchmark = benchmark
        self.budget = budget
        self._video_frames = video_frames
        self._longest_px = longest_px or _ANY_SIZE_PX
        self._lock = threading.Lock()
        self._length = lru_cache(maxsize=None)(self._count_video)
        self.video_times_s = lru_cache(maxsize=4)(self._time_video)
        self._members = lru_cache(maxsize=None)(_members_by_name)
        self._image = SizedCache(self._read_image, _MOST_CACHED_BYTES)
        self._clip = lru_cache(maxsize=4)(self._read_clip)
        self._require = lru_cache(maxsize=4096)(benchmark.path)

    def _in_archive(self, video: str) -> Path | None:
        """By its name. Of several with that name, the one in the video's folders."""
        archive = self._benchmark.archive_of(video)
        if archive is None:
            return None
        wanted = PurePosixPath(video)
        found = self._members(archive).get(wanted.name, [])
        if len(found) > 1:
            below_dataset = wanted.parts[2:]
            found = [each for each in found if each.parts[-len(below_dataset) :] == below_dataset]
        if len(found) != 1:
            return None
        return found[0]

    def _video_file(self, video: str) -> Path:
        return self._benchmark.find(video) or self._in_archive(video) or self._benchmark.path(video)

    def _count_video(self, video: str) -> int:
        from scenegauge.formats.media.video import count_frames

        return count_frames(self._video_file(video))

    def _time_video(self, video: str) -> tuple[float, ...]:
        from scenegauge.formats.media.video import video_info

        return video_info(self._video_file(video)).times_s

    def _read_clip(self, video: str, positions: tuple[int, ...]) -> list[bytes]:
        from scenegauge.formats.media.images import encode_image, fit_within
        from scenegauge.formats.media.video import read_frames

        frames = read_frames(self._video_file(video), positions)
        return [encode_image(fit_within(pixels, self._longest_px)) for pixels in frames]

    def _read_image(self, name: str) -> bytes:
        from scenegauge.formats.media.images import (
            decode_color,
            encode_image,
            fit_within,
            image_size,
        )

        path = self._benchmark.path(name)
        data = read_bytes(path)
        fits = max(image_size(data, path)) <= self._longest_px
        if fits and data.startswith((b"\xff\xd8", b"\x89PNG")):
            return data
        return encode_image(fit_within(decode_color(data, path), self._longest_px))

    def are_at_hand(self, item: Question) -> bool:
        video = video_of(item)
        if video is not None:
            return bool(self._benchmark.find(video) or self._in_archive(video))
        return bool(item.media) and self._benchmark.find(item.media[0]) is not None

    def _chosen(self, item: Question) -> list[int]:
        video = video_of(item)
        if video is None:
            return evenly(range(len(item.media)), self.budget or len(item.media))
        usual = item.frame_count or item.video_frames or self._video_frames
        return evenly(range(self._length(video)), self.budget or usual)

    def would_renumber(self, item: Question) -> bool:
        """Whether the item numbers its frames, and would be shown another number of them."""
        if item.frame_count is None or (video_of(item) and not self.are_at_hand(item)):
            return False
        return len(self._chosen(item)) != item.frame_count

    def positions(self, item: Question) -> list[int]:
        """Which of the item's frames, or of its video's, are shown. Raises if they are missing or must not change."""
        video = video_of(item)
        if not item.media and not (video and self.are_at_hand(item)):
            cure = "only `run` and `train` can do without, with --blind"
            if video:
                folder = f"the folder that holds {video.removeprefix('media/')}"
                cure = f"give {folder} with --media; {cure}"
            raise InputError(self._benchmark.folder, f"item {item.id} has no frames; {cure}")
        positions = self._chosen(item)
        if item.frame_count not in (None, len(positions)):
            raise ScenegaugeError(
                f"item {item.id} numbers its frames out of {item.frame_count}, so showing {len(positions)} would "
                "change its meaning; leave out --frames, choose other --tasks, or build with that many frames"
            )
        if not video:
            for position in positions:
                self._require(item.media[position])
        return positions

    def at(self, item: Question, positions: list[int]) -> list[bytes]:
        """Image files of some of the item's frames."""
        video = video_of(item)
        with self._lock:
            if video:
                return self._clip(video, tuple(positions))
            return [self._image(item.media[k]) for k in positions]

    def of(self, item: Question) -> list[bytes]:
        return self.at(item, self.positions(item))
