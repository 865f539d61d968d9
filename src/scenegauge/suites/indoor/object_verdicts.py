"""What a reviewer said of a room's objects, beyond their names and numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

from scenegauge.questions.corrections import SceneCorrections


@dataclass(frozen=True, slots=True)
class ObjectVerdicts:
    """Instance ids. What is said of one part of a merged object holds for all its parts."""

    reviewed: frozenset[int] = frozenset()
    confirmed: frozenset[int] = frozenset()
    more: frozenset[int] = frozenset()
    unrecognisable: frozenset[int] = frozenset()
    wrong_box: frozenset[int] = frozenset()

    @classmethod
    def of(cls, changes: SceneCorrections) -> "ObjectVerdicts":
        def whole(ids: Iterable[int]) -> frozenset[int]:
            named = frozenset(ids)
            return named.union(*(group for group in changes.merge if named.intersection(group)))

        return cls(
            whole(changes.reviewed),
            whole(changes.vouched_for),
            whole(changes.more),
            whole(changes.unrecognisable),
            whole(changes.wrong_box),
        )


NO_VERDICTS = ObjectVerdicts()
