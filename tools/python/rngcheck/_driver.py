"""Calls the user's function for the extension, which knows it only through this class."""

import functools
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._arrays import exported, holding, is_torch_tensor, reachable
from ._gradients import Gradients, JaxGradients, Tape, TorchGradients, on_the_tape
from ._inputs import Inputs, Placement, placed, rows_of
from ._laws import Distribution, Placed
from ._promises import Categorical
from ._returned import Returned
from ._states import Position, Sizes, State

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
    inputs: Inputs | None = None
    per_row: bool = False
    inputs_with_rows: Sequence[int] = ()
    mask: int = 0
    mask_is_guessed: bool = False
    categoricals: Mapping[int, Categorical] = field(default_factory=dict)
    distributions: dict[int, Distribution] = field(default_factory=dict)
    graph_generators: Sequence[Any] = ()
    returned: Returned = field(default_factory=Returned)
    _layouts: dict[tuple[int, ...], list[Layout]] = field(default_factory=dict)

    def arguments(self, sizes: Sizes) -> Sizes:
        return sizes if self.takes_sizes else ()

    def prepare(
        self, state: State, sizes: Sizes, inputs: Sequence[Any] | None = None
    ) -> Callable[[], list[Any]]:
        """The next call, which touches the generator no more itself: a capture forbids that.

        `inputs` stand in for its own.
        """
        own = self.inputs.at(sizes) if self.inputs else None
        position = state.begin_call(sizes)

        def call() -> list[Any]:
            if own is None:
                return self._invoke(
                    sizes, self.arguments(sizes)[self.per_row :], position, state.last_call
                )
            own.undo_changes()
            outputs = self._invoke(
                sizes, own.values if inputs is None else inputs, position, state.last_call
            )
            if own.is_watched:
                own.find_change()
            return outputs

        return call

    def call(self, state: State, sizes: Sizes, inputs: Sequence[Any] | None = None) -> list[Any]:
        if self.inputs is not None:
            return self.prepare(state, sizes, inputs)()
        middle = self.arguments(sizes)[self.per_row :]
        return self._invoke(sizes, middle, state.begin_call(sizes), state.last_call)

    def _invoke(
        self, sizes: Sizes, middle: Sequence[Any], position: Position, where: Callable[[], str]
    ) -> list[Any]:
        try:
            returned = self.function(*position[0], *middle, *position[1])
        except Exception as error:
            if _is_out_of_memory(error):
                raise _native.Unsupported("there is too little memory for that size") from error
            if isinstance(error, _native.Unsupported) and not str(error):
                error.args = ("the callable does not support that size",)
            sized = f"n={', '.join(map(str, sizes))}, " if self.takes_sizes else ""
            note = f"rngcheck called it with {sized}{where()}"
            error.__dict__.setdefault("__notes__", []).append(note)
            raise
        return self.returned.arrays(returned, self.must_have_n)

    def seeded(self, seed: int = DISCOVERY_SEED) -> State:
        state = self.make_state()
        state.seed(seed)
        return state

    def layouts(self, sizes: Sizes) -> list[Layout]:
        key = tuple(sizes)
        if key not in self._layouts:
            found = layouts_of(self.call(self.seeded(), sizes))
            first = found[0]
            if self.per_row and first.shape[:1] != [sizes[0]]:
                raise ValueError(
                    f"per_row=True needs a row for each seed, but the callable returned shape "
                    f"{tuple(first.shape)} for {sizes[0]} seeds"
                )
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
            return self.reserve(sizes)
        state = self.seeded(seed)
        state.seek(offset)
        self.call(state, sizes)
        return (state.offset() - offset) % 2**64

    def _export(self, outputs: Sequence[Any]) -> list[Any]:
        return [exported(reachable(each)) for each in outputs]

    def run(
        self,
        state: State,
        sizes: Sizes,
        placement: tuple[int, int, int, bool] | None = None,
        first_input: bytes | None = None,
    ) -> list[Any]:
        inputs = None
        if self.inputs and (placement or first_input is not None):
            own = self.inputs.at(sizes)
            own.undo_changes()
            inputs = own.values if first_input is None else own.with_first(first_input)
            if placement:
                inputs = [placed(each, Placement(*placement)) for each in inputs]
        return self._export(self.call(state, sizes, inputs))

    def run_rows(self, sizes: Sizes, rows: Sequence[tuple[int, int, int]]) -> list[Any]:
        indices, seeds, offsets = zip(*rows, strict=True)
        middle = list(sizes[1:])
        if self.inputs:
            own = self.inputs.at(sizes)
            own.undo_changes()
            middle = [
                rows_of(each, indices) if i in self.inputs_with_rows else each
                for i, each in enumerate(own.values)
            ]
        position = (), (np.array(seeds, np.uint64), np.array(offsets, np.uint64))
        where = f"rows {indices[:4]}, with seeds {seeds[:4]} and offsets {offsets[:4]}"
        return self._export(self._invoke([len(rows), *sizes[1:]], middle, position, lambda: where))

    def first_input(self, sizes: Sizes) -> Any:
        assert self.inputs is not None
        own = self.inputs.at(sizes)
        own.undo_changes()
        return self._export(own.values[:1])[0]

    def changed_input(self, state: State, sizes: Sizes) -> tuple[str, Any, Any] | None:
        """Its name, what it was and what it is."""
        assert self.inputs is not None
        self.call(state, sizes)
        if (change := self.inputs.at(sizes).find_change()) is None:
            return None
        before, after = self._export(change[1:])
        return f"input {change[0]}", before, after

    def soil(self, sizes: Sizes, byte: int) -> None:
        """Leaves the byte in the memory that NumPy and PyTorch keep for outputs like the next."""
        for layout in self.layouts(sizes):
            size = layout.size * int(layout.dtype.lstrip("bfiu").partition("e")[0]) // 8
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
        law, arguments = self.categoricals[output], self.arguments(sizes)
        if not law.replacement and shape and shape[-1] > (most := law.most_picks(arguments)):
            raise ValueError(
                f"the output has {shape[-1]} picks without replacement, but some row of the "
                f"categorical weights has only {most} that are not zero"
            )
        return law.indexed_rows(arguments, shape)

    def distribution(self, sizes: Sizes, output: int) -> Placed:
        shape = self.layouts(sizes)[output].shape
        return self.distributions[output].placed(self.arguments(sizes), shape)

    def gradients(self, sizes: Sizes) -> Gradients:
        is_torch = on_the_tape(self.call(self.seeded(), sizes))
        return (
            TorchGradients(self, sizes)
            if is_torch or not self.inputs
            else JaxGradients(self, sizes)
        )

    # The rest is asked only of callables that return PyTorch tensors.

    @functools.cached_property
    def tape(self) -> Tape:
        return Tape()

    def backward(self, state: State, sizes: Sizes, upstream: bytes) -> list[Any]:
        outputs = self.call(state, sizes)
        leaves = leaves_under(outputs, self.mask)
        if len(leaves) != 1:
            raise _native.Unsupported("no one input of the mask's shape requires a gradient")
        if self.mask_is_guessed and not leaves[0].all():
            raise _native.Unsupported("its input has zeros, which hide the mask")
        state.draw_beside()
        found = self.tape.backward(outputs[:1], [holding(outputs[0], upstream)], leaves)
        return self._export([found.get(id(leaves[0]), 0 * leaves[0]).to(outputs[0].dtype)])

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
