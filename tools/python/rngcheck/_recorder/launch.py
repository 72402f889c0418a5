"""Tells PyTorch of another GPU, so that it launches as it would there.

Only PyTorch's own copy of the device's properties changes, and no setting of the device.
"""

import contextlib
import ctypes
import functools
import importlib
from pathlib import Path
from typing import Any

torch: Any = importlib.import_module("torch")

_FIELDS = ("multi_processor_count", "max_threads_per_multi_processor")
_WORDS = 200
"""No version of `cudaDeviceProp` that PyTorch runs on is shorter."""
_BLOCK, _PER_THREAD = 256, 4


def _refusal(why: str) -> RuntimeError:
    return RuntimeError(
        f"gpu= cannot make PyTorch {torch.__version__} launch as on another GPU: {why}"
    )


@functools.cache
def _fields(device: int) -> list[ctypes.c_int]:
    """Their places differ between versions of CUDA, so each is found by its effect."""
    try:
        library = ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / "libtorch_cuda.so"))
        current_properties = library._ZN2at4cuda26getCurrentDevicePropertiesEv
    except (OSError, AttributeError) as error:
        raise _refusal(str(error)) from None
    current_properties.restype = ctypes.c_void_p
    with torch.cuda.device(device):
        start = current_properties()
    words = [ctypes.c_int.from_address(start + 4 * i) for i in range(_WORDS)]

    def shows_as(word: ctypes.c_int, name: str) -> bool:
        real = getattr(torch.cuda.get_device_properties(device), name)
        if word.value != real:
            return False
        word.value += 1
        try:
            return bool(getattr(torch.cuda.get_device_properties(device), name) != real)
        finally:
            word.value = real

    found = [word for name in _FIELDS for word in words if shows_as(word, name)]
    if len(found) != len(_FIELDS):
        raise _refusal("its device properties are not where they were expected")
    return found


@functools.cache
def real_geometry(device: int) -> list[int]:
    return [getattr(torch.cuda.get_device_properties(device), name) for name in _FIELDS]


@functools.cache
def _has_grid_of(device: int, blocks: int) -> bool:
    """`rand` takes one more round of words as soon as its largest grid is full."""
    generator = torch.Generator(f"cuda:{device}")
    full = blocks * _BLOCK * _PER_THREAD
    for size in (full, full + 1):
        torch.rand(size, generator=generator, device=generator.device, dtype=torch.float32)
    return bool(generator.get_offset() == 3 * _PER_THREAD)


class Launch(contextlib.ExitStack):
    """Holds until it is closed."""

    def __init__(self, device: int, sms: int, threads: int) -> None:
        super().__init__()
        if threads < _BLOCK:
            raise ValueError(f"gpu= needs {_BLOCK} or more threads for each SM, not {threads}")
        with contextlib.ExitStack() as undo:
            for field, value in zip(_fields(device), (sms, threads), strict=True):
                undo.callback(setattr, field, "value", field.value)
                field.value = value
            # A graph that is being captured can have no other generator.
            if not torch.cuda.is_current_stream_capturing() and not _has_grid_of(
                device, sms * (threads // _BLOCK)
            ):
                raise _refusal("its kernels did not follow the changed properties")
            self.enter_context(undo.pop_all())
