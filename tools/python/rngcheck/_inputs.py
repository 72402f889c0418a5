"""The arrays that `inputs=` gives a callable. Every call of a size gets the same."""

import math
import sys
import zlib
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import contents, holding, is_jax_array, is_torch_tensor
from ._generator import Generator
from ._states import Sizes, preserved

_KEPT_BYTES = 2**28


class Placement(NamedTuple):
    """As in the contracts."""

    lead: int
    step: int
    pad: int
    transposed: bool


def is_array(value: Any) -> bool:
    """Others, such as a float or None, are passed on unseen."""
    if is_jax_array(value):
        jax = sys.modules["jax"]
        return not jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)
    return hasattr(value, "__dlpack__") and hasattr(value, "shape")


def can_be_placed(value: Any) -> bool:
    return (
        is_array(value) and value.ndim > 0 and (is_torch_tensor(value) or hasattr(value, "flags"))
    )


def _as_leaf(array: Any, source: Any) -> Any:
    """Each input that requires a gradient is a leaf of ours, so that the user's get none."""
    needs_gradient = is_torch_tensor(source) and source.requires_grad
    return array.detach().requires_grad_() if needs_gradient else array


def placed(array: Any, placement: Placement) -> Any:
    if not can_be_placed(array):
        return array
    is_torch = is_torch_tensor(array)
    shape = array.shape[:: -1 if placement.transposed else 1]
    steps = [1] * (len(shape) - 1) + [abs(placement.step)]
    room = [size * step + placement.pad for size, step in zip(shape, steps, strict=True)]
    length = placement.lead + math.prod(room)
    flat: Any = array.new_zeros(length) if is_torch else np.zeros_like(array, shape=length)
    cuts = tuple(slice(0, size * step, step) for size, step in zip(shape, steps, strict=True))
    view = flat[placement.lead :].reshape(room)[cuts]
    if placement.step < 0 and not is_torch:  # PyTorch has no negative strides.
        view = view[..., ::-1]
    if placement.transposed:
        view = view.permute(*reversed(range(view.ndim))) if is_torch else view.T
    view[...] = array.detach() if is_torch else array
    return _as_leaf(view, array)


def rows_of(array: Any, indices: Sequence[int]) -> Any:
    return _as_leaf(array[np.array(indices, np.int64)], array)


class InputSet:
    """Those of one size. If a call changes one, the next gets it back as it was."""

    def __init__(self, given: Sequence[Any]) -> None:
        leaves = {id(each): _as_leaf(each, each) for each in given}
        self.values = [leaves[id(each)] for each in given]
        self.found = {i: contents(each) for i, each in enumerate(self.values) if is_array(each)}
        self._originals: dict[int, Any] = {}
        self.is_watched = True
        """No call has had them yet."""

    @property
    def size(self) -> int:
        return sum(map(len, self.found.values()))

    @property
    def elements(self) -> int:
        return max((math.prod(self.values[i].shape) for i in self.found), default=0)

    def digests(self) -> list[object]:
        return [
            (tuple(each.shape), zlib.crc32(self.found[i]))
            if i in self.found
            else repr(each)
            if isinstance(each, int | float | str)
            else None
            for i, each in enumerate(self.values)
        ]

    def with_first(self, elements: bytes) -> list[Any]:
        first, *others = self.values
        return [_as_leaf(holding(first, elements), first), *others]

    def find_change(self) -> tuple[int, Any, Any] | None:
        """The first that has changed: its place, what it was, and what it is."""
        self.is_watched = False
        changed = [i for i, found in self.found.items() if contents(self.values[i]) != found]
        for i in changed:
            self._originals.setdefault(i, holding(self.values[i], self.found[i]))
        return next(((i, self._originals[i], self.values[i]) for i in changed), None)

    def undo_changes(self) -> None:
        for i, original in self._originals.items():
            target = self.values[i]
            (target.data if is_torch_tensor(target) else target)[...] = original


class Inputs:
    def __init__(self, given: Any, takes_sizes: bool, generators: Sequence[Generator]) -> None:
        self._make: Callable[..., Any] = given if callable(given) else lambda: given
        self.takes_sizes = takes_sizes
        self._generators = generators
        self._made = 0
        self._kept: OrderedDict[tuple[int, ...], InputSet] = OrderedDict()
        self._digests: dict[tuple[int, ...], list[object]] = {}

    def at(self, sizes: Sizes) -> InputSet:
        key = tuple(sizes) if self.takes_sizes else ()
        if key not in self._kept:
            if len(self._digests) < 2 and key not in self._digests:
                self._fresh(key)  # To compare the next with.
            while self._kept and sum(each.size for each in self._kept.values()) > _KEPT_BYTES:
                self._put_back(self._kept.popitem(last=False)[1])
            self._kept[key] = self._fresh(key)
        self._kept.move_to_end(key)
        return self._kept[key]

    def _fresh(self, sizes: tuple[int, ...]) -> InputSet:
        self._made += 1
        with preserved(self._generators):
            for generator in self._generators:
                generator.seed(self._made)
            given = self._make(*sizes)
        if not (is_array(given) or isinstance(given, tuple | list)):
            raise TypeError(
                "inputs takes a tuple of arrays, or a function of the sizes that returns one; "
                f"it got a {type(given).__name__}"
            )
        made = InputSet([given] if is_array(given) else given)
        digests = made.digests()
        if (earlier := self._digests.setdefault(sizes, digests)) != digests:
            pairs = enumerate(zip(earlier, digests, strict=False))
            place = next((i for i, (one, other) in pairs if one != other), 0)
            raise ValueError(
                f"inputs differ from call to call: input {place} changed for the same sizes; "
                "make them from a generator of their own, with a fixed seed"
            )
        return made

    @staticmethod
    def _put_back(inputs: InputSet) -> None:
        inputs.find_change()
        inputs.undo_changes()

    def close(self) -> None:
        """Leaves the user's arrays as they were found."""
        while self._kept:
            self._put_back(self._kept.popitem()[1])
