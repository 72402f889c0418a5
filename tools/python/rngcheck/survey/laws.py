"""The distributions that NumPy names, and CuPy after it, each with its law."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import from_scipy


class Regime(NamedTuple):
    method: str
    arguments: tuple[float, ...]
    law: Any
    suffix: str = ""

    @property
    def name(self) -> str:
        return (
            self.method
            + self.suffix
            + (":" + ",".join(map(str, self.arguments)) if self.arguments else "")
        )


def _of_our_own() -> Iterator[Regime]:
    yield Regime("random", (), "uniform")
    yield Regime("uniform", (-3, 5), "uniform:-3:5")
    yield Regime("standard_normal", (), "normal")
    yield Regime("normal", (2, 3), "normal:2:3")
    yield Regime("standard_exponential", (), "exponential")
    yield Regime("exponential", (4,), "exponential:0.25")
    yield Regime("binomial", (1, 0.3), "bernoulli:0.3")
    for count, p in ((20, 0.9), (1000, 0.4), (10**9, 0.25)):
        yield Regime("binomial", (count, p), f"binomial:{count}:{p}")
    for p in (0.2, 0.7):
        yield Regime("geometric", (p,), f"geometric:{p}")
    for rate in (0.5, 50):
        yield Regime("poisson", (rate,), f"poisson:{rate}")
    yield Regime("poisson", (10**9,), "poisson:1e9", "-large")
    for shape in (0.3, 20):
        yield Regime("standard_gamma", (shape,), f"gamma:{shape}")
    yield Regime("gamma", (2, 3), "gamma:2:3")
    yield Regime("chisquare", (5,), "gamma:2.5:2")
    for a, b in ((0.5, 2), (0.2, 0.3)):
        yield Regime("beta", (a, b), f"beta:{a}:{b}")
    yield Regime("power", (3,), "beta:3:1")
    yield Regime("lognormal", (1, 0.5), "lognormal:1:0.5")
    yield Regime("gumbel", (), "gumbel")


def regimes() -> Iterator[Regime]:
    yield from _of_our_own()
    yield Regime("standard_cauchy", (), from_scipy("cauchy"))
    yield Regime("standard_t", (3,), from_scipy("t", 3))
    yield Regime("f", (3, 7), from_scipy("f", 3, 7))
    yield Regime("noncentral_chisquare", (3, 2), from_scipy("ncx2", 3, 2))
    yield Regime("noncentral_f", (3, 20, 2), from_scipy("ncf", 3, 20, 2))
    yield Regime("laplace", (1, 2), from_scipy("laplace", 1, 2))
    yield Regime("logistic", (1, 2), from_scipy("logistic", 1, 2))
    yield Regime("pareto", (3,), from_scipy("lomax", 3))
    yield Regime("rayleigh", (2,), from_scipy("rayleigh", scale=2))
    yield Regime("triangular", (0, 1, 4), from_scipy("triang", 0.25, scale=4))
    yield Regime("vonmises", (0, 4), from_scipy("vonmises_line", 4))
    yield Regime("wald", (3, 2), from_scipy("invgauss", 1.5, scale=2))
    yield Regime("weibull", (1.5,), from_scipy("weibull_min", 1.5))
    yield Regime("negative_binomial", (3, 0.2), from_scipy("nbinom", 3, 0.2))
    for good, bad, drawn in ((15, 25, 5), (300, 500, 200)):
        law = from_scipy("hypergeom", good + bad, good, drawn)
        yield Regime("hypergeometric", (good, bad, drawn), law)
    yield Regime("logseries", (0.8,), from_scipy("logser", 0.8))
    yield Regime("zipf", (4,), from_scipy("zipf", 4))
