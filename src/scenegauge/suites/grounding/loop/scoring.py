"""From the steps of an episode to its figures, and the curves of a report."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from scenegauge.benchmark.exhibits import Chart, Line, Metric, Summary, Table, TableColumn
from scenegauge.benchmark.records import Answer, Case, Outcome
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.grounding.loop.records import (
    FUSION_VERSION,
    Replayed,
    Search,
    SearchDetails,
    SearchEvidence,
    Step,
)
from scenegauge.suites.grounding.loop.search import Searched
from scenegauge.suites.grounding.loop.settings import SearchScoreSettings
from scenegauge.suites.grounding.records import position_of
from scenegauge.suites.grounding.scoring import fallback_note

METRICS = (
    Metric(
        "surface_mass",
        "Belief within 0.15 m of the target's surface after the last frame",
        bounds=(0, 1),
    ),
    Metric("vision_surface_mass", "The same for vision alone", bounds=(0, 1)),
    Metric(
        "info_gain",
        "Log of that belief over a uniform one's, in nats, averaged over frames",
        decimals=2,
    ),
    Metric(
        "success_rate",
        "Percent of episodes that end with a mass of at least 0.15",
        decimals=1,
        bounds=(0, 100),
    ),
    Metric("miss_rate", "Percent of episodes that end with a mass below 0.01", False, 1, (0, 100)),
    Metric(
        "distance",
        "From the most likely point to the target's surface, in metres, averaged over frames",
        False,
        2,
    ),
    Metric(
        "mean_surface_mass",
        "Mass averaged over frames, which rewards finding the target early",
        bounds=(0, 1),
    ),
    Metric("final_lead", "Last mass, less that of vision alone"),
    Metric("mean_lead", "Mass averaged over frames, less that of vision alone"),
    Metric(
        "time_saved", "Share of the trajectory by which success comes before that of vision alone"
    ),
    Metric(
        "spl",
        "Active search: success, times the shortest path over the path that was walked",
        bounds=(0, 1),
    ),
    Metric(
        "search_success_rate",
        "Active search: percent of episodes that reach the target",
        decimals=1,
        bounds=(0, 100),
    ),
    Metric("path_length", "Active search: metres walked; a failure counts as the limit", False, 2),
)
_CURVE_POINTS = 41
_SERIES = ("surface_mass", "vision_surface_mass", "info_gain_at_surface")
_GROUPS = ("observed", "never_observed")
_TITLES = {
    "info_gain": "Gain",
    "surface_mass": "Mass",
    "distance": "Distance",
    "success_rate": "Success",
    "miss_rate": "Miss",
}
# As in the paper's table, after the headline.
COLUMNS = (
    TableColumn("Mass", over="Overall"),
    *(
        TableColumn(title, group, metric, over=group.replace("_", " ").capitalize())
        for group in _GROUPS
        for metric, title in _TITLES.items()
    ),
    TableColumn("SPL", metric="spl", over="Active search"),
    TableColumn("Success", metric="search_success_rate", over="Active search"),
    TableColumn("Path", metric="path_length", over="Active search"),
)


def _series(steps: Sequence[Step], name: str) -> np.ndarray:
    return np.array([getattr(step, name) for step in steps])


def episode_values(steps: Sequence[Step], settings: SearchScoreSettings) -> dict[str, float]:
    mass = _series(steps, "surface_mass")
    vision = _series(steps, "vision_surface_mass")
    waits = [
        np.argmax(np.append(each, 1) >= settings.success_mass) / len(steps)
        for each in (mass, vision)
    ]
    values = {
        "surface_mass": mass[-1],
        "vision_surface_mass": vision[-1],
        "info_gain": _series(steps, "info_gain_at_surface").mean(),
        "success_rate": 100 * (mass[-1] >= settings.success_mass),
        "miss_rate": 100 * (mass[-1] < settings.miss_mass),
        "distance": _series(steps, "argmax_dist_to_surface").mean(),
        "mean_surface_mass": mass.mean(),
        "final_lead": mass[-1] - vision[-1],
        "mean_lead": (mass - vision).mean(),
        "time_saved": waits[1] - waits[0],
    }
    return {name: float(value) for name, value in values.items()}


def _unanswered(item: Search, answer: Answer) -> dict[str, float]:
    """No mass and no gain, and the distance from the middle of the scene. What vision alone did is not known."""
    distance_m = math.dist(np.mean(item.bounds, axis=0), position_of(answer))
    nothing = dict.fromkeys(("surface_mass", "info_gain", "success_rate", "mean_surface_mass"), 0.0)
    return nothing | {"miss_rate": 100.0, "distance": distance_m}


def _search_values(search: Searched | None) -> dict[str, float]:
    if search is None:
        return {}
    return {
        "spl": search.spl,
        "search_success_rate": 100.0 * search.found,
        "path_length": search.counted_m,
    }


def _curves(steps: Sequence[Step]) -> list[list[float]]:
    rows = np.linspace(0, len(steps) - 1, _CURVE_POINTS).round().astype(int)
    return [_series(steps, name)[rows].tolist() for name in _SERIES]


def score_episode(
    case: Case[Search, Answer, Replayed],
    settings: SearchScoreSettings,
    never_observed: Collection[str] | None,
    search: Searched | None,
) -> Outcome:
    item = case.item
    prediction = case.prediction
    evidence = SearchEvidence.behind(case.answer)
    hidden = evidence.first_seen_frame is None
    if never_observed is not None:
        hidden = item.id in never_observed
    groups = _GROUPS[hidden], f"relation/{item.task}", *evidence.groups
    searched = _search_values(search)
    if prediction is None or prediction.status != "ok":
        values = _unanswered(item, case.answer) | searched
        return Outcome(id=item.id, status=case.status, values=values, groups=groups)
    steps = prediction.steps
    published = prediction.published_steps
    for field, count in (("steps", len(steps)), ("published_steps", len(published) or item.frames)):
        if count != item.frames:
            raise ScenegaugeError(
                f"item {item.id}: field {field}: has {count} entries for {item.frames} frames"
            )
    curves = {"own": _curves(steps)} | ({"published": _curves(published)} if published else {})
    details = SearchDetails(
        curves=curves,
        fallbacks=prediction.fallbacks,
        has_old_steps=prediction.fusion_version < FUSION_VERSION,
    )
    return Outcome(
        id=item.id,
        status="ok",
        values=episode_values(steps, settings) | searched,
        groups=groups,
        published=episode_values(published, settings) if published else None,
        details=details.as_json(),
    )


def _charts(outcomes: Sequence[Outcome]) -> list[Chart]:
    progress = np.linspace(0, 1, _CURVE_POINTS).tolist()
    masses = []
    gains = []
    details = [SearchDetails.of(each.details) for each in outcomes]
    for fusion, suffix in (("own", ""), ("published", ", published fusion")):
        curves = [each.curves[fusion] for each in details if fusion in each.curves]
        if curves:
            mass, vision, gain = np.mean(curves, axis=0).tolist()
            masses += [
                Line(f"belief{suffix}", progress, mass),
                Line(f"vision alone{suffix}", progress, vision, True),
            ]
            gains.append(Line(f"belief{suffix}", progress, gain))
    along, caption = "share of the trajectory", "Mean over the episodes that were answered."
    charts = [
        Chart("Mass on the target", along, "surface mass", masses, caption),
        Chart("Information gain", along, "nats", gains, caption),
    ]
    if not masses:
        return []
    return charts


def _paper_table(outcomes: Sequence[Outcome]) -> Table:
    names = ("info_gain", "surface_mass", "distance", "success_rate", "miss_rate")
    rows = []
    for group in _GROUPS:
        table = np.array(
            [[each.values[name] for name in names] for each in outcomes if group in each.groups]
        )
        if len(table):
            if len(table) > 1:
                errors = table.std(axis=0, ddof=1) / math.sqrt(len(table))
            else:
                errors = [None] * len(names)
            cells = [
                f"{mean:.3g}" + ("" if error is None else f" ± {error:.2g}")
                for mean, error in zip(table.mean(axis=0), errors, strict=True)
            ]
            rows.append([group, str(len(table)), *cells])
    caption = "Means and standard errors over episodes, as the paper gives them. Mass is the last frame's."
    return Table("Observed and never observed", ("episodes", "n", *names), rows, caption)


def _search_notes(outcomes: Sequence[Outcome]) -> list[str]:
    searched = sum("spl" in outcome.values for outcome in outcomes)
    if not searched:
        return []
    notes = ["The scorer walks each active search itself, from the mixtures that were handed in."]
    if searched < len(outcomes):
        notes.append(
            f"The search is scored on {searched:,} of {len(outcomes):,} episodes. "
            "The other targets cannot be found from the floor."
        )
    return notes


def _old_steps_notes(outcomes: Sequence[Outcome]) -> list[str]:
    old = sum(SearchDetails.of(outcome.details).has_old_steps for outcome in outcomes)
    if not old:
        return []
    return [
        f"Steps ({old:,} of {len(outcomes):,} episodes) come from release 0.1.0, whose evidence grew with the "
        "number of frames. They do not compare with the floor or with a new run; run the model again."
    ]


def summarise(
    each: Iterable[Outcome],
    similarity: str | None,
    settings: SearchScoreSettings,
    is_run_by_evidence: bool,
) -> Summary:
    outcomes = list(each)
    fallbacks = Counter(
        name for outcome in outcomes for name in SearchDetails.of(outcome.details).fallbacks
    )
    notes = fallback_note(fallbacks) + _search_notes(outcomes)
    if is_run_by_evidence:
        notes += _old_steps_notes(outcomes)
    if (settings.success_mass, settings.miss_mass) != (
        SearchScoreSettings().success_mass,
        SearchScoreSettings().miss_mass,
    ):
        notes.append(
            f"Here a success is a mass from {settings.success_mass:g}, a miss one below {settings.miss_mass:g}."
        )
    if similarity:
        notes.append(
            f"Labels were compared by {'MiniLM' if similarity == 'minilm' else 'name and synonym'}."
        )
    if any(outcome.published for outcome in outcomes):
        notes.append(
            "The published figures fuse the same mixtures with the published vision score."
        )
    unanswered = sum(outcome.status != "ok" for outcome in outcomes)
    if unanswered:
        notes.append(
            f"{unanswered:,} episodes without an answer score no mass and no gain, and count as misses."
        )
    details = {"fallbacks": dict(sorted(fallbacks.items())), "label_similarity": similarity}
    return Summary(details, notes, _charts(outcomes), [_paper_table(outcomes)])
