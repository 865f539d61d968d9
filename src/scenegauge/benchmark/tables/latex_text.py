"""Any text as LaTeX that prints it, under any engine and with no package."""

import unicodedata
from itertools import groupby

_WRITTEN = {
    **{each: f"\\{each}" for each in "#$%&_{}"},
    # After a row's end, a bracket or a star would be read as its option.
    **{each: f"{{{each}}}" for each in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{LEFT SINGLE QUOTATION MARK}": r"\textquoteleft{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": r"\textquoteright{}",
    "“": r"\textquotedblleft{}",
    "”": r"\textquotedblright{}",
    "…": r"\dots{}",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "±": r"$\pm$",
    "·": r"$\cdot$",
    "°": r"$^\circ$",
    "→": r"$\rightarrow$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
    "\N{MICRO SIGN}": r"$\mu$",
    **{
        letter: f"{{\\{command}}}"
        for letter, command in zip(
            "ßæÆœŒøØłŁ", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"), strict=True
        )
    },
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$"
        for letter in "αβγδεζηθικμνξπρστυφχψω"
    },
    "λ": r"$\lambda$",  # Unicode spells it "lamda"
}
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0304": "=",
    "\u0306": "u",
    "\u0307": ".",
    "\u0308": '"',
    "\u030a": "r",
    "\u030b": "H",
    "\u030c": "v",
    "\u0323": "d",
    "\u0327": "c",
}


def _spelled(character: str) -> str | None:
    """None for what TeX's own fonts lack."""
    if character in _WRITTEN:
        return _WRITTEN[character]
    if character.isascii():
        return character
    base, *accents = list(unicodedata.normalize("NFD", character))
    if not (base.isascii() and base.isalpha() and set(accents) <= set(_ACCENTS)):
        return None
    for accent in accents:
        base = f"\\{_ACCENTS[accent]}{{{base}}}"
    return base


def unspellable(text: str) -> list[str]:
    return [each for each in unicodedata.normalize("NFC", text) if _spelled(each) is None]


def _code_points(text: str) -> str:
    return " ".join(f"U+{ord(each):04X}" for each in text)


def printed(text: str) -> str:
    """About what pdfLaTeX shows, for measuring."""
    return "".join(each if _spelled(each) else f"{_code_points(each)} " for each in text)


def escaped(text: str) -> str:
    """pdfLaTeX stops at a character that it does not know, so it is given the code point instead."""
    parts = []
    characters = unicodedata.normalize("NFC", text)
    for is_foreign, run in groupby(characters, lambda each: _spelled(each) is None):
        if is_foreign:
            foreign = "".join(run)
            parts.append(rf"{{\ifdefined\Umathcode{{{foreign}}}\else {_code_points(foreign)}\fi}}")
        else:
            parts += [_spelled(each) or "" for each in run]
    written = "".join(parts)
    for pair in ("--", "--", "''", ",,"):  # TeX would join each into one sign
        written = written.replace(pair, f"{pair[0]}{{}}{pair[1]}")
    return written
