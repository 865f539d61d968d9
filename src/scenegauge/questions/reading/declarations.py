"""Where a reply says that it gives its answer, as with "the answer is" or "I choose"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scenegauge.questions.reading.statements import LIST_MARK, SENTENCE_END, lowered

_IS = (
    r"\b(?: (?:to|for) (?:the|this|your) question| here| letter)? ?(?:is\b|remains\b|stays\b"
    r"|(?:would|should|must|will|has to) be\b|[:=\n]|- )[\s:]*"
)
_CHOOSING = (
    r"(?:choos(?:e|ing)|pick(?:ing)?|select|(?:go|going|stick|sticking) with|answer)\b[\s:]*"
)
# Each is tried only on a text that holds its first word.
_DECLARATIONS = {
    **{noun: re.compile(noun + _IS) for noun in ("answer", "choice", "option", "action")},
    "i ": re.compile(rf"i (?:will |would |am )?{_CHOOSING}"),
    "i'": re.compile(rf"i'(?:ll|d|m) {_CHOOSING}"),
    "my answer": re.compile(r"my answer to (?!the question|this|your)"),
}
_NAMES_THE_VERDICT = re.compile(
    r"(?:^|[\n.] ?|\b(?:my|final|best|correct|right|likely|appropriate|the|chosen|selected) )$"
)
_ONLY_RAISED = re.compile(
    r"(?:\bif|\bwhether|\bnot|n't|\bunless|(?<!no )(?<!a )\bdoubt|\bsuppose|\b(?:might|may) \w+"
    r"|\b(?:wrong|incorrect|other|tempting|initial|first|previous|earlier))\b"
)
_CLAUSE_END = re.compile(r"[,.;:!?\n]")
_TENTATIVE = re.compile(r"\b(?:at first|initially|originally)\b[^.;:!?\n]{0,20}$")
_LEAST_DECLARED = 40  # characters that are read even if another declaration begins among them
_FINAL = ("final ", "final integer ", "final numerical ", "final numeric ")


@dataclass(slots=True)
class Declaration:
    sentence: str  # what follows words such as "the answer is"
    is_final: bool


def _is_meant(words: str, before: str) -> bool:
    """Whether words such as "the answer is" give the verdict, and do not only raise one."""
    if before[-1:].isalpha():
        return False
    if words.startswith("i"):
        return not _TENTATIVE.search(before)
    if words.startswith(("choice", "option", "action")) and not _NAMES_THE_VERDICT.search(before):
        return False
    clause = _CLAUSE_END.split(before)[-1]
    return before.endswith(_FINAL) or not _ONLY_RAISED.search(clause)


def declarations_of(passage: str) -> Iterator[Declaration]:
    lower = lowered(passage)
    patterns = [pattern for word, pattern in _DECLARATIONS.items() if word in lower]
    matches = [found for pattern in patterns for found in pattern.finditer(lower)]
    if not matches:
        return
    matches.sort(key=re.Match.end)
    ends = [*(found.start() for found in matches[1:]), len(passage)]
    for found, end in zip(matches, ends, strict=False):
        before = lower[max(0, found.start() - 50) : found.start()]
        if not _is_meant(found[0], before):
            continue
        line = passage[found.end() : max(end, found.end() + _LEAST_DECLARED)].partition("\n")[0]
        sentence = SENTENCE_END.split(line, maxsplit=1)[0]
        is_changed = found[0].startswith("my")
        if sentence and not sentence.endswith("?") and not LIST_MARK.match(sentence):
            yield Declaration(sentence, is_final=is_changed or before.endswith(_FINAL))
