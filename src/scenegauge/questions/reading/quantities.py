"""The quantities in a passage: digits or words, with their units."""

import re
from dataclasses import dataclass, replace

OTHER = -1  # a dimension that no question asks for
_METRE = r"m[eè]t(?:er[sn]?|r[eoi]s?)"  # multilingual models slip into other spellings
_LENGTHS = {
    rf"mill?[ií]{_METRE}|mm|毫米|\u043c\u043c": 0.001,
    rf"[cz]ent[ií]{_METRE}|cms?|厘米|公分|センチ(?:メートル)?|\u0441\u043c": 0.01,
    rf"d[eé][cz][ií]{_METRE}|dm|分米": 0.1,
    rf"kilo{_METRE}|km": 1000.0,
    rf"{_METRE}|mtr?s?|m|米|公尺|メートル": 1.0,
    r"feet|foot|ft|英尺|'(?!\w{1,2}\b(?<!\d))": 0.3048,
    r"inch(?:es)?|英寸|in(?= ?(?:[.,;)]|$|long|wide|tall|high|across|deep|apart))|\"": 0.0254,
    r"yards?|yds?": 0.9144,
    r"miles?": 1609.344,
}
_FINER = {1.0: 0.01, 0.3048: 0.0254}  # what goes unsaid in "1 m 50" and "6 ft 2"
_LENGTH = "|".join(_LENGTHS)
_LOOSE = rf"(?:square |sq\.? ?)?(?:(?:centi|milli)?{_METRE}|[cm]?m|feet|ft|inches)2?"
_UNIT = re.compile(
    rf"[ -]?(?:(?P<before>square[ -]|sq\.? ?|quadrat|平方)?(?P<length>{_LENGTH})"
    r"(?P<after> ?\^ ?2|(?<=[a-z])2| squared| carrés?| cuadrados?| quadrat[io]| quadrados?)?"
    r"|(?P<other>%|percent|\u00b0|degrees?|deg|seconds?|secs?|s|minutes?|kg|pixels?|px|fps|times|x(?! ?\d)"
    r"|paces?|strides?|k|\+(?! ?\d|/?-)))(?![a-z])",
    re.IGNORECASE,
)
_SMALL = (
    "zero one two three four five six seven eight nine "
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}

_MULTIPLES = {"hundred": 100, "thousand": 1000}
_SHARES = {"quarter": 4, "third": 3}
_DIGIT_WORDS = "|".join(_SMALL.split()[:10])
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS.split())})(?:[ -](?:{_DIGIT_WORDS}))?|{'|'.join(reversed(_SMALL.split()))})\b"
_NUMBER = re.compile(
    r"(?<![a-z\d_.<])(?:(?P<whole>\d+ )?(?P<top>\d\d?)/(?P<bottom>[2348])(?!\d)"
    r"|(?P<dozens>half a|\d|two|three) dozen\b"
    r"|(?P<digits>(?:(?<![\w)] )(?<![\w)])-)?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d{1,3})?)"
    r"|(?P<shares>a|one|two|three)[ -](?P<share>quarter|third)s?(?: of an?)?\b(?= (?:met|foot|inch|yard|square))"
    rf"|(?P<words>(?:(?:a|{_UNDER_100}) (?:hundred|thousand)(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
    rf"(?: point(?: (?:{_DIGIT_WORDS}))+\b)?)"
    r"|(?P<phrase>half an?|a half|a dozen|a single|a pair|an?(?= (?:met(?:er|re)|foot)\b))\b)"
    r"(?P<part> and (?:a half|a quarter|three quarters))?",
    re.IGNORECASE,
)
_PHRASES = {
    "half a": 0.5,
    "half an": 0.5,
    "a half": 0.5,
    "a dozen": 12,
    "a single": 1,
    "a pair": 2,
    "a": 1,
    "an": 1,
}
_PARTS = {" and a half": 0.5, " and a quarter": 0.25, " and three quarters": 0.75}
_ANY = rf"(?:\d+|{_UNDER_100})"
_SHOWN = r"(?:frame|image|picture|photo|view|step|timestamp)s?"
_NOT_ANSWERS = re.compile(
    rf"\b{_SHOWN} ?(?:no\.? ?|number )?{_ANY}(?![.,]\d)"
    r"(?:(?: ?(?:-|/|&|to|through|of|out of|,? ?and) ?|, (?=\d+(?:,| and)))"
    rf"{_ANY}(?![.,]?\d| ?(?:{_LENGTH})\b))*"
    rf"|\b{_ANY} (?:video |sampled |given |provided )?{_SHOWN}\b(?! frames?)(?<!picture)(?<!pictures)(?<!photos)"
    r"|\b\d+(?:st|nd|rd|th)\b|\b[23]-?D\b|\b\d+:\d\d\b|<\d+>|第 ?\d+|\d+ ?帧"
    r"|\b(?:error|status|http)(?: code)?:? \d{3}\b"
    r"|\b(?:the|this|that|each|no|which|any|another|other|\w+est) one\b"
    r"|\bone (?:of|another|can|could|might|side|end|moment)\b",
    re.IGNORECASE,
)
_ROOT = re.compile(r"(?:sqrt|\u221a|root of) ?\(? ?$", re.IGNORECASE)
_LIST_MARK = re.compile(r"^\d+[.)] (?=\S)", re.MULTILINE)
_RANGE = re.compile(
    r" ?(?:-|到|至|~|(?P<word>to|,? ?or))(?: maybe| perhaps| possibly)? ?", re.IGNORECASE
)
_PRODUCT = re.compile(r" ?(?:x|\u00d7|\\times|by) ?", re.IGNORECASE)
_RESPELT = (
    (re.compile(r"(?<=\d) ?(?:x|\u00d7|\\times) ?10 ?\^ ?(-?\d)"), r"e\1"),
    (re.compile(r"(?<=\d)x(?=\d)"), " x "),
    (re.compile(rf"\A(\d+)\. (\d+)(?= ?(?:{_METRE}|m)\.?\Z)"), r"\1.\2"),
    (re.compile(r"(?<=\d)'(?=\d{3}\b)"), ""),
    (re.compile(r"(?<=\d)[ -]?(?:ft\. |(?:foot|feet)-)(?=\d\d?(?: ?in|\.?$))"), " ft "),
    (
        re.compile(rf"(?:^|(?<=is )|(?<=about ))point(?= (?:{_DIGIT_WORDS})\b)", re.IGNORECASE),
        "zero point",
    ),
    (re.compile(r"(?<![\d.,])(\d{1,2}) (\d{3})(?= ?[mc]m\b)"), r"\1\2"),
    (re.compile(r"(?<=\d)m(\d\d)\b"), r" m \1"),
    # A unit that stands apart: "1.2 (meters)", "1.2 in meters", "Distance (cm): 120", "size_cm = 120".
    (
        re.compile(rf"(?<=\d) (?:\(|in )(?P<unit>{_LOOSE})\b\)?(?! ?(?:is\b|[:=]))", re.IGNORECASE),
        r" \g<unit>",
    ),
    (
        re.compile(
            rf"(?:\bin |\(|_)(?P<unit>{_LOOSE})\b(?P<link>[)\"',]* ?(?:[:=]|(?:it |that )?is)? ?(?:about )?)"
            rf"(?P<number>\d+(?:\.\d+)?)(?![.,]?\d| ?[a-z])",
            re.IGNORECASE,
        ),
        r"\g<link>\g<number> \g<unit>",
    ),
)
_TOLERANCE = re.compile(r",? ?\(?(?:±|\+/?-|\\pm|plus or minus|give or take) ?", re.IGNORECASE)


@dataclass(frozen=True)
class Quantity:
    """`value` is None for a range, or for digits that could be read in two ways."""

    value: float | None
    dimension: int | None  # None when no unit is given
    size: float
    start: int
    end: int


def _from_words(words: str) -> float:
    whole, _, decimals = words.lower().replace("-", " ").partition(" point ")
    total = 0
    for word in whole.split():
        if word in _MULTIPLES:
            total = max(total, 1) * _MULTIPLES[word]
        else:
            total += _VALUES.get(word, 0)
    return total + float("0." + "".join(str(_VALUES[word]) for word in decimals.split()) + "0")


def _from_digits(digits: str, is_small_unit: bool) -> float | None:
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        # 1,250 is a thousand and more in centimetres, but could as well be one and a quarter in metres.
        if is_small_unit or not re.fullmatch(r"-?\d+,\d+", digits):
            return float(digits.replace(",", ""))
        return None
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return None


def _unit_after(text: str, number: re.Match[str]) -> re.Match[str] | None:
    unit = _UNIT.match(text, number.end())
    if unit and unit["length"] in ("'", '"') and text[: number.start()].endswith(unit["length"]):
        return None  # quotation marks
    return unit


def _dimension_and_size(unit: re.Match[str] | None, asked_size: float) -> tuple[int | None, float]:
    if unit is None:
        return None, asked_size
    if unit["other"]:
        return OTHER, asked_size
    size = next(
        each
        for names, each in _LENGTHS.items()
        if re.fullmatch(names, unit["length"], re.IGNORECASE)
    )
    if unit["before"] or unit["after"]:
        return 2, size**2
    return 1, size


def _value_of(number: re.Match[str], size: float) -> float | None:
    if number["top"]:
        return int(number["whole"] or 0) + int(number["top"]) / int(number["bottom"])
    if number["share"]:
        return _VALUES.get(number["shares"].lower(), 1) / _SHARES.get(number["share"].lower(), 3)
    if number["dozens"] and number["dozens"].isdigit():
        return 12 * int(number["dozens"])
    if number["dozens"]:
        return 12 * _VALUES.get(number["dozens"].lower(), 0.5)
    if number["digits"]:
        return _from_digits(number["digits"], is_small_unit=size < 0.5)
    if number["words"]:
        return _from_words(number["words"])
    return _PHRASES[number["phrase"].lower()]


def _at(text: str, number: re.Match[str], asked_size: float) -> Quantity:
    unit = _unit_after(text, number)
    dimension, size = _dimension_and_size(unit, asked_size)
    value = _value_of(number, size)
    end = (unit or number).end()
    trailing = next((part for part in _PARTS if text.startswith(part, end)), "")
    if value is not None:
        value += _PARTS.get((number["part"] or trailing).lower(), 0)
    if _ROOT.search(text[max(0, number.start() - 20) : number.start()]):
        value = None
    return Quantity(value, dimension, size, number.start(), end + len(trailing))


def _with_unsaid_unit(first: Quantity, second: Quantity, between: str) -> Quantity:
    """The 50 of "1 m 50" is centimetres, and the 2 of "6 ft 2" is inches."""
    if (
        second.dimension is not None
        or between != " "
        or first.dimension != 1
        or first.size not in _FINER
    ):
        return second
    least = 10 if first.size == 1 else 1
    if second.value not in range(least, 100):
        return second
    return replace(second, dimension=1, size=_FINER[first.size])


def _as_sum(first: Quantity, second: Quantity, between: str) -> Quantity | None:
    """As in "5 ft 6 in"."""
    if first.value is None or second.value is None or between not in ("", " ", " and "):
        return None
    is_finer = first.dimension == second.dimension == 1 and second.size < first.size
    if not is_finer or second.value * second.size >= first.size:
        return None
    return Quantity(
        first.value + second.value * second.size / first.size,
        1,
        first.size,
        first.start,
        second.end,
    )


def _as_range(text: str, first: Quantity, second: Quantity, between: str) -> Quantity | None:
    joint = _RANGE.fullmatch(between)
    if joint and joint["word"] and second.dimension is None:
        return Quantity(None, first.dimension, first.size, first.start, second.end)
    is_span = joint or (between == " and " and text[: first.start].lower().endswith("between "))
    if is_span and (first.dimension is None or first.size == second.size):
        return Quantity(None, second.dimension, second.size, first.start, second.end)
    return None


def _joined(text: str, first: Quantity, second: Quantity) -> Quantity | None:
    """Two neighbours as one: a range, a value with its tolerance, or a sum of units."""
    between = text[first.end : second.start]
    if _TOLERANCE.fullmatch(between):
        if first.dimension is None and second.dimension != OTHER:
            return replace(second, value=first.value, start=first.start)
        return replace(first, end=second.end)
    if _PRODUCT.fullmatch(between):  # the sides of a rectangle are neither its area nor one length
        return Quantity(None, OTHER, first.size, first.start, second.end)
    are_words = text[first.start].isalpha() and text[second.start].isalpha()
    if between == " " and first.dimension is None and are_words:
        return replace(second, value=None, start=first.start)  # "one twenty" is 120 or 1.20
    second = _with_unsaid_unit(first, second, between)
    return _as_sum(first, second, between) or _as_range(text, first, second, between)


def respelt(text: str) -> str:
    """Rarer ways of writing a quantity, in the usual way."""
    for pattern, usual in _RESPELT:
        text = pattern.sub(usual, text)
    return text


def quantities(text: str, asked_size: float) -> list[Quantity]:
    """In order, leaving out frame numbers, list marks and the like. One with no unit gets `asked_size`."""
    if len(_LIST_MARK.findall(text)) > 1:
        text = _LIST_MARK.sub(lambda match: "_" * len(match[0]), text)
    text = _NOT_ANSWERS.sub(lambda match: "_" * len(match[0]), text)
    found: list[Quantity] = []
    position = 0
    while match := _NUMBER.search(text, position):
        each = _at(text, match, asked_size)
        joined = None
        if found:
            joined = _joined(text, found[-1], each)
        if joined:
            found[-1] = joined
        else:
            found.append(each)
        position = each.end
        if text[position - 1] == "'":
            text = f"{text[: position - 1]} {text[position:]}"
    return found
