"""What the fields of other tools' results are called, and which of them holds the reply."""

from collections.abc import Collection, Sequence

from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import Settings
from scenegauge.formats.tables.csv_table import column_name

KEY = "key"  # the field that stands for a record's key, in an object of records
IDS = (
    *("id", "question_id", "questionid", "problem_id", "qid", "q_id", "qa_id"),
    *("sample_id", "item_id", "example_id", "custom_id", "uid", "uuid"),
)
ROW_NUMBERS = ("doc_id", "index", "idx", "row", KEY)
QUESTIONS = ("question", "problem")
PROMPTS = ("prompt", "input", "query", "arguments")
SCENES = ("scene", "scene_name", "scene_id")
VIDEOS = ("video", "video_path", "video_name", "video_id", "path")
OPTIONS = ("options", "choices", "candidates")
TASKS = ("question_type", "task")
MODELS = ("model", "model_name", "model_id")
TRUTHS = (
    *("ground_truth", "groundtruth", "gt", "gt_answer", "truth", "target", "solution"),
    *("correct_answer", "true_answer", "gold", "gold_answer", "mc_answer"),
)
SAMPLE_REPLIES = ("filtered_resps", "resps")  # of lmms-eval
# Best first: our own name, what a tool gave to its scorer, and the raw text behind that.
_REPLY_RANKS: Sequence[Sequence[str]] = (
    ("response",),
    *((name,) for name in SAMPLE_REPLIES),
    ("prediction", "pred", "predict", "model_prediction"),
    ("model_response", "model_output", "output", "reply", "completion", "generation"),
    ("raw_response", "raw_output", "generated_text", "output_text", "response_text"),
    ("model_answer", "predicted_answer", "pred_answer"),
)
REPLIES = tuple(name for rank in _REPLY_RANKS for name in rank)
# These hold the truth or the question in some files, and the reply in others.
UNSURE_REPLIES = ("answer", "text")
_BESIDE_A_BARE_REPLY = {*IDS, *ROW_NUMBERS, *MODELS, *SCENES, *TASKS, "status", "error", ""}
NAME_THE_REPLY = "name the reply's with --set reply_field=NAME"


class ResultFields(Settings, frozen=True, kw_only=True):
    """The settings of `score` that say where a file keeps things. Dots reach into nested records."""

    id_field: str | None = None
    reply_field: str | None = None
    ignore_fields: str | list[str] = ""  # that are not what their names suggest
    sheet: str | int | None = None  # a workbook's, by its name

    def ignored(self) -> list[str]:
        names = self.ignore_fields
        if isinstance(names, str):
            names = names.split(",")
        return [column_name(name) for name in names if name.strip()]

    def header_fit(self, names: Sequence[str]) -> int:
        """How much a table's line looks like the header of results."""
        if sum(map(bool, names)) < 2:
            return 0
        ids = {column_name(self.id_field)} if self.id_field else {*IDS, *ROW_NUMBERS, *QUESTIONS}
        replies = {column_name(self.reply_field)} if self.reply_field else set(REPLIES)
        usual = {*IDS, *ROW_NUMBERS, *REPLIES, *UNSURE_REPLIES}
        return sum(not group.isdisjoint(names) for group in (ids, replies, usual))


def _unsure_reply(names: Collection[str]) -> str | None:
    found = [name for name in UNSURE_REPLIES if name in names]
    if len(found) > 1:
        raise ScenegaugeError(f"the fields answer and text may each hold a reply; {NAME_THE_REPLY}")
    if not found:
        return None
    (name,) = found
    if name == "answer":
        meaning = "truth"
        its_usual_names: Sequence[str] = TRUTHS
    else:
        meaning = "question"
        its_usual_names = (*QUESTIONS, *PROMPTS)
    is_stated_elsewhere = any(each in names for each in its_usual_names)
    if is_stated_elsewhere or set(names) - {name} <= _BESIDE_A_BARE_REPLY:
        return name
    raise ScenegaugeError(
        f"the field {name} may be the {meaning}, and no other has a reply's usual name; "
        f"{NAME_THE_REPLY}, which may be {name}"
    )


def better_replies(name: str) -> set[str]:
    """The fields that `reply_field` would have taken in its place."""
    better: set[str] = set()
    for rank in _REPLY_RANKS:
        if name in rank:
            break
        better.update(rank)
    return better


def reply_field(names: Collection[str]) -> str | None:
    """The field that holds the reply; None if none seems to. It raises where that would be a guess."""
    for rank in _REPLY_RANKS:
        found = [name for name in rank if name in names]
        if len(found) > 1:
            raise ScenegaugeError(
                f"the fields {' and '.join(found)} may each hold a reply; {NAME_THE_REPLY}"
            )
        if found:
            return found[0]
    return _unsure_reply(names)
