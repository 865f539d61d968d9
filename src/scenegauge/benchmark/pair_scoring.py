"""`pair_score`. Twins are in two scenes, which are scored apart, so their outcomes are joined afterwards."""

from collections.abc import Iterable

import msgspec

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.records import Outcome

PAIR_SCORE = Metric(
    "pair_score",
    "share of pairs with both answers right, from 0 to 100",
    decimals=1,
    bounds=(0, 100),
    counts="pairs",
)
# Among the values of one twin's outcome: 100 if it is right, and else 0.
TWIN_IS_RIGHT = "twin_is_right"
_READINGS = "values", "published", "read_in_full", "without_second_reader"

_Values = dict[str, float] | None


def _joined(own: _Values, earlier: _Values) -> _Values:
    if own is None:
        return None
    values = dict(own)
    mark = values.pop(TWIN_IS_RIGHT, None)
    if mark is not None and earlier:
        values[PAIR_SCORE.name] = min(mark, earlier[TWIN_IS_RIGHT])
    return values


class PairJoiner:
    """For one pass over a model's outcomes. The later twin gets the pair's score, so a lone twin counts for none."""

    def __init__(self) -> None:
        self._waiting: dict[str, Outcome] = {}

    def _with_pair_score(self, outcome: Outcome) -> Outcome:
        if outcome.pair is None:
            return outcome
        earlier = self._waiting.pop(outcome.pair, None)
        if earlier is None:
            self._waiting[outcome.pair] = outcome
        changes = {
            name: _joined(getattr(outcome, name), getattr(earlier, name, None))
            for name in _READINGS
        }
        return msgspec.structs.replace(outcome, **changes)

    def joined(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        return list(map(self._with_pair_score, outcomes))
