"""Hooks for PyTorch's random ops.

Each op gets a kernel at the dispatch key BackendSelect, which every thread passes on the way to a
device. Unlike a dispatch mode, that leaves all other ops and `torch.compile` as they are.
"""

import contextlib
import functools
import importlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from . import launch
from .engines import Op
from .log import MOST_REMEMBERED, Log
from .patches import Function, Patches
from .recorder import RECORDER
from .torch_generators import CPU, CUDA, is_capturing

torch: Any = importlib.import_module("torch")

_KEY = "BackendSelect"
_BELOW = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
_NEVER_DRAW = ("backward", "_fused_sdp_choice", "_for_cpu", "_fill_mem_eff_dropout_mask_")
# Attention calls these, and a second hook would cost as much as the first.
_INNER = "_attention_forward"
_sampled: set[object] = set()
_routes: dict[int, tuple[Any, str]] = {}
_one_launch = threading.RLock()


def _name_of(schema: Any) -> str:
    return ".".join(filter(None, [schema.name, schema.overload_name]))


@functools.cache
def _random_schemas() -> list[Any]:
    """Of the ops with a kernel of their own. All others call these."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return [
        schema
        for schema in torch._C._jit_get_all_schemas()
        if schema.name.startswith("aten::")
        and not any(part in schema.name for part in (*_NEVER_DRAW, _INNER))
        and (
            "dropout" in schema.name
            or any(each.name in ("generator", "dropout_p") for each in schema.arguments)
        )
        and torch._C._dispatch_has_kernel(name := _name_of(schema))
        and (has_kernel(name, "CPU") or has_kernel(name, "CUDA"))
        and not has_kernel(name, _KEY)
    ]


@functools.lru_cache(maxsize=MOST_REMEMBERED)
def _op(name: str, shape: Any, dtype: Any, device: Any, scalars: Any, gpu: Any) -> Op:
    parameters = " ".join(
        f"{key}={value:.10g}" for key, value in scalars if type(value) in (int, float)
    )
    geometry = ""
    if device.type == "cuda" and _follows_grid(name):
        geometry = "{}x{}".format(*(gpu or launch.real_geometry(device.index)))
    return Op(
        name, tuple(shape), str(dtype).removeprefix("torch."), str(device), parameters, geometry
    )


def _follows_grid(name: str) -> bool:
    """Attention's mask goes by the element, whichever thread has it."""
    return "attention" not in name


def _keep_sample(log: Log, name: str, op: Op, arguments: dict[str, Any]) -> None:
    from . import op_samples

    tensors = [each for each in arguments.values() if isinstance(each, torch.Tensor)]
    layouts = ((each.shape, each.stride(), each.storage_offset() % 8) for each in tensors)
    key = log.settings.samples, name, op, *layouts
    if key not in _sampled:
        if len(_sampled) >= MOST_REMEMBERED:
            _sampled.clear()
        _sampled.add(key)
        op_samples.keep(log.settings.samples, name, arguments, log.site()[1])


@contextlib.contextmanager
def _launching(device: int, gpu: Sequence[int]) -> Iterator[None]:
    """Only for the op itself, so that the job's sums keep their order and their speed."""
    with _one_launch, RECORDER.quietly(lambda: launch.Launch(device, *gpu)):
        yield


def _route(keys: Any) -> tuple[Any, str]:
    """The keys to go on with, and the kind of device that they lead to."""
    below = keys & _BELOW
    name = below.remove(torch._C.DispatchKey.PythonDispatcher).highestPriorityTypeId().name
    kind = next((each for each in ("CUDA", "CPU", "Meta") if name.endswith(each)), name)
    return _routes.setdefault(keys.raw_repr(), (below, kind))


def _kernel(schema: Any) -> Function:
    name = schema.name.removeprefix("aten::")
    overload = getattr(getattr(torch.ops.aten, name), schema.overload_name or "default")
    redispatch = overload._handle.redispatch_boxed
    names = [each.name for each in schema.arguments]
    types = {each.name: str(each.type) for each in schema.arguments}
    first_tensor = next(key for key in names if types[key] == "Tensor")
    numbers = {
        each.name: each.default_value
        for each in schema.arguments
        if types[each.name] in ("int", "float", "number", "Optional[int]")
    }

    def describe(_args: object, arguments: dict[str, Any], _result: object) -> Op:
        tensor, log = arguments[first_tensor], RECORDER.log
        assert log is not None
        is_nested = tensor.is_nested
        shape = (tensor.numel(),) if is_nested else tensor.shape
        scalars = tuple(zip(numbers, map(arguments.get, numbers, numbers.values()), strict=True))
        op = _op(name, shape, tensor.dtype, tensor.device, scalars, log.settings.gpu)
        if log.settings.samples and not is_nested:
            _keep_sample(log, _name_of(schema), op, arguments)
        return op

    def draw_on_gpu(generator: Any, below: Any, arguments: dict[str, Any]) -> Any:
        if is_capturing():  # The graph's replays will draw.
            return RECORDER.quietly(lambda: redispatch(below, **arguments))
        return RECORDER.draw(CUDA, generator, redispatch, (below,), arguments, describe)

    def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        below, kind = _routes.get(keys.raw_repr()) or _route(keys)
        log = RECORDER.log
        if log is None or RECORDER.thread.is_busy or kind not in ("CUDA", "CPU"):
            if kind not in ("CUDA", "CPU", "Meta"):
                RECORDER.unseen(f"draws on {kind} devices")
            return redispatch(below, *args, **kwargs)
        kwargs.update(zip(names, args, strict=False))
        generator = kwargs.get("generator")
        if generator is not None and generator.device.type != kind.lower():
            return redispatch(below, **kwargs)  # It raises.
        with torch._C.DisableTorchFunction():
            if kind == "CPU":
                generator = generator or torch.default_generator
                return RECORDER.draw(CPU, generator, redispatch, (below,), kwargs, describe)
            device = kwargs[first_tensor].get_device()
            generator = generator or torch.cuda.default_generators[device]
            if log.settings.gpu and _follows_grid(name):
                with _launching(device, log.settings.gpu):
                    return draw_on_gpu(generator, below, kwargs)
            return draw_on_gpu(generator, below, kwargs)

    return kernel


def install(patches: Patches) -> None:
    library = torch.library.Library("aten", "IMPL")
    patches.callback(library._destroy)
    for schema in _random_schemas():
        library.impl(_name_of(schema), patches.entry(_kernel(schema)), _KEY, with_keyset=True)
