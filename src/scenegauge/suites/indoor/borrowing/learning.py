"""The templates behind an imported benchmark's questions."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from scenegauge.benchmark.folder import MANIFEST, Benchmark
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.questions.records import Question, QuestionAnswer
from scenegauge.questions.wording import fields_of, is_plural
from scenegauge.suites.indoor.borrowing import patterns
from scenegauge.suites.indoor.borrowing.meanings import (
    BY_OPTION_COUNT,
    MEANINGS,
    Meaning,
    difference,
    roles_after,
)
from scenegauge.suites.indoor.records import IndoorEvidence
from scenegauge.suites.indoor.task_names import ALIASES
from scenegauge.suites.indoor.tasks import tasks

_MOST_QUESTIONS = 2000  # of one task, that are read
_MOST_CHARS = 2000  # of a question
_FIXED_SHARE = 0.9  # of a task's questions, that have a word of the wording
_FEWEST_NAMES = 4  # with fewer, a word of every name could pass for the wording
_MOST_GUESSES = 20
_LEAST_SHARE = 0.05  # a rarer wording is a slip
_TOKEN = re.compile(r"\{\{|\}\}|\{\w+\}|\w+|[^\w\s]")
_NEVER_IN_A_NAME = {"and", "the"}


@dataclass(frozen=True, slots=True)
class Borrowed:
    templates: Mapping[str, Sequence[str]]  # by task
    refused: Mapping[str, str]  # task -> why its questions gave none


@dataclass(frozen=True, slots=True)
class _Asked:
    text: str
    options: Sequence[str]
    names: Sequence[str] | None  # in the order of their roles, where the import knows them


class _Unfit(Exception):
    """The cause for which a task keeps our wording."""


def _task_of(item: Question) -> str:
    task = ALIASES.get(item.task, item.task)
    for family in BY_OPTION_COUNT:
        if task in family.values():
            return family.get(len(item.options or ()), task)
    return task


def _questions(benchmark: Benchmark[Question, QuestionAnswer]) -> dict[str, list[_Asked]]:
    found: dict[str, list[_Asked]] = defaultdict(list)
    for item in benchmark.items():
        own = found[_task_of(item)]
        if len(own) == _MOST_QUESTIONS or len(item.question) > _MOST_CHARS:
            continue
        names = None
        if benchmark.has_answers:
            names = IndoorEvidence.behind(benchmark.answers_for([item])[0]).categories
        own.append(_Asked(patterns.escaped(item.question), item.options or (), names))
    return found


def _repeats_options(questions: Sequence[_Asked], meaning: Meaning) -> bool:
    """False where every text has the same words in the same order, which are then part of the wording."""
    if not meaning.answers:
        return True
    runs = (patterns.run_of(each.text, each.options) for each in questions)
    orders = {tuple(found[0].lower() for found in run) for run in runs}
    return len(orders) > 1 or len(questions[0].options) < len(meaning.answers)


def _with_known_fields(task: str, questions: Sequence[_Asked], meaning: Meaning) -> Iterator[str]:
    ours = fields_of(tasks.get(task).template)
    repeats_options = tasks.get(task).unit is None and _repeats_options(questions, meaning)
    for each in questions:
        text = each.text
        if ours & {"frame", "start"}:
            text = patterns.with_frame_fields(text)
        if "steps" in ours:
            text = patterns.with_steps_field(text)
        elif task == "obj_appearance_order" and each.options:
            text = patterns.with_list_fields(text, each.options[0].split(", "), "name")
        elif repeats_options and each.options:
            text = patterns.with_list_fields(text, each.options, "option")
        yield text


def _fixed_words(texts: Sequence[str]) -> set[str]:
    counts = Counter(word for text in texts for word in set(_TOKEN.findall(text)))
    common = {word for word, count in counts.items() if count >= _FIXED_SHARE * len(texts)}
    return common | _NEVER_IN_A_NAME


def _varying(text: str, fixed: Collection[str]) -> dict[str, str]:
    """Each stretch of words that few other questions have, with the text between it and the one before."""
    leads: dict[str, str] = {}
    end = 0
    for is_fixed, tokens in groupby(_TOKEN.finditer(text), lambda token: token[0] in fixed):
        run = list(tokens)
        if not is_fixed:
            leads.setdefault(text[run[0].start() : run[-1].end()], text[end : run[0].start()])
            end = run[-1].end()
    return leads


def _roles(asked: _Asked, text: str, fixed: Collection[str], meaning: Meaning) -> dict[str, str]:
    """Name -> its field. Empty where the names cannot be told."""
    if asked.names is not None:
        return dict(zip(asked.names, meaning.roles, strict=False))
    leads = _varying(text, fixed)
    return dict(zip(leads, roles_after(list(leads.values()), meaning) or (), strict=False))


def _with_name_fields(text: str, roles: Mapping[str, str]) -> str:
    # Our {things} is a plural, and a text may count "chair(s)".
    fields = {
        name.lower(): "name_1" if role == "things" and not is_plural(name) else role
        for name, role in roles.items()
    }
    if not fields:
        return text
    return patterns.any_of(roles).sub(lambda name: f"{{{fields[name[0].lower()]}}}", text)


def _has_our_fields(template: str, task: str) -> bool:
    fields = {name.removesuffix("_number") for name in fields_of(template)}
    if "name_1" in fields:
        fields.add("things")
    ours = fields_of(tasks.get(task).template)
    frames = {"frame", "start", "end"}
    return ours <= fields and fields & frames <= ours


def _guesses(questions: Sequence[_Asked], texts: list[str], meaning: Meaning) -> list[str]:
    """A template for each text, which is wrong where a name has words of the wording in it."""
    if not meaning.roles:
        return texts
    fixed = _fixed_words(texts)
    roles = [_roles(*each, fixed, meaning) for each in zip(questions, texts, strict=True)]
    is_inferred = any(each.names is None for each in questions)
    if is_inferred and len({name for each in roles for name in each}) < _FEWEST_NAMES:
        raise _Unfit("its questions do not show which words are names, and in what roles")
    return list(map(_with_name_fields, texts, roles))


def _check_options(template: str, questions: Sequence[_Asked], meaning: Meaning) -> None:
    if not meaning.answers:
        return
    offered = {option.lower() for each in questions for option in each.options}
    if not offered or not offered <= {answer.lower() for answer in meaning.answers}:
        raise _Unfit("its options are not ours")
    is_a_part = len(questions[0].options) < len(meaning.answers)
    if is_a_part and patterns.any_of(meaning.answers).search(template):
        raise _Unfit("its text names an answer that a question may not offer")


def _support(templates: Sequence[str], texts: Sequence[str], meaning: Meaning) -> Counter[str]:
    """How many texts each template gives when it is filled, of those that no earlier one gives."""
    names = {*meaning.roles, *("name_1" for role in meaning.roles if role == "things")}
    forms = {template: patterns.form_of(template, names) for template in templates}
    firsts = (next((each for each in forms if forms[each].fullmatch(text)), "") for text in texts)
    return Counter(filter(None, firsts))


def _learnt(task: str, questions: Sequence[_Asked], meaning: Meaning) -> list[str]:
    texts = list(_with_known_fields(task, questions, meaning))
    guessed = Counter(_guesses(questions, texts, meaning))
    # A second question must bear a guess out, or something that varies could be taken for the wording.
    sound = [
        template
        for template, count in guessed.most_common(_MOST_GUESSES)
        if count >= min(2, len(texts)) and _has_our_fields(template, task)
    ]
    support = _support(sound, texts, meaning)
    common = [each for each in sound if support[each] >= _LEAST_SHARE * len(texts)]
    if 2 * sum(support[each] for each in common) <= len(texts):
        raise _Unfit("its questions follow no template with the fields of ours")
    for template in common:
        _check_options(template, questions, meaning)
        if cause := difference(template, meaning):
            raise _Unfit(cause)
    return common


@lru_cache(maxsize=2)
def _borrow(folder: Path, _changed_ns: int) -> Borrowed:
    benchmark = Benchmark(folder, Question, QuestionAnswer)
    if benchmark.manifest.suite != "indoor" or not benchmark.manifest.imported:
        raise InputError(folder, "is no imported benchmark of indoor questions, as VSI-Bench is")
    templates = {}
    refused = {}
    for task, questions in _questions(benchmark).items():
        if task not in MEANINGS or not questions:
            refused[task] = "what its questions mean cannot be checked"
            continue
        try:
            templates[task] = _learnt(task, questions, MEANINGS[task])
        except _Unfit as cause:
            refused[task] = str(cause)
    return Borrowed(templates, refused)


def borrow(folder: Path) -> Borrowed:
    """Each process reads the benchmark once, however many scenes it finishes."""
    if not (folder / MANIFEST).is_file():
        cure = "give a TOML file, or the folder that `scenegauge import` wrote"
        raise InputError(folder, f"has no {MANIFEST}; {cure}")
    return _borrow(folder, file_version(folder / MANIFEST))


def for_single_frames(borrowed: Borrowed) -> Borrowed:
    """Only a whole "frame 5 of 32" can become "this picture"."""
    numbered = [
        name
        for name, templates in borrowed.templates.items()
        if "frame" in fields_of(tasks.get(name).template)
        and any(fields_of(each) & patterns.FRAME_NUMBERS for each in templates)
    ]
    return Borrowed(
        {name: each for name, each in borrowed.templates.items() if name not in numbered},
        {**borrowed.refused, **dict.fromkeys(numbered, "its text needs a frame's number")},
    )
