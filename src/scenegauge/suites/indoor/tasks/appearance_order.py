"""The order in which four kinds of object first come into view."""

from collections.abc import Iterator
from math import comb

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.questions.checking import NotRecomputable, Recomputed
from scenegauge.questions.options import other_orders, shuffled
from scenegauge.questions.wording import listed, spoken, with_article
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task

_LENGTH = 4
_MOST_OPTION_SETS = 20  # of one order
_OFFERED_AMONG_RIVALS = 800


def clock_of(survey: Survey) -> tuple[FloatArray, float]:
    """Each frame's time, and the gap that two appearances must exceed. Frames with no times are counted."""
    settings = survey.settings
    times = [frame.time_s for frame in survey.frames]
    if None in times:
        return np.arange(len(times), dtype=float), settings.appearance_gap_frames - 1.0
    if settings.check_visibility:
        return np.array(times), settings.appearance_gap_s
    return np.round(np.array(times)), settings.appearance_gap_s


def _gaps(survey: Survey, glimpsed: IntArray, recognised: IntArray) -> tuple[FloatArray, BoolArray]:
    """From one category being clear to the first pixel of another, so that no reader's threshold changes the order."""
    times, least = clock_of(survey)
    gaps = times[glimpsed][None] - times[recognised][:, None]
    return gaps, gaps > least


def _chains(before: BoolArray) -> IntArray:
    chains = np.arange(len(before))[:, None]
    for _ in range(_LENGTH - 1):
        rows, following = np.nonzero(before[chains[:, -1]])
        chains = np.column_stack([chains[rows], following])
    return chains


def _has_frame_rivals(survey: Survey) -> bool:
    tasks = survey.rivals.tasks if survey.rivals else ()
    return any(task.startswith(("camera_obj_", "obj_obj_")) for task in tasks)


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    if not (survey.room.recording and survey.room.recording.continuous):
        yield Skip("frames_are_separate_photographs")
        return
    names = [
        name
        for name in survey.categories
        if survey.clear[:, survey.members[name]].any() and "," not in name
    ]
    members = [survey.members[name] for name in names]
    glimpsed = np.array(
        [(survey.pixels[:, each] > 0).any(axis=1).argmax() for each in members], int
    )
    recognised = np.array([survey.clear[:, each].any(axis=1).argmax() for each in members], int)
    gaps, before = _gaps(survey, glimpsed, recognised)
    chains = _chains(before)
    yield Skip("appear_too_close_together", count=comb(len(names), _LENGTH) - len(chains))
    if _has_frame_rivals(survey) and len(chains):
        # Few sets of wrong orders fit the frames that other questions name as well as the truth does.
        budget = max(budget, _OFFERED_AMONG_RIVALS)
        chains = np.repeat(chains, np.clip(budget // len(chains), 1, _MOST_OPTION_SETS), axis=0)

    def draft(row: int) -> Draft:
        chain = chains[row].tolist()
        order = [spoken(names[k]) for k in chain]
        named = shuffled(chain, rng)
        return Draft(
            ", ".join(order),
            [int(recognised[k]) + 1 for k in named],
            {"things": listed([spoken(names[k]) for k in named])},
            [", ".join(each) for each in other_orders(order, 3, rng)],
            [members[k][int(survey.pixels[recognised[k], members[k]].argmax())] for k in named],
            margin=float(gaps[chain[:-1], chain[1:]].min()),
            cues=(),
            evidence={"frames": [survey.frames[recognised[k]].frame_id for k in named]},
        )

    yield from Sieve(len(chains)).draw(rng, budget, draft)


def _check(asked: NamedInRoom) -> RoomAnswer:
    if not asked.room.recording:
        raise NotRecomputable("the scene has no frames")
    names = asked.options[0].split(", ")
    first_seen = []
    for name in names:
        ids = {thing.instance_id for thing in asked.instances(name)}
        seen = [
            any(each.instance_id in ids for each in frame.sightings)
            for frame in asked.room.recording.frames
        ]
        first_seen.append([*seen, True].index(True) + 1)
    order = [name for _, name in sorted(zip(first_seen, names, strict=True))]
    return Recomputed(", ".join(order), first_seen, asked.by_id(asked.evidence.objects))


def _explain(kept: KeptQuestion) -> str:
    def name(number: int) -> str:
        if kept.is_one_of_several(number):
            return with_article(kept.name(number))
        return kept.the(number)

    seen = ""
    if kept.shows_the_walk:
        frame_of = dict(zip(kept.objects, kept.evidence.measure, strict=True))
        sightings = [f"{name(k)} in frame {frame_of[k]}" for k in kept.shuffled(kept.objects)]
        sight = "clear sight" if kept.survey.settings.check_visibility else "sight"
        seen = f"We first catch {sight} of {listed(sightings)}."
    return told(
        seen,
        kept.map_of(kept.objects, name=name),
        f"From earliest to latest, they appear as {kept.truth}.",
    )


TASK = Task(
    "obj_appearance_order",
    "Follow the frames from first to last. In what order does each of these kinds of object first come into view: "
    "{things}?",
    _ask,
    needs="sightings",
    published=True,
    check=_check,
    sketch="kinds",
    measures=False,
    explain=_explain,
    plain_margin=8.0,
    paraphrases=(
        "Watch the video from its start and note when each of these kinds is first seen: {things}. Which option lists "
        "them from earliest to latest?",
        "Sort these kinds of object by the first frame that shows one, earliest first: {things}.",
        "As the frames go by, in what sequence do you first catch sight of each of these kinds: {things}?",
        "Consider these kinds of object: {things}. Which option ranks them by their first sighting, beginning with "
        "the earliest?",
        "Each of these kinds enters the picture for the first time at some moment: {things}. In what order do those "
        "moments come?",
        "Playing the frames forward, which option gives the order in which the camera first shows each of these "
        "kinds: {things}?",
        "Only the first sighting of a kind counts. Put these in the order in which the video reveals them: {things}.",
    ),
)
