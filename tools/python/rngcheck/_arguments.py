"""The arguments of `audit` that describe a callable, and where they contradict each other."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._laws import Expect
from ._promises import Axis

Axes = int | Sequence[int] | Mapping[int, Sequence[int]]
Words = str | float | Sequence[str | float]
NonFinite = Words | Mapping[int, Words]


@dataclass(frozen=True)
class Promises:
    name: str
    reserve: Callable[..., int] | None
    expect: Expect | Sequence[Expect]
    shapes: Axis | Sequence[Axis] | None
    observe: int | Sequence[int] | None
    shared_axes: Axes
    mask: int | None
    splits_at: int
    seed_bits: int | None
    reference: Callable[..., Any] | None
    tolerance: tuple[float, float] | None
    random: bool
    inputs: Sequence[Any] | Callable[..., Any] | None
    related_axes: Axes
    equal_axes: Axes
    non_finite: NonFinite
    offset_bits: int | None
    per_row: bool
    threads: bool
    any_alignment: bool
    any_strides: bool
    same_on_every_gpu: bool

    def __post_init__(self) -> None:
        if self.seed_bits is not None and not 1 <= self.seed_bits <= 64:
            raise ValueError(f"seed_bits must be from 1 to 64, not {self.seed_bits}")
        if not 0 <= self.splits_at < 2**31:
            raise ValueError(f"splits_at must be from 0 to 2^31 - 1, not {self.splits_at}")
        if self.tolerance is not None:
            if self.reference is None:
                raise ValueError("tolerance is for reference=; give that too")
            if not all(0 <= bound < math.inf for bound in self.tolerance):
                raise ValueError(f"tolerance must be finite and not negative: {self.tolerance}")
        for name in ("per_row", "threads", "any_alignment", "any_strides", "same_on_every_gpu"):
            if (given := getattr(self, name)) not in (True, False):
                raise TypeError(f"{name} takes True or False, not {given!r}")
            object.__setattr__(self, name, bool(given))
        self._refuse_contradictions()

    def _refuse_contradictions(self) -> None:
        if self.threads and self.reserve is not None:
            raise ValueError(
                "threads=True is for a generator that calls share, and with reserve= there is none"
            )
        if not self.random and (self.threads or self.per_row):
            raise ValueError(
                f"random=False contradicts {'threads' if self.threads else 'per_row'}=True"
            )
        for name in ("any_alignment", "any_strides"):
            if getattr(self, name) and self.inputs is None:
                raise ValueError(f"{name} is a promise about inputs=; give those too")
        if self.splits_at and self.inputs is not None:
            raise ValueError(
                "splits_at contradicts inputs=: two calls would not get the inputs of one long call"
            )
