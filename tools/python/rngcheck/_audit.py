"""`audit`: a callable against the contracts."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._adapters import generators_for
from ._declaration import Declaration, Expect, Promises
from ._operators import Gpu, param_texts
from ._promises import Axis
from ._report import Report
from ._snippets import Snippet
from ._states import preserved

Path = str | os.PathLike[str]

# Two audits at once would reseed each other's generator.
_ONE_AT_A_TIME = threading.RLock()


@dataclass
class Plan:
    """The arguments of `audit` that say what to run and how to judge it."""

    contracts: list[str] | None
    require: list[str]
    known: dict[str, str]
    known_file: str | None
    quick: bool
    thorough: bool
    budget: float | None
    seed: int
    store: str | None
    update: bool
    force: bool
    off_stream: str = ""

    def __post_init__(self) -> None:
        if self.contracts == []:
            raise ValueError("contracts is empty; name some, or leave it out for all")
        if self.quick and self.thorough:
            raise ValueError("give quick or thorough, but not both")
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise ValueError(f"budget must be a finite number of seconds above 0: {self.budget}")
        if self.update and self.store is None:
            raise ValueError("update=True needs a store=")
        if self.force and not self.update:
            raise ValueError("force=True is for update=True")

    def conditions(self) -> list[str]:
        effort = "quick" if self.quick else "thorough" if self.thorough else "standard"
        return [
            f"{effort} effort",
            *["on a time budget"] * (self.budget is not None),
            *[f"seed {self.seed}"] * (self.seed != 0),
        ]


def _names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _known(given: Mapping[str, str] | Iterable[str] | Path) -> tuple[dict[str, str], str | None]:
    if isinstance(given, str | os.PathLike):
        return {}, os.fspath(given)
    if isinstance(given, Mapping):
        return dict(given), None
    return dict.fromkeys(given, "listed in known="), None


def _name_of(function: object, given: str | None, needs_one: bool) -> str:
    own = str(getattr(function, "__name__", "<unnamed>"))
    if given == "":
        raise ValueError("name is empty; give one, or leave it out")
    if given is None and needs_one and own.startswith("<"):
        raise ValueError("the store keeps cases by name, and this callable has none; give name=")
    return given or own.strip("<>")


def _check(promises: Promises, rng: object) -> None:
    if (rng is None) == (promises.reserve is None):
        raise TypeError(
            "give either rng= for fn(n) or fn(), or reserve= for fn(n, seed, offset), but not both"
        )
    if promises.seed_bits is not None and not 1 <= promises.seed_bits <= 64:
        raise ValueError(f"seed_bits must be from 1 to 64, not {promises.seed_bits}")
    if not 0 <= promises.splits_at < 2**31:
        raise ValueError(f"splits_at must be from 0 to 2^31 - 1, not {promises.splits_at}")
    if promises.like is None and (promises.params or promises.gpu is not None):
        raise ValueError("params and gpu are for the profile of like=; give that too")
    if promises.tolerance is not None:
        if promises.reference is None:
            raise ValueError("tolerance is for reference=; give that too")
        if not all(0 <= bound < math.inf for bound in promises.tolerance):
            raise ValueError(f"tolerance must be finite and not negative: {promises.tolerance}")


def audit(
    fn: Callable[..., Any],
    *,
    rng: object = None,
    reserve: Callable[..., int] | None = None,
    expect: Expect | Sequence[Expect] = None,
    shapes: Axis | Sequence[Axis] | None = None,
    observe: int | Sequence[int] | None = None,
    shared_axes: Sequence[int] | Mapping[int, Sequence[int]] = (),
    mask: int | None = None,
    splits_at: int = 0,
    seed_bits: int | None = None,
    reference: Callable[..., Any] | None = None,
    tolerance: tuple[float, float] | None = None,
    like: str | None = None,
    params: Mapping[str, float | str] | None = None,
    gpu: Gpu | None = None,
    name: str | None = None,
    contracts: str | Iterable[str] | None = None,
    require: str | Iterable[str] = (),
    known: Mapping[str, str] | Iterable[str] | Path = (),
    quick: bool = False,
    thorough: bool = False,
    budget: float | None = None,
    seed: int = 0,
    store: Path | None = None,
    update: bool = False,
    force: bool = False,
) -> Report:
    """Runs the contracts on `fn`, in this process, and leaves the generator as it was found.

    `fn` returns an array or a tuple of them. It is `fn(n)` or `fn()` and draws from `rng`, or it
    is `fn(n, seed, offset)` and comes with `reserve`.

    Args:
        rng: "torch", "numpy" or "paddle", a generator object of theirs, or an `Adapter`.
        reserve: how far a call of `n` elements advances the offset.
        expect: a law such as "uniform" or "dropout:0.1", a `Categorical`, or one for each output.
        shapes: the sizes that `fn` takes; it gets one argument for each `Axis`.
        observe: the outputs that the statistical contracts look at; by default all.
        shared_axes: axes along which those repeat on purpose, or such axes by output.
        mask: the output that is zero just where the input was dropped, for `backward`.
        splits_at: two calls equal one long call if the first has a multiple of this many elements.
        seed_bits: how many low bits of a seed count; by default as many as `rng` uses.
        reference: a callable of the same form that must give the same bits.
        tolerance: an absolute bound and a number of ulps, whose sum the reference may be off by.
        like: a profile's op whose bits it must give, such as "torch-cuda:uniform".
        params: that op's parameters, if `expect` does not give them.
        gpu: the GPU that the profile models; by default this machine's.
        name: its name in the report, the golden store and a file of known failures.
        contracts: run only these.
        require: a skip of one of these is a failure.
        known: contracts that are known to fail, perhaps mapped to why; or a file that lists them.
        quick: small sizes only.
        thorough: more and larger sizes.
        budget: cut the plan short, or repeat it on more data, to take about this many seconds.
        seed: choose other trials.
        store: the folder of a golden store to hold it to.
        update: first add the cases that the store lacks.
        force: let that update change and remove cases too.
    """
    started = time.perf_counter()
    promises = Promises(
        name=_name_of(fn, name, needs_one=store is not None),
        reserve=reserve,
        expect=expect,
        shapes=shapes,
        observe=observe,
        shared_axes=shared_axes,
        mask=mask,
        splits_at=splits_at,
        seed_bits=seed_bits,
        reference=reference,
        tolerance=tolerance,
        like=like,
        params=param_texts(params or {}),
        gpu=gpu,
    )
    _check(promises, rng)
    plan = Plan(
        None if contracts is None else _names(contracts),
        _names(require),
        *_known(known),
        quick=quick,
        thorough=thorough,
        budget=budget,
        seed=seed,
        store=None if store is None else os.fspath(store),
        update=update,
        force=force,
    )
    generators = [] if rng is None else generators_for(rng)
    with _ONE_AT_A_TIME, preserved(generators):
        declared = Declaration(fn, generators, promises)
        plan.off_stream = declared.off_stream
        packed, changes = _native.audit(declared, plan, lambda *at: Snippet(declared, *at).text())
    conditions = plan.conditions() + ([_native.gpu_name(0)] if declared.on_gpu else [])
    seconds = time.perf_counter() - started
    return Report(f"audit {declared.name}", ", ".join(conditions), tuple(packed), seconds, changes)
