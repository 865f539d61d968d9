"""The base of suites whose items are questions answered in text."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture, Summary
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Exporter,
    Findings,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Submission,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Case, Outcome, Skip, Status
from scenegauge.benchmark.suite import Suite
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.sampling import evenly
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.formats.media.images import decode_color
from scenegauge.questions.blind.baselines import BASELINES, Baseline
from scenegauge.questions.chat_predictor import AskSettings, ChatPredictor
from scenegauge.questions.controls import Control
from scenegauge.questions.item_frames import ItemFrames
from scenegauge.questions.lmms_log import is_lmms_log, read_lmms_logs
from scenegauge.questions.marking import credit
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.reading import read_choice, read_number
from scenegauge.questions.records import LETTERS, Question, QuestionAnswer, QuestionT, Response, lettered, truth_text
from scenegauge.questions.revising import CorrectedScene, Made, Revision, revise
from scenegauge.questions.selection import select_questions


class QuestionSuite(Suite[QuestionT, QuestionAnswer, Response]):
    """A subclass makes candidates and names its published prompt and scorer; the rest is shared.

    The headline metric is the mean credit times its upper bound. An answer of "" marks a question that is not scored.
    """

    answer_type = QuestionAnswer
    prediction_type = Response
    baselines: Sequence[str] = BASELINES
    floor_baseline = "prior"
    controls: Collection[str] = get_args(Control)
    unbalanced_tasks: Collection[str] = ()  # selection cannot mend them
    text_only_tasks: Collection[str] = ()  # they need no picture, so the audit does not hold them to chance

    # What a subclass may say

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        return Prompt()

    @abstractmethod
    def published_reading(self, item: QuestionT, reply: str) -> str | float | None:
        """The letter or number that the original scorer takes from a reply."""

    def groups(self, item: QuestionT, answer: QuestionAnswer) -> tuple[str, ...]:
        return (item.task,)

    def stratum(self, task: str) -> str:
        """Tasks of one stratum are pooled; see `weights`."""
        return ""

    def training_target(self, item: QuestionT, answer: QuestionAnswer) -> str:
        return str(answer.answer) if answer.answer != "" else answer.explanation or ""

    def boxes_as_text(self, benchmark: Benchmark[Any, Any], item: QuestionT) -> str:
        raise ScenegaugeError(f"the {self.name} suite cannot give its boxes as text")

    def sensor(self, benchmark: Benchmark[Any, Any], item: QuestionT, name: str, positions: Sequence[int]) -> Any:
        """ "depths", "poses" or "intrinsics" of the item's frames at `positions`."""
        raise ScenegaugeError(f"the {self.name} suite gives a model no {name}")

    def pictures(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], item: QuestionT, answer: QuestionAnswer | None
    ) -> list[Picture]:
        """A few of the item's frames."""
        frames = ItemFrames(benchmark, longest_px=1600)
        if not frames.are_at_hand(item):
            return []
        positions = frames.positions(item)
        chosen = evenly(range(len(positions)), 4)
        images = [decode_color(data, item.id) for data in frames.at(item, [positions[k] for k in chosen])]
        if len(positions) == 1:
            return [Picture(images[0], wide=True)]
        return [Picture(image, f"frame {k + 1} of {len(positions)}") for k, image in zip(chosen, images, strict=True)]

    def corrected_scene(self, source: SceneSource[Any], job: BuildJob[Any]) -> CorrectedScene | None:
        """The scene under the corrections of its labels; None where it has none, or the suite takes none."""
        if source.id in job.settings.corrections().scenes:
            warn(f"corrections: the {self.name} suite takes only `drop`, so those of {source.id} did nothing")
        return None

    def finish_revision(
        self, source: SceneSource[Any], kept: list[Made], revision: Revision, job: BuildJob[Any]
    ) -> list[Made]:
        """Write the media of the questions that stay and of those that fill gaps. `kept` were chosen at first."""
        questions = revision.stay + revision.fill
        return self.finish_scene(source, questions, job) if questions else []

    # Building

    def select(self, pool: Pool[QuestionT, QuestionAnswer], job: BuildJob[Any]) -> Selection:
        return select_questions(pool, job, self.unbalanced_tasks)

    def finish_revised_scene(
        self, source: SceneSource[Any], kept: list[Made], spare: list[Made], job: BuildJob[Any]
    ) -> Sequence[Made | Skip]:
        ids = {each.item.id for each in (*kept, *spare)}
        flagged = job.settings.corrections().drop
        drop = [name for name in flagged if name in ids or name.rsplit(":", 2)[0] == source.id]
        revision = revise(kept, spare, drop, self.corrected_scene(source, job), job)
        return [*self.finish_revision(source, kept, revision, job), *revision.skips]

    # Running

    def run_settings(self, rules: Rules) -> AskSettings:
        return AskSettings()

    def predictor(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: RunJob[Any]
    ) -> Predictor[QuestionT, Response]:
        if job.settings.control and job.settings.control not in self.controls:
            raise ScenegaugeError(f"the {self.name} suite has these controls: {', '.join(self.controls)}")
        if isinstance(job.settings, AskSettings):
            job.settings.check()
        if job.model.kind == "baseline":
            return Baseline(job.model.name, benchmark, job.seed)
        return ChatPredictor(benchmark, job, self.prompt(job.rules, str(job.model)), self)

    def shown_media(self, item: QuestionT) -> Sequence[str]:
        return item.media or ([item.video] if item.video else [])

    def train(self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: TrainJob) -> Trained:
        from scenegauge.questions.training import train_on_questions

        return train_on_questions(benchmark, job, self.prompt(job.rules), self.training_target)

    # Scoring

    def read_submission(
        self, paths: Sequence[Path], benchmark: Benchmark[QuestionT, QuestionAnswer]
    ) -> Submission[Response] | None:
        return Submission(read_lmms_logs(paths)) if all(map(is_lmms_log, paths)) else None

    def reading(self, item: QuestionT, prediction: Response | None, rules: Rules) -> str | float | None:
        """The item's letter or the number that a prediction gives."""
        if prediction is None or prediction.response is None or prediction.status in ("refused", "failed"):
            return None
        reply, cut_off, options = prediction.response, prediction.status == "cut_off", item.options
        if prediction.stands_for is not None:
            options = prediction.shown_options
            if sorted(prediction.stands_for) != list(LETTERS[: len(item.options or ())]) or len(options or ()) != len(
                prediction.stands_for
            ):
                raise ScenegaugeError(f"item {item.id}: stands_for and shown_options do not match its options")
        if rules == "published":
            found = self.published_reading(item, reply)
        else:
            found = read_choice(reply, options, cut_off) if options else read_number(reply, item.unit, cut_off)
        if prediction.stands_for and isinstance(found, str) and found in tuple(LETTERS[: len(prediction.stands_for)]):
            return prediction.stands_for[LETTERS.index(found)]
        return found

    def _outcome(self, case: Case[QuestionT, QuestionAnswer, Response], rules: Rules) -> Outcome:
        item, truth, prediction = case.item, case.answer.answer, case.prediction
        metric = self.metrics[0]
        scale = metric.bounds[1] if metric.bounds else 1.0
        details = (
            {"tokens": [prediction.input_tokens or 0, prediction.output_tokens]}
            if prediction and prediction.output_tokens
            else {}
        )
        if truth == "":
            return Outcome(id=item.id, status=case.status, values={}, details=details)
        found = self.reading(item, prediction, rules)
        status: Status = "unreadable" if found is None and case.status == "ok" else case.status
        theirs = None
        if rules != "published":
            theirs = {metric.name: scale * credit(self.reading(item, prediction, "published"), truth, "published")}
        return Outcome(
            id=item.id,
            status=status,
            values={metric.name: scale * credit(found, truth, rules)},
            groups=self.groups(item, case.answer),
            stratum=self.stratum(item.task),
            published=theirs,
            reading=None if found is None else found if isinstance(found, str) else f"{found:g}",
            details=details,
        )

    def score_scene(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        cases: Sequence[Case[QuestionT, QuestionAnswer, Response]],
        job: ScoreJob[Any],
    ) -> Iterable[Outcome]:
        return [self._outcome(case, job.rules) for case in cases]

    def floor(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: ScoreJob[Any]
    ) -> Predictor[QuestionT, Response]:
        return Baseline("prior", benchmark)

    def summarise(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[Any],
    ) -> Summary:
        metric = self.metrics[0]
        replies = Counter(dict.fromkeys(("right", "partly_right", "wrong"), 0))
        tokens = np.zeros(2, int)
        for outcome in outcomes():
            tokens += outcome.details.get("tokens", 0)
            if outcome.reading is not None and outcome.values:
                earned = outcome.values[metric.name] / (metric.bounds or (0, 1))[1]
                replies["right" if earned == 1 else "partly_right" if earned else "wrong"] += 1
        notes = [
            "Of the replies that were read: "
            + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in replies.items())
            + "."
        ]
        details: dict[str, Any] = {"replies": dict(replies)}
        if tokens.any():
            details["tokens"] = {"input": int(tokens[0]), "output": int(tokens[1])}
            notes.append(f"Tokens: {tokens[0]:,} in, {tokens[1]:,} out.")
        settings = job.run.settings if job.run else {}
        if settings.get("blind") or settings.get("control"):
            notes.append(f"This is a control run ({settings.get('control') or 'blind'}), not the model's real score.")
        elif job.run and isinstance(job.run.frames, dict) and job.run.frames.get("thinned"):
            notes.append(
                "The model saw fewer frames than the questions were checked against, so some may be unanswerable."
            )
        if len(benchmark.index.scene.names) == 1:
            notes.append("With one scene the blind floor has nothing to learn from, and is a plain guess.")
        return Summary(details, notes)

    def draw(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        item: QuestionT,
        answer: QuestionAnswer | None,
        prediction: Response | None,
        job: ScoreJob[Any],
    ) -> Exhibit:
        facts = [("Options", "\n".join(lettered(item.options)))] if item.options and not item.verbatim else []
        if answer is not None and answer.answer != "":
            unit = {"m2": " m²", "count": "", None: ""}.get(item.unit, f" {item.unit}")
            facts.append(
                ("Truth", f"{answer.answer}. {truth_text(item, answer)}" if item.options else f"{answer.answer}{unit}")
            )
        if answer is not None and answer.explanation:
            facts.append(("Why", answer.explanation))
        if prediction is not None:
            found = self.reading(item, prediction, job.rules)
            told = [
                ("Shown as", "\n".join(lettered(prediction.shown_options or []))),
                ("Reasoning", prediction.reasoning),
            ]
            told += [("Reply", prediction.response), ("Error", prediction.error)]
            told.append(
                ("Read as", "no answer" if found is None else found if isinstance(found, str) else f"{found:g}")
            )
            facts += [(label, text) for label, text in told if text]
        return Exhibit(item.question, facts, self.pictures(benchmark, item, answer))

    # Checking and sharing

    def audit(self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: AuditJob) -> Iterable[Findings]:
        from scenegauge.questions.blind.audit import audit_blind

        def task_weights(sizes: Mapping[str, int]) -> dict[str, float]:
            pooled: Counter[str] = Counter()
            for task, n in sizes.items():
                pooled[self.stratum(task)] += n
            given = self.weights(list(pooled), ScoreJob(self.score_settings(job.rules), job.rules))
            return {task: given[self.stratum(task)] * n / pooled[self.stratum(task)] for task, n in sizes.items()}

        return [audit_blind(benchmark, job.rules, job.seed, task_weights, self.text_only_tasks)]

    def substance(self, benchmark: Benchmark[QuestionT, QuestionAnswer], item: Question) -> object:
        evidence = benchmark.answers_for([item])[0].evidence if benchmark.has_answers else {}  # type: ignore[list-item]
        if "categories" not in evidence:
            return " ".join(item.question.lower().split()), sorted(item.options or ())
        offered = sorted({part for option in item.options or () for part in option.split(", ")})
        return evidence["categories"], offered, evidence.get("frames") if item.frame_count else None

    def exporters(self) -> Mapping[str, Exporter]:
        from scenegauge.questions.exports import training_exporters

        return training_exporters(self.prompt, self.training_target)
