"""Stated distances, such as "a metre and a half" or "4 ft"."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: float(value) for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20.0 + 10 * step for step, word in enumerate(_TENS.split())}
_LOOSE = {
    "three quarters of an?": 0.75,
    "(?:a )?quarter (?:of )?an?": 0.25,
    "(?:a )?half(?: of)?(?: an?)?": 0.5,
    "(?:a )?couple(?: of)?": 2.0,
    "a few|several": 3.0,
    "an?": 1.0,
}
_UNITS_M = {
    "met(?:er|re)s?|m": 1.0,
    "centimet(?:er|re)s?|cms?": 0.01,
    "millimet(?:er|re)s?|mm": 0.001,
    "kilomet(?:er|re)s?|km": 1000.0,
    "feet|foot(?! rest| stool)|ft": 0.3048,
    "inch(?:es)?|in(?= from | away )": 0.0254,
    "yards?|yds?": 0.9144,
    "steps?(?! stool| ladder)|paces?|strides?|arm 's lengths?|arms length": 0.7,
}
_NAMED = "|".join(sorted(_VALUES, key=len, reverse=True))
_EXACT = rf"(?:(?:\d+ )?\d+/[1-9]\d*|\d*\.?\d+|(?:a hundred(?: and)?|{_NAMED})(?: (?:hundred|point|{_NAMED}))*)"
_HALF = "(?: and a half)?"
_LENGTH = (
    rf"(?P<amount>{_EXACT}{_HALF}(?: (?:or|to) {_EXACT})?|{'|'.join(_LOOSE)}) "
    rf"(?P<unit>{'|'.join(_UNITS_M)})(?P<half>{_HALF})(?!\S)"
)
_DISTANCE = re.compile(rf"(?<!\S)(?:between (?P<least>{_EXACT}) and )?{_LENGTH}")
# In "one metre from the door, no, more like two", the second number has the unit of the first.
_MENDED = re.compile(
    rf" (?P<unit>{'|'.join(_UNITS_M)}) .{{0,80}}? "
    rf"(?:more like|make that|make it|no|sorry|i mean|actually|rather)(?: ,)? {_EXACT}{_HALF}(?= [,.?]|$)"
)
_MARK = re.compile(r"<([\d.e+-]+)>")


def _number(text: str) -> float:
    whole, point, decimals = text.partition(" point ")
    total = 0.0
    for word in whole.replace("a hundred", "one hundred").replace("and a half", "0.5").split():
        if word == "hundred":
            total *= 100
        elif "/" in word:
            above, below = word.split("/")
            total += float(above) / float(below)
        elif word[-1].isdigit():
            total += float(word)
        else:
            total += _VALUES.get(word, 0.0)
    if point:
        digits = "".join(f"{_VALUES.get(word, 0):.0f}" for word in decimals.split())
        total += float(f"0.{digits}")
    return total


def _looked_up(table: dict[str, float], text: str, start: int = 0) -> float | None:
    for pattern, value in table.items():
        if re.compile(rf"(?:{pattern})(?!\S)").match(text, start):
            return value
    return None


def _marked(match: re.Match[str]) -> str:
    amount = match["amount"]
    count = None
    if not amount.startswith("a hundred"):
        count = _looked_up(_LOOSE, amount)
    if count is None:
        ends = [*re.split(" or | to ", amount), *filter(None, [match["least"]])]
        count = sum(map(_number, ends)) / len(ends)
    if match["half"]:
        count += 0.5
    unit_m = _looked_up(_UNITS_M, match.string, match.start("unit")) or 1.0
    return f"<{min(count * unit_m, 1e6):.6g}>"


def with_distances_marked(text: str) -> str:
    """Each distance becomes one word, which `marked_metres` reads. `text` has single spaces."""
    text = _MENDED.sub(r"\g<0> \g<unit>", text)
    return _DISTANCE.sub(_marked, text)


def marked_metres(word: str) -> float | None:
    match = _MARK.fullmatch(word)
    if match:
        return float(match[1])
    return None
