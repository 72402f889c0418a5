"""Hooks that show which draws feed gradients.

Autograd numbers a thread's nodes as it makes them. Each draw is recorded with the next number, and
each backward pass with the range that its graph spans.
"""

import _thread
import ctypes
import heapq
import importlib
import itertools
import os
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any

from .log import Log
from .patches import Function, Patches
from .recorder import GRAD_ENABLED, IN_BACKWARD, RECORDER
from .torch_generators import cpu_default, cuda_defaults, is_capturing

torch: Any = importlib.import_module("torch")

_next_node = torch._C._autograd._get_sequence_nr
_graph_task = torch._C._current_graph_task_id
_LEAF = 2**64 - 1
_MOST_PARAMETERS, _MOST_WATCHED, _MOST_WARM_UPS = 1_000_000, 8, 3
_CREATES_GRAPH, _PROBE, _AFTER_A_TRIAL = 1, 2, 4

# Parameters that have been in one graph are one model. A weak reference would break swap_tensors.
_model_of: dict[int, int] = {}
_models = itertools.count(1)


class _Thread(_thread._local):
    first_new_node = 0
    """Since its last backward pass."""
    passes = 0
    has_optimizer = False
    test: str | None = None
    is_sampling = False
    """A distribution has left grad mode for its `sample`, which is no evaluation."""

    def __init__(self) -> None:
        self.weights: dict[int, tuple[int, int, bytes]] = {}


_local = _Thread()


def _moment() -> tuple[int, int]:
    has_grad = torch.is_grad_enabled() or _local.is_sampling
    return _next_node(), has_grad * GRAD_ENABLED | (_graph_task() >= 0) * IN_BACKWARD


def _survey(roots: Iterable[Any]) -> tuple[int, int, int, list[Any]]:
    """The graph's first and last node, its model (0 if it has no parameters), and some of those.

    It goes to the oldest nodes first, and stops if it meets the one that the step began with.
    """
    seen: set[Any] = set()
    waiting: list[tuple[int, int, Any]] = []
    parameters: list[Any] = []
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
                parameters.append(leaf)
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
        _model_of.update(dict.fromkeys(map(id, parameters), model))
    return min(first, last + 1), last, model, parameters


def _fingerprint(parameter: Any) -> tuple[int, int, bytes]:
    """An update through `.data` leaves the version as it was. Looking at a GPU's would wait."""
    if type(parameter) is not torch.nn.Parameter or parameter.layout != torch.strided:
        return id(parameter), parameter._version, b""
    size = min(parameter.nbytes, 4096) if parameter.is_cpu and parameter.is_contiguous() else 0
    return id(parameter), parameter._version, ctypes.string_at(parameter.data_ptr(), size)


def _follows_a_trial(parameters: list[Any]) -> bool:
    """Whether the last pass's gradients were dropped unused, as in a test or a warm-up."""
    _local.passes += 1
    if _local.has_optimizer and _local.passes > _MOST_WARM_UPS:
        return False
    watched = parameters[:_MOST_WATCHED]
    before, _local.weights = _local.weights, {each[0]: each for each in map(_fingerprint, watched)}
    again = [each for each in watched if id(each) in before]
    return bool(again) and all(
        before[id(each)] == _local.weights[id(each)]
        and (each.grad is None or (each.is_cpu and not each.grad.is_sparse and not each.grad.any()))
        for each in again
    )


def _write_pass(log: Log, outputs: Iterable[Any], creates_graph: bool, inputs: Any) -> None:
    roots = (each.grad_fn if isinstance(each, torch.Tensor) else each.node for each in outputs)
    first, last, model, parameters = _survey(roots)
    is_probe = bool(model and inputs and not creates_graph) and not any(
        isinstance(each, torch.nn.Parameter) or not getattr(each, "is_leaf", False)
        for each in inputs
    )
    flags = creates_graph * _CREATES_GRAPH | is_probe * _PROBE
    earlier_test, _local.test = _local.test, os.environ.get("PYTEST_CURRENT_TEST")
    if (not is_probe and _follows_a_trial(parameters)) or earlier_test != _local.test:
        flags |= _AFTER_A_TRIAL
    RECORDER.event(log, "backward", first, last, model, flags)


def _running_backward(original: Function) -> Function:
    def run(outputs: Any, *args: Any, **kwargs: Any) -> Any:
        if _graph_task() >= 0:  # A reentrant checkpoint's pass is a part of the outer one.
            return original(outputs, *args, **kwargs)
        if is_capturing():
            RECORDER.thread.has_captured_backward = True
        on_gpu = any(getattr(each, "is_cuda", False) for each in outputs)
        defaults = cuda_defaults if on_gpu else cpu_default
        RECORDER.look_at(defaults())
        _, _, creates_graph, inputs, *_ = *args, None, None, None, None
        RECORDER.safely(_write_pass, outputs, bool(creates_graph), inputs)
        try:
            return original(outputs, *args, **kwargs)
        finally:
            RECORDER.look_at(defaults(), flags=IN_BACKWARD)
            _local.first_new_node = _next_node()

    return run


def _begin_evaluation() -> None:
    """What was drawn just before is taken to be for it."""
    thread = RECORDER.thread
    if thread.awaits_graph >= 0:
        node, thread.awaits_graph = thread.awaits_graph, -1
        if node == _next_node():
            RECORDER.safely(lambda log: log.event("no_grad", 0, str(node)))


def _is_for_a_distribution() -> bool:
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") == "torch.autograd.grad_mode":
        frame = frame.f_back
    return bool(frame and frame.f_globals.get("__package__") == "torch.distributions")


def _setting_grad_mode(original: Function) -> Function:
    def construct(self: Any, mode: bool) -> None:
        was_sampling = _local.is_sampling
        if mode or torch.is_grad_enabled():
            _local.is_sampling = not mode and _is_for_a_distribution()
        if not (was_sampling or _local.is_sampling):
            _begin_evaluation()
        original(self, mode)

    return construct


def _entering_inference(original: Function) -> Function:
    def enter(self: Any) -> Any:
        _begin_evaluation()
        return original(self)

    return enter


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
    shapes = sorted({(*each.shape,) for each in loaded if not lazy(each)})
    RECORDER.event(log, "load", model, id(module), shapes)


def _loading_weights(original: Function) -> Function:
    def load(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        RECORDER.safely(_write_load, self, result.missing_keys)
        return result

    return load


def _making_optimizer(original: Function) -> Function:
    def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        _local.has_optimizer = True
        RECORDER.safely(RECORDER.event, "optimizer", type(self).__name__)

    return construct


def install(patches: Patches) -> None:
    patches.set(RECORDER, "autograd", _moment)
    patches.callback(_model_of.clear)
    _local.passes, _local.has_optimizer, _local.weights = 0, False, {}
    patches.wrap(torch.optim.Optimizer, "__init__", _making_optimizer)
    patches.wrap(torch.autograd, "_engine_run_backward", _running_backward)
    # `no_grad` itself must stay as TorchScript finds it. It calls the first of these.
    patches.wrap(torch.set_grad_enabled, "__init__", _setting_grad_mode)
    patches.wrap(torch.inference_mode, "__enter__", _entering_inference)
    patches.wrap(torch.nn.Parameter, "__new__", _making_parameter)
    patches.wrap(torch.nn.Module, "load_state_dict", _loading_weights)
