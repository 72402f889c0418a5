"""NumPy's legacy functions, and the methods of `Generator` on each engine."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import Categorical
from . import Case

WEIGHTS = [0.25, 0.0, 0.5, 0.01, 0.24]


def _sized(method: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[int], Any]:
    return lambda n: method(*arguments, size=n, **options)


def _shared(source: Any, prefix: str) -> Iterator[Case]:
    """What both interfaces have."""

    def case(name: str, *arguments: float, expect: str | None = None) -> Case:
        regime = ":" + ",".join(map(str, arguments)) if arguments else ""
        function = _sized(getattr(source, name), *arguments)
        return Case(f"{prefix}:{name}{regime}", function, rng=source, expect=expect)

    yield case("random", expect="uniform")
    yield case("uniform", -3, 5, expect="uniform:-3:5")
    yield case("standard_normal", expect="normal")
    yield case("standard_exponential", expect="exponential")
    yield case("binomial", 1, 0.3, expect="bernoulli:0.3")
    yield case("binomial", 1000, 0.4)
    yield case("geometric", 0.2)
    yield case("beta", 0.5, 2)
    yield case("standard_cauchy")
    yield from (case("poisson", rate) for rate in (0.5, 50))
    yield from (case("standard_gamma", shape) for shape in (0.3, 20))
    choice = _sized(source.choice, len(WEIGHTS), p=WEIGHTS)
    yield Case(f"{prefix}:choice", choice, rng=source, expect=Categorical(WEIGHTS))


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
    yield from _shared(np.random.default_rng(), "PCG64")
    for engine in ("PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937"):
        yield from _typed(np.random.Generator(getattr(np.random, engine)()), engine)
