"""Where the speaker has said that the target is, as one clause after another adds or takes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed

from scenegauge.suites.grounding.sentences.clauses import PlaceStep
from scenegauge.suites.grounding.sentences.nesting import denial_of, is_setting, place_of
from scenegauge.suites.grounding.sentences.tree import StatedPlace
from scenegauge.suites.grounding.sentences.vocabulary import SceneVocabulary

Steps = list[PlaceStep]


@dataclass(slots=True)
class Account:
    vocabulary: SceneVocabulary
    choices: list[Steps] = field(default_factory=list)  # one of which holds
    denied: list[Steps] = field(default_factory=list)
    is_dated: bool = False  # the choices are where it was, or usually is

    def _is_room(self, step: PlaceStep) -> bool:
        return is_setting(step, self.vocabulary) and self.vocabulary.is_room(step.thing.name)

    def _room_kept(self, source: Sequence[PlaceStep], steps: Sequence[PlaceStep]) -> Steps:
        """A room that was named with one object probably holds for the next as well."""
        if any(map(self._is_room, steps)) or all(map(self._is_room, source)):
            return []
        return [changed(step, word="maybe_in") for step in source if self._is_room(step)]

    def _stem(self, steps: Sequence[PlaceStep]) -> Steps | None:
        """What stays of the last choice when `steps` stand in for its end.

        After "on the table by the window", the words "by the door" keep "on the table".
        """
        last = self.choices[-1]
        if all(map(self._is_room, steps)) and any(map(self._is_room, last)):
            return [step for step in last if not self._is_room(step)]
        words = [step.word for step in last]
        if steps[0].word not in words[1:] or steps[0].word == words[0]:
            return None
        stem = last[: words.index(steps[0].word, 1)]
        if all(is_setting(step, self.vocabulary) for step in stem) and len(stem) > 1:
            return None
        return stem

    def add(self, steps: Steps) -> None:
        """It holds together with what was said."""
        if not self.choices:
            self.choices = [[]]
        for choice in self.choices:
            # "On the desk, underneath" mends the relation.
            choice[:] = [step for step in choice if step.things != steps[0].things]
            choice += steps

    def offer(self, steps: Steps, is_fragment: bool) -> None:
        """It may hold in place of what was said."""
        if not self.choices:
            self.choices = [steps]
            return
        last = self.choices[-1]
        stem = self._stem(steps) if is_fragment else None
        if stem is not None and not (self._is_room(last[0]) and len(stem) == 1):
            self.choices.append([*stem, changed(steps[0], opens=False), *steps[1:]])
            return
        kept = self._room_kept(last, steps)
        for choice in self.choices:
            choice += self._room_kept(steps, choice)
        self.choices.append([*steps, *kept])

    def correct(self, steps: Steps, is_fragment: bool) -> None:
        """It holds in place of what was said."""
        if self.choices and "other" in steps[0].thing.name.split():
            self.denied.append(self.choices[-1])
        self.offer(steps, is_fragment)
        self.choices = self.choices[-1:]
        self.denied = [each for each in self.denied if each != steps]
        self.is_dated = False

    def suggest_room(self, step: PlaceStep) -> None:
        """Such as the one that the speaker is in."""
        for choice in self.choices:
            if self._is_room(step) and not any(map(self._is_room, choice)):
                choice.append(changed(step, word="maybe_in"))

    def deny(self, steps: Steps) -> None:
        self.denied.append(steps)
        said = [(step.word, step.things) for step in steps]
        self.choices = [
            choice
            for choice in self.choices
            if [(step.word, step.things) for step in choice] != said
        ]

    def withdraw(self) -> None:
        """The target is not at the place that was named last."""
        if self.choices:
            self.denied.append(self.choices.pop())

    def places(self) -> tuple[StatedPlace, ...]:
        denials = tuple(denial_of(steps, self.vocabulary) for steps in self.denied)
        choices = self.choices
        if denials and not choices:
            choices = [[]]
        return tuple(place_of(steps, self.vocabulary) + denials for steps in choices)
