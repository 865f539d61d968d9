"""All that a plug-in imports for a suite, a kind of answer, a task or an export format.

These names, and those of the modules beside this one, are public: see docs/plugins.md.
"""

from scenegauge.benchmark.exhibits import (
    Chart,
    Exhibit,
    Line,
    Metric,
    Picture,
    Summary,
    Table,
    TableCells,
    TableColumn,
)
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import Caveat, Given, GivenFrame, InputReplay
from scenegauge.benchmark.jobs import (
    AuditJob,
    BuildJob,
    Demo,
    Exporter,
    ExportJob,
    Findings,
    Imported,
    ImportJob,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Submission,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import (
    ChatModel,
    ChatReply,
    ChatRequest,
    ModelSpec,
    Predictor,
    RunSettings,
)
from scenegauge.benchmark.records import Answer, Candidate, Case, Item, Outcome, Prediction, Skip
from scenegauge.benchmark.suite import Suite, suites
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.files import read_text
from scenegauge.core.jsonio import read_typed
from scenegauge.core.seeding import rng_for
from scenegauge.core.settings import Rules, Settings, resolve
from scenegauge.core.sources import SceneSource
from scenegauge.formats.media.images import write_image
from scenegauge.models import load_chat_model
from scenegauge.models.python_code import ModelProtocol
from scenegauge.pipeline.exporters import exporters
from scenegauge.questions.blind.counting import BlindModel, BlindQuestion, TextGuesses
from scenegauge.questions.blind.cues import BalanceRow
from scenegauge.questions.checking import Explanation, NotRecomputable, Recomputed
from scenegauge.questions.giveaways import Facts
from scenegauge.questions.kinds import AnswerKind, answer_kinds
from scenegauge.questions.marking import MarkingSettings
from scenegauge.questions.prompts import Prompt
from scenegauge.questions.reading.cleaning import plain_answer
from scenegauge.questions.records import Question, QuestionAnswer, Response
from scenegauge.questions.selection import QuestionSettings
from scenegauge.questions.suite import QuestionSuite
from scenegauge.questions.tasks import Draft, Task

__all__ = [
    "Answer",
    "AnswerKind",
    "AuditJob",
    "BalanceRow",
    "Benchmark",
    "BlindModel",
    "BlindQuestion",
    "BuildJob",
    "Candidate",
    "Case",
    "Caveat",
    "Chart",
    "ChatModel",
    "ChatReply",
    "ChatRequest",
    "Demo",
    "Draft",
    "Exhibit",
    "Explanation",
    "ExportJob",
    "Exporter",
    "Facts",
    "Findings",
    "Given",
    "GivenFrame",
    "ImportJob",
    "Imported",
    "InputError",
    "InputReplay",
    "Item",
    "Line",
    "MarkingSettings",
    "Metric",
    "ModelProtocol",
    "ModelSpec",
    "NotRecomputable",
    "Outcome",
    "Picture",
    "Pool",
    "Prediction",
    "Predictor",
    "Prompt",
    "Question",
    "QuestionAnswer",
    "QuestionSettings",
    "QuestionSuite",
    "Recomputed",
    "Response",
    "Rules",
    "RunJob",
    "RunManifest",
    "RunSettings",
    "SceneSource",
    "ScenegaugeError",
    "ScoreJob",
    "Selection",
    "Settings",
    "Shortcut",
    "Skip",
    "Submission",
    "Suite",
    "Summary",
    "Table",
    "TableCells",
    "TableColumn",
    "Task",
    "TextGuesses",
    "TrainJob",
    "Trained",
    "answer_kinds",
    "exporters",
    "load_chat_model",
    "plain_answer",
    "read_text",
    "read_typed",
    "resolve",
    "rng_for",
    "suites",
    "write_image",
]
