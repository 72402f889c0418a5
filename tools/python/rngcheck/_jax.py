"""JAX has no generator: each call gets a key of its own, as in a training loop."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._generator import Generator, Idioms


@functools.cache
def _key_maker() -> Callable[[Any], Any]:
    jax = importlib.import_module("jax")

    def key_of(words: Any) -> Any:
        # `key` alone would drop a seed's high word, unless 64-bit types are on.
        return jax.random.fold_in(jax.random.fold_in(jax.random.key(words[0]), words[1]), words[2])

    maker: Callable[[Any], Any] = jax.jit(key_of)
    return maker


def keys() -> Generator:
    make_key = _key_maker()
    position = (0, 0)

    def set_state(state: tuple[int, int]) -> None:
        nonlocal position
        position = state

    def next_key() -> Any:
        seed, calls = position
        set_state((seed, calls + 1))
        return make_key(np.array([seed % 2**32, seed >> 32, calls], np.uint32))

    return Generator(
        "its key",
        lambda seed: set_state((seed, 0)),
        lambda: position,
        set_state,
        idioms=Idioms(
            "high, low = divmod({}, 2**32); keys = (jax.random.fold_in(jax.random.fold_in("
            "jax.random.key(numpy.uint32(low)), high), call) for call in range(2**32))",
        ),
        next_key=next_key,
    )
