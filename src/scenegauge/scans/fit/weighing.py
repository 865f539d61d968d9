"""From all the evidence to the reading that it supports."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from scenegauge.scans.conventions import Conventions
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.fit.readings import Alternatives, best_reading, better_stretch
from scenegauge.scans.fit.sources import EvidenceAtHand


@dataclass(frozen=True, slots=True)
class Finding:
    """One piece of evidence fits another reading far better."""

    evidence: FitEvidence
    fit: float | None
    better_fit: float


@dataclass(slots=True)
class Weighing:
    reading: Conventions
    settled: Aspect = field(default_factory=lambda: Aspect(0))
    fits: dict[FitEvidence, float | None] = field(default_factory=dict)  # as each was last tried
    findings: list[Finding] = field(default_factory=list)


def _still_telling(
    at_hand: EvidenceAtHand, state: Weighing
) -> Iterator[tuple[FitEvidence, float | None]]:
    for tells, make in at_hand.pieces:
        evidence = make() if tells not in state.settled else None
        if evidence:
            state.fits[evidence] = evidence.fit(state.reading)
            yield evidence, state.fits[evidence]


def _settle_what_is_sure(at_hand: EvidenceAtHand, state: Weighing) -> None:
    for evidence, fit in _still_telling(at_hand, state):
        if fit is not None and fit >= evidence.sure:
            state.settled |= evidence.tells


def _search(at_hand: EvidenceAtHand, state: Weighing, has_units: bool) -> bool:
    """Whether another reading was taken."""
    depth_m = at_hand.usual_depth_m if at_hand.depths_m else None
    for evidence, fit in _still_telling(at_hand, state):
        aspects = evidence.tells & ~state.settled
        others = Alternatives(aspects, state.settled, depth_m, has_units)
        best, best_fit = best_reading(evidence, state.reading, others)
        if evidence.is_far_better(best_fit, fit):
            state.reading = best
            state.settled |= evidence.tells
            state.findings.append(Finding(evidence, fit, best_fit))
            return True
        if (fit or 0) >= evidence.good and not better_stretch(evidence, state.reading, fit):
            state.settled |= evidence.tells
    return False


def weigh(at_hand: EvidenceAtHand, given: Conventions, has_units: bool) -> Weighing:
    """What one piece of evidence has settled, no other changes. So there are at most four searches."""
    state = Weighing(given)
    _settle_what_is_sure(at_hand, state)
    while _search(at_hand, state, has_units):
        _settle_what_is_sure(at_hand, state)
    return state
