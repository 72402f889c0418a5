"""NumPy's legacy functions, and the methods of `Generator` on each engine."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import Categorical
from . import Case, from_scipy
from .laws import regimes

WEIGHTS = [0.25, 0.0, 0.5, 0.01, 0.24]


def _sized(method: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[int], Any]:
    return lambda n: method(*arguments, size=n, **options)


def _arrangements(source: Any, prefix: str) -> Iterator[Case]:
    def shuffled(n: int) -> Any:
        order = np.arange(n)
        source.shuffle(order)
        return order

    yield Case(f"{prefix}:permutation", source.permutation, rng=source, expect="permutation")
    yield Case(f"{prefix}:shuffle", shuffled, rng=source, expect="permutation")
    distinct = _sized(source.choice, 1000, replace=False)
    yield Case(f"{prefix}:choice-distinct", distinct, rng=source, expect="sample:1000")
    weights = np.arange(1, 41) / 820
    weighted = _sized(source.choice, len(weights), replace=False, p=weights)
    law = Categorical(weights, replacement=False)
    yield Case(f"{prefix}:choice-distinct-by-weight", weighted, rng=source, expect=law)


def _vectors(source: Any, prefix: str) -> Iterator[Case]:
    """Their elements are related, and all have one law."""
    laws = {
        "dirichlet": (([2] * 4,), "beta:2:6"),
        "multinomial": ((50, [0.25] * 4), "binomial:50:0.25"),
        "multivariate_normal": (([0] * 3, (np.eye(3) + 1) / 2), "normal"),
        "multivariate_hypergeometric": (([20] * 4, 30), from_scipy("hypergeom", 80, 20, 30)),
    }
    for name, (arguments, law) in laws.items():
        if hasattr(source, name):
            function = _sized(getattr(source, name), *arguments)
            yield Case(f"{prefix}:{name}", function, rng=source, expect=law, related_axes=[1])


def _shared(source: Any, prefix: str) -> Iterator[Case]:
    """What both interfaces have."""
    for regime in regimes():
        function = _sized(getattr(source, regime.method), *regime.arguments)
        yield Case(f"{prefix}:{regime.name}", function, rng=source, expect=regime.law)
    choice = _sized(source.choice, len(WEIGHTS), p=WEIGHTS)
    yield Case(f"{prefix}:choice", choice, rng=source, expect=Categorical(WEIGHTS))
    yield Case(
        f"{prefix}:bytes",
        lambda n: np.frombuffer(source.bytes(n), np.uint8),
        rng=source,
        expect="bits",
    )
    yield from _arrangements(source, prefix)
    yield from _vectors(source, prefix)


def _typed(rng: np.random.Generator, prefix: str) -> Iterator[Case]:
    laws = {"random": "uniform", "standard_normal": "normal", "standard_exponential": "exponential"}
    for name, expect in laws.items():
        function = _sized(getattr(rng, name), dtype=np.float32)
        yield Case(f"{prefix}:{name}:f32", function, rng=rng, expect=expect)
    for dtype, high in (("uint8", 100), ("int32", 3 * 2**29), ("int64", 3 * 2**61)):
        function = _sized(rng.integers, high, dtype=dtype)
        yield Case(f"{prefix}:integers:{dtype}", function, rng=rng, expect=f"randint:0:{high}")


def cases(device: str | None) -> Iterator[Case]:
    if device == "cuda":
        raise ValueError("NumPy runs on the CPU alone; leave out --device")
    yield from _shared(np.random, "legacy")
    rng = np.random.default_rng()
    yield from _shared(rng, "PCG64")
    yield Case(
        "PCG64:permuted",
        lambda n: rng.permuted(np.tile(np.arange(5), (n, 1)), axis=1),
        rng=rng,
        expect="permutation",
    )
    for engine in ("PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937"):
        yield from _typed(np.random.Generator(getattr(np.random, engine)()), engine)
