"""Hooks for making, seeding, saving and restoring PyTorch's generators."""

import ctypes
import importlib
import operator
import struct
from collections.abc import Callable
from types import CodeType
from typing import Any

from .engines import Engine, Position, counted_words, twister_position, twister_words
from .patches import Function, Patches
from .recorder import RECORDER, Generators, placing, seeding

torch: Any = importlib.import_module("torch")

# The seed, the words left, two members that are not needed, and then words 1, 2 and 398 of 624.
_CPU_STATE = struct.Struct(f"=8xi12x8xI4xI4x{8 * (398 - 3)}xI")
_Bytes = ctypes.c_char * _CPU_STATE.size
_get_state = torch.Generator.get_state


def _read_cpu(generator: Any) -> Position:
    # The job's modes must not see this, nor make the state a fake tensor.
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        state = _get_state(generator)
        left, second, third, far = _CPU_STATE.unpack_from(_Bytes.from_address(state.data_ptr()))
    return twister_position(second, third, far, 625 - left)


def cpu_default() -> Generators:
    return [(CPU, torch.default_generator)]


def cuda_defaults() -> Generators:
    """There are none until CUDA has started."""
    return [] if is_capturing() else [(CUDA, each) for each in torch.cuda.default_generators]


def _describe(generator: Any) -> dict[str, Any]:
    device = generator.device
    defaults = (torch.default_generator, *torch.cuda.default_generators)
    is_global = any(each._cdata == generator._cdata for each in defaults)
    name = f"PyTorch's generator on {device}" if is_global else f"a torch.Generator on {device}"
    return {"name": name, "is_global": is_global, "device": str(device)}


def _read_cuda(generator: Any) -> Position:
    return generator.initial_seed(), generator.get_offset()


_key = operator.attrgetter("_cdata")
CPU = Engine("torch-cpu", _read_cpu, twister_words, _key, _describe)
CUDA = Engine("torch-cuda", _read_cuda, counted_words, _key, _describe)


def is_capturing() -> bool:
    return torch.cuda._initialized and torch._C._cuda_isCurrentStreamCapturing()  # type: ignore[no-any-return]


def engine_of(generator: Any) -> Engine | None:
    """A generator that a graph is capturing has no position until the graph is replayed."""
    kind = generator.device.type
    if kind == "cpu":
        return CPU
    return CUDA if kind == "cuda" and not is_capturing() else None


def _constructing(_original: Function) -> Function:
    def construct(self: Any, /, *_args: Any, **_kwargs: Any) -> None:
        if engine := engine_of(self):
            RECORDER.made("default", engine, self)

    return construct


def _copying(is_alias: bool) -> Callable[[Function], Function]:
    def make(original: Function) -> Function:
        saving = placing("save", engine_of)(original)

        def copy(self: Any) -> Any:
            other = saving(self)
            RECORDER.tracked(CUDA, other, is_new=other is not self).is_alias = is_alias
            return other

        return copy

    return make


def _sharing_state(original: Function) -> Function:
    restoring = placing("restore", engine_of)(original)

    def share(self: Any, other: Any) -> Any:
        result = restoring(self, other)
        RECORDER.tracked(CUDA, other).is_alias = True
        return result

    return share


def _reserving(original: Function) -> Function:
    """Code that launches a kernel of its own moves the offset past what that draws."""

    def set_offset(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        generators = [(CUDA, self)] if engine_of(self) is CUDA else []
        RECORDER.look_at(generators)
        result = original(self, *args, **kwargs)
        RECORDER.look_at(generators)
        return result

    return set_offset


def _keeping_the_line(original: Function) -> Function:
    """Until CUDA starts, PyTorch puts off seeding it."""

    def call_later(action: Callable[[], None], **kwargs: Any) -> None:
        here = RECORDER.here()

        def act() -> None:
            with RECORDER.as_if_at(*here):
                action()

        original(act, **kwargs)

    return call_later


def _keep_from_compiler(code: CodeType) -> None:
    """Or `torch.compile` would take the hook, and all that it calls, for the job's code."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))


def install(patches: Patches) -> None:
    patches.for_each_entry(_keep_from_compiler)
    hooks = {
        "__init__": _constructing,
        "manual_seed": seeding(engine_of),
        "seed": placing("entropy", engine_of),
        "get_state": placing("save", engine_of),
        "__reduce__": placing("save", engine_of),
        "set_state": placing("restore", engine_of),
        "__setstate__": placing("restore", engine_of),
        "set_offset": _reserving,
        "clone_state": _copying(is_alias=False),
        "graphsafe_get_state": _copying(is_alias=True),
        "graphsafe_set_state": _sharing_state,
    }
    for name, make in hooks.items():
        patches.wrap(torch.Generator, name, make)
    patches.wrap(torch.cuda.random, "_lazy_call", _keeping_the_line)
    patches.append(RECORDER.globals, cpu_default)
    patches.append(RECORDER.globals, cuda_defaults)
