"""Hooks for PyTorch's random ops, and for the replays of CUDA graphs.

Each op gets a kernel at the dispatch key BackendSelect, which every thread passes on the way to a
device. Unlike a dispatch mode, that leaves all other ops and `torch.compile` as they are.
"""

import contextlib
import functools
import importlib
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from . import launch
from .engines import Op
from .log import MOST_REMEMBERED, Log
from .patches import Function, Patches
from .recorder import RECORDER
from .torch_generators import CUDA, engine_of

torch: Any = importlib.import_module("torch")

_KEY = "BackendSelect"
_BELOW = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
_NEVER_DRAW = ("backward", "_fused_sdp_choice", "_for_cpu", "_fill_mem_eff_dropout_mask_")
_sampled: set[object] = set()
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
        and not any(part in schema.name for part in _NEVER_DRAW)
        and (
            "dropout" in schema.name
            or any(each.name in ("generator", "dropout_p") for each in schema.arguments)
        )
        and torch._C._dispatch_has_kernel(name := _name_of(schema))
        and (has_kernel(name, "CPU") or has_kernel(name, "CUDA"))
        and not has_kernel(name, _KEY)
    ]


def _geometry(log: Log, device: Any) -> str:
    return "{}x{}".format(*(log.settings.gpu or launch.real_geometry(device.index)))


def _keep_sample(log: Log, name: str, op: Op, arguments: dict[str, Any]) -> None:
    from . import op_samples

    tensors = [each for each in arguments.values() if isinstance(each, torch.Tensor)]
    key = (
        log.settings.samples,
        name,
        op,
        *((each.shape, each.stride(), each.storage_offset() % 8) for each in tensors),
    )
    if key not in _sampled:
        if len(_sampled) >= MOST_REMEMBERED:
            _sampled.clear()
        _sampled.add(key)
        op_samples.keep(log.settings.samples, name, arguments, log.site()[1])


def _kernel(schema: Any) -> Function:
    full_name, name = _name_of(schema), schema.name.removeprefix("aten::")
    redispatch = getattr(
        getattr(torch.ops.aten, name), schema.overload_name or "default"
    ).redispatch
    names = [each.name for each in schema.arguments]
    defaults = {each.name: each.default_value for each in schema.arguments}
    # Attention's mask goes by the element, whichever thread has it.
    follows_grid = "attention" not in name

    def describe(log: Log, arguments: dict[str, Any], tensor: Any) -> Op:
        scalars = (
            f"{key}={value:.10g}"
            for key, value in (defaults | arguments).items()
            if type(value) in (int, float)
        )
        shape = (tensor.numel(),) if tensor.is_nested else tuple(tensor.shape)
        gpu = _geometry(log, tensor.device) if tensor.is_cuda and follows_grid else ""
        dtype = str(tensor.dtype).removeprefix("torch.")
        op = Op(name, shape, dtype, str(tensor.device), " ".join(scalars), gpu)
        if log.settings.samples and not tensor.is_nested:
            _keep_sample(log, full_name, op, arguments)
        return op

    def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        def call() -> Any:
            return redispatch(keys & _BELOW, *args, **kwargs)

        log = RECORDER.log
        if log is None or RECORDER.thread.is_busy:
            return call()
        arguments = dict(zip(names, args, strict=False), **kwargs)
        tensor = next(each for each in arguments.values() if isinstance(each, torch.Tensor))
        with torch._C.DisableTorchFunction():
            device = tensor.device
            generator = arguments.get("generator") or _default_generator(device, keys)
            if generator is None:
                return call()
            engine = engine_of(generator)
            with _launching(log.settings.gpu if follows_grid else None, device):
                if engine is None:
                    return RECORDER.quietly(call)
                return RECORDER.draw(
                    engine, generator, call, lambda _: describe(log, arguments, tensor)
                )

    return kernel


def _default_generator(device: Any, keys: Any) -> Any:
    if device.type == "meta" or keys.has(torch._C.DispatchKey.Meta):
        return None
    if device.type == "cpu":
        return torch.default_generator
    if device.type == "cuda":
        return torch.cuda.default_generators[device.index]
    RECORDER.unseen(f"draws on {device.type} devices")
    return None


@contextlib.contextmanager
def _launching(gpu: Sequence[int] | None, device: Any) -> Iterator[None]:
    """Only for the op itself, so that the job's sums keep their order and their speed."""
    if not gpu or device.type != "cuda":
        yield
        return
    with _one_launch, RECORDER.quietly(lambda: launch.Launch(device.index, *gpu)):
        yield


def _hook_graphs(patches: Patches) -> None:
    registered: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()

    def registering(original: Function) -> Function:
        def register(self: Any, generator: Any) -> Any:
            registered.setdefault(self, []).append(generator)
            return original(self, generator)

        return register

    def replaying(original: Function) -> Function:
        def replay(self: Any) -> Any:
            generators = [*torch.cuda.default_generators, *registered.get(self, ())]
            RECORDER.look_at([(CUDA, each) for each in generators])
            result = original(self)
            RECORDER.look_at([(CUDA, each) for each in generators], "graph_replay")
            return result

        return replay

    patches.wrap(torch.cuda.CUDAGraph, "register_generator_state", registering)
    patches.wrap(torch.cuda.CUDAGraph, "replay", replaying)


def install(patches: Patches) -> None:
    library = torch.library.Library("aten", "IMPL")
    patches.callback(library._destroy)
    for schema in _random_schemas():
        library.impl(_name_of(schema), patches.entry(_kernel(schema)), _KEY, with_keyset=True)
    _hook_graphs(patches)
