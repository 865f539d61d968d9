"""What a task explains a kept question with: its evidence, and the sentences that all tasks share.

A sentence that numbers a frame stands by itself, so `questions.explanations` can renumber or drop it.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import TypeVar

from scenegauge.core.seeding import uniform_for
from scenegauge.questions.records import Question, QuestionCandidate, QuestionHints, truth_text
from scenegauge.questions.wording import for_count, listed, spoken
from scenegauge.suites.indoor.maps import (
    Figures,
    MapAxes,
    Place,
    fewest_decimals,
    figures,
    part_of_image,
    rounded,
    spelt_place,
)
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.survey import Survey

Places = Mapping[int, Place]  # by object
_Id = TypeVar("_Id")


def _numbers(ids: Sequence[_Id] | None, number_of: Mapping[_Id, int]) -> list[int]:
    """A plug-in's evidence may cite what the survey leaves out, such as a wall."""
    return [number_of[each] for each in ids or () if each in number_of]


class KeptQuestion:
    """A question that the build keeps. Objects and frames go by their numbers in the survey."""

    def __init__(
        self, survey: Survey, candidate: QuestionCandidate, item: Question, seed: int
    ) -> None:
        """`item` is the candidate's, with its media."""
        evidence = IndoorEvidence.behind(candidate.answer)
        self.survey = survey
        self.item = item
        self.evidence = evidence
        self.answer = candidate.answer
        self.hints = QuestionHints.of(candidate.hints)
        self.objects = _numbers(evidence.objects, survey.number_of_instance)
        self.option_objects = _numbers(evidence.option_objects, survey.number_of_instance)
        self.frames = _numbers(evidence.frames, survey.number_of_frame)
        self._seed = seed

    @property
    def truth(self) -> str:
        """The right option's text, or the number."""
        return truth_text(self.item, self.answer)

    @property
    def is_one_picture(self) -> bool:
        return self.hints.only_frame is not None

    @property
    def names_frames(self) -> bool:
        return self.item.frame_count is not None or self.is_one_picture

    @property
    def shows_the_walk(self) -> bool:
        """False where its frames are left to be sampled from a video, so that their numbers are not known."""
        return 0 < len(self.survey.frames) == len(self.item.media)

    def shuffled(self, numbers: Sequence[int]) -> list[int]:
        """Each object once, in an order that is drawn for this question and tells nothing."""

        def lot(number: int) -> float:
            instance = self.survey.objects[number].instance_id  # a correction changes the numbers
            return uniform_for(self._seed, "told", self.item.id, instance)

        return sorted(set(numbers), key=lot)

    def name(self, number: int) -> str:
        return spoken(self.survey.name(number))

    def is_one_of_several(self, number: int) -> bool:
        return len(self.survey.members[self.survey.name(number)]) > 1

    def the(self, number: int) -> str:
        """In the whole room, an option stands for the nearest of its kind."""
        is_offered = number in self.option_objects and not self.names_frames
        if is_offered and self.is_one_of_several(number):
            return f"the nearest {self.name(number)}"
        return f"the {self.name(number)}"

    def frame(self, position: int = 0) -> str:
        """One of the frames that its text names."""
        if self.is_one_picture:
            return "this picture"
        return f"frame {self.frames[position] + 1}"

    def best_frame(self, number: int) -> int | None:
        """Counted from 1. None if no frame that the item shows is known to have the object."""
        if not self.shows_the_walk or not self.survey.most_pixels[number]:
            return None
        return self.survey.best_frames([number])[0] + 1

    def best_views(self, numbers: Sequence[int]) -> str:
        views = [
            f"{self.the(number)} in frame {frame}"
            for number in self.shuffled(numbers)
            if (frame := self.best_frame(number))
        ]
        if not views:
            return ""
        return f"We get the best view of {listed(views)}."

    def in_the_picture(self, numbers: Sequence[int]) -> str:
        frame = self.frames[0]
        size = self.survey.frames[frame].camera.size
        sightings = self.survey.sightings[frame]
        parts = [
            f"{self.the(number)} at the {part_of_image(sightings[number].bbox_2d, size)}"
            for number in self.shuffled(numbers)
        ]
        return f"In {self.frame()} we see {listed(parts)}."

    def _axes(self, order: Sequence[int], name: Callable[[int], str]) -> MapAxes | None:
        """Those of the frame that it names, or of the first; without one, those of two objects with names."""
        frames = self.survey.frames
        if self.names_frames:
            return MapAxes.of_camera(frames[self.frames[0]].world_from_camera, self.frame())
        if self.shows_the_walk and (
            axes := MapAxes.of_camera(frames[0].world_from_camera, "frame 1")
        ):
            return axes
        centres = self.survey.centres
        between = (
            MapAxes.between(centres[start], centres[end], name(start), name(end))
            for start, end in permutations(order, 2)
        )
        return next(filter(None, between), None)

    def map_of(
        self,
        numbers: Sequence[int],
        has_heights: bool = False,
        agree: Callable[[Places], bool] = lambda _: True,
        name: Callable[[int], str] | None = None,
    ) -> str:
        """Their centres, in as few decimals as `agree` with the verdict."""
        order = self.shuffled(numbers)
        name = name or self.the
        axes = self._axes(order, name)
        if axes is None or self.survey.has_wrong_box(numbers):
            return ""
        exact = [place[: 2 + has_heights] for place in axes.places(self.survey.centres[order])]

        def will_do(decimals: int) -> bool:
            return agree(
                {k: rounded(place, decimals) for k, place in zip(order, exact, strict=True)}
            )

        decimals = fewest_decimals(1, will_do)
        entries = [
            f"{name(number)} at {spelt_place(place, decimals)}"
            for number, place in zip(order, exact, strict=True)
        ]
        return f"{axes.opening(has_heights)}, we find {listed(entries)}."

    def map_of_kinds(self, categories: Sequence[str]) -> str:
        """Every object of these kinds. Heights are given where one stands above another."""
        kinds = [self.shuffled(self.survey.members[name]) for name in categories]
        axes = self._axes([], self.the)
        if axes is None or not kinds:
            return ""
        places = [axes.places(self.survey.centres[members]) for members in kinds]
        has_heights = any(
            len({spelt_place(place[:2], 1) for place in own}) < len(own) for own in places
        )
        entries = []
        for name, own in zip(categories, places, strict=True):
            spelt = [spelt_place(place[: 2 + has_heights], 1) for place in own]
            entries.append(f"the {for_count(spoken(name), len(own))} at {listed(spelt)}")
        return f"{axes.opening(has_heights)}, we find {'; and '.join(entries)}."

    def ranking(self, numbers: Sequence[int], values: Figures, unit: str, least: int = 1) -> str:
        """Each object with its value, in figures that keep the winner apart from the rest."""
        winner = [self.name(number) for number in numbers].index(self.truth)
        texts = figures(values, least, lambda each: each.count(each[winner]) == 1)
        text_of = dict(zip(numbers, texts, strict=True))
        return listed([f"{text_of[k]} {unit} for {self.the(k)}" for k in self.shuffled(numbers)])


def told(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
