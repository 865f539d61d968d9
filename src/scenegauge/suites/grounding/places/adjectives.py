"""Telling things of a kind apart by colour, size or position."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from scenegauge.scene.graph import UprightBox
from scenegauge.suites.grounding.language.anchors import Description
from scenegauge.suites.grounding.language.labels import is_door, plain_name
from scenegauge.suites.grounding.places import viewpoints
from scenegauge.suites.grounding.places.rooms import on_storey
from scenegauge.suites.grounding.places.surroundings import (
    ADJECTIVE_DOUBT,
    FITS_IN_PART,
    NOT_UNDERSTOOD,
    WORD_DOUBT,
    Referent,
    Surroundings,
)
from scenegauge.suites.grounding.sentences.vocabulary import (
    COLORS,
    ORDINALS,
    POSITIONS,
    SHADES,
    SIZES,
)

# A speaker seldom says "the chair" among several, or "the big chair" of the only one.
ODD_WORDING = 0.1
_UNLIKELY = 0.02
_TIE = 0.06  # sizes within this share of each other are hard to tell apart
_TIE_M = 0.15
_LIKE_COLORS = {"blue": "navy", "red": "maroon", "green": "olive", "orange": "brown"}
_LIKE_COLORS |= {dark: bright for bright, dark in _LIKE_COLORS.items()}
_MEASURES: dict[str, Callable[[UprightBox], float]] = {
    "big": lambda box: math.prod(sorted(box.size)[1:]),
    "tall": lambda box: box.size[2],
    "long": lambda box: max(box.size[:2]),
}
_OPPOSITES = {"small": "big", "short": "tall", "narrow": "long"}
_OUTER_DOORS = ("front", "main", "entrance", "entry", "back", "outside", "exterior")


def by_room(referents: Sequence[Referent]) -> list[list[Referent]]:
    """Rooms themselves are compared across the house."""
    groups: dict[int | None, list[Referent]] = {}
    for referent in referents:
        groups.setdefault(None if referent.is_room else referent.room.id, []).append(referent)
    return list(groups.values())


def scaled(referent: Referent, factor: float) -> Referent:
    return replace(referent, weight=referent.weight * factor)


def ranked_shares(scores: Sequence[float], tie: float, rank: int = 1) -> list[float]:
    """1 for the score that is `rank`-th from the highest, and less for those unlike it by `tie`."""
    wanted = sorted(scores, reverse=True)[min(rank, len(scores)) - 1]
    return [math.exp(-min(50.0, abs(score - wanted) / tie)) for score in scores]


def _oddly_alone(referents: Sequence[Referent], scene: Surroundings) -> set[int]:
    """The rooms in which no word was needed to pick the thing out."""
    alone = (group[0] for group in by_room(referents) if len(group) == 1)
    return {
        each.room.id
        for each in alone
        if each.thing and not scene.target.endswith(plain_name(each.thing.label))
    }


def _fitting(referents: Sequence[Referent], word: str, scene: Surroundings) -> list[Referent]:
    """As generated statements use a colour, "big" and "small"."""
    things = [each.thing for each in referents if each.thing]
    groups = Description(things, word).fitting().values()
    fits = {thing.id for group in groups for thing in group}
    odd = _oddly_alone(referents, scene)
    return [
        scaled(each, ODD_WORDING if each.room.id in odd else 1.0)
        for each in referents
        if each.thing and each.thing.id in fits
    ]


def _by_size(
    referents: list[Referent], word: str, rank: int, scene: Surroundings
) -> list[Referent]:
    if word in ("big", "small"):
        found = _fitting(referents, word, scene)
        odd = _oddly_alone(referents, scene)
        if any(each.room.id not in odd for each in found):
            return found
    word = word.replace("biggest", "big").replace("smallest", "small")
    measure = _MEASURES[_OPPOSITES.get(word, word)]
    sign = -1 if word in _OPPOSITES else 1

    def shares(group: Sequence[Referent]) -> list[float]:
        sizes = [sign * math.log(measure(each.box) + 1e-6) for each in group]
        return ranked_shares(sizes, _TIE, rank)

    best = dict(zip(map(id, referents), shares(referents), strict=True))
    for group in by_room(referents):
        for each, share in zip(group, shares(group), strict=True):
            if len(group) > 1:
                best[id(each)] = max(best[id(each)], 0.3 * share)
    return [replace(scaled(each, best[id(each)]), is_picked=True) for each in referents]


def _sideways(group: Sequence[Referent], word: str, rank: int, scene: Surroundings) -> list[float]:
    """How likely each of a row is to be the left or the right one."""
    x, y, z = (sum(each.box.center[axis] for each in group) / len(group) for axis in range(3))
    middle = UprightBox(center=(x, y, z), size=(0, 0, 0))
    if scene.speaker is not None:
        fronts = viewpoints.seen_from(middle, scene.speaker)
    else:
        fronts = [pair for each in group for pair in scene.fronts(each)]
    total = [0.0] * len(group)
    for weight, angle in viewpoints.directions(word, fronts, scene.speaker is not None):
        along_m = [
            each.box.center[0] * math.cos(angle) + each.box.center[1] * math.sin(angle)
            for each in group
        ]
        if max(along_m) - min(along_m) < 2 * _TIE_M:
            weight *= _UNLIKELY  # seen from there, they are not side by side
        shares = ranked_shares(along_m, _TIE_M, rank)
        total = [before + weight * share for before, share in zip(total, shares, strict=True)]
    return [share / max(total) for share in total]


def _position_shares(
    group: Sequence[Referent], word: str, rank: int, scene: Surroundings
) -> list[float] | None:
    centres = [each.box.center for each in group]
    if word in ("left", "right"):
        return _sideways(group, word, rank, scene)
    if word in ("top", "bottom"):
        scores = [centre[2] * (1 if word == "top" else -1) for centre in centres]
    elif word == "middle":
        scores = [-max(math.dist(centre, other) for other in centres) for centre in centres]
    elif scene.speaker is None:
        return None
    else:
        sign = 1 if word == "far" else -1
        scores = [sign * math.dist(centre[:2], scene.speaker.position[:2]) for centre in centres]
    return ranked_shares(scores, _TIE_M, rank)


def _by_position(
    referents: list[Referent], word: str, rank: int, scene: Surroundings
) -> list[Referent] | None:
    groups = by_room(referents)
    if word == "near" or all(len(group) == 1 for group in groups):
        groups = [referents]
    found = []
    for group in groups:
        shares = _position_shares(group, word, rank, scene)
        if shares is None:
            return None
        odd = ODD_WORDING if len(group) == 1 else 1.0
        found += [scaled(each, odd * share) for each, share in zip(group, shares, strict=True)]
    return [replace(each, is_picked=True) for each in found]


def _by_word(
    referents: list[Referent], word: str, rank: int, scene: Surroundings
) -> list[Referent] | None:
    """Those that fit, which may be none; None for a word that is not understood."""
    are_doors = all(each.thing and is_door(each.thing) for each in referents)
    if are_doors and word in _OUTER_DOORS:
        return [each for each in referents if len(each.rooms) == 1]
    if word in COLORS:
        color = COLORS[word]
        found = _fitting(referents, color, scene)
        return found or _fitting(referents, _LIKE_COLORS.get(color, color), scene)
    if word in SIZES:
        return _by_size(referents, SIZES[word], rank, scene)
    if word in POSITIONS:
        return _by_position(referents, POSITIONS[word], rank, scene)
    if word in ("upstairs", "downstairs"):
        rooms = on_storey(word, [each.room for each in referents], scene.graph.regions)
        return [each for each in referents if each.room in rooms]
    return None


def described(
    referents: list[Referent], words: Sequence[str], scene: Surroundings
) -> list[Referent]:
    """Those that fit the words. One that nothing fits, or that is not understood, is noted."""
    rank = 1
    # "The small red chair" is the smaller of the red ones.
    ordered = sorted(words, key=lambda word: (word not in ORDINALS, word not in COLORS))
    is_ranked = any(word in SIZES or word in POSITIONS for word in words)
    for word in ordered:
        if word in ORDINALS and is_ranked:
            rank = ORDINALS[word]
        if word == "other" or (word in ORDINALS and is_ranked) or not referents:
            continue
        if word in SHADES and any(other in COLORS for other in words):
            continue
        found = _by_word(referents, word, rank, scene)
        if found is None:
            scene.doubt(word, NOT_UNDERSTOOD, ADJECTIVE_DOUBT)
        elif not found:
            scene.doubt(word, FITS_IN_PART, WORD_DOUBT)
        referents = found or referents
    return referents
