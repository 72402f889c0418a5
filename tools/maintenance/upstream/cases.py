"""The inputs of golden cases, and the sweep that every subject gets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

Params = Mapping[str, Any]

SEEDS = (0, 42, 2**31 + 7, 0x123456789ABCDEF, 2**32 - 1, 2**64 - 1, 2**32 + 42)
FLOATS = ("f16", "bf16", "f32", "f64")

# The first of each is the op's defaults. Most of the other values are exact in no dtype.
UNIFORMS: Sequence[Params] = (
    {"low": 0, "high": 1},
    {"low": -2.5, "high": 7.25},
    {"low": -0.07, "high": 1.453},
)
NORMALS: Sequence[Params] = (
    {"mean": 0, "std": 1},
    {"mean": 3, "std": 0.02},
    {"mean": -1.626, "std": 2.403},
)


@dataclass(frozen=True)
class Case:
    profile: str
    op: str
    dtype: str
    n: int = 0
    seed: int = 0
    params: Params = field(default_factory=dict)
    offset: int = 0
    earlier: tuple[int, ...] = ()

    @property
    def sizes(self) -> tuple[int, ...]:
        """The calls to make, of which the last is recorded."""
        return (*self.earlier, self.n)


@dataclass(frozen=True)
class Sweep:
    """Every size and history under the first parameters, and a few sizes under the others."""

    sizes: Sequence[int]
    histories: Sequence[tuple[int, ...]] = ()
    offsets: Sequence[int] = ()
    seeds: Sequence[int] = SEEDS

    def cases(
        self, profile: str, op: str, dtypes: Sequence[str], settings: Sequence[Params] = ({},)
    ) -> Iterator[Case]:
        seeds = itertools.cycle(self.seeds)
        for dtype in dtypes:
            for case in self._variants(Case(profile, op, dtype, params=settings[0]), settings[1:]):
                yield replace(case, seed=next(seeds))

    def _variants(self, base: Case, settings: Sequence[Params]) -> Iterator[Case]:
        for n in self.sizes:
            yield replace(base, n=n)
        for *earlier, n in self.histories:
            yield replace(base, n=n, earlier=tuple(earlier))
        for offset in self.offsets:
            yield replace(base, n=self.sizes[-1], offset=offset)
        for params, n in itertools.product(settings, (self.sizes[1], self.sizes[-1])):
            yield replace(base, n=n, params=params)
