"""The frames and the words of each request. A run and the viewer both go by them, and neither needs the model."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.questions.circular import rotations
from scenegauge.questions.controls import Control, Reworded, flipped, mirrored, rotated
from scenegauge.questions.explained import asking_for_reasons
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.options import shuffled
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.records import Question, QuestionBenchmark


@dataclass(frozen=True, kw_only=True)
class Questioner:
    benchmark: QuestionBenchmark
    frames: ItemFrames | None  # None for a model that is given none
    control: Control | None
    seed: int
    prompt: Prompt
    boxes_as_text: Callable[[QuestionBenchmark, Question], str]
    asks_for_reasons: bool
    tasks_without_reasons: Collection[str]

    @cached_property
    def _other_scenes(self) -> dict[str, Question]:
        """Scene -> an item of another place, whose frames stand in for its own."""
        index = self.benchmark.index
        place_of = self.benchmark.place_of
        rows = index.by_scene(index.rows())
        ring = sorted(rows, key=lambda scene: uniform_for(self.seed, "other scene", scene))
        if len({place_of(scene) for scene in ring}) < 2:
            raise ScenegaugeError(
                "the other-scene control needs a benchmark of at least two places"
            )
        found = {}
        for position, scene in enumerate(ring):
            later = (ring[(position + step) % len(ring)] for step in range(1, len(ring)))
            other = next(each for each in later if place_of(each) != place_of(scene))
            found[scene] = max(
                self.benchmark.items_at(rows[other][:64]), key=lambda item: len(item.media)
            )
        return found

    def shown_frames(self, item: Question) -> tuple[Question, list[int]]:
        """The item whose frames are shown, and which of them in what order."""
        if self.frames is None:
            return item, []
        positions = self.frames.positions(item)
        if self.control == "single-frame":
            return item, [positions[len(positions) // 2]]
        if self.control == "shuffled-frames":
            return item, shuffled(positions, rng_for(self.seed, "shuffle", item.scene))
        if self.control == "other-scene":
            other = self._other_scenes[item.scene]
            return other, self.frames.positions(other)[: len(positions)]
        return item, positions

    def images(self, source: Question, positions: Sequence[int]) -> list[bytes]:
        """The files of what `shown_frames` gave."""
        if self.frames is None or not positions:
            return []
        in_order = sorted(positions)
        by_position = dict(zip(in_order, self.frames.at(source, in_order), strict=True))
        images = [by_position[position] for position in positions]
        if self.control == "mirrored":
            return [flipped(image) for image in images]
        return images

    def askings(self, item: Question) -> list[Reworded]:
        """Each form in which the item is put to the model."""
        if self.control == "circular":
            return rotations(item)
        if self.control == "rotated-options":
            return [rotated(item, self.seed)]
        if self.control == "mirrored":
            return [mirrored(item)]
        return [Reworded(item)]

    def text(self, item: Question, shown: Question, frames: int) -> str:
        """The prompt for `shown`, which is one of the item's askings."""
        if self.asks_for_reasons and shown.task not in self.tasks_without_reasons:
            text = asking_for_reasons(self.prompt, shown, frames)
        else:
            text = self.prompt.text(shown, frames)
        if self.control == "boxes-as-text":
            return f"{self.boxes_as_text(self.benchmark, item)}\n\n{text}"
        return text
