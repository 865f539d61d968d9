"""The base of suites whose items are questions answered in text."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, cast, get_args

import msgspec
from typing_extensions import TypeVar

from scenegauge.benchmark.exhibits import Exhibit, Metric, Picture, Summary, TableCells
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import InputReplay
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Exporter,
    Findings,
    Pool,
    ReadJob,
    ResultReader,
    RunJob,
    ScoreJob,
    Selection,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.pair_scoring import PAIR_SCORE, TWIN_IS_RIGHT
from scenegauge.benchmark.predictor import ModelSpec, Predictor
from scenegauge.benchmark.records import Candidate, Case, Outcome, Skip, Status
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.building import SceneT
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.benchmark.twins import PairEvidence
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules, Settings
from scenegauge.core.sources import SceneSource
from scenegauge.formats.questions.result_files import FORMATS, ResultFile, read_result_file
from scenegauge.questions.blind.baselines import (
    BASELINES,
    MARKS_SHORTCUT,
    SHORTCUTS,
    TWINS_SHORTCUT,
    Baseline,
    right_reply,
)
from scenegauge.questions.chat_predictor import AskSettings, ChatPredictor
from scenegauge.questions.circular import checked_turns, common_reading
from scenegauge.questions.controls import Control, as_meant, as_shown
from scenegauge.questions.coordinates import USUAL, as_stated
from scenegauge.questions.explained import TargetNotes
from scenegauge.questions.frame_subsets import FrameCheck, no_frame_check
from scenegauge.questions.giveaways import Facts, HintsFrom
from scenegauge.questions.ground_truth import OwnScorer, credit_of
from scenegauge.questions.kinds import kind_of
from scenegauge.questions.marking import MARKING, MarkingSettings, is_as_published
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.reading import READER_VERSION
from scenegauge.questions.records import (
    AnswerValue,
    Question,
    QuestionAnswer,
    QuestionBenchmark,
    QuestionEvidence,
    QuestionT,
    Response,
)
from scenegauge.questions.reporting import (
    full_marks,
    question_facts,
    reply_details,
    reply_facts,
    sample_frames,
    summarise_replies,
)
from scenegauge.questions.revising import CorrectedScene, Revision, revise
from scenegauge.questions.second_reader import (
    Unread,
    may_hold_answer,
    second_reading_of,
    with_second_readings,
)
from scenegauge.questions.selection import QuestionSettings, select_questions

_LOCAL_BATCH = 16  # the model takes fewer at once where memory is short
QuestionSettingsT = TypeVar("QuestionSettingsT", bound=QuestionSettings, default=QuestionSettings)
MarkingT = TypeVar("MarkingT", bound=MarkingSettings, default=MarkingSettings)


def _is_built_in(code: object) -> bool:
    return code.__module__.startswith("scenegauge.")


def _in_stated_coordinates(
    case: Case[QuestionT, QuestionAnswer, Response], marking: MarkingSettings
) -> Case[QuestionT, QuestionAnswer, Response]:
    return Case(case.item, case.answer, as_stated(case.item, case.prediction, marking.coordinates))


class QuestionSuite(
    Suite[QuestionT, QuestionAnswer, Response, SceneT, QuestionSettingsT, AskSettings, MarkingT],
    Generic[QuestionT, SceneT, QuestionSettingsT, MarkingT],
):
    """A subclass has a `name`, and either imports its questions or makes candidates. The rest has defaults.

    The headline metric is the mean credit times its upper bound.
    """

    item_type = cast(type[QuestionT], Question)
    answer_type = QuestionAnswer
    prediction_type = Response
    metrics: Sequence[Metric] = (
        Metric("score", "mean credit, from 0 to 100", decimals=1, bounds=(0, 100)),
    )
    submission_formats: Sequence[str] = FORMATS
    csv_fields: Sequence[str] = (
        "shown_options",
        "stands_for",
        "sides_swapped",
        "rotations",
        "coordinates",
    )
    baselines: Sequence[str] = BASELINES
    shortcuts: Sequence[Shortcut] = SHORTCUTS
    floor_baseline: str | None = "prior"
    floor_is_text_only = True
    controls: Collection[str] = get_args(Control)
    # An item's frames are those of one video, so they are numbered or given as video.
    shows_video: bool = False
    unbalanced_tasks: Collection[str] = ()  # selection cannot mend them
    # They need no picture, so the audit does not hold them to chance.
    text_only_tasks: Collection[str] = ()
    has_pairs: bool = False  # the evidence of twins names their `pair`

    # The round in which a task chooses its questions. By default it is 0 if it asks `facts`, and else 1.
    turns: Mapping[str, int] = {}
    pair_turns: Mapping[str, int] = {}  # pairs choose before all rounds, the lowest first
    hints: Mapping[str, HintsFrom] = {}  # by task: what earlier rounds say of its options

    # What a subclass may say

    def prompt(self, rules: Rules, model_kind: str = "") -> Prompt:
        """The frame that the setting `prompt_frame` names."""
        return Prompt()

    def published_reading(self, item: QuestionT, reply: str) -> AnswerValue | None:
        """The letter or number that the original scorer takes from a reply. Without a paper it is read in full."""
        return kind_of(item).read(item, reply, False)

    def groups(self, item: QuestionT, answer: QuestionAnswer) -> tuple[str, ...]:
        return (item.task,)

    def stratum(self, task: str) -> str:
        """Tasks of one stratum are pooled; see `weights`."""
        return ""

    def stratum_of(self, item: QuestionT, answer: QuestionAnswer) -> str:
        """For a suite whose strata cut across its tasks."""
        return self.stratum(item.task)

    @property
    def has_published_scorer(self) -> bool:
        return self._overrides("published_reading")

    def facts(self, item: Question, answer: QuestionAnswer) -> Facts:
        """What the question asks about its place, and what its text tells. All of a task's ask some, or none do."""
        return Facts()

    def scope_of_names(self, item: QuestionT, answer: QuestionAnswer) -> Hashable:
        """Equal for the questions about one place in which a name or a mark means the same thing."""
        return None

    def training_target(self, item: Question, answer: QuestionAnswer) -> str:
        return right_reply(item, answer)

    def split_of_scene(self, benchmark: QuestionBenchmark, scene: str) -> str | None:
        """The split that the scene was ingested with, where that is known."""
        return None

    def frame_times(self, benchmark: QuestionBenchmark, item: Question) -> Sequence[float] | None:
        """In seconds, for each of the item's own frames; None where they are unknown."""
        return None

    def frame_check(self) -> FrameCheck:
        """Tells which questions still hold when only some of their frames are shown."""
        return no_frame_check

    def boxes_as_text(self, benchmark: QuestionBenchmark, item: Question) -> str:
        raise ScenegaugeError(f"the {self.name} suite cannot give its boxes as text")

    def sensor(
        self, benchmark: QuestionBenchmark, item: Question, name: str, positions: Sequence[int]
    ) -> object:
        """The "depths", "poses" or "intrinsics" of the item's frames at `positions`."""
        raise ScenegaugeError(f"the {self.name} suite gives a model no {name}")

    def pictures(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        item: QuestionT,
        answer: QuestionAnswer | None,
    ) -> list[Picture]:
        return sample_frames(benchmark, item)

    def corrected_scene(
        self, source: SceneSource[SceneT], job: BuildJob[QuestionSettingsT]
    ) -> CorrectedScene | None:
        """The scene under the corrections of its labels; None where it has none, or the suite takes none."""
        if source.id in job.settings.corrections().scenes:
            warn(
                f"corrections: the {self.name} suite takes only `drop`, so those of {source.id} did nothing"
            )
        return None

    def finish_revision(
        self,
        source: SceneSource[SceneT],
        kept: list[Candidate[QuestionT, QuestionAnswer]],
        revision: Revision[QuestionT],
        job: BuildJob[QuestionSettingsT],
    ) -> list[Candidate[QuestionT, QuestionAnswer]]:
        """Write the media of the questions that stay and of those that fill gaps. `kept` were chosen at first."""
        questions = revision.stay + revision.fill
        if not questions:
            return []
        return self.finish_scene(source, questions, job)

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(QuestionSuite, method)

    # Building

    def build_settings(self, rules: Rules) -> QuestionSettingsT:
        return cast(QuestionSettingsT, QuestionSettings())

    def check_answer(self, item: Question, answer: QuestionAnswer) -> None:
        if not self._overrides("reading"):  # such a suite knows what its answers are
            kind_of(item, answer).check(item, answer.answer)

    def check_candidate(self, candidate: Candidate[QuestionT, QuestionAnswer]) -> None:
        item = candidate.item
        truth = candidate.answer.answer
        has_no_kind = item.kind is msgspec.UNSET and not item.options
        if has_no_kind and isinstance(truth, str) and truth:
            warn(
                f"the answers of {item.task} are text of no `kind`: they can be trained on, but not scored"
            )
        else:
            self.check_answer(item, candidate.answer)

    def select(
        self, pool: Pool[QuestionT, QuestionAnswer], job: BuildJob[QuestionSettingsT]
    ) -> Selection:
        return select_questions(pool, job, self)

    def finish_revised_scene(
        self,
        source: SceneSource[SceneT],
        kept: list[Candidate[QuestionT, QuestionAnswer]],
        spare: list[Candidate[QuestionT, QuestionAnswer]],
        job: BuildJob[QuestionSettingsT],
    ) -> Sequence[Candidate[QuestionT, QuestionAnswer] | Skip]:
        ids = {each.item.id for each in (*kept, *spare)}
        flagged = job.settings.corrections().drop
        drop = [name for name in flagged if name in ids or name.rsplit(":", 2)[0] == source.id]
        is_training = any(each.item.split in self.training_splits for each in kept)
        facts_of = None
        if job.settings.keeps_apart and not is_training:
            facts_of = self.facts
        corrected = self.corrected_scene(source, job)
        revision = cast(Revision[QuestionT], revise(kept, spare, drop, corrected, job, facts_of))
        return [*self.finish_revision(source, kept, revision, job), *revision.skips]

    # Running

    def run_settings(self, rules: Rules) -> AskSettings:
        return AskSettings(prompt_frame=rules)

    def model_settings(self, rules: Rules, model: ModelSpec) -> JsonObject:
        if model.kind not in ("hf", "trained"):
            return {}
        usual: JsonObject = {"batch_size": _LOCAL_BATCH}
        taught = TargetNotes.of_model(model)
        if taught.target == "explained":
            usual |= {"target": taught.target, "max_tokens": taught.reply_tokens}
        return usual

    def predictor(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: RunJob[AskSettings]
    ) -> Predictor[QuestionT, Response]:
        settings = job.settings
        if settings.control and settings.control not in self.controls:
            raise ScenegaugeError(
                f"the {self.name} suite has these controls: {', '.join(self.controls)}"
            )
        frame = job.rules
        if isinstance(settings, AskSettings):  # a plug-in's may have only the same fields
            settings.check()
            frame = settings.prompt_frame or frame
        if job.model.kind == "baseline":
            baseline = Baseline(job.model.name, benchmark, job.seed)
            return cast(Predictor[QuestionT, Response], baseline)
        prompt = self.prompt(frame, str(job.model))
        return cast(Predictor[QuestionT, Response], ChatPredictor(benchmark, job, prompt, self))

    def shown_media(self, item: QuestionT) -> Sequence[str]:
        if not item.media and item.video:
            return [item.video]
        return item.media

    def train(self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: TrainJob) -> Trained:
        from scenegauge.questions.training import QuestionTraining

        return QuestionTraining(self, benchmark, job).train()

    def plan_training(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: TrainJob
    ) -> JsonObject:
        from scenegauge.questions.training import QuestionTraining

        return QuestionTraining(self, benchmark, job).plan()

    # Scoring

    def score_settings(self, rules: Rules) -> MarkingT:
        return cast(MarkingT, MARKING[rules])

    def reader_version(self, job: ScoreJob[MarkingT]) -> int | None:
        return READER_VERSION

    def _marking(self, job: ScoreJob[MarkingT]) -> MarkingSettings:
        """A plug-in's own settings need not say how to mark."""
        settings: Settings = job.settings
        if isinstance(settings, MarkingSettings):
            return settings
        return MARKING[job.rules]

    def result_file(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: ReadJob, path: Path
    ) -> ResultFile | None:
        """A file's records, which are then checked like any other's. None for a file in no known format."""
        return read_result_file(path, job.fields)

    def result_reader(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: ReadJob
    ) -> ResultReader:
        from scenegauge.questions.results.reader import ReplyReader

        open_file = partial(self.result_file, benchmark, job)
        return ReplyReader(benchmark, job, self.prediction_type, open_file)

    def reading(
        self, item: QuestionT, prediction: Response | None, rules: Rules
    ) -> AnswerValue | None:
        """The value that a prediction gives, by the reader of those rules."""
        if (
            prediction is None
            or prediction.response is None
            or prediction.status in ("refused", "failed")
        ):
            return None
        kind = kind_of(item)
        shown = as_shown(item, prediction)
        if rules == "published" and kind.has_published_reading:
            found = self.published_reading(shown, prediction.response)
        else:
            found = kind.read(shown, prediction.response, prediction.status == "cut_off")
        return as_meant(found, prediction.stands_for, bool(prediction.sides_swapped))

    def _readings(
        self, case: Case[QuestionT, QuestionAnswer, Response], rules: Rules
    ) -> list[AnswerValue | None]:
        """One for each time that the item was asked."""
        if case.prediction is None or not case.prediction.rotations:
            return [self.reading(case.item, case.prediction, rules)]
        turns = checked_turns(case.item, case.prediction)
        return [self.reading(case.item, turn, rules) for turn in turns]

    def _common_reading(
        self, case: Case[QuestionT, QuestionAnswer, Response], rules: Rules
    ) -> AnswerValue | None:
        if case.prediction is not None and case.prediction.rotations:
            return common_reading(self._readings(case, rules))
        return self.reading(case.item, case.prediction, rules)

    def unread(self, case: Case[QuestionT, QuestionAnswer, Response]) -> Iterator[Unread]:
        """What a second reader is told of each whole reply in which the rules find no verdict."""
        item = case.item
        if case.prediction is None or not kind_of(item, case.answer).is_scored:
            return
        for turn in checked_turns(item, case.prediction):
            reply = turn.response or ""
            is_unread = turn.status == "ok" and self.reading(item, turn, "corrected") is None
            if is_unread and may_hold_answer(reply):
                yield Unread(as_shown(item, turn), reply, turn.stands_for, bool(turn.sides_swapped))

    def _values(
        self,
        case: Case[QuestionT, QuestionAnswer, Response],
        found: AnswerValue | None,
        marking: MarkingSettings,
    ) -> dict[str, float]:
        """What a reading earns under the headline metric, and toward its pair."""
        truth = case.answer.answer
        earned = credit_of(case.item, found, truth, marking)
        headline = self.metrics[0]
        values = {headline.name: full_marks(headline) * earned}
        if self._pair_of(case.answer):
            kind = kind_of(case.item)
            is_right = found is not None and kind.is_right(case.item, found, truth, marking)
            values[TWIN_IS_RIGHT] = full_marks(PAIR_SCORE) * is_right
        return values

    def _pair_of(self, answer: QuestionAnswer) -> str | None:
        if not self.has_pairs:
            return None
        return PairEvidence.behind(answer).pair

    def _outcome(
        self,
        case: Case[QuestionT, QuestionAnswer, Response],
        job: ScoreJob[MarkingT],
        marking: MarkingSettings,
        also_published: bool,
    ) -> Outcome:
        item = case.item
        kind = kind_of(item, case.answer)
        details = reply_details(case.prediction, item)
        if not kind.is_scored:
            return Outcome(id=item.id, status=case.status, values={}, details=details)
        self.check_answer(item, case.answer)
        by_rules = self._common_reading(case, "corrected")
        in_full = by_rules
        if by_rules is None and job.second_readings:
            readings = self._readings(case, "corrected")
            in_full = common_reading(with_second_readings(readings, case, job))
        found = in_full
        full_marking = marking
        read_in_full = None
        if marking.reader == "published":
            found = self._common_reading(case, "published")
            full_marking = MARKING["corrected"]
            read_in_full = self._values(case, in_full, full_marking)
        status: Status = case.status
        reading = None
        if found is not None:
            reading = kind.spell_reading(item, found)
        elif status == "ok":
            status = "unreadable"
        values = self._values(case, found, marking)
        published = None
        if also_published:
            as_published = self._common_reading(case, "published")
            published = self._values(case, as_published, MARKING["published"])
        without_second_reader = None
        if job.second_readings is not None:
            without_second_reader = self._values(case, by_rules, full_marking)
        return Outcome(
            id=item.id,
            status=status,
            values=values,
            groups=self.groups(item, case.answer),
            stratum=self.stratum_of(item, case.answer),
            published=published,
            read_in_full=read_in_full,
            without_second_reader=without_second_reader,
            reading=reading,
            details=details,
            pair=self._pair_of(case.answer),
        )

    def score_scene(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        cases: Sequence[Case[QuestionT, QuestionAnswer, Response]],
        job: ScoreJob[MarkingT],
    ) -> Iterable[Outcome]:
        marking = self._marking(job)
        also_published = self.has_published_scorer and not is_as_published(marking)
        if marking.coordinates:
            cases = [_in_stated_coordinates(case, marking) for case in cases]
        return [self._outcome(case, job, marking, also_published) for case in cases]

    def shortcut_predictor(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], name: str, job: ScoreJob[MarkingT]
    ) -> Predictor[QuestionT, Response]:
        if name not in (*BASELINES, MARKS_SHORTCUT.name, TWINS_SHORTCUT.name):
            return super().shortcut_predictor(benchmark, name, job)
        baseline = Baseline(name, benchmark, coordinates=self._marking(job).coordinates or USUAL)
        return cast(Predictor[QuestionT, Response], baseline)

    def summarise(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[MarkingT],
    ) -> Summary:
        stated = self._marking(job).coordinates
        return summarise_replies(benchmark, outcomes(), self.metrics[0], job.run, stated)

    def draw(
        self,
        benchmark: Benchmark[QuestionT, QuestionAnswer],
        item: QuestionT,
        answer: QuestionAnswer | None,
        prediction: Response | None,
        job: ScoreJob[MarkingT],
    ) -> Exhibit:
        facts = list(question_facts(item, answer))
        prediction = as_stated(item, prediction, self._marking(job).coordinates)
        for turn in checked_turns(item, prediction) if prediction else ():
            reading = self.reading(item, turn, self._marking(job).reader)
            facts += reply_facts(item, turn, reading, second_reading_of(job, turn))
        return Exhibit(item.question, facts, self.pictures(benchmark, item, answer))

    def input_replay(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], run: RunManifest | None
    ) -> InputReplay[QuestionT, Response]:
        from scenegauge.questions.replayed_inputs import replayed_inputs

        usual = self.prompt(run.rules, run.model) if run else Prompt()
        return cast(InputReplay[QuestionT, Response], replayed_inputs(benchmark, run, usual, self))

    def gist(
        self, case: Case[QuestionT, QuestionAnswer, Response], job: ScoreJob[MarkingT]
    ) -> object:
        """The reading, or else why there is none. A question that is not scored has only its reply."""
        kind = kind_of(case.item, case.answer)
        if case.prediction and not kind.is_scored:
            return case.status, (case.prediction.response or "").casefold().split()
        marking = self._marking(job)
        found = common_reading(
            self._readings(_in_stated_coordinates(case, marking), marking.reader)
        )
        if found is None:
            return (case.status,)
        return kind.spell_reading(case.item, found)

    def table_cells(self, case: Case[QuestionT, QuestionAnswer, Response]) -> TableCells:
        cells = super().table_cells(case)
        if cells.answer is None:
            return replace(cells, answer=kind_of(case.item).spell(case.item, case.answer.answer))
        return cells

    # Checking and sharing

    def audit(
        self, benchmark: Benchmark[QuestionT, QuestionAnswer], job: AuditJob
    ) -> Iterable[Findings]:
        from scenegauge.questions.blind.audit import audit_blind
        from scenegauge.questions.blind.task_audit import Exemptions

        def task_weights(sizes: Mapping[str, int]) -> dict[str, float]:
            pooled: Counter[str] = Counter()
            for task, n in sizes.items():
                pooled[self.stratum(task)] += n
            scoring = ScoreJob(self.score_settings(job.rules), job.rules)
            given = self.weighting(benchmark, scoring).weights(list(pooled))
            return {
                task: given[self.stratum(task)] * n / pooled[self.stratum(task)]
                for task, n in sizes.items()
            }

        exempt = Exemptions(self.text_only_tasks, self.unbalanced_tasks, self.training_splits)
        return [audit_blind(benchmark, job.rules, job.seed, task_weights, exempt)]

    def substance(self, benchmark: Benchmark[QuestionT, QuestionAnswer], item: QuestionT) -> object:
        evidence = QuestionEvidence()
        if benchmark.has_answers:
            evidence = QuestionEvidence.behind(benchmark.answers_for([item])[0])
        if evidence.categories is None:
            return " ".join(item.question.lower().split()), sorted(item.options or ())
        offered = sorted({part for option in item.options or () for part in option.split(", ")})
        return evidence.categories, offered, evidence.frames if item.frame_count else None

    def exporters(self) -> Mapping[str, Exporter]:
        from scenegauge.questions.exports import FORMATS as QUESTION_FORMATS

        return {name: each.exporter(self) for name, each in QUESTION_FORMATS.items()}

    # Rewards

    def marking_under(self, rules: Rules) -> MarkingSettings:
        return self._marking(ScoreJob(self.score_settings(rules), rules))

    @property
    def scores_in_its_own_way(self) -> bool:
        """Built-in suites only regroup the credit that they are given."""
        return not _is_built_in(self.score_scene)

    def notes_for_reading(self, benchmark: QuestionBenchmark) -> JsonObject:
        """Those of the benchmark's notes that `fitted_to` needs for reading replies."""
        if self._overrides("fitted_to"):
            return benchmark.manifest.notes
        return {}

    def own_scorer(
        self, benchmark: QuestionBenchmark, item: Question, rules: Rules
    ) -> OwnScorer | None:
        """None where the item's kind alone gives the credit, so that a reward need not load this suite."""
        marking = self.marking_under(rules)
        is_usual = (marking.reader, marking.thresholds) == ("corrected", "corrected")
        has_own_fields = self.item_type is not Question or type(marking) is not MarkingSettings
        kind_may_use_them = has_own_fields and not _is_built_in(kind_of(item))
        if is_usual and not kind_may_use_them and not self._overrides("reading"):
            return None
        return OwnScorer(self.name, rules, self.notes_for_reading(benchmark))
