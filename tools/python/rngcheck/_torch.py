"""What only PyTorch callables can be put through: autograd, a given stream, and a CUDA graph."""

import contextlib
import functools
import importlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

from ._gradients import nodes_under

torch: Any = importlib.import_module("torch")


def leaves_shaped_like(output: Any, shape: Sequence[int]) -> list[Any]:
    """The tensors of that shape which `output` has a gradient for."""
    leaves = (node.variable for node in nodes_under([output]) if hasattr(node, "variable"))
    return [leaf for leaf in leaves if leaf.shape == shape]


def is_dropout_of(output: Any, leaf: Any) -> bool:
    """Whether `output` is zero in places, and elsewhere one multiple of `leaf`."""
    ratios = output.detach().double() / leaf.detach().double().to(output.device)
    kept = ratios[ratios != 0]
    if not 0 < kept.numel() < ratios.numel():
        return False
    return bool(torch.allclose(kept, kept[0], rtol=0.02))


def uses_graphs(call: Callable[[], object]) -> bool:
    """`torch.compile` warms up in the first call of a size, and records in the second."""
    kind = torch.cuda.CUDAGraph
    with mock.patch.object(kind, "replay", autospec=True, side_effect=kind.replay) as replay:
        for _ in range(3):
            call()
    return bool(replay.called)


@contextlib.contextmanager
def buffers_preserved(function: Any) -> Iterator[None]:
    """A module in training keeps statistics of what it is given."""
    buffers = list(function.buffers()) if isinstance(function, torch.nn.Module) else []
    found = [each.clone() for each in buffers]
    try:
        yield
    finally:
        for buffer, value in zip(buffers, found, strict=True):
            if not torch.equal(buffer, value):
                buffer.data.copy_(value)


@functools.cache
def _side_stream() -> Any:
    """One for all audits, since PyTorch's allocator keeps memory for each stream it has seen."""
    return torch.cuda.Stream(0)


@contextlib.contextmanager
def ordered_on(address: int) -> Iterator[None]:
    """Work on the current stream comes after what that stream holds, and before what it gets."""
    given, side = torch.cuda.ExternalStream(address, device=0), _side_stream()
    side.wait_stream(given)
    with torch.cuda.stream(side):
        yield
    given.wait_stream(side)


@contextlib.contextmanager
def _refusing_to_synchronise() -> Iterator[None]:
    """PyTorch then raises before CUDA has to break off the capture."""
    mode = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the mode is a prototype, or a graph is empty.
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode(mode)


def _begin_graph(generators: Sequence[Any], pool: Any = None) -> Any:
    graph = torch.cuda.CUDAGraph()
    # Later versions find the generators by themselves, and deprecate the call.
    if tuple(map(int, torch.__version__.split(".")[:2])) < (2, 14):
        for generator in generators:
            graph.register_generator_state(generator)
    graph.capture_begin(pool=pool)
    return graph


def _end_graph(graph: Any, generators: Sequence[Any], pool: Any) -> None:
    try:
        graph.capture_end()
    except RuntimeError:
        # A broken capture leaves the allocator and the generators believing that it goes on.
        with contextlib.suppress(RuntimeError):
            torch._C._cuda_endAllocateToPool(0, pool)
        _begin_graph(generators).capture_end()
        raise


class Graph:
    """One captured call. `warm_up` makes the same call on a state that does not matter."""

    def __init__(
        self,
        warm_up: Callable[[], list[Any]],
        prepare: Callable[[], Callable[[], list[Any]]],
        generators: Sequence[Any],
    ) -> None:
        pool = torch.cuda.graph_pool_handle()
        with torch.cuda.stream(_side_stream()):
            earlier = warm_up()
            self._call = call = prepare()  # It holds the inputs that a replay reads.
            torch.cuda.synchronize()
            with _refusing_to_synchronise():
                self._graph = _begin_graph(generators, pool)
                try:
                    self.outputs = call()
                finally:
                    _end_graph(self._graph, generators, pool)
        self._own = [
            output.detach()
            for output, before in zip(self.outputs, earlier, strict=False)
            if output.untyped_storage().data_ptr() != before.untyped_storage().data_ptr()
        ]

    def replay(self) -> None:
        # Work that escaped the capture ran once, and what it wrote must not pass for a replay.
        for output in self._own:
            output.untyped_storage().fill_(0xA5)
        self._graph.replay()
