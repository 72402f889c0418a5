"""What `expect` may be in Python, besides a text: weights, or another library's distribution."""

import importlib
import inspect
import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

from ._promises import Categorical
from ._states import Sizes

Values = npt.NDArray[np.float64]


class HasCdf(Protocol):
    def cdf(self, value: Any, /) -> Any: ...


Expect = str | Categorical | HasCdf | Callable[..., HasCdf] | None

# PyTorch has no distribution function for these.
_IN_SCIPY: dict[str, Callable[[Any, Any], Any]] = {
    "Bernoulli": lambda stats, law: stats.bernoulli(law.probs),
    "Beta": lambda stats, law: stats.beta(law.concentration1, law.concentration0),
    "Binomial": lambda stats, law: stats.binom(law.total_count, law.probs),
    "FisherSnedecor": lambda stats, law: stats.f(law.df1, law.df2),
    "Geometric": lambda stats, law: stats.geom(law.probs, loc=-1),
    "NegativeBinomial": lambda stats, law: stats.nbinom(law.total_count, 1 - law.probs),
    "Poisson": lambda stats, law: stats.poisson(law.rate),
    "StudentT": lambda stats, law: stats.t(law.df, law.loc, law.scale),
}


def _is_from_torch(law: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(law, torch.distributions.Distribution)


def _in_f64(value: Any, twins: dict[int, Any]) -> Any:
    """A copy of a PyTorch distribution that works on the host, in f64, and refuses no value."""
    torch = sys.modules["torch"]
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", torch.float64)
    if isinstance(value, weakref.ref):  # A transform's inverse, which it makes again.
        return None
    if isinstance(value, list):
        return [_in_f64(each, twins) for each in value]
    if not isinstance(value, torch.distributions.Distribution | torch.distributions.Transform):
        return value
    if id(value) in twins:  # A transform and its inverse may hold each other.
        return twins[id(value)]
    twin = twins[id(value)] = object.__new__(type(value))
    twin.__dict__ = {name: _in_f64(each, twins) for name, each in vars(value).items()}
    twin._validate_args = False
    return twin


@dataclass(frozen=True)
class _Function:
    name: str
    is_discrete: bool
    low: Values
    high: Values
    cdf: Callable[[Values], Any]


def _of_scipy(law: Any, name: str = "") -> _Function:
    family = getattr(law, "dist", law)
    name = name or getattr(family, "name", None) or type(law).__name__
    if getattr(law, "numargs", 0) > 0:
        raise TypeError(
            f"expect needs the parameters of {name}: freeze it, as in {name}({law.shapes})"
        )
    if not callable(getattr(law, "support", None)):
        raise TypeError(f"expect takes a univariate distribution, and {name} is none")
    kinds = {kind.__name__ for kind in type(family).__mro__}
    is_discrete = bool(kinds & {"rv_discrete", "DiscreteDistribution"})
    low, high = (np.asarray(end, np.float64) for end in law.support())
    if np.isnan(low).any() or np.isnan(high).any():
        raise ValueError(f"the parameters of the expected {name} are out of range")
    points = np.append(low[np.isfinite(low)], getattr(family, "xk", ()))
    if is_discrete and np.any(points % 1 != 0):
        raise ValueError(f"the expected {name} is discrete, so its values must be whole numbers")
    return _Function(name, is_discrete, low, high, law.cdf)


def _of_torch(given: Any) -> _Function:
    torch, name = sys.modules["torch"], type(given).__name__
    if given.event_shape:
        raise TypeError(
            f"expect takes a univariate distribution, and {name} draws {tuple(given.event_shape)} "
            "at once; leave it out, and declare related_axes="
        )
    law = _in_f64(given, {})
    for kind, make in _IN_SCIPY.items():
        if isinstance(law, getattr(torch.distributions, kind)):
            return _of_scipy(make(importlib.import_module("scipy.stats"), law), name)
    try:
        law.cdf(torch.full(law.batch_shape, 0.5, dtype=torch.float64))
    except NotImplementedError:
        raise TypeError(f"the expected {name} has no cdf; give its like from scipy.stats") from None
    low, high = (
        np.broadcast_to(np.asarray(getattr(law.support, end, beyond), np.float64), law.batch_shape)
        for end, beyond in (("lower_bound", -np.inf), ("upper_bound", np.inf))
    )
    return _Function(
        name, law.support.is_discrete, low, high, lambda x: law.cdf(torch.tensor(x)).numpy()
    )


class Placed:
    """A distribution for each element of an output, as the extension reads it."""

    def __init__(self, function: _Function, shape: Sequence[int]) -> None:
        self._function = function
        self.name, self.is_discrete = function.name, function.is_discrete
        with np.errstate(all="ignore"):
            own = np.broadcast_shapes(function.low.shape, np.shape(function.cdf(np.array(0.5))))
        self.varies = np.prod(own) != 1
        self._shape = tuple(shape) if self.varies else (-1, *own)
        try:
            ends = [np.broadcast_to(end, own) for end in (function.low, function.high)]
            self.lows, self.highs = (
                np.broadcast_to(end, shape if self.varies else own).flatten() for end in ends
            )
        except ValueError:
            raise ValueError(
                f"the expected {self.name} has parameters of shape {own}, which do not broadcast "
                f"to the output's {tuple(shape)}"
            ) from None

    def shares(self, elements: bytes) -> Values:
        """The chance of each f64 value or a lower one."""
        values = np.frombuffer(elements, np.float64)
        with np.errstate(all="ignore"):
            inside = np.clip(values, self.lows, self.highs).reshape(self._shape)
            shares = np.asarray(self._function.cdf(inside), np.float64).reshape(-1)
        shares = np.where(values < self.lows, 0.0, np.where(values >= self.highs, 1.0, shares))
        if np.isnan(shares).any():
            at = values[np.isnan(shares)][0]
            raise ValueError(
                f"the cdf of the expected {self.name} is NaN at {at}; check its parameters"
            )
        return np.clip(shares, 0, 1)


class Distribution:
    """Another library's, or a function of the sizes that returns one."""

    def __init__(self, given: Any) -> None:
        self._given = given
        self._last: tuple[object, Placed] | None = None

    def placed(self, sizes: Sizes, shape: Sequence[int]) -> Placed:
        is_fixed = hasattr(self._given, "cdf")
        key = (tuple(sizes), tuple(shape))
        if self._last is None or (self._last[0] != key and (self._last[1].varies or not is_fixed)):
            law = self._given if is_fixed else self._given(*sizes)
            if not hasattr(law, "cdf"):
                raise TypeError(f"the function in expect must return a distribution, not {law!r}")
            self._last = (
                key,
                Placed(_of_torch(law) if _is_from_torch(law) else _of_scipy(law), shape),
            )
        return self._last[1]


def law_for(expect: Any) -> str | Categorical | Distribution:
    """The empty text for none."""
    if isinstance(expect, str) and expect.lower() in ("categorical", "without-replacement"):
        raise ValueError("a categorical output needs weights: expect=Categorical(weights)")
    if expect is None or isinstance(expect, str | Categorical):
        return expect or ""
    if _is_from_torch(expect) and isinstance(
        expect, sys.modules["torch"].distributions.Categorical
    ):
        return Categorical(expect.probs)
    if hasattr(expect, "cdf") or inspect.isfunction(expect):
        return Distribution(expect)
    raise TypeError(
        "expect takes a text such as 'uniform', a Categorical, or a univariate distribution of "
        f"scipy.stats or torch.distributions: {expect!r}"
    )


def text_of(law: str | Categorical | Distribution) -> str:
    if isinstance(law, Categorical):
        return "categorical" if law.replacement else "without-replacement"
    return law if isinstance(law, str) else "a distribution"
