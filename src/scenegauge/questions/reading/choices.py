"""Which option a reply chooses. A stated letter wins over option text."""

import re
from collections.abc import Sequence

from scenegauge.questions.reading.passages import (
    CONCLUSION,
    DOUBTED,
    NO_ANSWER,
    VERDICT,
    final_answer,
    plain_answer,
    sentences,
)
from scenegauge.questions.records import LETTERS

_HEDGE = r"(?:(?:probably|likely|most likely|clearly|definitely|therefore|then|still) )?"
_OPENING = re.compile(
    rf"""[\s"'>:_-]*{_HEDGE}(?P<word>(?:the )?(?:option|choice|letter) )?(?P<open>[(\[<] ?)?["']?"""
    r"""(?P<letter>[a-z])(?![a-z0-9]|'\w|-\w|\.\w\.)(?P<rest>.*)""",
    re.IGNORECASE | re.DOTALL,
)
_ALTERNATIVE = re.compile(
    r"""[)\]."' ]*(?:,|/|&|(?:, ?)?(?:or|and)\b)(?: maybe| perhaps| possibly| option)* ?\(?[A-H]\b(?! [a-z])"""
)
_MENTION = re.compile(
    r"(?<![\w'<-])(?:(?i:option|choice) \(?([A-Za-z])\)?|\(([A-Za-z])\)|([A-Z])\)?)(?![\w'>-])"
)
_ARTICLE_A = re.compile(
    r" (?!is\b|was\b|because|since|as\b|seems|would|and\b|or\b|looks|appears|fits|matches)[\w<]"
)
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bneither|\bnor|\bnever|(?:rather|other) than|instead of|rules? out|eliminate|\bexcept(?: for)?"
    r"|(?:anything|everything|\ball) but)(?: (?:\(?[A-H]\)?|the \w+(?: \w+)?) or)?"
    r"(?: (?:be|to|on|at|in|the|a|my|your|its|option))* ?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\)?,? (?:is|was|seems|would be|can)(?:n't|'t| ?not\b| wrong| incorrect| impossible| unlikely)",
    re.IGNORECASE,
)
_AFFIRMED_AFTER = re.compile(
    r"\)?(?: \([^()]*\))? is (?:the )?(?:correct|right|best|answer|my answer)\b", re.IGNORECASE
)
_LISTED_LINE = re.compile(r"^[- ]*(?:Option )?\(?([A-H])[.):]", re.MULTILINE)
_RESTATED = re.compile(
    r"(?:among|between|(?:out )?of)\b.{0,200}?\b(?:and|or)\b[^,]*, (?=.* (?:is|are) )",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"\W*(?:Option )?[A-H]\)? (?:is|was|seems|would|looks|appears|has|lies|could|might)\b"
)
_SUPERLATIVE = re.compile(
    r"\b(?:is|are) (?:the )?(?:nearest|closest|farthest|furthest|biggest|largest)\b"
)
_JOINING = re.compile(r"\b(?:first|then|and)\b|\b\d[.)] ", re.IGNORECASE)
_IDIOM = re.compile(
    r"\b(?:right (?=answer|choice|option|one|next|now|in front|behind|t?here)|(?:nothing|none) left|looking back"
    r"|(?:all|that's|that is|you're|you are) right(?! of))",
    re.IGNORECASE,
)
_NO_THING = re.compile(
    r"\bno (?!(?:it|they|we|you|there|the|that|because)\b)(?=[a-z])", re.IGNORECASE
)
_ASKED = re.compile(
    r"(?:^|(?<=[.!?]\s))(?:is|are|could|might) [^.!?\n]{1,200}\?", re.IGNORECASE | re.MULTILINE
)


def _words(text: str) -> str:
    """Words alone, between spaces. An empty list reads as "none"."""
    words = re.findall(r"\d+\.\d+|[^\W_]+", text.lower().replace("[]", "none"))
    return f" {' '.join(word.rstrip('0').rstrip('.') if '.' in word else word for word in words)} "


def _is_denied(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 50) : start]
    return bool(
        _DENIED_BEFORE.search(before) or DOUBTED.search(before) or _DENIED_AFTER.match(text, end)
    )


def _is_list(text: str) -> bool:
    return len(set(_LISTED_LINE.findall(text))) > 1


class _ChoiceReader:
    def __init__(self, options: Sequence[str], cut_off: bool) -> None:
        self.letters = LETTERS[: len(options)]
        self.cut_off = cut_off
        self.texts = {
            letter: _words(str(option))
            for letter, option in zip(self.letters, options, strict=True)
        }

    def opening(self, text: str) -> str | None:
        """The letter that a passage opens with, unless it is an article, one of several, or denied."""
        match = _OPENING.match(text)
        if match is None or match["letter"].upper() not in self.letters:
            return None
        letter = match["letter"].upper()
        rest = match["rest"]
        if (
            _ALTERNATIVE.match(rest)
            or _DENIED_AFTER.match(rest)
            or rest.lstrip(")]").startswith("?")
        ):
            return None
        if match["word"]:
            if not re.match(r"\)? [a-z]", rest) or self._backs(letter, rest):
                return letter
            return None
        if match["open"] or not re.match(r" [\w<]", rest) or self._backs(letter, rest):
            return letter
        if match["letter"].isupper() and (letter != "A" or not _ARTICLE_A.match(rest)):
            return letter
        return None

    def _backs(self, letter: str, rest: str) -> bool:
        own = _words(sentences(rest)[0]) == self.texts[letter]
        return own or bool(
            _AFFIRMED_AFTER.match(rest) or re.match(r"\)? (?:because|since|as)\b", rest)
        )

    def mentioned(self, text: str) -> set[str]:
        """Letters that stand anywhere and are not denied."""
        found = set()
        affirmed = set()
        for match in _MENTION.finditer(text):
            letter = (match[1] or match[2] or match[3]).upper()
            is_bare_a = match[0].lower() in ("a", "option a")
            is_article = is_bare_a and _ARTICLE_A.match(text, match.end())
            if letter in self.letters and not is_article and not _is_denied(text, *match.span()):
                found.add(letter)
                if _AFFIRMED_AFTER.match(text, match.end()):
                    affirmed.add(letter)
        return affirmed or found

    def quoted(self, text: str) -> set[str]:
        """Options whose text stands as whole words; a longer one hides those inside it."""
        for whole in (_words(text), _words(_JOINING.sub(" ", text))):
            exact = {letter for letter, own in self.texts.items() if own == whole}
            if exact:
                return exact
        words = _words(_NO_THING.sub("not ", _IDIOM.sub(" ", text)).replace("n't", " not"))
        found = set()
        for letter, own in sorted(self.texts.items(), key=lambda pair: -len(pair[1])):
            pattern = re.compile(f"(?<= ){re.escape(own.strip())}(?= )")
            if own.strip() and any(
                not _is_denied(words, *match.span()) for match in pattern.finditer(words)
            ):
                found.add(letter)
            if own.strip():
                words = pattern.sub("|", words)
        return found

    def single(self, text: str) -> str | None:
        found = self.mentioned(text) or self.quoted(text)
        if len(found) != 1:
            return None
        return found.pop()

    def stated(self, text: str) -> str | None:
        opening = self.opening(text)
        if opening:
            return opening
        first = next(iter(sentences(text)), "")
        if NO_ANSWER.search(first):
            return None
        return self.single(first)

    def _concluded(self, sentence: str) -> str | None:
        """The letter after a "so" or a "therefore"."""
        clauses = CONCLUSION.split(sentence)
        if len(clauses) > 1 and self.mentioned(clauses[-1]):
            return self.single(clauses[-1])
        return None

    def _opened_with(self, text: str) -> str | None:
        # "A is 2 m away and B is 1 m away" opens with a letter, but only to talk about it.
        is_weighing = _SUBJECT.match(text) and len(self.mentioned(text)) > 1
        if is_weighing or _is_list(text):
            return None
        return self.opening(text)

    def _quoted_alone(self, text: str, first_sentence: str) -> str | None:
        """The option whose text is all that stands before the first comma or stop."""
        first_words = _words(re.split(r"[.,!\n]", text)[0])
        alone = [letter for letter, own in self.texts.items() if own == first_words]
        if len(alone) != 1 or self.mentioned(text) or re.search(r"\bor\b", first_sentence):
            return None
        if self.quoted(first_sentence) != set(alone):
            return None
        return alone[0]

    def _before_the_cut(self, text: str, parts: list[str]) -> str | None:
        """Reasoning that was cut short may name an option that it was about to reject."""
        if len(parts) > 1 and not self.mentioned(text):
            return self.single(parts[0])
        return None

    def _verdict(self, parts: list[str]) -> str | None:
        """The option of the last sentence, if that sentence gives a verdict."""
        last = parts[-1]
        clauses = CONCLUSION.split(last)
        restated = _RESTATED.match(last)
        if len(clauses) == 1 and restated:
            clauses = [restated[0], last[restated.end() :]]
        if len(clauses) == 1:
            clauses = VERDICT.split(last)
        is_only_superlative = [last] == list(filter(_SUPERLATIVE.search, parts))
        if len(clauses) > 1 or len(last) <= 4 or is_only_superlative:
            return self.single(clauses[-1])
        return None

    def _at_the_end(self, text: str, parts: list[str]) -> str | None:
        last_line = text.rpartition("\n")[2]
        is_short = len(last_line) <= 4
        is_listed = bool(_LISTED_LINE.match(last_line))
        # It goes through the options, and ends there.
        if is_listed and not is_short and _is_list(text):
            if len(self.mentioned(text)) != 1:
                return None
            return self.single(text)
        if is_short or is_listed:
            return self.opening(last_line) or self.single(text)
        return self.single(text) or self._verdict(parts)

    def implied(self, text: str) -> str | None:
        parts = sentences(text)
        if not parts:
            return None
        found = (
            self._concluded(parts[-1])
            or self._opened_with(text)
            or self._quoted_alone(text, parts[0])
        )
        if found:
            return found
        if NO_ANSWER.search(text) and not self.mentioned(parts[-1]):
            return None
        if self.cut_off:
            return self._before_the_cut(text, parts)
        return self._at_the_end(text, parts)


def read_choice(reply: str, options: Sequence[str], cut_off: bool = False) -> str | None:
    """The letter of the option that `reply` chooses."""
    if len(reply) == 1 and reply.upper() in LETTERS[: len(options)]:
        return reply.upper()
    reader = _ChoiceReader(options, cut_off)
    return final_answer(_ASKED.sub("", plain_answer(reply)).strip(), reader.stated, reader.implied)
