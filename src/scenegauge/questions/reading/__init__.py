"""Reading a reply with no judge model. With no clear answer the result is None, never a guess."""

from typing import TYPE_CHECKING

from scenegauge.core.lazy import lazy_names

if TYPE_CHECKING:
    from scenegauge.questions.reading.choices import read_choice
    from scenegauge.questions.reading.numbers import read_number

__all__ = ["READER_VERSION", "read_choice", "read_number"]
__getattr__ = lazy_names(__name__, {"read_choice": "choices", "read_number": "numbers"})

# Raise it whenever a change may read some reply differently: each score records it.
READER_VERSION = 4
