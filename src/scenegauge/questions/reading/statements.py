"""A reply as passages between its second thoughts, and as the statements of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Patterns are matched against lower-case text: that is several times as quick as IGNORECASE.
_SECOND_THOUGHT = re.compile(
    r"[.!?,;(\n-] ?(?:(?:but|oh|ah|well|okay|ok|however),? ){0,3}"
    r"(?:(?:wait|hold on|hang on|actually|hmm+|correction|(?:edit|update)(?=:)|i mean|scratch that"
    r"|make that|(?:up)?on (?:second thought|reflection|closer \w+|review\w*|re-?(?:exam|check)\w+)s?"
    r"|looking (?:again|more closely)"
    r"|let(?: me|'s) (?:re-?(?:consider|check|count|think|examine|calculate|do|vis\w+|evaluate)"
    r"|correct|double-check|verify|(?:check|look|count|think) again)"
    r"|rather(?= ?[,:])|(?:sorry|oops)(?= ?[,!-]))\b"
    r"|(?P<no>(?<!- )no(?= ?[,!]| -)))[\s,.:!-]*"
)
_IS = (
    r"\b(?: (?:to|for) (?:the|this|your) question| here| letter)? ?(?:is\b|remains\b|stays\b"
    r"|(?:would|should|must|will|has to) be\b|[:=\n]|- )[\s:]*"
)
_CHOOSING = (
    r"(?:choos(?:e|ing)|pick(?:ing)?|select|(?:go|going|stick|sticking) with|answer)\b[\s:]*"
)
# Several patterns, since one that opens with a fixed word is found several times as quickly.
_DECLARATIONS = [
    re.compile(pattern)
    for pattern in (
        *(f"{noun}{_IS}" for noun in ("answer", "choice", "option", "action")),
        rf"i(?: |'ll |'d |'m | will | would | am ){_CHOOSING}",
        r"my answer to (?!the question|this|your)",
    )
]
_NAMES_THE_VERDICT = re.compile(
    r"(?:^|[\n.] ?|\b(?:my|final|best|correct|right|likely|appropriate|the|chosen|selected) )$"
)
_ONLY_RAISED = re.compile(
    r"(?:\bif|\bwhether|\bnot|n't|\bunless|(?<!no )(?<!a )\bdoubt|\bsuppose|\b(?:might|may) \w+"
    r"|\b(?:wrong|incorrect|other|tempting|initial|first|previous|earlier))\b"
)
_CLAUSE_END = re.compile(r"[,.;:!?\n]")
_TENTATIVE = re.compile(r"\b(?:at first|initially|originally)\b[^.;:!?\n]{0,20}$")
_LONGEST_DECLARED = 300
_UNFINISHED = re.compile(r" (?:the|an|to|to be|of|and|with|about|approximately|which|at|by|from)$")
_FINAL = ("final ", "final integer ", "final numerical ", "final numeric ")
_REFUSAL = re.compile(
    r"(?:\bcan ?not|(?:can|could|don)'t|couldn't|\bunable to|\bimpossible to|\bnot (?:possible|able) to|\bno way to"
    r"|\b(?:hard|difficult) to) (?:\w+ ){0,2}?"
    r"(?:tell|say|determined?|answer|know|estimated?|measured?|see|decide|compare|judge|count"
    r"|choose|pick|give|provide|be sure)\b"
    r"|\bi(?: can ?not| can't|(?: am|'m) (?:unable|not able) to) (?!rule)\w"
    r"|\bdo not know|\bno idea|(?:\bnot|n't) (?:sure|certain|enough information)"
    r"|\bnone of the (?:above|options)|\btoo close to call"
)
_REFUSAL_SIGNS = ("not", "n't", "no ", "none", "unable", "impossible", "hard", "difficult", "too c")
_LEAVES_AN_ESTIMATE = re.compile(
    r"exact|precis|accura|certain|definit|for sure|direct|(?:not|n't|unable|hard)\b.{0,200}\b(?:but|so)\b"
    r"|^(?:although|while|though|since)\b"
)
_WITHDRAWAL = re.compile(
    r"\b(?:wrong|incorrect|mistaken?|missed|forgot|miscounted|overlooked"
    r"|(?:not|n't) (?:seem |look |be )?(?:right|correct)|too (?:high|low|big|small|large|much))\b"
)
_CONFIRMATION = re.compile(
    r"\b(?:ye[sp],? )?(?:(?:that|this|it(?!(?:'s| is) right)|which|everything|i)"
    r"(?:'s| is| was| seems| looks| sounds| feels)(?: about| still| all)?"
    r" (?:right(?=[.!,]|$)|correct|fine|good|ok(?:ay)?|reasonable|consistent|plausible)"
    r"|(?:still )?(?:holds|stands|checks out|adds up)(?=[.!,]|$)|confirmed|no change"
    r"|(?:that|this|it) (?:matches|agrees|fits))\b",
    re.IGNORECASE,
)
_YES = re.compile(r"\b(?:yes|yep|correct)[.!]*$")
_ABBREVIATION = r"(?<!\bsq)(?<!\bapprox)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bca)"
_SENTENCE_END = re.compile(rf" (?<=[.!?] )(?:(?<=[!?] )|(?<={_ABBREVIATION}\. ))")
_LIST_MARK = re.compile(r"(?:[-\u2022] |(?:[Ss]tep )?\d{1,2}[.)] (?=\S)|[Ss]tep \d+: )")
# What follows is meant, and not supposed.
_IF_FORCED = re.compile(r"[Ii]f (?:[Ii] (?:had to|have to|must)|forced|pressed)\b[^,.\n]{0,60},")
_LEADS_ON = re.compile(r"(?::| is|=)\n(?![-\u2022] |\d{1,2}[.)] |(?:Option )?\(?[A-H][.):] )")


@dataclass(slots=True)
class Statement:
    text: str
    place: int  # in its passage
    opens_line: bool
    is_whole_line: bool
    is_listed: bool  # its line is an entry of a list
    is_last: bool = False  # of a passage that was not cut short


@dataclass(slots=True)
class Declaration:
    sentence: str  # what follows words such as "the answer is"
    is_final: bool


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("\u0130", "i").lower()


def passages_of(text: str, is_no_an_answer: bool) -> list[str]:
    """The first passage, and one after each second thought."""
    passages = []
    start = 0
    position = 0
    lower = lowered(text)
    while found := _SECOND_THOUGHT.search(lower, position):
        position = max(found.end() - 2, found.start() + 1)  # "Wait, no, ..." shares its comma
        if found["no"] and is_no_an_answer:
            continue
        passages.append(text[start : found.start() + 1])
        start = found.end()
    passages.append(text[start:])
    return [each.strip() for each in passages if each.strip(" ,.")] or [""]


def _sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line)


def statements_of(passage: str, cut_off: bool) -> list[Statement]:
    """Its sentences, without questions. A line that leads on to the next is joined to it."""
    passage = _IF_FORCED.sub("so,", passage) if "f " in passage else passage
    lines = [passage]
    if "\n" in passage:
        lines = _LEADS_ON.sub(lambda end: f"{end[0][:-1]} ", passage).split("\n")
    statements: list[Statement] = []
    for line in lines:
        mark = _LIST_MARK.match(line) if len(lines) > 1 else None
        sentences = _sentences(line[mark.end() :] if mark else line)
        for number, sentence in enumerate(sentences):
            if sentence.strip(" .,") and not sentence.endswith("?"):
                place = len(statements)
                is_whole_line = len(sentences) == 1 and not cut_off
                statements.append(
                    Statement(sentence, place, number == 0, is_whole_line, bool(mark))
                )
    if statements and not cut_off:
        statements[-1].is_last = True
    return statements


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
    matches = [found for pattern in _DECLARATIONS for found in pattern.finditer(lower)]
    for found in sorted(matches, key=re.Match.end):
        before = lower[max(0, found.start() - 50) : found.start()]
        if not _is_meant(found[0], before):
            continue
        line = passage[found.end() : found.end() + _LONGEST_DECLARED].partition("\n")[0]
        sentence = _sentences(line)[0]
        is_changed = found[0].startswith("my")
        if sentence and not sentence.endswith("?") and not _LIST_MARK.match(sentence):
            yield Declaration(sentence, is_final=is_changed or before.endswith(_FINAL))


def breaks_off(text: str) -> bool:
    """Whether it ends in the middle of a sentence. Other tools' files do not say what was cut."""
    return _UNFINISHED.search(text, max(0, len(text) - 16)) is not None


def refuses(text: str) -> bool:
    """Whether it says that it cannot tell."""
    lower = text.lower()
    return any(sign in lower for sign in _REFUSAL_SIGNS) and _REFUSAL.search(lower) is not None


def takes_back(statement: str) -> bool:
    """Whether a refusal leaves no estimate standing. "I cannot be exact" and "... but" leave one."""
    if not refuses(statement):
        return False
    return not _LEAVES_AN_ESTIMATE.search(statement.lower())


def confirms(passage: str) -> bool:
    return bool(_CONFIRMATION.search(passage) or _YES.search(passage.lower()))


def without_confirmation(passage: str) -> str:
    """So that "yes, that seems right" is read neither as "yes" nor as "right"."""
    return _CONFIRMATION.sub("", passage).strip(" ,")


def withdraws(passage: str) -> bool:
    return bool(_WITHDRAWAL.search(passage.lower())) or takes_back(passage)
