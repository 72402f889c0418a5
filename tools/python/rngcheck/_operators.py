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


@dataclass(frozen=True)
class _PortableCall:
    dtype: str
    seed: int
    offset: int
    subsequence: int


@dataclass(frozen=True)
class _Shard(_PortableCall):
    n: int
    start: int
    stop: int
    ordinal: int | None


def permutation(
    n: int,
    *,
    seed: int,
    offset: int = 0,
    subsequence: int = 0,
    start: int = 0,
    stop: int | None = None,
    dtype: Any = "i64",
    device: str = "cpu",
) -> Array:
    """Elements `start` to `stop` of `portable`'s permutation of `n`, which may be up to 2**40.

    Only those are computed, so each rank can take its own shard. The offset moves on by 4.
    """
    bounds = (whole(n), whole(start), whole(n if stop is None else stop))
    call = _Shard(_dtype_name(dtype), seed, whole(offset), subsequence, *bounds, _ordinal(device))
    return Array(*_native.permutation(call))


def stochastic_round(
    x: Any, dtype: Any, *, seed: int, offset: int = 0, subsequence: int = 0
) -> Array:
    """The f32 array `x` in "bf16" or "f16", rounded up or down so that its mean is `x`.

    The result is on the device of `x`. Its `offset_after` is the offset for the next call.
    """
    call = _PortableCall(_dtype_name(dtype), seed, whole(offset), subsequence)
    return Array(*_native.stochastic_round(exported(x), call))


def _row_numbers(given: Any, name: str) -> Any:
    """Python's integers as u64, since NumPy would make floats of a list with large ones."""
    if hasattr(given, "dtype"):
        return exported(given)
    items = np.array(given, dtype=object)
    try:
        numbers = [operator.index(item) for item in items.flat]
    except TypeError:
        raise TypeError(f"{name} must be integers, one for each row, not {given!r:.60}") from None
    for number in numbers:
        if not -(2**63) <= number < 2**64:
            raise ValueError(f"{name} must fit 64 bits, but one is {number}")
    return np.array([number % 2**64 for number in numbers], np.uint64).reshape(items.shape)


def categorical(weights: Any, *, seeds: Any, offsets: Any, logits: bool = False) -> Array:
    """An i64 class for each row of `weights`, from that row's weights, seed and offset alone.

    `weights` is f32, f16 or bf16, with the classes along its last axis, and need not sum to 1. With
    `logits` it holds their logarithms. `seeds` and `offsets` have an integer for each row. Rows
    that are to be independent must differ in one of them.
    """
    numbers = (_row_numbers(seeds, "seeds"), _row_numbers(offsets, "offsets"))
    return Array(_native.categorical(exported(weights), *numbers, bool(logits)))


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
