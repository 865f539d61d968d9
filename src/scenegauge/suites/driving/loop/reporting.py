"""What a report of the closed loop shows beyond its means."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from scenegauge.benchmark.exhibits import Cells, Summary, Table
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.records import Outcome
from scenegauge.core.jsonio import to_plain
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.exporting import result_file
from scenegauge.suites.driving.loop.fault import in_words
from scenegauge.suites.driving.loop.records import (
    DriveDetails,
    HazardNotes,
    LoopBenchmark,
    LoopScoreSettings,
)
from scenegauge.suites.driving.loop.replay import replay_name
from scenegauge.suites.driving.vehicle import ACTIONS

_ROWS_LISTED = 5000
_Episodes = Sequence[tuple[Outcome, DriveDetails]]


def replay_of(trip_id: str, job: ScoreJob[LoopScoreSettings]) -> str | None:
    """Taken from the item's id and not from the prediction, which anyone may have written."""
    name = replay_name(trip_id)
    if job.run_folder and (job.run_folder / name).is_file():
        return name
    return None


def _notes(benchmark: LoopBenchmark, episodes: _Episodes, decisions: int) -> Iterator[str]:
    if unreadable := sum(details.unreadable for _, details in episodes):
        yield f"{unreadable:,} of {decisions:,} replies named no action and were driven as the fallback."
    if forfeits := sum(outcome.status != "ok" for outcome, _ in episodes):
        yield f"{forfeits:,} episodes were not driven by the model; each counts as no progress with every offence."
    built = HazardNotes.of(benchmark.manifest.notes)
    if built.hazards_tried:
        share = built.hazards_discarded / built.hazards_tried
        yield (
            f"Of the {built.hazards_tried:,} hazards that were tried for this benchmark, "
            f"{built.hazards_discarded:,} ({share:.0%}) were discarded; benchmark.json counts the reasons."
        )


def _hazard_row(kind: str, episodes: _Episodes) -> Cells:
    # Whether it is the twin -> pair -> success.
    passed: dict[bool, dict[str | None, float]] = {False: {}, True: {}}
    for outcome, details in episodes:
        passed[details.is_harmless][details.pair] = outcome.values["success_rate"]
    hazards, twins = passed[False], passed[True]
    both = [min(hazards[pair], twins[pair]) for pair in hazards if pair in twins]
    shares = (fmean(each) if each else None for each in (hazards.values(), twins.values(), both))
    return kind, str(len(hazards)), *shares


def _hazard_tables(episodes: _Episodes) -> Iterator[Table]:
    by_kind: dict[str, list[tuple[Outcome, DriveDetails]]] = defaultdict(list)
    for outcome, details in episodes:
        if details.hazard_kind and "success_rate" in outcome.values:
            by_kind[details.hazard_kind].append((outcome, details))
    if not by_kind:
        return
    rows = [_hazard_row(kind, by_kind[kind]) for kind in sorted(by_kind)]
    rows.append(_hazard_row("all", [each for of_kind in by_kind.values() for each in of_kind]))
    header = "kind", "hazards", "hazards passed", "twins passed", "both passed"
    caption = "A driver that never stops passes the twins, and one that crawls passes neither."
    yield Table("Success by kind of hazard", header, rows, caption)


def _collision_tables(episodes: _Episodes) -> Iterator[Table]:
    rows = [
        (
            outcome.id,
            collision.step * STEP_S,
            f"{in_words(collision.kind)} {collision.track}",
            collision.ego_mps,
            collision.other_mps,
            collision.closing_mps,
            "the ego's" if collision.at_fault else "not the ego's",
            in_words(collision.cause),
        )
        for outcome, details in episodes
        for collision in details.collisions
    ]
    if rows:
        speeds = "ego, m/s", "other, m/s", "closing, m/s"
        header = "episode", "time, s", "with", *speeds, "fault", "because"
        yield Table("Collisions", header, rows[:_ROWS_LISTED], decimals=1)


def _episode_tables(episodes: _Episodes, job: ScoreJob[LoopScoreSettings]) -> Iterator[Table]:
    worst = sorted(
        (outcome for outcome, _ in episodes),
        key=lambda each: each.values.get("driving_score", each.values["route_completion"]),
    )
    rows = [
        (
            replay_of(each.id, job),
            each.id,
            each.reading or each.status,
            *map(each.values.get, ("route_completion", "driving_score")),
        )
        for each in worst[:_ROWS_LISTED]
    ]
    header = "outcome", "route completion", "driving score"
    filmed = [(replay, *rest) for replay, _, *rest in rows if replay]
    if filmed:
        yield Table("Replays, the worst first", ("episode", *header), filmed, link_column=0)
    others = [rest for replay, *rest in rows if not replay]
    if others:
        yield Table("Episodes without a replay, the worst first", ("episode", *header), others)


def summary(
    benchmark: LoopBenchmark, outcomes: Sequence[Outcome], job: ScoreJob[LoopScoreSettings]
) -> Summary:
    episodes = [(outcome, DriveDetails.of(outcome.details)) for outcome in outcomes]
    actions = Counter(letter for _, details in episodes for letter in details.actions)
    counts = [str(actions[action.letter]) for action in ACTIONS]
    tables = [
        *_hazard_tables(episodes),
        Table("Actions", [action.name for action in ACTIONS], [counts]),
        *_collision_tables(episodes),
        *_episode_tables(episodes, job),
    ]
    found = {
        "decisions": actions.total(),
        "unreadable_replies": sum(details.unreadable for _, details in episodes),
        "collisions": {
            outcome.id: to_plain(details.collisions)
            for outcome, details in episodes
            if details.collisions
        },
        "results": result_file(outcomes, job.run.model if job.run else "", benchmark.folder.name),
    }
    return Summary(found, list(_notes(benchmark, episodes, actions.total())), tables=tables)
