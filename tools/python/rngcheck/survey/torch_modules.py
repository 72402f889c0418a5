"""What PyTorch builds on its operators: initialisers, distributions and compiled code."""

import importlib
import importlib.util
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .. import Axis
from . import Case

torch: Any = importlib.import_module("torch")
F = torch.nn.functional


def _initialisers(device: str) -> Iterator[Case]:
    def filled(name: str, shape: tuple[int, int]) -> Any:
        return getattr(torch.nn.init, name)(torch.empty(shape, device=device))

    fan_out, fan_in = shape = 64, 128
    for family, variance in (("xavier", 2 / (fan_in + fan_out)), ("kaiming", 2 / fan_in)):
        bound = math.sqrt(3 * variance)
        laws = {"uniform": f"{-bound}:{bound}", "normal": f"0:{math.sqrt(variance)}"}
        for law, parameters in laws.items():
            name = f"{family}_{law}_"
            yield Case(f"init:{name}", partial(filled, name, shape), expect=f"{law}:{parameters}")
    yield Case("init:orthogonal_", partial(filled, "orthogonal_", shape), related_axes=[0, 1])


_DISTRIBUTIONS: dict[str, tuple[float, ...]] = {
    "Cauchy": (1, 2),
    "Chi2": (3,),
    "ContinuousBernoulli": (0.2,),
    "Gumbel": (1, 2),
    "HalfCauchy": (2,),
    "HalfNormal": (2,),
    "InverseGamma": (3, 2),
    "Kumaraswamy": (2, 3),
    "Laplace": (1, 2),
    "LogNormal": (1, 0.5),
    "Pareto": (1, 3),
    "Weibull": (2, 1.5),
}
_WITH_SCIPY: dict[str, tuple[float, ...]] = {
    "Beta": (0.5, 2),
    "FisherSnedecor": (3, 7),
    "Geometric": (0.2,),
    "NegativeBinomial": (3, 0.8),
    "StudentT": (3,),
}


def _distributions(device: str) -> Iterator[Case]:
    def sample(law: Any, n: int) -> Any:
        return law.sample((n,))

    def of(name: str, *parameters: Any) -> Any:
        tensors = (torch.tensor(each, dtype=torch.float32, device=device) for each in parameters)
        return getattr(torch.distributions, name)(*tensors)

    has_scipy = importlib.util.find_spec("scipy") is not None
    for name, parameters in (_DISTRIBUTIONS | _WITH_SCIPY).items():
        law = of(name, *parameters)
        expect = law if has_scipy or name in _DISTRIBUTIONS else None
        yield Case(f"distributions:{name}", partial(sample, law), expect=expect)
    law = of("Categorical", [0.5, 0, 0.3, 0.2])
    yield Case("distributions:Categorical", partial(sample, law), expect=law)
    simplex = partial(sample, of("Dirichlet", [2] * 4))
    yield Case("distributions:Dirichlet", simplex, expect="beta:2:6", related_axes=[1])
    yield Case(
        "gumbel_softmax",
        F.gumbel_softmax,
        inputs=lambda n: (torch.linspace(-1, 1, 8, device=device).repeat(n, 1).requires_grad_(),),
        related_axes=[1],
    )


def _compiled(device: str) -> Iterator[Case]:
    # Each is a function of its own, since only so many versions of one are kept.
    operators: dict[str, tuple[Callable[[Any], Any], str]] = {
        "rand": (lambda x: torch.rand_like(x), "uniform"),
        "randn": (lambda x: torch.randn_like(x), "normal"),
        "randint": (lambda x: torch.randint_like(x, 1000), "randint:0:1000"),
        "bernoulli": (lambda x: torch.bernoulli(x / 4), "bernoulli:0.25"),
        "exponential": (lambda x: torch.empty_like(x).exponential_(), "exponential"),
        "dropout": (lambda x: F.dropout(x, 0.3), "dropout:0.3"),
    }
    for name, (operator, law) in operators.items():
        for label, dtype in (("f32", torch.float32), ("bf16", torch.bfloat16)):
            if label == "f32" or name in ("rand", "dropout"):
                yield Case(
                    f"compiled:{name}:{label}",
                    torch.compile(operator, dynamic=True),
                    inputs=lambda n, dtype=dtype: (torch.ones(n, dtype=dtype, device=device),),
                    expect=law,
                    shapes=Axis(least=2),
                )


def cases(device: str) -> Iterator[Case]:
    yield from _compiled(device)
    yield from _initialisers(device)
    yield from _distributions(device)
