"""Which number a reply gives, in the unit that was asked for."""

import math
import re
from collections.abc import Iterator

from scenegauge.questions.kinds.units import unit_named
from scenegauge.questions.reading.passages import (
    CONCLUSION,
    DOUBTED,
    NO_ANSWER,
    VERDICT,
    final_answer,
    plain_answer,
    sentences,
)
from scenegauge.questions.reading.quantities import OTHER, Quantity, quantities, respelt

_ROUGHLY = r"(?:about|around|approximately|approx\.?|roughly|nearly|maybe|probably|~|\u2248)"
_BEFORE_BARE = re.compile(rf"""[\s"'(\[]*(?:(?:it is|it's) )?(?:{_ROUGHLY} ?)?""", re.IGNORECASE)
_AFTER_BARE = re.compile(
    r"""[)\]"']*(?: [a-z]+)?(?:$|\n|[.!;:]|,? (?:because|since|as|based|judging)\b| - | \()""",
    re.IGNORECASE,
)
_DENIED = re.compile(  # a bound is no estimate either, but "just over 2 m" is
    r"(?:(?:\bnot|n't|rather than|instead of|(?:more|less|fewer) than|at (?:least|most)"
    r"|\bup to|\bso far(?: is)?:?)(?: be)? "
    r"|(?<!just )(?<!little )(?<!bit )(?<!slightly )\b(?:over|under) |(?<![-=\w])[<>\u2264\u2265]=? ?)$",
    re.IGNORECASE,
)
_BEFORE_TOTAL = re.compile(
    r"([^,;:()]*?)\b(?:in (?:total|all)|altogether|total)\W*$", re.IGNORECASE
)
_ONE_SIDE = re.compile(r" (?:deep|wide|tall|high|long|thick)\b", re.IGNORECASE)

_GUESSES_ANYWAY = re.compile(
    rf"\b(?:but|however)\b.*(?:{_ROUGHLY}|estimate|guess)", re.IGNORECASE | re.DOTALL
)
_NONE = re.compile(r"none\b|there (?:are|is) no\b", re.IGNORECASE)
_SAME = 0.04  # "2 m (6.5 ft)" states one length twice


class _NumberReader:
    def __init__(self, unit: str | None, cut_off: bool) -> None:
        self.dimension = unit_named(unit).dimension
        self.size = unit_named(unit).size
        self.cut_off = cut_off

    def found(self, text: str) -> list[Quantity]:
        """The quantities that could be the answer."""
        return [
            each
            for each in quantities(text, self.size)
            if (
                each.dimension in (None, self.dimension)
                or (self.dimension is None and each.dimension != OTHER)
            )
            and not any(
                words.search(text[max(0, each.start - 50) : each.start])
                for words in (_DENIED, DOUBTED)
            )
        ]

    def value(self, each: Quantity) -> float | None:
        if each.value is None or not math.isfinite(each.value):
            return None
        if self.dimension is None:
            return each.value
        return float(f"{each.value * each.size / self.size:.10g}")

    def single(self, text: str) -> float | None:
        """The value, if the passage gives just one. Those with the right unit go before bare numbers."""
        found = self.found(re.split("[=\u2248]", text)[-1]) or self.found(text)
        found = [each for each in found if each.dimension is not None] or found
        values = [
            self.value(each) for each in sorted(found, key=lambda each: each.size != self.size)
        ]
        if not values or values[0] is None:
            return None
        tolerance = _SAME if len({each.size for each in found}) > 1 else 0
        agree = all(
            each is not None and math.isclose(each, values[0], rel_tol=tolerance) for each in values
        )
        if not agree:
            return None
        return values[0]

    def bare(self, text: str) -> float | None:
        """A quantity that stands by itself at the start."""
        found = self.found(text)
        first = None
        if found:
            first = found[0]
        if first and len(found) > 1 and _ONE_SIDE.match(text, first.end):
            return None
        if (
            first
            and first.size != self.size
            and (restated := self.single(sentences(text)[0])) is not None
        ):
            if not _BEFORE_BARE.fullmatch(text[: first.start]):
                return None
            return restated
        if (
            first
            and _BEFORE_BARE.fullmatch(text[: first.start])
            and _AFTER_BARE.match(text, first.end)
        ):
            return self.value(first)
        return None

    def stated(self, text: str) -> float | None:
        bare = self.bare(text)
        if bare is not None:
            return bare
        return self.single(next(iter(sentences(text)), ""))

    def counted(self, text: str) -> float | None:
        """In "There are 4 chairs: 3 at the table and 1 by the door", what follows the colon only explains."""
        head, mark, _ = [*re.split(r"(:| - | \()", text, maxsplit=1), "", ""][:3]
        if mark and self.dimension == 0:
            return self.single(head)
        return None

    def _concluded(self, parts: list[str]) -> float | None:
        conclusions = [split[-1] for split in map(CONCLUSION.split, parts) if len(split) > 1]
        conclusions += _BEFORE_TOTAL.findall(parts[-1][-200:])
        if not conclusions:
            return None
        return self.single(conclusions[-1])

    def _readings(self, text: str, parts: list[str]) -> Iterator[float | None]:
        """The likeliest first."""
        yield self._concluded(parts)
        yield self.bare(text)
        last_line = text.rpartition("\n")[2]
        if not self.cut_off and len(self.found(last_line)) == 1:
            yield self.bare(last_line)
        if NO_ANSWER.search(text) and not _GUESSES_ANYWAY.search(text):
            return
        yield self.single(text)
        yield self.counted(parts[0])
        verdict = VERDICT.split(parts[-1])
        if not self.cut_off and len(verdict) > 1:
            yield self.single(verdict[-1])
        if self.dimension == 0 and not self.found(text) and _NONE.match(text):
            yield 0.0

    def implied(self, text: str) -> float | None:
        parts = sentences(text)
        if not parts:
            return None
        return next((each for each in self._readings(text, parts) if each is not None), None)


def read_number(reply: str, unit: str | None, cut_off: bool = False) -> float | None:
    """The number that `reply` gives, converted to `unit` ("m", "cm", "m2" or "count")."""
    if len(reply) < 16 and re.fullmatch(r"[0-9]+(\.[0-9]+)?", reply):
        return float(reply)
    reader = _NumberReader(unit, cut_off)
    return final_answer(respelt(plain_answer(reply)), reader.stated, reader.implied)
