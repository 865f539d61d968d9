"""A run with fewer frames: the items that still hold make a group of the report."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec

from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Case, Outcome
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import as_recorded
from scenegauge.questions.chat_predictor import AskSettings
from scenegauge.questions.controls import CONTROLS_OF_OPTIONS
from scenegauge.questions.frame_subsets import (
    HOLDS,
    FrameCheck,
    FrameNotes,
    FrameTally,
    FrameVerdict,
    verdict_on,
)
from scenegauge.questions.records import Question, QuestionAnswer, QuestionBenchmark, Response

HOLDING_GROUP = "frames/hold"
_CONTROLS_THAT_KEEP_FRAMES = (None, *CONTROLS_OF_OPTIONS, "mirrored")


class _FrameDetails(JsonRecord, frozen=True, kw_only=True):
    """Part of the `details` of an outcome."""

    fewer_frames: FrameVerdict | None = None


def _most_frames_of(run: RunManifest | None) -> int | None:
    """The run's `--frames`, if that left out some of an item's frames or sampled a video."""
    if run is None or not isinstance(run.frames, dict):
        return None
    if not (run.frames.get("thinned") or run.frames.get("indices")):
        return None
    settings = as_recorded(AskSettings(), run.settings)
    if settings.control not in _CONTROLS_THAT_KEEP_FRAMES:
        return None
    return settings.frames


def with_frame_verdicts(
    benchmark: QuestionBenchmark,
    cases: Sequence[Case[Question, QuestionAnswer, Response]],
    outcomes: Iterable[Outcome],
    run: RunManifest | None,
    make_check: Callable[[], FrameCheck],
) -> list[Outcome]:
    most_frames = _most_frames_of(run)
    if most_frames is None:
        return list(outcomes)
    check = make_check()
    marked = []
    for case, outcome in zip(cases, outcomes, strict=True):
        verdict = verdict_on(benchmark, case.item, case.answer, most_frames, check)
        groups = outcome.groups
        if verdict == HOLDS:
            groups = (*groups, HOLDING_GROUP)
        details = outcome.details | _FrameDetails(fewer_frames=verdict).as_json()
        marked.append(msgspec.structs.replace(outcome, groups=groups, details=details))
    return marked


def summarise_frames(outcomes: Iterable[Outcome], run: RunManifest | None) -> Summary:
    """For outcomes that went through `with_frame_verdicts`."""
    most_frames = _most_frames_of(run)
    if most_frames is None:
        return Summary()
    found = (_FrameDetails.of(each.details).fewer_frames for each in outcomes if each.values)
    verdicts = Counter(verdict for verdict in found if verdict is not None)
    tally = FrameTally.of_verdicts(most_frames, verdicts)
    notes = tally.notes("The overall score counts them all.")
    if tally.hold:
        notes.append(
            f"The group {HOLDING_GROUP} is the score on the items that hold. "
            "They are another mix of tasks, so compare it with its own floor."
        )
    return Summary(FrameNotes(fewer_frames=tally).as_json(), notes)
