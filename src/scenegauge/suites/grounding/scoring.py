"""How well a mixture places a target."""

from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from scenegauge.benchmark.exhibits import Chart, Line, Metric, Summary, Table, TableColumn
from scenegauge.benchmark.records import Answer, Case, Outcome
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.records import (
    TRAIN,
    VAL_SEEN,
    VAL_UNSEEN,
    GroundingBenchmark,
    Located,
    Query,
    QueryDetails,
    graph_of,
    position_of,
    truth_of,
)
from scenegauge.suites.grounding.sensors.anchor_frame import uninformed

METRICS = (
    Metric("nll", "Negative log density at the target's centre, in nats", False, 2),
    Metric(
        "distance",
        "From the mixture's mean to the target's centre, in metres (the paper's RMSE)",
        False,
        2,
    ),
    Metric(
        "anees",
        "Mean normalised squared error: 3 is calibrated, above 4 overconfident, below 2 timid",
        False,
        2,
        ideal=3.0,
    ),
    Metric("nees_min", "The same for the component that fits best", False, 2),
    Metric("nees_w", "The same, averaged over components by weight", False, 2),
    Metric("box_mass", "Probability inside the target's axis-aligned box", bounds=(0, 1)),
    Metric("accuracy", "Share of means inside that box", bounds=(0, 1)),
    Metric("proposer_precision", "Share of proposed anchors that are true ones", bounds=(0, 1)),
    Metric("proposer_recall", "Share of true anchors that were proposed", bounds=(0, 1)),
)
# As in the paper's table, after the headline.
COLUMNS = (
    TableColumn("NLL", over="Overall"),
    *(
        TableColumn(title, f"split/{split}", metric, over=heading)
        for split, heading in ((VAL_SEEN, "Seen"), (VAL_UNSEEN, "Unseen"))
        for metric, title in (("distance", "RMSE"), ("nll", "NLL"), ("anees", "ANEES"))
    ),
)
_SUMMARISED = ("nll", "distance", "anees")
_STATISTICS = ("mean", "std", "q1", "median", "q3")


def mixture_metrics(mixture: Mixture, position: FloatArray, box: FloatArray) -> dict[str, float]:
    """`box` is (2, 3): the least and greatest corner."""
    from scipy.special import ndtr

    mean = mixture.mean
    errors = position - mixture.means
    each = np.sum(errors * np.linalg.solve(mixture.covariances, errors[..., None])[..., 0], axis=1)
    below = ndtr(
        (box[:, None] - mixture.means) / np.sqrt(np.diagonal(mixture.covariances, axis1=1, axis2=2))
    )
    return {
        "nll": -float(mixture.log_density(position)),
        "distance": float(np.linalg.norm(mean - position)),
        "anees": float((position - mean) @ np.linalg.solve(mixture.covariance, position - mean)),
        "nees_min": float(each.min()),
        "nees_w": float(mixture.weights @ each),
        "box_mass": float(mixture.weights @ np.prod(below[1] - below[0], axis=1)),
        "accuracy": float(np.all((box[0] <= mean) & (mean <= box[1]))),
    }


def mixture_in(prediction: Located | None) -> Mixture | None:
    """None if the model gave no answer."""
    if prediction is None or prediction.status != "ok":
        return None
    try:
        return Mixture.checked(prediction.weights, prediction.means, prediction.covariances)
    except ScenegaugeError as error:
        raise ScenegaugeError(f"item {prediction.id}: {error}") from None


def score_case(benchmark: GroundingBenchmark, case: Case[Query, Answer, Located]) -> Outcome:
    truth = truth_of(case.answer)
    prediction = case.prediction
    mixture = mixture_in(prediction) or uninformed(graph_of(benchmark, case.item))
    try:
        values = mixture_metrics(mixture, np.array(position_of(case.answer)), np.array(truth.box))
    except np.linalg.LinAlgError:
        raise ScenegaugeError(
            f"item {case.item.id}: field means: they are too far apart for their spread"
        ) from None
    if prediction is not None and prediction.anchors is not None and truth.anchor_ids:
        proposed = {key for anchors in prediction.anchors for key in anchors}
        right = len(proposed.intersection(truth.anchor_ids))
        values["proposer_precision"] = right / max(1, len(proposed))
        values["proposer_recall"] = right / max(1, len(set(truth.anchor_ids)))
    if truth.ambiguity >= 5:
        ambiguity = "5+"
    else:
        ambiguity = str(truth.ambiguity)
    details = QueryDetails()
    if prediction is not None:
        details = QueryDetails(fallbacks=prediction.fallbacks, unread=prediction.unread or [])
    return Outcome(
        id=case.item.id,
        status=case.status,
        values=values,
        groups=(case.item.task, f"ambiguity/{ambiguity}", f"split/{case.item.split}"),
        details=details.as_json(),
    )


def _statistics(values: FloatArray) -> dict[str, float]:
    figures = (values.mean(), values.std(), *np.percentile(values, [25, 50, 75]))
    return dict(zip(_STATISTICS, map(float, figures), strict=True))


def _calibration(tables: dict[str, FloatArray]) -> Chart:
    from scipy.special import chdtri

    claimed = np.linspace(0, 1, 21)
    limits = chdtri(3, 1 - claimed)
    shown = {
        name: table for name, table in tables.items() if name == "all" or name.startswith("split/")
    }
    lines = [Line("calibrated Gaussian", [0.0, 1.0], [0.0, 1.0], dashed=True)] + [
        Line(name, claimed.tolist(), (table[:, 2, None] <= limits).mean(axis=0).tolist())
        for name, table in shown.items()
        if name == "all" or len(shown) > 2
    ]
    caption = "Ellipsoids of each mixture's mean and covariance. Below the diagonal, the model is too sure."
    return Chart(
        "Calibration",
        "probability that the ellipsoid claims",
        "share of targets inside it",
        lines,
        caption,
    )


def fallback_note(fallbacks: Counter[str]) -> list[str]:
    listed = ", ".join(f"{name} {count:,}" for name, count in sorted(fallbacks.items()))
    if not fallbacks:
        return []
    return [f"Fallbacks stood in for what could not be used: {listed}."]


def summarise(outcomes: Iterable[Outcome], proposer: str | None) -> Summary:
    columns: dict[str, array[float]] = {}
    fallbacks: Counter[str] = Counter()
    unread: Counter[str] = Counter()
    unanswered = 0
    for outcome in outcomes:
        details = QueryDetails.of(outcome.details)
        fallbacks.update(details.fallbacks)
        unread.update(details.unread)
        unanswered += outcome.status != "ok"
        for group in ("all", *outcome.groups):
            columns.setdefault(group, array("d")).extend(
                outcome.values[name] for name in _SUMMARISED
            )
    order = sorted(columns, key=lambda name: (name != "all", "/" in name, name))
    tables: dict[str, FloatArray] = {
        name: np.asarray(columns[name]).reshape(-1, 3) for name in order
    }
    spread: JsonObject = {
        group: {
            name: _statistics(column) for name, column in zip(_SUMMARISED, table.T, strict=True)
        }
        for group, table in tables.items()
    }
    notes = fallback_note(fallbacks)
    if unread:
        words = ", ".join(f'"{each[:40]}" {count:,}' for each, count in unread.most_common(8))
        notes.append(f"The words that were most often not understood, or fitted nothing: {words}.")
    if proposer == "oracle":
        notes.append(
            "The oracle proposer gave the model the true anchors, which a robot does not have."
        )
    if unanswered:
        notes.append(
            f"{unanswered:,} queries without an answer are scored as one Gaussian over the scene's rooms."
        )
    if f"split/{TRAIN}" in tables:
        notes.append(
            "The train split is among these queries, which flatters a fitted model; run --split val_unseen."
        )
    rows = []
    if tables:
        rows = [[name, *spread["all"][name].values()] for name in _SUMMARISED]
    return Summary(
        details={"statistics": spread, "fallbacks": dict(sorted(fallbacks.items()))},
        notes=notes,
        charts=[_calibration(tables)],
        tables=[
            Table(
                "Spread over queries",
                ("metric", *_STATISTICS),
                rows,
                "report.json has these by group too.",
            )
        ],
    )
