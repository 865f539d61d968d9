"""MetaVQA's own parser and statistics."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scenegauge.benchmark.exhibits import TableColumn
from scenegauge.benchmark.records import Outcome
from scenegauge.core.jsonio import JsonObject
from scenegauge.formats.questions.metavqa import with_options
from scenegauge.questions.records import LETTERS, Question

OPENING = "This picture is from a camera on our vehicle. A number in angle brackets means the object marked with it."
TEST_SET_QUESTIONS = 9375
COLUMNS = (
    TableColumn("Overall"),
    TableColumn("Sim", "domain/sim"),
    TableColumn("Real", "domain/real"),
    TableColumn("Spatial", "group/spatial"),
    TableColumn("Embodied", "group/embodied"),
    TableColumn("Grounding", "group/grounding"),
    TableColumn("Text only", metric="text_only_accuracy"),
)
_MARKED_LETTER = re.compile(r"\([A-Ha-h]\)|[A-Ha-h]\)|[A-H]")
_AFTER_ANSWER = re.compile(r"Answer[^:]{0,200}:\s*([A-Z])")


def published_text(item: Question) -> str:
    """The question as the published files have it: with its options at the end."""
    if item.options and not item.verbatim:
        return with_options(item.question, item.options)
    return item.question


def published_choice(reply: str, options: Sequence[str]) -> str | None:
    """What the published parser takes from a reply, faults and all. It need not be an option's letter."""
    text = re.split("assistant|ASSISTANT", reply)[-1]
    if len(text) == 1:
        return text.upper()
    named = [letter for letter, option in zip(LETTERS, options, strict=False) if option in text]
    if named:
        return named[-1]
    marked = _MARKED_LETTER.findall(text)
    if marked:
        return str(marked[-1][min(1, len(marked[-1]) - 1)].upper())
    stated = _AFTER_ANSWER.search(text)
    if stated:
        return stated[1]
    return None


def statistics(outcomes: Iterable[Outcome]) -> JsonObject:
    """The published statistics file. A question with no response counts as wrong and as a parse failure."""
    total = Counter[str]()
    correct = Counter[str]()
    unread = 0
    for outcome in outcomes:
        if outcome.values:
            domain = outcome.groups[-1].removeprefix("domain/")
            for key in ("", domain, f"{domain}_{outcome.groups[0]}"):
                total[key] += 1
                correct[key] += int(max(outcome.values.values()))
            unread += outcome.reading is None
    return {
        "total_questions": total[""],
        "fail_rate": unread / max(total[""], 1),
        "total_correct": correct[""],
        "total_sims": total["sim"],
        "total_reals": total["real"],
        "sim_correct": correct["sim"],
        "real_correct": correct["real"],
        "stats": {
            key: {"total": n, "correct": correct[key], "accuracy": correct[key] / n}
            for key, n in total.items()
            if "_" in key
        },
    }
