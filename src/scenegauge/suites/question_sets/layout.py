"""A layout: where a set of questions keeps things, and how its authors prompt, read and average."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.settings import Settings, read_toml, resolve, with_changes
from scenegauge.formats.questions.set_tables import SetTable
from scenegauge.formats.tables.csv_table import column_name
from scenegauge.questions.kinds.units import UNITS
from scenegauge.questions.published_readings import PUBLISHED_READINGS
from scenegauge.questions.wording import fields_of

# Column names, tried in turn where "|" parts them. None: the usual names. An empty name: none.
Field = str | None
# Several columns that are read together are a list, or are parted by commas.
Fields = str | list[str] | None
AnswerForm = Literal["auto", "letter", "index", "option", "number", "text"]

_PROMPT_FIELDS = {"question", "options", "letters", "hint"}
_MATCHED_CHARACTERS = 2000


class Layout(Settings, frozen=True, kw_only=True):
    name: str | None = None  # of the benchmark
    # Telling it from others
    columns: list[str] = []  # that a file must have
    content: dict[str, str] = {}  # column -> a pattern that its first cell has
    files: list[str] = []  # patterns of the names that make one set in a folder
    sheet: str | int | None = None
    # Questions
    id_field: Field = None
    question_field: Field = None
    question_after: str | None = None  # where the cell holds a whole prompt
    prompt_field: Field = ""  # a text with the options, which a model gets in place of the question
    hint_field: Field = None
    options_field: Fields = None
    task_field: Field = None
    task_pattern: str | None = None  # its group is the task
    split_field: Field = None
    # Answers
    answer_field: Field = None
    answer_kind: AnswerForm = "auto"
    index_base: Annotated[int, Meta(ge=0, le=1)] | None = None
    hidden_answer: str | None = None  # stands where the answer is kept secret
    explanation_field: Field = None
    unit_field: Field = None
    units: dict[str, str] = {}  # how a task's name begins -> the unit of its numbers
    # Pictures and places
    media_field: Fields = None
    media_template: str | None = None  # a path with columns in braces
    media_folders: list[str] = []  # further ones that paths may start from
    frames_field: Field = ""  # how many frames of its video a question is meant for
    scene_field: Field = None
    scene_pattern: str | None = r"(scene\d{4}_\d{2})"  # its group, in a media path, is the scene
    # The published protocol
    choice_prompt: str | None = None
    open_prompt: str | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    reading: str | None = None
    reading_pattern: str | None = None  # its group is the letter or the number
    has_judge: bool = False  # a model reads the replies that the reading cannot
    mean_over: str = "items"  # or "tasks", or a column
    families: dict[str, list[str]] = {}  # patterns of those that count as one together
    left_out: list[str] = []  # patterns of tasks that count in no overall figure
    sizes: list[int] = []  # numbers of questions that papers report on
    public: bool = True

    def fits(self, table: SetTable) -> bool:
        for names in self.columns:
            if not any(column_name(name) in table.columns for name in names.split("|")):
                return False
        cells = {name: str(table.first.get(column_name(name))) for name in self.content}
        return all(
            re.search(pattern, cells[name][:_MATCHED_CHARACTERS])
            for name, pattern in self.content.items()
        )

    def family_of(self, stratum: str) -> str | None:
        for family, patterns in self.families.items():
            if any(fnmatchcase(stratum.lower(), pattern.lower()) for pattern in patterns):
                return family
        return None

    def leaves_out(self, task: str) -> bool:
        return any(fnmatchcase(task.lower(), pattern.lower()) for pattern in self.left_out)

    @property
    def protocol(self) -> Mapping[str, object]:
        """By the aspect in which a change would set a report apart from the paper."""
        return {
            "prompt": (self.choice_prompt, self.open_prompt, self.prompt_field),
            "decoding": self.max_tokens,
            "scorer": (
                self.reading,
                self.reading_pattern,
                self.mean_over,
                self.families,
                self.left_out,
            ),
        }


def _check_pattern(setting: str, pattern: str | None, needs_group: bool = True) -> None:
    if not pattern:
        return
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ScenegaugeError(
            f"bad setting: field {setting}: no regular expression ({error})"
        ) from None
    if needs_group and not groups:
        raise ScenegaugeError(
            f"bad setting: field {setting}: put brackets round the part that is wanted"
        )


def _template_fields(setting: str, template: str) -> set[str]:
    try:
        return fields_of(template)
    except ValueError as error:
        raise ScenegaugeError(f"bad setting: field {setting}: {error}") from None


def _check_prompt(setting: str, template: str | None) -> None:
    if template is None:
        return
    fields = _template_fields(setting, template)
    for name in sorted(fields - _PROMPT_FIELDS):
        raise unknown_name(f"field of {setting}", name, _PROMPT_FIELDS)
    if "question" not in fields:
        raise ScenegaugeError(f"bad setting: field {setting}: it must use {{question}}")


def _check_conflicts(layout: Layout) -> None:
    conflicts = {
        "reading and reading_pattern each say how to read; give one": (
            layout.reading and layout.reading_pattern
        ),
        "media_field and media_template each name the media; give one": (
            layout.media_field and layout.media_template
        ),
        "families have no effect on a mean over items; set mean_over too": (
            layout.families and layout.mean_over == "items"
        ),
        "answer_kind=index needs index_base, which is 0 or 1": (
            layout.answer_kind == "index" and layout.index_base is None
        ),
        f"index_base has no effect with answer_kind={layout.answer_kind}; set answer_kind=index": (
            layout.index_base is not None and layout.answer_kind not in ("auto", "index")
        ),
    }
    for cause, applies in conflicts.items():
        if applies:
            raise ScenegaugeError(f"bad setting: {cause}")


def _checked(layout: Layout) -> Layout:
    for setting in ("task_pattern", "scene_pattern", "reading_pattern"):
        _check_pattern(setting, getattr(layout, setting))
    for pattern in layout.content.values():
        _check_pattern("content", pattern, needs_group=False)
    for setting in ("choice_prompt", "open_prompt"):
        _check_prompt(setting, getattr(layout, setting))
    _template_fields("media_template", layout.media_template or "")
    if layout.reading and layout.reading not in PUBLISHED_READINGS:
        raise unknown_name("reading", layout.reading, PUBLISHED_READINGS)
    for unit in sorted(set(layout.units.values()) - UNITS.keys()):
        raise unknown_name("unit", unit, UNITS)
    _check_conflicts(layout)
    return layout


@cache
def known_layouts() -> dict[str, Layout]:
    entries = read_toml(Path(__file__).with_name("layouts.toml"))
    return {key: _checked(with_changes(Layout(), entry)) for key, entry in entries.items()}


def layout_named(name: str) -> Layout:
    """A known one, or that of a TOML file."""
    path = Path(name)
    if path.suffix.lower() != ".toml" and not path.is_file():
        if name.lower() not in known_layouts():
            raise unknown_name("layout", name, known_layouts())
        return known_layouts()[name.lower()]
    entry = read_toml(path)
    try:
        return _checked(with_changes(Layout(name=path.stem), entry))
    except ScenegaugeError as error:
        raise InputError(path, str(error)) from None


def detected_layout(table: SetTable) -> Layout:
    return next(layout for layout in known_layouts().values() if layout.fits(table))


def changed_layout(layout: Layout, changes: Mapping[str, object]) -> Layout:
    """A change takes the place of whatever the layout had for the same purpose."""
    rivals = {"reading_pattern": "reading", "media_field": "media_template"}
    rivals |= {second: first for first, second in rivals.items()}
    layout = replace(layout, **{rivals[name]: None for name in changes if name in rivals})
    if "index_base" in changes:
        layout = replace(layout, answer_kind="auto")
    if changes.get("mean_over") == "items":
        layout = replace(layout, families={})
    return _checked(resolve(layout, changes))
