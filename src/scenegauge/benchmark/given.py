"""What a run's model was given, worked out again for the viewer and for reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from scenegauge.benchmark.exhibits import Exhibit
from scenegauge.benchmark.records import ItemT, PredictionT
from scenegauge.core.errors import ScenegaugeError


@dataclass(frozen=True, slots=True)
class Caveat:
    """A way in which a run or its pictures are not what a reader would assume."""

    label: str
    meaning: str  # a sentence


BASELINE = Caveat("no pictures", "A baseline is given no pictures.")
BLIND = Caveat("blind", "The model was given the text alone, and no pictures.")
TAKES_NO_IMAGES = Caveat("no pictures", "The model's function takes no pictures.")


@dataclass(frozen=True, slots=True)
class GivenFrame:
    label: str  # as the model met it
    position: int | None  # as in `Picture.frame`; None for a frame that is not the item's
    own_label: str = ""  # in the item, where that differs


@dataclass(frozen=True, slots=True)
class Given:
    """All that a model was given for one item."""

    frames: Sequence[GivenFrame] = ()
    notes: Sequence[str] = ()
    texts: Sequence[tuple[str, str]] = ()  # each prompt, after its title
    is_known: bool = True  # if not, the notes say why
    is_mirrored: bool = False
    word: str = "frame"

    @property
    def is_renumbered(self) -> bool:
        return any(frame.own_label for frame in self.frames)

    def has(self, position: int) -> bool:
        return any(frame.position == position for frame in self.frames)

    def about(self, position: int) -> str:
        """Whether and how the model met one of the item's frames, in words that follow its name."""
        if not self.is_known:
            return "may not have got this"
        if not self.frames:
            return "got no pictures"
        for number, frame in enumerate(self.frames, 1):
            if frame.position == position:
                return f"got this{self._manner(number)}"
        return f"never got this {self.word}"

    def _manner(self, number: int) -> str:
        parts = []
        if self.is_mirrored:
            parts.append(" mirrored")
        if len(self.frames) > 1:
            parts.append(f" as {self.word} {number} of {len(self.frames)}")
        return ",".join(parts)


class InputReplay(Generic[ItemT, PredictionT]):
    """Of one run, or of none. This one cannot tell what a model was given."""

    caveats: Sequence[Caveat] = ()

    def given(self, item: ItemT, prediction: PredictionT | None) -> Given:
        return Given(notes=["This run does not record what its model was given."], is_known=False)

    def given_image(self, item: ItemT, prediction: PredictionT | None, place: int) -> bytes:
        """The file of `given(...).frames[place]`."""
        raise ScenegaugeError("the model was given no pictures")

    def own_frames(self, item: ItemT) -> list[int]:
        """The positions of those that a model gets when nothing is changed."""
        return []

    def own_image(self, item: ItemT, position: int) -> bytes | None:
        """The file of one of the item's frames, before any control. None if it has no such frame."""
        return None


class SameForAll(InputReplay[Any, Any]):
    """Of a run of which the same can be said for every item, and that has no frames to show."""

    def __init__(self, given: Given, caveats: Sequence[Caveat] = ()) -> None:
        self._given = given
        self.caveats = caveats

    def given(self, item: object, prediction: object) -> Given:
        return self._given


def with_frame_notes(exhibit: Exhibit, given: Given) -> Exhibit:
    """For a page about one run: each caption says how its model met that frame."""
    pictures = []
    for picture in exhibit.pictures:
        if picture.frame is None:
            pictures.append(picture)
            continue
        parts = picture.caption.rstrip("."), f"The model {given.about(picture.frame)}."
        pictures.append(replace(picture, caption=". ".join(filter(None, parts))))
    return replace(exhibit, pictures=pictures)
