"""Video files: H.264 that browsers play, and chosen frames of anything that FFmpeg reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from scenegauge.core.arrays import Image
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.limits import MAX_IMAGE_PIXELS
from scenegauge.formats.archives.paths import is_archived

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

VideoSource = Path | IO[bytes]
# Playlists and scripts, which FFmpeg also opens, can name other files and addresses.
_PLAIN_FILES = {
    "format_whitelist": "mov,mp4,matroska,webm,avi,mpegts,mpeg,ogg,flv,gif",
    "protocol_whitelist": "file",
}
_SEEK_BEYOND_FRAMES = 30


@dataclass(frozen=True, slots=True)
class VideoInfo:
    width: int  # as stored, before any turn
    height: int
    times_s: tuple[float, ...]  # of each frame, from the first


@contextmanager
def video_writer(
    path: Path, fps: float, preset: str = "veryfast", tuning: Sequence[str] = ()
) -> Iterator[Callable[[Image], None]]:
    """Yield a function that adds a frame. The same frames give the same bytes; an odd side loses its last pixel."""
    import av

    with (
        atomic_path(path) as scratch,
        av.open(str(scratch), "w", "mp4", options={"movflags": "+faststart"}) as file,
    ):
        rate = Fraction(fps).limit_denominator(1001)
        # Without `cpu-independent`, x264 encodes small frames differently from one process to the next.
        parameters = ":".join(["cpu-independent=1", *tuning])
        options = {"crf": "23", "preset": preset, "x264-params": parameters}
        stream = file.add_stream("libx264", rate=rate, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.thread_count = 1
        count = 0

        def add(image: Image) -> None:
            nonlocal count
            even = np.ascontiguousarray(image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2])
            if not count:
                stream.height, stream.width = even.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))
            count += 1

        yield add
        if not count:
            raise ValueError("a video needs at least one frame")
        file.mux(stream.encode())


def write_video(path: Path, images: Iterable[Image], fps: float) -> None:
    with video_writer(path, fps) as add:
        for image in images:
            add(image)


def write_video_quickly(path: Path, images: Iterable[Image], fps: float) -> None:
    """As true to the frames as `write_video`, in a third of the time and in a larger file."""
    with video_writer(path, fps, "ultrafast", ("deblock=0,0", "8x8dct=1")) as add:
        for image in images:
            add(image)


@contextmanager
def _opened(
    source: VideoSource, name: str | None
) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    where = name or (source if isinstance(source, Path) else "video")
    if not isinstance(source, Path):
        source.seek(0)
    elif not source.is_file():
        raise InputError(where, "no such file")
    try:
        with ExitStack() as closer:
            if isinstance(source, Path) and is_archived(source):
                source = closer.enter_context(source.open("rb"))
            target = str(source.absolute()) if isinstance(source, Path) else source
            file = closer.enter_context(
                av.open(target, "r", container_options=_PLAIN_FILES, metadata_errors="ignore")
            )
            if not file.streams.video or file.streams.video[0].codec_context is None:
                raise InputError(where, "holds no video")
            stream = file.streams.video[0]
            if stream.width * stream.height > MAX_IMAGE_PIXELS:
                raise InputError(where, f"its frames have more than {MAX_IMAGE_PIXELS:,} pixels")
            stream.codec_context.thread_count = 1
            yield file, stream
    except av.FFmpegError as error:
        raise InputError(
            where, f"is not a video that can be read, or is cut short ({error.strerror})"
        ) from error


def _stamps(file: "InputContainer", stream: "VideoStream") -> list[int | None]:
    """The time stamp of every frame, in the order shown, without decoding any."""
    stamps = [packet.pts for packet in file.demux(stream) if packet.size and not packet.is_discard]
    if None in stamps:
        return stamps
    return sorted(stamps, key=lambda stamp: stamp or 0)


def video_info(source: VideoSource, name: str | None = None) -> VideoInfo:
    """`name` stands for a stream in error messages. A stream must be seekable."""
    with _opened(source, name) as (file, stream):
        stamps = _stamps(file, stream)
        if None in stamps or stream.time_base is None:
            times_s = [index / float(stream.average_rate or 30) for index in range(len(stamps))]
        else:
            times_s = [
                float(((stamp or 0) - (stamps[0] or 0)) * stream.time_base) for stamp in stamps
            ]
        return VideoInfo(stream.width, stream.height, tuple(times_s))


def count_frames(source: VideoSource, name: str | None = None) -> int:
    return len(video_info(source, name).times_s)


def played_turns(path: Path) -> int:
    """The clockwise quarter turns that a player gives the frames, by the file's rotation tag."""
    with _opened(path, None) as (file, stream):
        frame = next(file.decode(stream), None)
        return -round(frame.rotation / 90) % 4 if frame else 0


def _as_image(frame: "VideoFrame", as_played: bool) -> Image:
    image = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
    if as_played:
        image = np.rot90(image, round(frame.rotation / 90))
    return np.ascontiguousarray(image)


def _can_seek(file: "InputContainer", stamps: list[int | None]) -> bool:
    """Only where every frame has a time stamp of its own, in a container that has an index."""
    is_stamped = None not in stamps and len(set(stamps)) == len(stamps)
    return is_stamped and any(kind in file.format.name for kind in ("mp4", "matroska"))


def iter_frames(
    source: VideoSource, indices: Iterable[int], name: str | None = None, as_played: bool = True
) -> Iterator[tuple[int, Image]]:
    """The frames at `indices`, ascending, each once. `as_played` applies the file's rotation tag, as players do."""
    where = name or (source if isinstance(source, Path) else "video")
    with _opened(source, name) as (file, stream):
        stamps = _stamps(file, stream)
        can_seek = _can_seek(file, stamps)
    position = {}
    keyframes = []
    if can_seek:
        position = {stamp: index for index, stamp in enumerate(stamps)}
        if isinstance(source, Path):
            keyframes = _keyframes(source, name, position)
    with _opened(source, name) as (file, stream):
        decoded = file.decode(stream)
        at = -1
        for index in sorted(set(indices)):
            if not 0 <= index < len(stamps):
                raise InputError(where, f"has {len(stamps)} frames, but frame {index} is needed")
            if any(at + _SEEK_BEYOND_FRAMES < keyframe <= index for keyframe in keyframes):
                file.seek(stamps[index] or 0, stream=stream)
                decoded = file.decode(stream)
            for frame in decoded:
                at = position.get(frame.pts, at + 1)
                if at >= index:
                    break
            if at != index:
                raise InputError(
                    where, "cannot be decoded: the file is damaged or cut short", f"frame {index}"
                )
            yield index, _as_image(frame, as_played)


def _keyframes(path: Path, name: str | None, position: dict[int | None, int]) -> list[int]:
    with _opened(path, name) as (file, stream):
        return [position[p.pts] for p in file.demux(stream) if p.is_keyframe and p.pts in position]


def read_frames(
    source: VideoSource, indices: Sequence[int], name: str | None = None
) -> list[Image]:
    """The frames at `indices`, in that order, as a player shows them."""
    images = dict(iter_frames(source, indices, name))
    return [images[index] for index in indices]
