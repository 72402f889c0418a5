"""The contracts keep many states at once; a framework has one generator to hold them in."""

import pickle
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._generator import Generator

Sizes = Sequence[int]
Position = tuple[Sequence[Any], Sequence[Any]]
"""The arguments that tell a call where to draw: those that come first, and those that come last."""


@contextmanager
def preserved(generators: Sequence[Generator]) -> Iterator[None]:
    found = [generator.get_state() for generator in generators]
    try:
        yield
    finally:
        for generator, state in zip(generators, found, strict=True):
            generator.set_state(state)


class Bank:
    """The generators that a callable draws from. The last is the one on its device."""

    def __init__(self, generators: Sequence[Generator]) -> None:
        self.generators = generators
        self.main = generators[-1]
        self.get_offset = self.main.get_offset if len(generators) == 1 else None
        self.has_offset = self.get_offset is not None
        self.key_makers = [each.next_key for each in generators if each.next_key]
        self.resident: Callable[[], GeneratorState | None] = lambda: None
        self.kept: list[list[Any]] = []

    def read(self) -> list[Any]:
        return [generator.get_state() for generator in self.generators]

    def export(self) -> list[Any] | int:
        """The states, or their place in `kept` if pickle cannot bring them back."""
        if all(generator.unpickles for generator in self.generators):
            return self.read()
        self.kept.append(self.read())
        return len(self.kept) - 1

    def write(self, states: Sequence[Any]) -> None:
        for generator, state in zip(self.generators, states, strict=True):
            generator.set_state(state)


class GeneratorState:
    """Stays in the generators until another needs them, so calls in a row really are in a row."""

    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        self._parked: list[Any] | None = None
        self._seed: int | None = None
        self._calls = 0
        self._offset_before: int | None = None
        self.is_read_by_graphs = True

    def enter(self) -> None:
        resident = self._bank.resident()
        if resident is self:
            return
        if resident is not None:
            resident._parked = self._bank.read()
        if self._parked is not None:
            self._bank.write(self._parked)
        self._bank.resident = weakref.ref(self)

    def seed(self, seed: int) -> None:
        self.enter()
        self._seed, self._calls = seed, 0
        for generator in self._bank.generators:
            generator.seed(seed)

    def offset(self) -> int:
        self.enter()
        assert self._bank.main.get_offset is not None
        return self._bank.main.get_offset()

    def seek(self, offset: int) -> None:
        self.enter()
        assert self._bank.main.set_offset is not None
        self._bank.main.set_offset(offset)

    def save(self) -> bytes:
        self.enter()
        return pickle.dumps((self._seed, self._calls, self._bank.export()))

    def restore(self, saved: bytes) -> None:
        """The bytes never come from outside this audit."""
        self.enter()
        self._seed, self._calls, states = pickle.loads(saved)
        self._bank.write(self._bank.kept[states] if isinstance(states, int) else states)

    def begin_call(self, sizes: Sizes) -> Position:
        self.enter()
        self._calls += 1
        bank = self._bank
        self._offset_before = bank.get_offset() if bank.get_offset else None
        return [next_key() for next_key in bank.key_makers] if bank.key_makers else (), ()

    def draw_beside(self) -> None:
        """As another operator would."""
        self.enter()
        for generator in self._bank.generators:
            if generator.uniform is not None:
                generator.uniform(4)

    def last_call(self) -> str:
        if self._offset_before is not None:
            return f"seed={self._seed}, offset={self._offset_before}"
        return f"seed={self._seed}, no offset (call {self._calls} after seeding)"


class CounterState:
    """The state of a callable that is given its seed and offset."""

    is_read_by_graphs = False

    def __init__(self, reserve: Callable[[Sizes], int], seed_bits: int) -> None:
        self._reserve = reserve
        self._seeds = 1 << seed_bits
        self._seed = self._offset = self._offset_before = 0

    def enter(self) -> None:
        pass

    def seed(self, seed: int) -> None:
        self._seed, self._offset = seed % self._seeds, 0

    def offset(self) -> int:
        return self._offset

    def seek(self, offset: int) -> None:
        self._offset = offset

    def save(self) -> bytes:
        return f"{self._seed} {self._offset}".encode()

    def restore(self, saved: bytes) -> None:
        self._seed, self._offset = map(int, saved.split())

    def draw_beside(self) -> None:
        pass

    def begin_call(self, sizes: Sizes) -> Position:
        self._offset_before = self._offset
        self._offset = (self._offset + self._reserve(sizes)) % 2**64
        return (), (self._seed, self._offset_before)

    def last_call(self) -> str:
        return f"seed={self._seed}, offset={self._offset_before}"


class RowsState(CounterState):
    """Each row gets the call's offset, and a seed that no other row has."""

    def __init__(self, reserve: Callable[[Sizes], int], seed_bits: int) -> None:
        super().__init__(reserve, seed_bits)
        self._step, _ = _native.row_seeds(seed_bits)

    def begin_call(self, sizes: Sizes) -> Position:
        _, (seed, offset) = super().begin_call(sizes)
        seeds: npt.NDArray[np.uint64] = np.arange(sizes[0], dtype=np.uint64) * np.uint64(self._step)
        seeds = (seeds + np.uint64(seed)) & np.uint64(self._seeds - 1)
        return (), (seeds, np.full(sizes[0], offset, np.uint64))


State = GeneratorState | CounterState
