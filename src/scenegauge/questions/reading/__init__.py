"""Reading a reply with no judge model. With no clear answer the result is None, never a guess."""

from scenegauge.questions.reading.choices import read_choice
from scenegauge.questions.reading.numbers import read_number
from scenegauge.questions.reading.verdicts import READER_VERSION

__all__ = ["READER_VERSION", "read_choice", "read_number"]
