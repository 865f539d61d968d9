"""One page of a long list."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

PAGE_SIZE = 50
RowT = TypeVar("RowT")


@dataclass(frozen=True, slots=True)
class Paged(Generic[RowT]):
    rows: Sequence[RowT]
    total: int
    number: int  # from 1
    pages: int

    @classmethod
    def of(cls, every: Sequence[RowT], number: int, size: int = PAGE_SIZE) -> "Paged[RowT]":
        rows = every[(number - 1) * size : number * size]
        return cls(rows, len(every), number, max(1, ceil(len(every) / size)))
