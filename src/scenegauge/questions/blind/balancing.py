"""Keeping candidates so that a question's text says nothing about its answer.

Each candidate is kept independently, with probability proportional to 1 / p(answer | text), where p comes from a model
fitted on other places. Forcing exact totals instead would leak: what is rare in the rest would be common here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for, uniform_for
from scenegauge.questions.blind.cues import MIN_PLACES, BalanceRow
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.records import QuestionCandidate

_FITTED_PER_SCENE = 120
_MOST_FITTED = 9_000
_DRAWS = 4
_CHUNK = 20_000

Candidates = Callable[[BoolArray | None], Iterator[QuestionCandidate]]  # all, or the flagged ones


@dataclass(frozen=True, slots=True)
class Balanced:
    keep: BoolArray
    fair: BoolArray  # what would be kept with no limit on size
    method: str


def row_of(candidate: QuestionCandidate) -> BalanceRow:
    row = kind_of(candidate.item, candidate.answer).balance_row(candidate)
    if row is None:
        raise ScenegaugeError(
            f"item {candidate.item.id}: its kind of answer is not that of its task's other items"
        )
    return row


def _spread(chances: FloatArray, scene_sizes: FloatArray, target: float | None) -> FloatArray:
    """Bring the chances down to `target` in all. Scenes with many candidates give way first."""
    if target is None or chances.sum() <= target:
        return chances
    low = 0.0
    high = float(scene_sizes.max())
    for _ in range(40):
        ceiling = (low + high) / 2
        thinned = chances * np.minimum(1.0, ceiling / scene_sizes) ** 0.75
        if thinned.sum() > target:
            high = ceiling
        else:
            low = ceiling
    return np.asarray(thinned)


def _fitted_per_scene(sizes: IntArray) -> float:
    """The most candidates of one scene that the model is fitted on, so that its cost does not grow with the pool."""
    most = float(_FITTED_PER_SCENE)
    while np.minimum(sizes, most).sum() > _MOST_FITTED:
        most *= 0.9
    return most


def _across_places(
    task: str,
    candidates: Candidates,
    counts: Mapping[str, int],
    places: Mapping[str, str],
    target: float | None,
    seed: int,
) -> Balanced:
    # SciPy's optimiser is slow to load, and a few places do without it.
    from scenegauge.questions.blind.answer_odds import FOLDS, AnswerOdds, BalanceSample

    ordered = sorted(set(places.values()), key=lambda place: uniform_for(seed, "fold", place))
    rank_of = {place: rank for rank, place in enumerate(ordered)}
    sizes = np.array(list(counts.values()))
    scene_sizes, ranks = (
        np.repeat(each, sizes)
        for each in (sizes.astype(float), [rank_of[places[s]] for s in counts])
    )

    def uniforms(*purpose: object) -> FloatArray:
        return np.concatenate(
            [rng_for(seed, task, scene, *purpose).random(count) for scene, count in counts.items()]
        )

    per_scene = _fitted_per_scene(sizes)
    fitted = uniforms("fit") * scene_sizes < per_scene
    whole = scene_sizes[fitted]
    stands_for = np.maximum(1.0, whole / per_scene)
    rows = [row_of(each) for each in candidates(fitted)]
    odds = AnswerOdds(
        BalanceSample(
            rows,
            ranks[fitted],
            whole / stands_for,
            lambda p: _spread(p * stands_for, whole, target),
        )
    )
    draw = odds.fairest(np.array([uniforms("keep", draw)[fitted] for draw in range(_DRAWS)]))
    if fitted.all():
        stream = iter(rows)
    else:
        stream = map(row_of, candidates(None))
    blocks = (ranks[start : start + _CHUNK] % FOLDS for start in range(0, len(ranks), _CHUNK))
    chances = np.concatenate(
        [odds.chances(list(islice(stream, len(folds))), folds) for folds in blocks]
    )
    drawn = uniforms("keep", draw)
    return Balanced(drawn < _spread(chances, scene_sizes, target), drawn < chances, "across_places")


def _quotas(
    counts: Counter[str | int], offered: Counter[str], is_open: bool
) -> dict[str | int, int]:
    """Answer -> the most questions that may have it."""
    if len(offered) == 1:  # the text cannot tell the options apart, as with shuffled labels
        return dict(counts)
    if is_open:
        return {name: max(1, min(wins, offered[str(name)] - wins)) for name, wins in counts.items()}
    if not offered:
        return dict.fromkeys(counts, int(np.median(list(counts.values()))))
    if len(counts) == 1:  # a single question shows the task without rewarding a constant guess much
        return dict.fromkeys(counts, 1)
    return dict.fromkeys(counts, min(counts.values()))


def _most_kept(target: float | None, answer_count: int, is_open: bool) -> int | None:
    if target is None:
        return None
    if is_open:
        return round(target)
    per_answer = max(1, round(target / answer_count))
    return per_answer * answer_count


def _within_scene(
    candidates: Sequence[QuestionCandidate], target: float | None, seed: int
) -> Balanced:
    """As many of each answer as the rarest has; where options vary, no option wins much more often than it loses."""
    rows = [row_of(each) for each in candidates]
    answers = [row.options[row.truth] if row.options else row.truth for row in rows]
    counts: Counter[str | int] = Counter(answers)
    offered = Counter(option for row in rows for option in row.options or ())
    is_open = len(offered) > 4  # the options are names, not a few fixed words
    quotas = _quotas(counts, offered, is_open)
    taken: dict[str | int, int] = defaultdict(int)
    turns: list[tuple[int, int, int]] = []
    for position in sorted(
        range(len(rows)), key=lambda k: uniform_for(seed, "keep", candidates[k].item.id)
    ):
        answer = answers[position]
        taken[answer] += 1
        if taken[answer] <= quotas[answer]:
            turns.append((taken[answer], len(turns), position))
    positions = [position for *_, position in sorted(turns)]
    keep, fair = np.zeros((2, len(rows)), bool)
    keep[positions[: _most_kept(target, len(counts), is_open)]] = True
    fair[positions] = True
    return Balanced(keep, fair, "within_scene")


def balance(
    task: str,
    candidates: Candidates,
    counts: Mapping[str, int],
    places: Mapping[str, str],
    target: float | None,
    seed: int,
) -> Balanced:
    """Which of one task's candidates to keep, about `target` at most.

    `counts` gives each scene's number of candidates. `QuestionHints` says what a candidate may tell of its text.
    """
    own_places = {scene: places[scene] for scene in counts}
    if len(set(own_places.values())) >= MIN_PLACES:
        return _across_places(task, candidates, counts, own_places, target, seed)
    stream = candidates(None)
    share = None
    if target is not None:
        share = target / len(counts)
    scenes = [_within_scene(list(islice(stream, count)), share, seed) for count in counts.values()]
    keep = np.concatenate([each.keep for each in scenes])
    if len(counts) > 1:
        # A scene in which only one answer occurs cannot be balanced by itself, so the scenes are levelled together too.
        keep[keep] = _within_scene(list(candidates(keep)), None, seed).keep
    return Balanced(keep, np.concatenate([each.fair for each in scenes]), "within_scene")
