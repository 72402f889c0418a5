"""Calls the user's function for the extension, which knows it only through this class."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import exported, is_torch_tensor, reachable
from ._promises import Categorical
from ._states import Sizes, State

DISCOVERY_SEED = 0x5EED
_KEPT_BY_NUMPY = 2048
"""Larger blocks come from the heap, which the extension soils."""


@dataclass(frozen=True)
class Layout:
    dtype: str
    shape: list[int]
    device: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def layouts_of(outputs: Sequence[Any]) -> list[Layout]:
    return [Layout(*_native.describe(exported(each), "the callable's output")) for each in outputs]


def _is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error):
        return True
    return isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"


def _first_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


@dataclass
class Driver:
    function: Callable[..., Any]
    make_state: Callable[[], State]
    takes_sizes: bool = True
    must_have_n: bool = False
    """No shapes were declared, so the first output has n elements or an axis of n."""
    reserve: Callable[[Sizes], int] | None = None
    mask: int = 0
    categoricals: Mapping[int, Categorical] = field(default_factory=dict)
    graph_generators: Sequence[Any] = ()
    returns_tuple: bool = False
    _layouts: dict[tuple[int, ...], list[Layout]] = field(default_factory=dict)

    def arguments(self, sizes: Sizes) -> Sizes:
        return sizes if self.takes_sizes else ()

    def prepare(self, state: State, sizes: Sizes) -> Callable[[], list[Any]]:
        """The next call, which touches the generator no more itself: a capture forbids that."""
        position = state.begin_call(self.arguments(sizes))
        return lambda: self._invoke(state, sizes, position)

    def call(self, state: State, sizes: Sizes) -> list[Any]:
        return self.prepare(state, sizes)()

    def _invoke(self, state: State, sizes: Sizes, position: Sequence[int]) -> list[Any]:
        try:
            returned = self.function(*self.arguments(sizes), *position)
        except Exception as error:
            if _is_out_of_memory(error):
                raise _native.Unsupported("there is too little memory for that size") from error
            if isinstance(error, _native.Unsupported) and not str(error):
                error.args = ("the callable does not support that size",)
            sized = f"n={', '.join(map(str, sizes))}, " if self.takes_sizes else ""
            note = f"rngcheck called it with {sized}{state.last_call()}"
            error.__dict__.setdefault("__notes__", []).append(note)
            raise
        self.returns_tuple = isinstance(returned, tuple | list)
        if self.returns_tuple and not returned:
            raise TypeError("the callable returned an empty sequence; return one or more arrays")
        return list(returned) if self.returns_tuple else [returned]

    def seeded(self, seed: int = DISCOVERY_SEED) -> State:
        state = self.make_state()
        state.seed(seed)
        return state

    def layouts(self, sizes: Sizes) -> list[Layout]:
        key = tuple(sizes)
        if key not in self._layouts:
            found = layouts_of(self.call(self.seeded(), sizes))
            first = found[0]
            if self.must_have_n and sizes[0] not in (first.size, *first.shape):
                raise ValueError(
                    f"the callable returned the wrong length: shape {tuple(first.shape)} for "
                    f"n={sizes[0]}; if it is meant to, or takes only some sizes, declare shapes="
                )
            self._layouts[key] = found
        return self._layouts[key]

    def advance(self, sizes: Sizes, seed: int, offset: int) -> int:
        """A framework declares nothing, so this is what such a call is seen to add."""
        if self.reserve is not None:
            return self.reserve(self.arguments(sizes))
        state = self.seeded(seed)
        state.seek(offset)
        self.call(state, sizes)
        return (state.offset() - offset) % 2**64

    def _export(self, outputs: Sequence[Any]) -> list[Any]:
        return [exported(reachable(each)) for each in outputs]

    def run(self, state: State, sizes: Sizes) -> list[Any]:
        return self._export(self.call(state, sizes))

    def soil(self, sizes: Sizes, byte: int) -> None:
        """Leaves the byte in the memory that NumPy and PyTorch keep for outputs like the next."""
        for layout in self.layouts(sizes):
            size = layout.size * int(layout.dtype.lstrip("bfiu")) // 8
            if layout.device == "cpu" and size <= _KEPT_BY_NUMPY:
                _held = [np.full(size, byte, np.uint8) for _ in range(8)]
            elif layout.device != "cpu" and "torch" in sys.modules and size < 2**28:
                torch = sys.modules["torch"]
                _held = [
                    torch.full((size,), byte, dtype=torch.uint8, device=layout.device)
                    for _ in range(4)
                ]

    def probabilities(self, sizes: Sizes, output: int) -> tuple[npt.NDArray[Any], ...]:
        shape = self.layouts(sizes)[output].shape
        return self.categoricals[output].indexed_rows(self.arguments(sizes), shape)

    # The rest is asked only of callables that return PyTorch tensors.

    def backward(self, state: State, sizes: Sizes, upstream: Any) -> list[Any]:
        from . import _torch

        outputs = self.call(state, sizes)
        leaves = leaves_under(outputs, self.mask)
        if len(leaves) != 1:
            raise _native.Unsupported("no one input of the mask's shape requires a gradient")
        return self._export([_torch.gradient(outputs[0], leaves[0], upstream)])

    def queue(self, state: State, sizes: Sizes, stream: int) -> list[Any]:
        from . import _torch

        with _torch.ordered_on(stream):
            return self.run(state, sizes)

    def capture(self, state: State, sizes: Sizes) -> Callable[[int], list[Any]] | str:
        """What queues a replay on a stream, or why there is none."""
        from . import _torch

        try:
            graph = _torch.Graph(
                lambda: self.call(self.seeded(), sizes),
                lambda: self.prepare(state, sizes),
                self.graph_generators,
            )
        except RuntimeError as error:
            return _first_line(error.__context__ or error)

        def replay(stream: int) -> list[Any]:
            state.enter()
            with _torch.ordered_on(stream):
                graph.replay()
                return self._export(graph.outputs)

        return replay


def leaves_under(outputs: Sequence[Any], mask: int) -> list[Any]:
    """The inputs, of the shape of output `mask`, that the first output has a gradient for."""
    if not is_torch_tensor(outputs[0]):
        return []
    from . import _torch

    return _torch.leaves_shaped_like(outputs[0], outputs[mask].shape)
