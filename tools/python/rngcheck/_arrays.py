"""Arrays on their way to and from the extension."""

import functools
import sys
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native

_DLPACK_HOST = (1, 0)


def is_torch_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def is_strided(array: object) -> bool:
    """For NumPy, CuPy and others that have their `flags`."""
    return not getattr(getattr(array, "flags", None), "c_contiguous", True)


def exported(array: Any) -> Any:
    """The array as DLPack can carry it: off the autograd tape, computed, and dense on a GPU."""
    if is_torch_tensor(array):
        tensor = array.detach().resolve_neg()
        if tensor.layout != sys.modules["torch"].strided:
            tensor = tensor.to_dense()
        # `__dlpack__` would order the tensor on the default stream, which a capture forbids.
        return sys.modules["torch"].to_dlpack(tensor.contiguous() if tensor.is_cuda else tensor)
    if isinstance(array, np.ndarray | np.generic):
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


class Array:
    """A result in the library's memory, which `np.from_dlpack` and its likes take without a copy.

    `dtype` is a name such as "bf16", and `device` is "cpu" or "cuda:N". `offset_after` is where
    `generate` left the stream, if the profile has an offset.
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
        if self.dtype == "bf16":
            raise TypeError("NumPy has no bf16; take the array with torch.from_dlpack or the like")
        on_host = self if self.device == "cpu" else Array(_native.copy(self._held, to_host=True))
        array = np.from_dlpack(on_host)
        return array.astype(dtype or array.dtype, copy=bool(copy))

    def __repr__(self) -> str:
        return f"rngcheck.Array(shape={self.shape}, dtype={self.dtype!r}, device={self.device!r})"
