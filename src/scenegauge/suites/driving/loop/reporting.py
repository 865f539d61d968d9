"""What a report of the closed loop shows beyond its means."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from scenegauge.benchmark.exhibits import Summary, Table
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.pair_scoring import PAIR_SCORE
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


def _hazard_tables(episodes: _Episodes) -> Iterator[Table]:
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for outcome, details in episodes:
        if details.hazard_kind is None or "success_rate" not in outcome.values:
            continue
        of_kind = found[details.hazard_kind]
        of_kind["twins" if details.is_harmless else "hazards"].append(
            outcome.values["success_rate"]
        )
        if PAIR_SCORE.name in outcome.values:
            of_kind["both"].append(outcome.values[PAIR_SCORE.name] / 100)
    rows = [
        (
            kind,
            str(len(values["hazards"])),
            *(
                fmean(values[name]) if values[name] else None
                for name in ("hazards", "twins", "both")
            ),
        )
        for kind, values in sorted(found.items())
    ]
    if rows:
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
