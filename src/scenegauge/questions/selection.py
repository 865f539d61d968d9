"""How many candidates question suites make, and which of them they keep."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from math import ceil
from typing import Annotated, Protocol

import numpy as np
from msgspec import Meta

from scenegauge.benchmark.jobs import BuildJob, Selection
from scenegauge.benchmark.manifests import BenchmarkNotes
from scenegauge.benchmark.twins import VariantNotes
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.notices import warn
from scenegauge.core.seeding import uniform_for
from scenegauge.core.settings import Settings
from scenegauge.questions.corrections import Corrections, combined_corrections, files_of
from scenegauge.questions.giveaways import Facts, Grants, HintsFrom
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.pair_choice import PairChoice, paired_scenes
from scenegauge.questions.records import Question, QuestionAnswer, QuestionCandidate
from scenegauge.questions.task_choice import ChoicePlan, QuestionPool, TaskChoice, choose, in_places

_UNEVEN_SCENES = 8  # rich scenes make up for poor ones
_FEWEST_WANTED = 24  # of one task, however few the scenes


class QuestionSettings(Settings, frozen=True, kw_only=True):
    """Build settings that every question suite has."""

    balance: bool = True
    # Outside training splits, no question gives away another's answer. None: as `balance`.
    keep_apart: bool | None = None
    # What balancing aims at for one task, on average.
    items_per_scene: Annotated[float, Meta(gt=0)] = 4.0
    candidates_per_scene: Annotated[int, Meta(ge=1)] = 120  # of one task, for it to choose from
    corrections_file: str | list[str] | None = None
    templates_file: str | None = None

    @property
    def keeps_apart(self) -> bool:
        if self.keep_apart is None:
            return self.balance
        return self.keep_apart

    def corrections(self) -> Corrections:
        return combined_corrections(files_of(self.corrections_file))


class SelectingSuite(Protocol):
    """What selection asks of a `QuestionSuite`."""

    unbalanced_tasks: Collection[str]
    turns: Mapping[str, int]
    pair_turns: Mapping[str, int]
    hints: Mapping[str, HintsFrom]

    def facts(self, item: Question, answer: QuestionAnswer) -> Facts: ...


class OtherScans(JsonRecord, frozen=True, kw_only=True):
    """The facts of the questions about a scene's place that are not about the scene, as text."""

    ask: list[str] = []
    tell: list[str] = []


class SelectionNotes(BenchmarkNotes, frozen=True, kw_only=True):
    balancing: dict[str, str] | None = None  # task -> method
    corrections: Corrections | None = None


def _share_of_total(job: BuildJob[QuestionSettings], task_count: int, task: str) -> float:
    if job.mix:
        return job.mix.get(task, max(job.mix.values())) / sum(job.mix.values())
    return min(1, 1.5 / task_count)  # a rich task also makes up for those that run short


def candidate_budget(
    job: BuildJob[QuestionSettings], task_count: int, task: str = "", kept_share: float = 0.12
) -> int:
    """How many candidates of one task a scene should offer. Draw them without regard to their answers.

    `kept_share` is about how much of them balancing keeps.
    """
    settings = job.settings
    if job.total is not None:
        wanted = job.total * _share_of_total(job, task_count, task) / max(1, job.scene_count)
    else:
        wanted = job.per_scene or max(
            settings.items_per_scene, _FEWEST_WANTED / max(1, job.scene_count)
        )
    if not settings.balance:
        return job.per_scene or max(
            settings.candidates_per_scene, int(np.ceil(_UNEVEN_SCENES * wanted))
        )
    return max(settings.candidates_per_scene, int(np.ceil(wanted / kept_share)))


def can_be_balanced(first: QuestionCandidate, unbalanced: Collection[str] = ()) -> bool:
    """Whether the task of this candidate can."""
    kind = kind_of(first.item, first.answer)
    if first.item.task in unbalanced and not kind.is_always_balanced:
        return False
    return kind.balance_row(first) is not None


def _most_under_total(job: BuildJob[QuestionSettings], tasks: Collection[str]) -> dict[str, int]:
    if job.total is None:
        return {}
    return {task: ceil(job.total * _share_of_total(job, len(tasks), task)) for task in tasks}


def _rounds(
    tasks: Collection[str], asking: Collection[str], turns: Mapping[str, int]
) -> list[list[str]]:
    turn_of = {task: turns.get(task, int(task not in asking)) for task in tasks}
    return [
        [task for task in tasks if turn_of[task] == turn] for turn in sorted(set(turn_of.values()))
    ]


def _plan(
    pool: QuestionPool, job: BuildJob[QuestionSettings], suite: SelectingSuite
) -> tuple[ChoicePlan, list[list[str]]]:
    """With the tasks of each round."""
    settings = job.settings
    firsts = {task: next(pool.read(task)) for task in pool.counts}
    balanced = [
        task
        for task, each in firsts.items()
        if settings.balance and can_be_balanced(each, suite.unbalanced_tasks)
    ]
    asking = [task for task, each in firsts.items() if suite.facts(each.item, each.answer).asks]
    target = None
    if not (job.total or job.per_scene):
        target = max(_FEWEST_WANTED, settings.items_per_scene * len(pool.places))
    paired = paired_scenes(pool, job.variants)
    guarded = set[str]()
    if settings.keeps_apart and (asking or paired):
        guarded = set(pool.places.values()).difference(job.training_places, job.excluded_places)
    rounds = [list(firsts)]
    if guarded:
        rounds = _rounds(firsts, asking, suite.turns)
    last = max((k for k, tasks in enumerate(rounds) if set(tasks) & set(asking)), default=0)
    plan = ChoicePlan(
        job=job,
        target=target,
        balances=settings.balance,
        balanced=balanced,
        facts_of=suite.facts,
        hints=suite.hints,
        guarded=guarded,
        asking=asking,
        followed=list(firsts) if job.total else [task for tasks in rounds[:last] for task in tasks],
        most=_most_under_total(job, firsts),
        paired=paired,
    )
    return plan, rounds


def _play_round(choices: Mapping[str, TaskChoice], grants: Grants, job: BuildJob) -> None:
    rivals = [bids for choice in choices.values() for bids in choice.bids]
    # Who goes first in a place is drawn, since the last may find nothing left.
    rivals.sort(key=lambda bids: uniform_for(job.seed, "turn", bids.place, bids.task))
    grants.settle(rivals)
    if job.per_scene is None:
        grants.top_up(rivals, {task: choice.wanted for task, choice in choices.items()})
    for task, choice in choices.items():
        choice.barred += choice.wanted - len(grants.positions[task])
        grants.claims.absorb(choice.told)


def _make_up_total(
    choices: Mapping[str, TaskChoice], grants: Grants, pairs: PairChoice, total: int
) -> None:
    """Where the tasks' shares fall short of `--total`, any task may go beyond its own."""
    before = {task: len(grants.positions[task]) for task in choices}
    ungranted = sum(each.keep.sum() for each in choices.values())
    if sum(before.values()) + ungranted + pairs.item_count() >= total:
        return
    pairs.make_up(total)
    rivals = [bids for choice in choices.values() for bids in choice.bids]
    grants.top_up(rivals, dict.fromkeys(choices, total))
    for task, choice in choices.items():
        choice.over_size = max(0, choice.over_size + before[task] - len(grants.positions[task]))


def select_questions(
    pool: QuestionPool, job: BuildJob[QuestionSettings], suite: SelectingSuite
) -> Selection:
    """Balance each task, and keep apart what must be. Corrections apply later, to what is chosen.

    Tasks choose in rounds. What an earlier round rules out is left out before balancing, so the balance holds.
    """
    settings = job.settings
    plan, rounds = _plan(pool, job, suite)
    grants = Grants()
    pairs = PairChoice(plan, pool, grants.claims)
    pairs.choose(sorted(plan.paired, key=lambda task: (suite.pair_turns.get(task, 0), task)))
    choices: dict[str, TaskChoice] = {}
    for tasks in rounds:
        chosen = pool.each_task(partial(choose, plan, grants.claims), tasks)
        _play_round(chosen, grants, job)
        choices |= chosen
    if job.total and not (job.mix or job.per_scene):
        _make_up_total(choices, grants, pairs, job.total)
    has_facts = bool(plan.asking or plan.paired)
    selection = Selection(relies_on_training_places=settings.keeps_apart and has_facts)
    over_size = "over_per_scene" if job.per_scene else "over_total"
    methods = {}
    for task in pool.counts:
        choice = choices[task]
        choice.keep[grants.positions[task]] = True
        selection.keep[task] = choice.keep
        selection.skipped[task, "balanced_away"] = choice.balanced_away
        selection.skipped[task, "gives_another_away"] = choice.barred
        selection.skipped[task, over_size] = choice.over_size
        if choice.method:
            methods[task] = choice.method
    pairs.add_to(selection, over_size)
    methods = pairs.methods | methods
    selection.public_notes |= _variant_notes(pool, plan).as_json()
    selection.notes |= SelectionNotes(balancing=methods).as_json()
    note_corrections(pool, selection, settings, job.variants)
    if settings.corrections_file and plan.guarded:
        _note_other_scans(pool, selection, suite)
    return selection


def note_corrections(
    pool: QuestionPool, selection: Selection, settings: QuestionSettings, variants: Collection[str]
) -> None:
    """Record the user's corrections, if there are any, and the scenes that they touch."""
    if settings.corrections_file:
        corrections = settings.corrections()
        _find_revised(pool, selection, corrections, variants)
        selection.notes |= SelectionNotes(corrections=corrections).as_json()


def _variant_notes(pool: QuestionPool, plan: ChoicePlan) -> VariantNotes:
    by_place = defaultdict(list)
    for scene, place in pool.places.items():
        if scene in plan.job.variants and place not in plan.job.excluded_places:
            by_place[place].append(scene)
    variants = sorted(sorted(scenes) for scenes in by_place.values() if len(scenes) > 1)
    return VariantNotes(variants=variants, paired_tasks=sorted(plan.paired))


def _note_other_scans(pool: QuestionPool, selection: Selection, suite: SelectingSuite) -> None:
    """A question that fills a gap must not give away one about another scan of its place."""
    revised_at = defaultdict(list)
    for scene in sorted(selection.revised):
        revised_at[pool.places[scene]].append(scene)
    found: dict[str, OtherScans] = defaultdict(OtherScans)
    for task in pool.counts:
        wanted = selection.keep[task] & in_places(pool, task, revised_at)
        for each in pool.read(task, wanted):
            facts = suite.facts(each.item, each.answer).as_text()
            for scene in revised_at[pool.places[each.item.scene]]:
                if scene != each.item.scene:
                    found[scene].ask.extend(map(str, facts.asks))
                    found[scene].tell.extend(map(str, facts.tells))
    selection.scene_notes = {scene: notes.as_json() for scene, notes in found.items()}


def _find_revised(
    pool: QuestionPool, selection: Selection, corrections: Corrections, variants: Collection[str]
) -> None:
    """Find the scenes that they touch. An id that is no candidate's may be of a question that a correction allows."""
    flagged = set(corrections.drop)
    selection.revised = set(corrections.scenes) & set(pool.places)
    for task in pool.counts if flagged else ():
        for candidate in pool.read(task):
            if candidate.item.id in flagged:
                flagged.remove(candidate.item.id)
                selection.revised.add(candidate.item.scene)
    # A pair goes whole, so a correction of one variant reaches the others.
    places = {pool.places[scene] for scene in selection.revised if scene in variants}
    selection.revised |= {scene for scene in variants if pool.places.get(scene) in places}
    unknown = {name for name in flagged if name.rsplit(":", 2)[0] not in selection.revised}
    for name in sorted(unknown | set(corrections.scenes) - set(pool.places) - set(pool.failed)):
        warn(f"corrections: {name!r} is not in this build, so its correction did nothing")
