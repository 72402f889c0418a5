"""Hooks that show which draws feed gradients.

Autograd numbers a thread's nodes as it makes them. Each draw is recorded with the next number, and
each backward pass with the range that its graph spans.
"""

import _thread
import heapq
import importlib
import itertools
from collections.abc import Iterable
from typing import Any

from .log import Log
from .patches import Function, Patches
from .recorder import GRAD_ENABLED, IN_BACKWARD, RECORDER
from .torch_generators import cpu_default, cuda_defaults, is_capturing

torch: Any = importlib.import_module("torch")

_next_node = torch._C._autograd._get_sequence_nr
_graph_task = torch._C._current_graph_task_id
_LEAF = 2**64 - 1
_MOST_PARAMETERS = 1_000_000

# Parameters that have been in one graph are one model. A weak reference would break swap_tensors.
_model_of: dict[int, int] = {}
_models = itertools.count(1)


class _Thread(_thread._local):
    first_new_node = 0
    """Since its last backward pass."""


_local = _Thread()


def _moment() -> tuple[int, int]:
    return _next_node(), torch.is_grad_enabled() * GRAD_ENABLED | (_graph_task() >= 0) * IN_BACKWARD


def _survey(roots: Iterable[Any]) -> tuple[int, int, int]:
    """The graph's first and last node, and its model, or 0 if it has no parameters.

    It goes to the oldest nodes first, and stops if it meets the one that the step began with.
    """
    seen: set[Any] = set()
    waiting: list[tuple[int, int, Any]] = []
    parameters: list[int] = []
    first, last, model = _LEAF, 0, 0

    def meet(nodes: Iterable[Any]) -> None:
        nonlocal model
        for node in nodes:
            if node is None or node in seen:
                continue
            seen.add(node)
            if (number := node._sequence_nr()) != _LEAF:
                heapq.heappush(waiting, (number, len(seen), node))
            elif isinstance(leaf := getattr(node, "variable", None), torch.nn.Parameter):
                parameters.append(id(leaf))
                model = model or _model_of.get(id(leaf), 0)

    meet(roots)
    last = max((number for number, _, _ in waiting), default=0)
    while waiting and not (model and first == _local.first_new_node <= waiting[0][0]):
        number, _, node = heapq.heappop(waiting)
        first = min(first, number)
        meet(each for each, _ in node.next_functions)
    if parameters:
        model = model or next(_models)
        if len(_model_of) > _MOST_PARAMETERS:
            _model_of.clear()
        _model_of.update(dict.fromkeys(parameters, model))
    return min(first, last + 1), last, model


def _write_pass(log: Log, outputs: Iterable[Any], creates_graph: bool) -> None:
    roots = (each.grad_fn if isinstance(each, torch.Tensor) else each.node for each in outputs)
    RECORDER.event(log, "backward", *_survey(roots), int(creates_graph))


def _running_backward(original: Function) -> Function:
    def run(outputs: Any, *args: Any, **kwargs: Any) -> Any:
        if _graph_task() >= 0:  # A reentrant checkpoint's pass is a part of the outer one.
            return original(outputs, *args, **kwargs)
        if is_capturing():
            RECORDER.thread.has_captured_backward = True
        on_gpu = any(getattr(each, "is_cuda", False) for each in outputs)
        defaults = cuda_defaults if on_gpu else cpu_default
        RECORDER.look_at(defaults())
        RECORDER.safely(_write_pass, outputs, bool(args[2:3] and args[2]))
        try:
            return original(outputs, *args, **kwargs)
        finally:
            RECORDER.look_at(defaults(), flags=IN_BACKWARD)
            _local.first_new_node = _next_node()

    return run


def _leaving_grad_mode(original: Function) -> Function:
    """What was drawn just before is then taken to be for an evaluation."""

    def leave(self: Any, *args: Any, **kwargs: Any) -> Any:
        thread = RECORDER.thread
        if thread.awaits_graph >= 0:
            node, thread.awaits_graph = thread.awaits_graph, -1
            if node == _next_node():
                RECORDER.safely(lambda log: log.event("no_grad", 0, str(node)))
        return original(self, *args, **kwargs)

    return leave


def _making_parameter(original: Function) -> Function:
    def make(*args: Any, **kwargs: Any) -> Any:
        parameter = original(*args, **kwargs)
        _model_of.pop(id(parameter), None)
        return parameter

    return make


def _write_load(log: Log, module: Any, missing: Iterable[str]) -> None:
    skipped = set(missing)
    loaded = [each for name, each in module.named_parameters() if name not in skipped]
    model = max((_model_of.get(id(each), 0) for each in loaded), default=0)
    lazy = torch.nn.parameter.is_lazy
    RECORDER.event(
        log, "load", model, sorted({(*each.shape,) for each in loaded if not lazy(each)})
    )


def _loading_weights(original: Function) -> Function:
    def load(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        RECORDER.safely(_write_load, self, result.missing_keys)
        return result

    return load


def install(patches: Patches) -> None:
    patches.set(RECORDER, "autograd", _moment)
    patches.callback(_model_of.clear)
    patches.wrap(torch.autograd, "_engine_run_backward", _running_backward)
    # `no_grad` itself must stay as TorchScript finds it. It calls the first of these.
    patches.wrap(torch.set_grad_enabled, "__init__", _leaving_grad_mode)
    patches.wrap(torch.inference_mode, "__enter__", _leaving_grad_mode)
    patches.wrap(torch.nn.Parameter, "__new__", _making_parameter)
    patches.wrap(torch.nn.Module, "load_state_dict", _loading_weights)
