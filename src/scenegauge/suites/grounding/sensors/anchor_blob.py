"""The blind baseline: a blob at the anchors, the same whatever the relation's words are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.sensors.anchor_frame import AnchorFrame, anchor_frame
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.examples import SolvedQuery
from scenegauge.suites.grounding.sensors.gaussians import GaussianPlacer

_USUAL_HEIGHT_M = 0.8  # of a target's centre
_PULL = 0.75  # from the anchor's height toward that one


def _without_words(hypothesis: Hypothesis) -> Hypothesis:
    """Its frame then says "near" of any one anchor, and "between" of any two."""
    return replace(hypothesis, text="")


def _usual_blob(frame: AnchorFrame) -> tuple[float, FloatArray]:
    """As `rule_of_thumb`, for all relations together.

    The numbers are rounded from a fit to training queries of generated rooms and of ScanNet.
    """
    half = frame.anchor_size / 2
    height_m = -float(frame.room_bounds[0, 2])
    sigma_m = np.array([0.5, 0.5, 0.12]) * half + np.array([0.47, 0.47, 0.37])
    return _PULL * (_USUAL_HEIGHT_M - height_m), sigma_m


class AnchorBlob:
    """Fitted as `baseline:regression` is, but to all relations at once. It also works with no examples."""

    def __init__(self, examples: Iterable[SolvedQuery]) -> None:
        pooled = (replace(each, hypothesis=_without_words(each.hypothesis)) for each in examples)
        self._fitted = GaussianPlacer.fitted(pooled, from_geometry=True)

    def _place(self, question: SensorInput, hypothesis: Hypothesis) -> Mixture:
        if len(hypothesis.anchors) != 1 or "near" in self._fitted.fits:
            return self._fitted.place(question, [hypothesis])[0]
        frame = anchor_frame(question.graph, hypothesis)
        rise_m, sigma_m = _usual_blob(frame)
        return frame.to_world(Mixture.gaussian([0.0, 0.0, rise_m], np.diag(sigma_m**2)))

    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        return [self._place(question, _without_words(each)) for each in hypotheses]
