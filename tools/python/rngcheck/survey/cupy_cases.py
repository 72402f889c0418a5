"""CuPy's legacy functions, and the methods of its `Generator`."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

from .. import Categorical
from . import Case
from .laws import regimes

cupy: Any = importlib.import_module("cupy")

WEIGHTS = [0.25, 0.0, 0.5, 0.01, 0.24]


def _sized(method: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[int], Any]:
    return lambda n: method(*arguments, size=n, **options)


def cases(device: str | None) -> Iterator[Case]:
    if device == "cpu":
        raise ValueError("CuPy runs on a GPU alone; leave out --device")
    generator = cupy.random.default_rng()
    for prefix, source, rng in (("legacy", cupy.random, "cupy"), ("XORWOW", generator, generator)):
        for regime in regimes():
            if hasattr(source, regime.method):
                function = _sized(getattr(source, regime.method), *regime.arguments)
                yield Case(f"{prefix}:{regime.name}", function, rng=rng, expect=regime.law)
    yield Case("legacy:randint", _sized(cupy.random.randint, 0, 1000), expect="randint:0:1000")
    yield Case("legacy:permutation", cupy.random.permutation, expect="permutation")
    choice = _sized(cupy.random.choice, len(WEIGHTS), p=WEIGHTS)
    yield Case("legacy:choice", choice, expect=Categorical(WEIGHTS))
    integers = _sized(generator.integers, 0, 1000)
    yield Case("XORWOW:integers", integers, rng=generator, expect="randint:0:1000")
