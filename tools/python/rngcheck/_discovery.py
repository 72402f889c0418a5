"""Finds out, from a few calls, how a callable is called and what it draws from."""

import inspect
import operator
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._adapters import loaded_global_generators
from ._arrays import contents
from ._driver import DISCOVERY_SEED, Driver
from ._generator import Generator
from ._promises import Axis
from ._states import Sizes


class Allowance:
    """The audit's budget. It starts after the first call, which may compile."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._start = time.monotonic()

    def spent(self) -> float:
        return time.monotonic() - self._start

    def is_used_up(self) -> bool:
        # A bad budget is for the extension to refuse.
        return isinstance(self._seconds, int | float) and self.spent() > self._seconds


def accepts(function: Callable[..., Any], count: int) -> bool:
    """Whether it takes that many arguments, as far as can be told."""
    try:
        signature = signature_of(function)
    except (TypeError, ValueError):
        return True
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """A module's call takes anything, and passes it on to `forward`."""
    own = inspect.signature(function)
    passes_on = any(each.kind is each.VAR_POSITIONAL for each in own.parameters.values())
    return inspect.signature(getattr(function, "forward", function)) if passes_on else own


@dataclass(frozen=True)
class Form:
    """The arguments around the sizes or the inputs."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()

    def text(self, *middle: str) -> str:
        return f"({', '.join([*self.before, *middle, *self.after])})"

    def fits(self, function: Callable[..., Any], count: int) -> bool:
        return accepts(function, len(self.before) + count + len(self.after))


def takes_sizes(
    function: Callable[..., Any], axes: int, form: Form, what: str = "the callable"
) -> bool:
    """False for a callable of a fixed shape."""
    # The defaults of `lambda x=x:` are bindings, not sizes; those of NumPy's `size=None` are sizes.
    binds = inspect.isfunction(function) and not function.__code__.co_flags & inspect.CO_VARARGS
    if form.fits(function, axes) and not (binds and axes == 1 and form.fits(function, 0)):
        return True
    if form.fits(function, 0):
        return False
    wanted = form.text("n" if axes == 1 else f"{axes} sizes")
    if not form.after:
        wanted += f" or {form.text()}"
    if not form.after and what == "the callable":
        wanted += "; one that takes a seed and an offset needs reserve=, not rng="
        wanted += ", and one that takes arrays needs inputs="
    raise TypeError(f"{what} takes {signature_of(function)}, but must take {wanted}")


def checked_reserve(
    reserve: Callable[..., int], given: Callable[[Sizes], Sizes]
) -> Callable[[Sizes], int]:
    """`given` picks its arguments from the sizes."""

    def checked(sizes: Sizes) -> int:
        arguments = given(sizes)
        amount = reserve(*arguments)
        if not hasattr(amount, "__index__") or not 0 <= amount < 2**64:
            raise ValueError(
                f"reserve({', '.join(map(str, arguments))}) returned {amount!r}; it must be an "
                "integer from 0 to 2^64 - 1"
            )
        return operator.index(amount)

    return checked


def first_sizes(attempt: Callable[[Sizes], object], axes: Sequence[Axis]) -> Sizes:
    """Modest sizes that the callable takes."""
    for n in (256, 4096, 65536, 16, *_native.sizes_to_try()):
        sizes = _native.shape_near(axes, n)
        try:
            attempt(sizes)
        except _native.Unsupported:
            continue
        return sizes
    raise ValueError("the callable declined every size that was tried; declare shapes=")


def _contents(outputs: Sequence[Any]) -> list[bytes]:
    return [contents(each) for each in outputs]


def _snapshots(generators: Sequence[Generator]) -> list[bytes]:
    return [generator.fingerprint(generator.get_state()) for generator in generators]


def _moved(generators: Sequence[Generator], before: Sequence[bytes]) -> list[Generator]:
    pairs = zip(generators, before, _snapshots(generators), strict=True)
    return [generator for generator, old, new in pairs if old != new]


def require_not_random(driver: Driver, sizes: Sizes) -> None:
    first, *others = (_contents(driver.call(driver.seeded(seed), sizes)) for seed in range(8))
    if any(other != first for other in others):
        raise ValueError("random=False was given, but the callable's output changes with the seed")


@dataclass(frozen=True)
class Draws:
    moved: list[Generator]
    reseeds: bool
    """It leaves them in one state, whichever seed they had."""


def find_draws(
    driver: Driver, sizes: Sizes, given: Sequence[Generator], allowance: Allowance
) -> Draws:
    """Refuses a callable whose numbers come from a generator other than those given.

    Once the budget is used up it stops, since no contract will run either.
    """
    if allowance.is_used_up():
        return Draws([], reseeds=False)
    others = loaded_global_generators()

    def attempt(seed: int) -> tuple[list[bytes], list[Generator], list[Generator], list[bytes]]:
        state = driver.seeded(seed)
        given_before, others_before = _snapshots(given), _snapshots(others)
        outputs = _contents(driver.call(state, sizes))
        moved = _moved(given, given_before)
        return outputs, moved, _moved(others, others_before), _snapshots(moved)

    first, moved, _, after = attempt(DISCOVERY_SEED)
    if allowance.is_used_up():
        return Draws(moved, reseeds=False)
    second, _, others_moved, _ = attempt(DISCOVERY_SEED)
    # A given generator may be a global one under another name; seeding tells them apart.
    driver.seeded()
    before = _snapshots(others)
    state = driver.seeded(DISCOVERY_SEED + 1)
    aliases = _moved(others, before)
    foreign = [generator.name for generator in others_moved if generator not in aliases]
    if not allowance.is_used_up():
        driver.call(state, sizes)
    if first != second and (foreign or (given and not moved)):
        source = " and ".join(foreign) or "some other generator (its output changes by itself)"
        meant = " or ".join(each.name for each in given) or "its seed and offset"
        raise ValueError(
            f"the callable draws from {source}, not {'only ' if moved else ''}from {meant}; "
            "pass the generator that it uses as rng=, or a list of all"
        )
    return Draws(moved, reseeds=bool(moved) and _snapshots(moved) == after)
