"""What is thinned after the shared balancing: descriptions, and the domain that has too many."""

import math

import numpy as np

from scenegauge.benchmark.jobs import (
    BuildJob,
    Pool,
    Selection,
)
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.questions.records import QuestionAnswer
from scenegauge.suites.driving.records import DrivingQuestion
from scenegauge.suites.driving.settings import DrivingSettings

DESCRIPTION = "describe_scenario"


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


def mix_domains(
    pool: Pool[DrivingQuestion, QuestionAnswer], selection: Selection, share: float, seed: int
) -> None:
    """Thin the domain that has too many, by a uniform draw over all tasks."""
    is_real = np.array(
        [each.item.domain == "real" for task in pool.counts for each in pool.read(task)], bool
    )
    keep = np.concatenate([selection.keep[task] for task in pool.counts])
    parts = {
        "real": (np.flatnonzero(keep & is_real), share),
        "rendered": (np.flatnonzero(keep & ~is_real), 1 - share),
    }
    for name, (rows, part) in parts.items():
        if part and not len(rows):
            raise ScenegaugeError(
                f"real_share={share:g} needs {name} frames, but the inputs give no such question"
            )
    total = min(len(rows) / part for rows, part in parts.values() if part)
    for name, (rows, part) in parts.items():
        keep[rng_for(seed, "domain", name).permutation(rows)[round(total * part) :]] = False
    ends = np.cumsum([len(selection.keep[task]) for task in pool.counts])
    for task, kept in zip(pool.counts, np.split(keep, ends[:-1]), strict=True):
        selection.skipped[task, "over_domain_share"] += int(selection.keep[task].sum() - kept.sum())
        selection.keep[task] = kept
