"""Arrays on their way to and from the extension."""

import functools
import sys
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native

_DLPACK_HOST = (1, 0)
_NARROW_FLOATS = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}


@functools.cache
def _is_rare_float(dtype: object) -> bool:
    """Of 8 bits or fewer, in a format that has no dtype of ours. f32 holds each of its values."""
    name = str(dtype).removeprefix("torch.") if getattr(dtype, "itemsize", 0) == 1 else ""
    return name.startswith(("float8_", "float6_", "float4_")) and name not in _NARROW_FLOATS


def is_jax_array(array: object) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(array, jax.Array)


def is_torch_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def is_strided(array: object) -> bool:
    """For NumPy, CuPy and others that have their `flags`."""
    return not getattr(getattr(array, "flags", None), "c_contiguous", True)


def exported(array: Any) -> Any:
    """The array as DLPack can carry it: off the autograd tape, computed, and dense on a GPU."""
    if _is_rare_float(getattr(array, "dtype", None)):
        array = array.float() if is_torch_tensor(array) else array.astype(np.float32)
    if is_torch_tensor(array):
        torch = sys.modules["torch"]
        tensor = (array.detach() if array.requires_grad else array).resolve_neg()
        if tensor.layout is not torch.strided:
            tensor = tensor.to_dense()
        # `__dlpack__` would order the tensor on the default stream, which a capture forbids.
        return torch.to_dlpack(tensor.contiguous() if tensor.is_cuda else tensor)
    if isinstance(array, np.ndarray | np.generic):
        if array.dtype.kind in "Vf" and array.itemsize <= 2 and array.dtype.name in _NARROW_FLOATS:
            bits = np.asarray(array).view(f"u{array.itemsize}")
            return _native.retyped(bits, _NARROW_FLOATS[array.dtype.name])
        return np.require(array, array.dtype.newbyteorder("="), "A")
    if hasattr(array, "block_until_ready"):
        return array.block_until_ready()
    if is_strided(array):
        return array.copy(order="C")
    if hasattr(array, "detach") and hasattr(array, "contiguous"):
        return array.detach().contiguous()
    return array


@functools.cache
def _has_gpu() -> bool:
    return _native.why_no_gpu() is None


def reachable(array: Any) -> Any:
    """The array, copied to the host if it is on a GPU that this build of ours cannot use."""
    return array.cpu() if getattr(array, "is_cuda", False) and not _has_gpu() else array


def contents(array: Any) -> bytes:
    return _native.bytes_of(exported(reachable(array)))


def holding(template: Any, elements: bytes) -> Any:
    """A new array with the framework, dtype, shape and device of `template`."""
    if is_torch_tensor(template):
        torch = sys.modules["torch"]
        flat = torch.tensor(np.frombuffer(elements, np.uint8), device=template.device)
        return (
            flat.view(template.dtype).view(template.shape)
            if elements
            else torch.empty_like(template)
        )
    if hasattr(template, "place"):
        paddle = sys.modules["paddle"]
        flat = paddle.to_tensor(np.frombuffer(elements, np.uint8), place=template.place)
        return flat.view(template.dtype).reshape(template.shape)
    on_host = np.frombuffer(elements, template.dtype.newbyteorder("=")).reshape(template.shape)
    if is_jax_array(template):
        return sys.modules["jax"].device_put(on_host, template.sharding)
    if hasattr(template, "__cuda_array_interface__"):
        return sys.modules["cupy"].asarray(on_host)
    return on_host.copy()


class Array:
    """A result in the library's memory, which `np.from_dlpack` and its likes take without a copy.

    `dtype` is a name such as "bf16", and `device` is "cpu" or "cuda:N". `offset_after` is where
    the call left its stream, if that has one offset.
    """

    def __init__(self, held: Any, offset_after: int | None = None) -> None:
        self._held = held
        self.dtype, shape, self.device = _native.describe(held, "the array")
        self.shape = tuple(shape)
        self.offset_after = offset_after

    def __dlpack__(self, **options: Any) -> Any:
        # It is complete, so the consumer's stream has nothing to wait for.
        options.pop("stream", None)
        copy, target = options.pop("copy", None), options.pop("dl_device", None)
        moves = target is not None and tuple(target) != self.__dlpack_device__()
        if moves and (tuple(target) != _DLPACK_HOST or copy is False):
            raise BufferError(f"an array on {self.device} can only be copied there or to the CPU")
        held = _native.copy(self._held, to_host=moves) if copy or moves else self._held
        return held.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, ordinal = self._held.__dlpack_device__()
        return int(kind), int(ordinal)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if self.dtype in _NARROW_FLOATS.values():
            raise TypeError(
                f"NumPy has no {self.dtype}; take the array with torch.from_dlpack or the like"
            )
        on_host = self if self.device == "cpu" else Array(_native.copy(self._held, to_host=True))
        array = np.from_dlpack(on_host)
        return array.astype(dtype or array.dtype, copy=bool(copy))

    def __repr__(self) -> str:
        return f"rngcheck.Array(shape={self.shape}, dtype={self.dtype!r}, device={self.device!r})"
