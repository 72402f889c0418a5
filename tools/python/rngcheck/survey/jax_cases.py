"""The samplers of `jax.random`."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

from .. import Axis, Categorical
from . import Case, from_scipy

jax: Any = importlib.import_module("jax")
jnp = jax.numpy

# Each size is compiled anew.
SIZES = Axis(choices=[5, 1024, 16387, 2**20])


def _laws() -> Iterator[tuple[str, tuple[float, ...], Any]]:
    for name in ("uniform", "normal", "exponential", "gumbel", "bits"):
        yield name, (), name
    yield "truncated_normal", (-2, 2), "truncated-normal"
    yield "bernoulli", (0.3,), "bernoulli:0.3"
    yield "lognormal", (0.5,), "lognormal:0:0.5"
    yield "geometric", (0.2,), "geometric:0.2"
    yield "beta", (0.5, 2), "beta:0.5:2"
    yield from (("gamma", (shape,), f"gamma:{shape}") for shape in (0.3, 20))
    yield from (("poisson", (rate,), f"poisson:{rate}") for rate in (0.5, 50, 1e7))
    for count, p in ((10, 0.3), (1000, 0.4)):
        yield "binomial", (count, p), f"binomial:{count}:{p}"
    for name in ("cauchy", "laplace", "logistic"):
        yield name, (), from_scipy(name)
    yield "t", (3,), from_scipy("t", 3)


def cases(device: str | None) -> Iterator[Case]:
    try:
        target = jax.devices(device)[0]
    except RuntimeError:
        raise ValueError("JAX has no GPU here; give --device cpu") from None

    def case(name: str, draw: Callable[[Any, int], Any], law: Any, sizes: Axis = SIZES) -> Case:
        compiled = jax.jit(draw, static_argnums=1)
        return Case(
            name, lambda key, n: compiled(jax.device_put(key, target), n), expect=law, shapes=sizes
        )

    def sampler(method: str, *arguments: Any, **options: Any) -> Callable[[Any, int], Any]:
        return lambda key, n: getattr(jax.random, method)(key, *arguments, shape=(n,), **options)

    for method, arguments, law in _laws():
        regime = ":" + ",".join(map(str, arguments)) if arguments else ""
        yield case(method + regime, sampler(method, *arguments), law)
    for method in ("uniform", "normal"):
        yield case(f"{method}:bf16", sampler(method, dtype=jnp.bfloat16), method)
    for high in (1000, 3 * 2**29):
        yield case(
            f"randint:{high}", sampler("randint", minval=0, maxval=high), f"randint:0:{high}"
        )
    weights = jnp.arange(1, 41) / 820
    yield case("categorical", sampler("categorical", jnp.log(weights)), Categorical(weights))
    yield case("choice", sampler("choice", 40, p=weights), Categorical(weights))
    distinct = sampler("choice", 40, replace=False, p=weights)
    yield case("choice-distinct", distinct, Categorical(weights, False), Axis(choices=[3, 30]))
    yield case("permutation", jax.random.permutation, "permutation")
