"""Where a reply thinks again, and whether it then confirms, withdraws or declines."""

import re

from scenegauge.questions.reading.statements import lowered

# Patterns are matched against lower-case text: that is several times as quick as IGNORECASE.
_SECOND_THOUGHT = re.compile(
    r"[.!?,;(\n-] ?(?=[abcehilmnorsuw])(?:(?:but|oh|ah|well|okay|ok|however),? ){0,3}"
    r"(?:(?:wait|hold on|hang on|actually|hmm+|correction|(?:edit|update)(?=:)|i mean|scratch that"
    r"|make that|(?:up)?on (?:second thought|reflection|closer \w+|review\w*|re-?(?:exam|check)\w+)s?"
    r"|looking (?:again|closer|more closely)"
    r"|(?=i (?:missed|overlooked|forgot|miscounted|was wrong|made a mistake))i|(?=my mistake)my"
    r"|let(?: me|'s) (?:re-?(?:consider|check|count|think|examine|calculate|do|vis\w+|evaluate)"
    r"|correct|double-check|verify|(?:check|look|count|think) again)"
    r"|rather(?= ?[,:])|(?:sorry|oops)(?= ?[,!-]))\b"
    r"|(?P<no>(?<!- )no(?= ?[,!]| -)))[\s,.:!-]*"
)
_REFUSAL = re.compile(
    r"(?:\bcan ?not|(?:can|could|don)'t|couldn't|\bunable to|\bimpossible to"
    r"|\bnot (?:possible|able) to|\bno way to|\b(?:hard|difficult) to) (?:\w+ ){0,2}?"
    r"(?:tell|say|determined?|answer|know|estimated?|measured?|see|decide|compare|judge|count"
    r"|choose|pick|give|provide|be sure)\b"
    r"|\bi(?: can ?not| can't|(?: am|'m) (?:unable|not able) to) (?!rule)\w"
    r"|\bdo not know|\bno idea|(?:\bnot|n't) (?:sure|certain|enough information)"
    r"|\bnone of the (?:above|options)|\btoo close to call"
)
_REFUSAL_SIGNS = ("not", "n't", "no ", "none", "unable", "impossible", "hard", "difficult", "too c")
_LEAVES_AN_ESTIMATE = re.compile(
    r"exact|precis|accura|certain|definit|for sure|direct"
    r"|(?:not|n't|unable|hard)\b.{0,200}\b(?:but|so)\b"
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
