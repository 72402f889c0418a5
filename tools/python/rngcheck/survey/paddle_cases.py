"""Paddle's random operators."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from .. import Categorical
from . import Case

paddle: Any = importlib.import_module("paddle")
F = paddle.nn.functional

WEIGHTS = [0.5, 0.0, 2.0, 1.0, 0.01, 0.0, 4.0, 0.25]


def _floats(name: str, dtype: str) -> Iterator[Case]:
    def full(n: int, value: float) -> Any:
        return paddle.full([n], value, dtype)

    def poisson(rate: float, n: int) -> Any:
        return paddle.poisson(full(n, rate))

    def gamma(shape: float, n: int) -> Any:
        return paddle.standard_gamma(full(n, shape))

    yield Case(f"rand:{name}", lambda n: paddle.rand([n], dtype), expect="uniform")
    yield Case(f"randn:{name}", lambda n: paddle.randn([n], dtype), expect="normal")
    yield Case(f"exponential_:{name}", lambda n: full(n, 0).exponential_(), expect="exponential")
    yield Case(
        f"bernoulli:{name}", lambda n: paddle.bernoulli(full(n, 0.3)), expect="bernoulli:0.3"
    )
    yield Case(f"dropout:{name}", lambda n: F.dropout(full(n, 1), 0.3), expect="dropout:0.3")
    yield Case(f"alpha_dropout:{name}", lambda n: F.alpha_dropout(full(n, 1), 0.3))
    yield Case(f"rrelu:{name}", lambda n: F.rrelu(full(n, -1)))
    yield Case(
        f"dropout2d:{name}",
        lambda n: F.dropout2d(paddle.ones([1, n, 2, 2], dtype), 0.3),
        shared_axes=(2, 3),
    )
    yield from (Case(f"poisson:{name}:rate={r}", partial(poisson, r)) for r in (0.5, 50))
    yield from (Case(f"gamma:{name}:shape={s}", partial(gamma, s)) for s in (0.3, 20))


def cases(device: str | None) -> Iterator[Case]:
    if device is not None:
        paddle.set_device("gpu" if device == "cuda" else "cpu")
    yield from _floats("f32", "float32")
    yield from _floats("f64", "float64")
    yield Case("randint", lambda n: paddle.randint(0, 1000, [n]), expect="randint:0:1000")
    yield Case(
        "binomial", lambda n: paddle.binomial(paddle.full([n], 100.0), paddle.full([n], 0.3))
    )
    yield Case(
        "multinomial",
        lambda n: paddle.multinomial(paddle.to_tensor(WEIGHTS), n, replacement=True),
        expect=Categorical(WEIGHTS),
    )
