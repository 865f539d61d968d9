"""A chat model gives the Gaussian: for each hypothesis, or for the whole sentence at once."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scenegauge.benchmark.predictor import ChatRequest
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import StopRun
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.seeding import rng_for
from scenegauge.scene.graph import MAX_COORDINATE_M
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.sensors.anchor_frame import anchor_frame, uninformed
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput
from scenegauge.suites.grounding.sensors.examples import SolvedQuery
from scenegauge.suites.grounding.sensors.llm import prompts
from scenegauge.suites.grounding.sensors.llm.chat import Chat, NoReply
from scenegauge.suites.grounding.sensors.llm.proposer import MAX_HYPOTHESES, entries_in, number_in

_MIN_VARIANCE_M2 = 0.01


def read_gaussian(entry: JsonObject, fallbacks: list[str]) -> Mixture | None:
    """`sigma` is three variances or a covariance, which is made symmetric and at least 0.1 m wide."""
    try:
        mean = np.array(entry["mu"], np.float64)
        sigma = np.array(entry["sigma"], np.float64)
    except (KeyError, ValueError, TypeError, OverflowError):
        return None
    if sigma.shape == (3,):
        sigma = np.diag(sigma)
    if (
        mean.shape != (3,)
        or sigma.shape != (3, 3)
        or not np.all(np.abs([mean, *sigma]) <= MAX_COORDINATE_M)
    ):
        return None
    variances, axes = np.linalg.eigh((sigma + sigma.T) / 2)
    if variances[0] <= 0:
        fallbacks.append("covariance_not_positive_definite")
    return Mixture.gaussian(mean, axes @ np.diag(np.maximum(variances, _MIN_VARIANCE_M2)) @ axes.T)


def worked_examples(examples: Iterable[SolvedQuery], seed: int) -> str:
    """The in-context part of the prompt: each relation's spread, and eight solved queries."""
    solved: dict[str, list[JsonObject]] = {}
    for example in examples:
        frame = anchor_frame(example.graph, example.hypothesis)
        anchors = [
            prompts.object_view(example.graph.object_by_id[key])
            for key in example.hypothesis.anchors
        ]
        view = {
            "sentence": example.hypothesis.text,
            "anchors": anchors,
            "target": prompts.rounded(example.position),
        }
        solved.setdefault(frame.relation or "near", []).append(
            {"view": view, "offset": example.position - frame.origin}
        )
    spreads = {}
    rounds = []
    for relation, cases in sorted(solved.items()):
        drawn = [
            cases[row] for row in rng_for(seed, "in-context", relation).permutation(len(cases))[:40]
        ]
        spreads[relation] = prompts.rounded(
            np.maximum(np.std([case["offset"] for case in drawn], axis=0), 0.05)
        )
        rounds += [(turn, prompts.as_text(case["view"])) for turn, case in enumerate(drawn)]
    return (
        "\n\nIn other rooms, the target's offset from its anchors had these standard deviations in x, y and z:\n"
        f"{prompts.as_text(spreads)}\nSolved cases:\n"
        + "\n".join(text for _, text in sorted(rounds)[:8])
    )


class ChatPlacer:
    def __init__(self, chat: Chat, context: str = "", with_picture: bool = False) -> None:
        self.chat = chat
        self.with_picture = with_picture
        self.system = prompts.PLACE + context + prompts.PICTURE * with_picture

    def _place(self, question: SensorInput, hypothesis: Hypothesis) -> Mixture:
        from scenegauge.formats.media.images import encode_image
        from scenegauge.suites.grounding.drawing import marked_room

        graph = question.graph
        room = prompts.region_view(graph, graph.region_by_id[hypothesis.region])
        anchors = [prompts.object_view(graph.object_by_id[key]) for key in hypothesis.anchors]
        text = prompts.as_text({"room": room, "anchors": anchors, "sentence": hypothesis.text})
        pictures = []
        if self.with_picture:
            pictures = [marked_room(graph, hypothesis.region, hypothesis.anchors)]
        request = ChatRequest(
            text, [encode_image(picture, ".png") for picture in pictures], self.system
        )
        for entry in entries_in(self.chat.ask(request, ("mu",)), "components")[:1]:
            gaussian = read_gaussian(entry, question.fallbacks)
            if gaussian:
                return gaussian
        question.fallbacks.append("unusable_reply")
        return Mixture.gaussian(anchor_frame(graph, hypothesis).origin, 0.5**2 * np.eye(3))

    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        return [self._place(question, hypothesis) for hypothesis in hypotheses]


def rescaling(
    gaussians: Sequence[Mixture], positions: Sequence[FloatArray], per_axis: bool
) -> FloatArray:
    """(3,) factors for the columns of the Cholesky factor that give whitened errors a mean square of 1."""
    white = [
        np.linalg.solve(np.linalg.cholesky(gaussian.covariances[0]), position - gaussian.means[0])
        for gaussian, position in zip(gaussians, positions, strict=True)
    ]
    squares = np.mean(np.square(white), axis=0)
    return np.asarray(
        np.maximum(np.sqrt(squares if per_axis else np.full(3, squares.mean())), 0.001)
    )


class RescaledPlacer:
    """Fitted afresh in each run, at its first query, on the top hypothesis of each calibration query."""

    def __init__(
        self,
        inner: ChatPlacer,
        calibration: Sequence[SolvedQuery],
        top_hypothesis: Callable[[SolvedQuery], Hypothesis],
        per_axis: bool,
    ) -> None:
        self.inner = inner
        self.calibration = calibration
        self.top_hypothesis = top_hypothesis
        self.per_axis = per_axis
        self.rescaling: JsonObject | None = None  # for the run's notes, once it is fitted
        self._factors: FloatArray | None = None
        self._lock = threading.Lock()

    def _ask(self, example: SolvedQuery) -> Mixture:
        return self.inner.place(
            SensorInput(example.graph, example.hypothesis.text), [self.top_hypothesis(example)]
        )[0]

    def _fit(self) -> FloatArray:
        examples = self.calibration
        pool = ThreadPoolExecutor(self.inner.chat.threads)
        try:
            gaussians = list(pool.map(self._ask, examples))
        except NoReply as error:
            raise StopRun(f"a calibration query got no answer: {error}") from error
        finally:
            pool.shutdown(cancel_futures=True)
        factors = rescaling(gaussians, [example.position for example in examples], self.per_axis)
        self.rescaling = {"factors": factors.tolist(), "queries": len(examples)}
        return factors

    def place(self, question: SensorInput, hypotheses: Sequence[Hypothesis]) -> list[Mixture]:
        with self._lock:
            if self._factors is None:
                self._factors = self._fit()
        parts = self.inner.place(question, hypotheses)
        scaled = [np.linalg.cholesky(part.covariances[0]) * self._factors for part in parts]
        return [
            Mixture.gaussian(part.means[0], root @ root.T)
            for part, root in zip(parts, scaled, strict=True)
        ]


def locate_end_to_end(chat: Chat, question: SensorInput) -> Mixture:
    graph = question.graph
    request = ChatRequest(prompts.whole_scene(question), system=prompts.END_TO_END)
    parts = []
    weights = []
    for entry in entries_in(chat.ask(request, ("components", "mu")), "components")[:MAX_HYPOTHESES]:
        gaussian = read_gaussian(entry, question.fallbacks)
        if gaussian:
            parts.append(gaussian)
            weights.append(min(1e6, max(0.0, number_in(entry.get("weight", 1)) or 0.0)))
        else:
            question.fallbacks.append("unusable_component")
    if parts:
        return Mixture.blend(parts, weights)
    question.fallbacks.append("unusable_reply")
    centres = [thing.center for thing in graph.objects]
    return Mixture.gaussian(
        np.mean(centres, axis=0) if centres else uninformed(graph).mean, np.eye(3)
    )
