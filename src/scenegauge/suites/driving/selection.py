"""What is thinned after the shared balancing: descriptions, and the domain that has too many."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.benchmark.jobs import (
    BuildJob,
    Pool,
    Selection,
    scene_spans,
)
from scenegauge.benchmark.line_index import ABSENT
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.seeding import rng_for
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.settings import DrivingSettings

DESCRIPTION = "describe_scenario"


@dataclass(frozen=True, slots=True)
class _DomainRows:
    name: str
    rows: IntArray
    share: float  # that is wanted

    @property
    def most_in_all(self) -> float:
        """The size of the benchmark in which these rows have their share."""
        if not self.share:
            return math.inf
        return len(self.rows) / self.share


def thin_descriptions(
    pool: Pool[DrivingQuestion, QuestionAnswer],
    selection: Selection,
    job: BuildJob[DrivingSettings],
) -> None:
    """They have no answer to balance, and one to a frame would outnumber any other type."""
    keep = selection.keep.get(DESCRIPTION)
    if keep is not None:
        wanted = math.ceil(job.settings.items_per_scene * len(pool.counts[DESCRIPTION]))
        surplus = rng_for(job.seed, DESCRIPTION).permutation(np.flatnonzero(keep))[wanted:]
        keep[surplus] = False
        selection.skipped[DESCRIPTION, "over_items_per_scene"] += len(surplus)


def _thin_domain(
    keep: BoolArray, is_real: BoolArray, partners: IntArray, share: float, seed: int
) -> None:
    """Lone questions of the domain that has too many go first, and then whole pairs."""
    real = _DomainRows("real", np.flatnonzero(keep & is_real), share)
    rendered = _DomainRows("rendered", np.flatnonzero(keep & ~is_real), 1 - share)
    for each in (real, rendered):
        if each.share and not len(each.rows):
            raise ScenegaugeError(
                f"real_share={share:g} needs {each.name} frames, but the inputs give no such question"
            )
    over, under = sorted((real, rendered), key=lambda each: -each.most_in_all)
    rows = rng_for(seed, "domain", over.name).permutation(over.rows)
    lone = rows[partners[rows] == ABSENT]
    paired = rows[partners[rows] != ABSENT]
    room = round(under.most_in_all * over.share) - len(paired)
    keep[lone[max(room, 0) :]] = False
    if room >= 0:
        return
    others = len(under.rows) - len(paired)
    if not others:
        warn(
            f"real_share={share:g} is out of reach: each {under.name} question is one of a pair, so the share "
            "is 0.5. Give other scenes too, or set pair_twins=false"
        )
        return
    surplus = paired[round(others * over.share / (under.share - over.share)) :]
    keep[surplus] = False
    keep[partners[surplus]] = False


def mix_domains(
    pool: Pool[DrivingQuestion, QuestionAnswer], selection: Selection, share: float, seed: int
) -> None:
    """Thin the domain that has too many, by a uniform draw over all tasks."""
    is_real = np.array(
        [each.item.domain == "real" for task in pool.counts for each in pool.read(task)], bool
    )
    keep = np.concatenate([selection.keep[task] for task in pool.counts])
    spans = dict(scene_spans({task: len(selection.keep[task]) for task in pool.counts}))
    partners = np.full(len(keep), ABSENT)
    for task, twins in selection.twins.items():
        partners[spans[task]] = np.where(twins == ABSENT, ABSENT, twins + spans[task].start)
    _thin_domain(keep, is_real, partners, share, seed)
    for task, span in spans.items():
        gone = selection.keep[task].sum() - keep[span].sum()
        selection.skipped[task, "over_domain_share"] += int(gone)
        selection.keep[task] = keep[span]
