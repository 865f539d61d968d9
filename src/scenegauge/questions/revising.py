"""Applying corrections to the questions that were chosen for a scene, so that they change only what they touch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Generic, Protocol

from scenegauge.benchmark.jobs import BuildJob
from scenegauge.benchmark.records import Candidate, Skip
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of, uniform_for
from scenegauge.questions.giveaways import Claims, Facts, FactsOf
from scenegauge.questions.records import (
    QuestionAnswer,
    QuestionCandidate,
    QuestionHints,
    QuestionT,
    truth_text,
)
from scenegauge.questions.selection import OtherScans, QuestionSettings, can_be_balanced

Made = QuestionCandidate
_HERE = "this place"
_SUBJECT_KEYS = ("objects", "option_objects", "frames", "frame", "view")


class CorrectedScene(Protocol):
    """A scene whose labels were corrected."""

    budgets: Mapping[str, int]  # each task of the build -> how many candidates the scene may give

    def again(self, candidate: Made) -> Made | Skip:
        """A question of the uncorrected scene worked out anew, under its id and with its options in their places."""

    def drawn_afresh(self, task: str) -> Sequence[Made]:
        """The candidates that the corrected scene would give by itself."""

    def newly_possible(self, task: str, only_newly_named: bool) -> Sequence[Made]:
        """Those that may rest on a correction, or only on a name for a nameless object. Ids start with the subject."""


@dataclass(slots=True)
class Revision(Generic[QuestionT]):
    stay: list[Candidate[QuestionT, QuestionAnswer]] = field(default_factory=list)
    fill: list[Candidate[QuestionT, QuestionAnswer]] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


def subject_prefix(candidate: Made) -> str:
    """The same for questions of one task about the same objects and frames, whatever their names and roles."""
    item = candidate.item
    evidence = candidate.answer.evidence
    about = {key: evidence[key] for key in _SUBJECT_KEYS if key in evidence}
    unordered = {
        key: sorted(map(str, value)) if isinstance(value, list) else value
        for key, value in about.items()
    }
    return f"{item.scene}:{item.task}:{digest_of(unordered or item.id, length=8)}"


def _wording(candidate: Made) -> str:
    """The same for two questions that a reader could not tell apart."""
    evidence = candidate.answer.evidence
    hints = QuestionHints.of(candidate.hints)
    shown = (
        hints.pictures or hints.only_frame,
        evidence.get("frame"),
        evidence.get("view"),
    )
    return digest_of(candidate.item.question, sorted(candidate.item.options or ()), shown)


def _truth(candidate: Made) -> str:
    return truth_text(candidate.item, candidate.answer)


def _drawn_with_ids(scene: CorrectedScene, ids: Collection[str]) -> Iterator[Made]:
    for task in sorted(scene.budgets):
        if any(f":{task}:" in name for name in ids):
            yield from (each for each in scene.drawn_afresh(task) if each.item.id in ids)


class _Reviser:
    def __init__(
        self,
        known: Sequence[Made],
        drop: Collection[str],
        scene: CorrectedScene | None,
        job: BuildJob[QuestionSettings],
        facts_of: FactsOf | None,
    ) -> None:
        self._facts_of = facts_of
        others = OtherScans.of(job.scene_notes)
        self._claims = Claims()
        self._claims.add(_HERE, Facts(tuple(others.ask), tuple(others.tell)))
        self._drop = set(drop)
        self._scene = scene
        self._seed = job.seed
        self._taken: set[str] = set()
        flagged = [each for each in known if each.item.id in self._drop]
        self._barred = {subject_prefix(each) for each in (*flagged, *self._reworked(flagged))}
        # Release 0.1.0 drew from the corrected scene, so an id that was flagged there is found only in such a draw.
        self.unknown = self._drop - {each.item.id for each in flagged}
        earlier = []
        if scene:
            earlier = list(_drawn_with_ids(scene, self.unknown))
        self._flagged_earlier = set(map(subject_prefix, earlier))
        self.unknown -= {each.item.id for each in earlier}

    def _again(self, candidate: Made) -> Made | Skip:
        if not self._scene:
            return candidate
        return self._scene.again(candidate)

    def _reworked(self, candidates: Iterable[Made]) -> Iterator[Made]:
        return (each for each in map(self._again, candidates) if not isinstance(each, Skip))

    def _is_dropped(self, candidate: Made) -> bool:
        prefix = subject_prefix(candidate)
        flagged_as_new = {name for name in self._drop if name.startswith(prefix)}
        self.unknown -= flagged_as_new
        return (
            candidate.item.id in self._drop
            or prefix in self._flagged_earlier
            or bool(flagged_as_new)
        )

    def _gives_away(self, candidate: Made) -> bool:
        if self._facts_of is None:
            return False
        return not self._claims.allows(
            _HERE, self._facts_of(candidate.item, candidate.answer).as_text()
        )

    def claim(self, candidate: Made) -> None:
        if self._facts_of is not None:
            self._claims.add(_HERE, self._facts_of(candidate.item, candidate.answer).as_text())

    def _take(self, candidate: Made) -> bool:
        is_new = (wording := _wording(candidate)) not in self._taken
        self._taken.add(wording)
        return is_new

    def of_kept(self, kept: Sequence[Made]) -> list[Made | Skip]:
        """Each question as it stays, or why it goes."""
        outcomes = [self._again(each) for each in kept]
        for place, (old, new) in enumerate(zip(kept, outcomes, strict=True)):
            if old.item.id in self._drop or (not isinstance(new, Skip) and self._is_dropped(new)):
                outcomes[place] = Skip("dropped_by_correction", old.item.task)
        staying = [
            (place, each) for place, each in enumerate(outcomes) if not isinstance(each, Skip)
        ]
        reworded = [
            (place, each) for place, each in staying if _wording(each) != _wording(kept[place])
        ]
        self._taken.update(
            _wording(each) for place, each in staying if _wording(each) == _wording(kept[place])
        )
        for place, each in reworded:
            if not self._take(each):
                outcomes[place] = Skip("asked_already", each.item.task)
        for outcome in outcomes:
            if not isinstance(outcome, Skip):
                self.claim(outcome)
        return outcomes

    def in_drawn_order(self, candidates: Iterable[Made]) -> list[Made]:
        return sorted(candidates, key=lambda each: uniform_for(self._seed, "fill", each.item.id))

    def admits(self, candidate: Made) -> bool:
        """A flagged question does not come back as another about the same things."""
        is_barred = self._is_dropped(candidate) or subject_prefix(candidate) in self._barred
        if is_barred or self._gives_away(candidate) or not self._take(candidate):
            return False
        self.claim(candidate)
        return True

    def stand_in(self, spare: list[Made], truth: str | None) -> Made | None:
        """The first of `spare` that holds under the corrections, with that right answer. It leaves the list."""
        for candidate in [each for each in spare if truth in (None, _truth(each))]:
            reworked = self._again(candidate)
            if isinstance(reworked, Skip) or _truth(reworked) == _truth(candidate) or truth is None:
                spare.remove(candidate)
                if not isinstance(reworked, Skip) and self.admits(reworked):
                    return reworked
        return None


def _balanced(task: str, offered: list[Made], job: BuildJob[QuestionSettings]) -> list[Made]:
    from scenegauge.questions.blind.balancing import balance  # SciPy's optimiser is slow to load

    scene = offered[0].item.scene
    target = job.per_scene or job.settings.items_per_scene
    found = balance(
        task, lambda _: iter(offered), {scene: len(offered)}, {scene: scene}, target, job.seed
    )
    return list(compress(offered, found.keep))[: job.per_scene]


def _newly_possible(
    reviser: _Reviser,
    scene: CorrectedScene,
    known: Sequence[Made],
    present: Sequence[Made],
    job: BuildJob[QuestionSettings],
) -> Iterator[Made]:
    """Unbalanced, they fill any task with room. Balanced, only one that had nothing to ask for lack of names."""
    asked_before = {subject_prefix(each) for each in (*known, *present)}
    had = {each.item.task for each in known}
    counts = Counter(each.item.task for each in present)
    for task, budget in scene.budgets.items():
        room = (job.per_scene or budget) - counts[task]
        if room <= 0 or (job.settings.balance and task in had):
            continue
        offered = [
            each
            for each in scene.newly_possible(task, job.settings.balance)
            if subject_prefix(each) not in asked_before
        ]
        if offered and job.settings.balance and can_be_balanced(offered[0]):
            offered = _balanced(task, offered, job)
        yield from islice(filter(reviser.admits, reviser.in_drawn_order(offered)), room)


def _twin_of(candidate: Made) -> str | None:
    return QuestionHints.of(candidate.hints).twin


def _of_twins(kept: Iterable[Made], job: BuildJob[QuestionSettings]) -> Revision:
    """A pair stays as it is or goes whole. Its two scenes are revised apart, so no other takes its place."""
    flagged = set(job.settings.corrections().drop)
    revision = Revision()
    for each in kept:
        if each.item.id in flagged or _twin_of(each) in flagged:
            revision.skips.append(Skip("dropped_by_correction", each.item.task))
        elif QuestionHints.of(each.hints).is_spoilt:
            revision.skips.append(Skip("spoilt_by_correction", each.item.task))
        else:
            revision.stay.append(each)
    return revision


def revise(
    kept: Sequence[Made],
    spare: Sequence[Made],
    drop: Collection[str],
    scene: CorrectedScene | None,
    job: BuildJob[QuestionSettings],
    facts_of: FactsOf | None = None,
) -> Revision:
    """`drop` holds the flagged ids of this scene. A gap is filled by a question that was not chosen at first.

    Its right answer is that of the question that went, which keeps the balance; only a size that was asked for
    outweighs that. A question that was flagged leaves a gap unless such a size was asked for.
    With `facts_of`, no new question gives away one that stays, or is given away by it.
    """
    revision = _of_twins(filter(_twin_of, kept), job)
    twins = {each.item.id for each in (*kept, *spare) if _twin_of(each)}
    kept = [each for each in kept if each.item.id not in twins]
    spare = [each for each in spare if each.item.id not in twins]
    reviser = _Reviser([*kept, *spare], set(drop) - twins, scene, job, facts_of)
    for twin in revision.stay:
        reviser.claim(twin)
    has_size = job.total is not None or job.per_scene is not None
    spare_of: dict[str, list[Made]] = defaultdict(list)
    for candidate in reviser.in_drawn_order(spare):
        spare_of[candidate.item.task].append(candidate)
    for old, outcome in zip(kept, reviser.of_kept(kept), strict=True):
        if not isinstance(outcome, Skip):
            revision.stay.append(outcome)
            continue
        revision.skips.append(outcome)
        if has_size or outcome.reason != "dropped_by_correction":
            found = reviser.stand_in(spare_of[old.item.task], _truth(old))
            if found is None and has_size:
                found = reviser.stand_in(spare_of[old.item.task], None)
            if found:
                revision.fill.append(found)
    if scene is not None and job.total is None:
        revision.fill += list(
            _newly_possible(reviser, scene, [*kept, *spare], revision.stay + revision.fill, job)
        )
    for name in sorted(reviser.unknown):
        warn(f"corrections: {name!r} is not in this build, so its correction did nothing")
    return revision
