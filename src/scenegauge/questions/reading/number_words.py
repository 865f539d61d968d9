"""The words by which a reply works its way to a number."""

from scenegauge.questions.reading.words import EMPTY, word_set

SUMMING = word_set(
    "total totaling totalling altogether together combine combined combining sum summing summed entire whole"
)
DERIVING = word_set(
    "give giving yield yielding come coming get works arrive brings put putting result resulting"
    " equals round rounded rounding call settle land estimate guess figure value say go going"
    " remain remaining left net adding subtract subtracting converting converted corrected"
    " revised updated actual real make corresponds subtotal midpoint difference remainder equivalent amounts"
)
ADDING = word_set("also another additional extra add plus")
NOTHING_NEW = (
    EMPTY
    | SUMMING
    | DERIVING
    | word_set(
        "reasonable fair good plausible realistic safe rough approximate closer close near down off"
        " from by measure measuring order more little bit slightly over under integer numeric"
        " numerical number count see m cm meter metre centimeter centimetre square video image"
        " x times"
    )
)
PARTS_OF_HOME = word_set(
    "main living bedroom kitchen kitchenette bathroom hallway hall corridor alcove closet dining"
    " entry entrance entryway balcony nook section zone part"
)
