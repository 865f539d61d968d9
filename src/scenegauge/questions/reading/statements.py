"""A passage as its statements: sentences, and lines of a list."""

import re
from dataclasses import dataclass

_UNFINISHED = re.compile(r" (?:the|an|to|to be|of|and|with|about|approximately|which|at|by|from)$")
_ABBREVIATION = r"(?<!\bsq)(?<!\bapprox)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bca)"
SENTENCE_END = re.compile(rf" (?<=[.!?] )(?:(?<=[!?] )|(?<={_ABBREVIATION}\. ))")
LIST_MARK = re.compile(r"(?:[-\u2022] |(?:[Ss]tep )?\d{1,2}[.)] (?=\S)|[Ss]tep \d+: )")
# What follows is meant, and not supposed.
_IF_FORCED = re.compile(
    r"[Ii]f (?:[Ii] (?:had to|have to|must)|forced|pressed|you need (?:one|a single))\b[^,.\n]{0,60},"
)
_LEADS_ON = re.compile(r"(?::| is|=)\n(?![-\u2022] |\d{1,2}[.)] |(?:Option )?\(?[A-H][.):] )")


@dataclass(slots=True)
class ReplyStatement:
    text: str
    place: int  # in its passage
    opens_line: bool
    is_whole_line: bool
    is_listed: bool  # its line is an entry of a list
    is_last: bool = False  # of a passage that was not cut short


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("\u0130", "i").lower()


def statements_of(passage: str, cut_off: bool) -> list[ReplyStatement]:
    """Its sentences, without questions. A line that leads on to the next is joined to it."""
    if "f " in passage:
        passage = _IF_FORCED.sub("so,", passage)
    lines = [passage]
    if "\n" in passage:
        lines = _LEADS_ON.sub(lambda end: f"{end[0][:-1]} ", passage).split("\n")
    statements: list[ReplyStatement] = []
    for line in lines:
        mark = LIST_MARK.match(line) if len(lines) > 1 else None
        sentences = SENTENCE_END.split(line[mark.end() :] if mark else line)
        for number, sentence in enumerate(sentences):
            if sentence.strip(" .,") and not sentence.endswith("?"):
                place = len(statements)
                is_whole_line = len(sentences) == 1 and not cut_off
                statements.append(
                    ReplyStatement(sentence, place, number == 0, is_whole_line, bool(mark))
                )
    if statements and not cut_off:
        statements[-1].is_last = True
    return statements


def breaks_off(text: str) -> bool:
    """Whether it ends in the middle of a sentence. Other tools' files do not say what was cut."""
    return _UNFINISHED.search(text, max(0, len(text) - 16)) is not None
