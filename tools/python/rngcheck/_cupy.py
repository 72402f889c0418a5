"""CuPy's generators."""

import importlib
import sys
from typing import Any

import numpy as np

from ._generator import Generator, Idioms


def _from_random_state(source: Any, is_global: bool) -> Generator:
    """cuRAND cannot show its state, so a seed gets a whole new generator to be swapped in."""
    cupy = sys.modules["cupy"]
    own = "cupy.random" if is_global else "rng"
    owner = source

    def set_state(state: tuple[Any, dict[str, Any]]) -> None:
        nonlocal owner  # cuRAND's handle is freed with it.
        owner, source.__dict__ = state

    def seed(value: int) -> None:
        fresh = cupy.random.RandomState(value, source.method)
        set_state((fresh, fresh.__dict__))

    return Generator(
        "CuPy's global generator" if is_global else "the given RandomState",
        seed,
        lambda: (owner, source.__dict__),
        set_state,
        source.random_sample,
        device=f"cuda:{cupy.cuda.Device().id}",
        idioms=Idioms(f"{own}.seed({{}})", uniform=f"{own}.random_sample({{}})"),
        can_save=False,
        fingerprint=lambda state: str(state[1]["_rk_seed"]).encode(),
    )


class _OneToOne(np.random.SeedSequence):
    """CuPy keeps 32 bits of a hashed seed, and two of our many seeds would come to share them."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        word: Any = self.entropy
        for _ in range(3):
            word = (word ^ word >> 16) * 0x45D9F3B % 2**32
        return np.full(n_words, word, dtype)


def _from_generator(source: Any) -> Generator:
    cupy = sys.modules["cupy"]
    engine = source.bit_generator
    kind = type(engine)

    def set_state(state: Any) -> None:
        engine._state[...] = state

    return Generator(
        f"the given {kind.__name__} generator",
        lambda seed: set_state(kind(_OneToOne(seed % 2**32), size=engine._state_size())._state),
        engine._state.copy,
        set_state,
        source.random,
        seed_bits=32,
        device=f"cuda:{cupy.cuda.Device().id}",
        idioms=Idioms(
            f"rng.bit_generator._state[...] = cupy.random.{kind.__name__}({{}})._state",
            uniform="rng.random({})",
            save="rng.bit_generator._state.copy()",
            restore="rng.bit_generator._state[...] = {}",
        ),
    )


def defaults() -> list[Generator]:
    return [_from_random_state(importlib.import_module("cupy").random.get_random_state(), True)]


def is_generator(rng: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(rng, cupy.random.RandomState | cupy.random.Generator)


def adapted(rng: Any) -> Generator:
    is_legacy = isinstance(rng, sys.modules["cupy"].random.RandomState)
    return _from_random_state(rng, is_global=False) if is_legacy else _from_generator(rng)
