"""The check of a recording's poses: an error that names the cure, warnings, and the record of the fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.scans.conventions import WHERE_TO_SET, Conventions
from scenegauge.scans.fit.evidence import Aspect, FitEvidence
from scenegauge.scans.fit.gravity import check_up, images_up, some_poses
from scenegauge.scans.fit.readings import as_settings, better_stretch, filled_in, is_indoors
from scenegauge.scans.fit.sources import EvidenceAtHand
from scenegauge.scans.fit.weighing import Finding, Weighing, weigh
from scenegauge.scans.reader import Capture, Scan
from scenegauge.scene.room import PoseCheck

_MANY_FRAMES = 6
_BEYOND_CHANCE = 0.8
_LONGEST_WALK_M = 150.0


def _walk_m(capture: Capture, reading: Conventions) -> float:
    return float(np.ptp([pose.translation for pose in some_poses(capture, reading)], axis=0).max())


def _problem(evidence: FitEvidence, fit: float | None) -> str:
    if fit is None:
        return f"as the poses are read, too little is in view to confirm that {evidence.claim}"
    return f"poses and pictures disagree: the test that {evidence.claim} gives a fit of {fit:.2f}"


def _is_certain(
    finding: Finding,
    capture: Capture,
    at_hand: EvidenceAtHand,
    given: Conventions,
    cure: Conventions,
) -> bool:
    """Frames that do not overlap may be right, and agree by chance if they are few or are pulled together."""
    evidence = finding.evidence
    are_many = evidence.frames >= _MANY_FRAMES
    if finding.fit is not None or Aspect.WORLD in evidence.tells:
        return are_many or finding.better_fit >= _BEYOND_CHANCE
    if (cure.units, cure.depth_scale) == (given.units, given.depth_scale):
        return are_many
    depth_m = at_hand.usual_depth_m(given)
    return not is_indoors(depth_m) or _walk_m(capture, given) > 20 * depth_m


def _report_cure(
    scan: Scan, capture: Capture, at_hand: EvidenceAtHand, given: Conventions, weighed: Weighing
) -> None:
    cure = weighed.reading
    if scan.conventions and not scan.labelled:
        axis = images_up(some_poses(capture, cure), cure)
        if axis != (cure.up or "z") and not cure.poses_up:
            cure = replace(cure, up=axis)
    first = weighed.findings[0]
    where = WHERE_TO_SET if scan.conventions else "with --set (to build, as scan.NAME)"
    problem = (
        f"{_problem(first.evidence, first.fit)}. The fit is {first.better_fit:.2f} with "
        f"{as_settings(given, cure)}; set that {where}"
    )
    if any(_is_certain(finding, capture, at_hand, given, cure) for finding in weighed.findings):
        raise InputError(capture.source, problem)
    warn(f"{capture.source}: {problem}")


def _advice(evidence: FitEvidence, reading: Conventions, fit: float) -> str:
    stretch = better_stretch(evidence, reading, fit)
    if stretch:
        return (
            f"They agree with the depth multiplied by about {stretch:.1f}; "
            "set depth_scale, or bring the poses to metres"
        )
    if Aspect.WORLD in evidence.tells:
        return "Check the intrinsics, and that the poses are in the geometry's own frame"
    return "Check the intrinsics, and that the poses are those of these frames"


def _report_doubts(scan: Scan, capture: Capture, weighed: Weighing) -> bool:
    """Whether some evidence speaks against the reading, though no other reading fits better."""
    for evidence, fit in weighed.fits.items():
        if evidence.tells in weighed.settled:
            continue
        # A good fit is left unsettled only if the depth fits far better at another scale.
        if fit is not None and not evidence.poor <= fit < evidence.good:
            warn(
                f"{capture.source}: {_problem(evidence, fit)}. {_advice(evidence, weighed.reading, fit)}"
            )
            return True
        # With no objects to show up a mistake, depth that confirms nothing is worth a word.
        if (
            Aspect.DEPTH in evidence.tells
            and Aspect.POSES not in weighed.settled
            and not scan.labelled
        ):
            warn(f"{capture.source}: {_problem(evidence, fit)}")
            return False
    return False


def _check_scale(scan: Scan, capture: Capture, at_hand: EvidenceAtHand, given: Conventions) -> None:
    if at_hand.depths_m:
        depth_m = at_hand.usual_depth_m(given)
        if not is_indoors(depth_m):
            warn(
                f"{capture.source}: the usual depth is {depth_m:.3g} m, which is no room's; if it is "
                f"not stored in millimetres, set depth_scale to its values to a metre, {WHERE_TO_SET}"
            )
    elif scan.mesh is None and not scan.labelled:
        warn(
            f"{capture.source}: there is no depth (16-bit PNG files, named like the frames) and no "
            "mesh, so nothing confirms that the poses are in metres, and only "
            "the camera's own movement can be asked about"
        )
    if scan.conventions and (walk_m := _walk_m(capture, given)) > _LONGEST_WALK_M:
        warn(
            f"{capture.source}: the camera moves over {walk_m:.0f} m, which is no room's "
            f"size; if the poses are not in metres, set units, {WHERE_TO_SET}"
        )


def check_poses(
    scan: Scan, capture: Capture, given: Conventions, indices: Sequence[int], image_px: int
) -> PoseCheck:
    """For a capture as its reader left it, of which the frames at `indices` have poses."""
    given = filled_in(given, capture.origin)
    at_hand = EvidenceAtHand(scan, capture, given, indices, image_px)
    weighed = weigh(at_hand, given, has_units=scan.conventions is not None)
    if weighed.findings:
        _report_cure(scan, capture, at_hand, given, weighed)
    is_doubtful = bool(weighed.findings) or _report_doubts(scan, capture, weighed)
    needed = Aspect.POSES | Aspect.WORLD if scan.mesh or scan.objects else Aspect.POSES
    confirmed = needed in weighed.settled and not is_doubtful
    _check_scale(scan, capture, at_hand, given)
    if scan.conventions:
        check_up(capture, given, confirmed, scan.labelled)
    fits = weighed.fits
    if weighed.findings:
        fits = {evidence: evidence.fit(given) for evidence in fits}
    measured = {evidence.name: round(fit, 2) for evidence, fit in fits.items() if fit is not None}
    if is_doubtful:
        return PoseCheck("doubtful", measured)
    return PoseCheck("confirmed" if confirmed else "untested", measured)
