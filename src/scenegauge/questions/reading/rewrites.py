"""Patterns that put rarer spellings into a usual one."""

import re


class Rewrites:
    """Rules of a sign, a pattern and its replacement, applied in order.

    A rule is tried only on a text that holds its sign, which most replies do not.
    """

    def __init__(self, *rules: tuple[str, str, str]) -> None:
        self._rules = [(sign, re.compile(pattern), usual) for sign, pattern, usual in rules]

    def __call__(self, text: str) -> str:
        for sign, pattern, usual in self._rules:
            if sign in text:
                text = pattern.sub(usual, text)
        return text
