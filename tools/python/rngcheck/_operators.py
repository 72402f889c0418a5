"""The library's generators and operators. Each call returns when its result is complete."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, exported
from ._counts import whole

Gpu = str | tuple[int, int]
"""A model such as "a100", or its number of SMs and their threads."""


def param_texts(params: Mapping[str, float | str]) -> dict[str, str]:
    return {
        name: str(int(value) if isinstance(value, bool) else value)
        for name, value in params.items()
    }


def gpu_text(gpu: Gpu | None) -> str:
    if gpu is None:
        return ""
    if isinstance(gpu, str):
        if not gpu:
            raise ValueError("gpu is empty; give one, or leave it out")
        return gpu
    try:
        sms, threads = map(operator.index, gpu)
    except (TypeError, ValueError):
        raise TypeError(f"gpu cannot be {gpu!r}: give a name, or SMs and their threads") from None
    return f"{sms}x{threads}"


@dataclass(frozen=True)
class _Call:
    profile: str
    op: str
    shape: list[int]
    dtype: str
    seed: int
    offset: int
    subsequence: int
    gpu: str
    ordinal: int | None
    params: dict[str, str]


def _ordinal(device: object) -> int | None:
    match = re.fullmatch(r"cpu|(cuda)(?::(\d+))?", str(device).lower().replace("gpu", "cuda"))
    if match is None:
        raise ValueError(f"unknown device {device!r}; give 'cpu', 'cuda' or 'cuda:N'")
    return int(match[2] or 0) if match[1] else None


def _dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str) or type(dtype).__module__ == "torch":
        return str(dtype)
    if dtype is None:  # NumPy would make that f64.
        raise TypeError("dtype cannot be None; give one, or leave it out")
    return str(np.dtype(dtype).name)


def generate(
    profile: str,
    op: str,
    n: int | Sequence[int],
    *,
    dtype: Any = "f32",
    seed: int,
    offset: int = 0,
    subsequence: int = 0,
    gpu: Gpu | None = None,
    device: str = "cpu",
    **params: float | str,
) -> Array:
    """One call of a profile's op, of `n` elements or of that shape.

    `dtype` is a name, or a dtype of NumPy or PyTorch.
    `gpu` is the GPU whose stream is modelled, and `device` is where the result is made. `params`
    are the op's own, such as `low` and `high`. Dropout gets an input of ones.
    """
    shape = [whole(extent) for extent in (n if isinstance(n, Sequence) else [n])]
    position = (seed, whole(offset), subsequence)
    call = _Call(
        profile,
        op,
        shape,
        _dtype_name(dtype),
        *position,
        gpu_text(gpu),
        _ordinal(device),
        param_texts(params),
    )
    return Array(*_native.generate(call))


def _integers(given: Any) -> Any:
    """A list of integers as an array, and anything else as it is."""
    if not isinstance(given, Sequence):
        return exported(given)
    return np.array([operator.index(item) for item in given], dtype=np.int64)


def multiplex(inputs: Iterable[Any], ids: Any) -> Array:
    """Row i of the result is row i of `inputs[ids[i]]`. All are dense, and on one device."""
    return Array(_native.multiplex([exported(each) for each in inputs], _integers(ids)))


def multiplex_grad(grad: Any, ids: Any, count: int) -> list[Array]:
    """The gradients of the `count` inputs of `multiplex`, from that of its result."""
    return [Array(each) for each in _native.multiplex_grad(exported(grad), _integers(ids), count)]


def sequence_erase(
    values: Any, lod: Sequence[Sequence[int]], tokens: Iterable[int]
) -> tuple[Array, list[list[int]]]:
    """Removes `tokens` from ragged sequences; `lod` has their levels of offsets, outermost first.

    Returns the values that are left, on the same device, and their offsets.
    """
    levels = [_integers(list(level)) for level in lod]
    left, offsets = _native.sequence_erase(_integers(values), levels, _integers(list(tokens)))
    return Array(left), [np.asarray(level).tolist() for level in (*levels[:-1], Array(offsets))]
