"""`audit`: a callable, or a kernel's file, against the contracts."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _request
from ._arguments import Axes, NonFinite
from ._laws import Expect
from ._operators import Gpu
from ._promises import Axis
from ._report import Report

Path = str | os.PathLike[str]


def audit(
    fn: Callable[..., Any] | Path,
    *,
    rng: object = None,
    reserve: Callable[..., int] | None = None,
    expect: Expect | Sequence[Expect] = None,
    shapes: Axis | Sequence[Axis] | None = None,
    observe: int | Sequence[int] | None = None,
    shared_axes: Axes = (),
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
    require_gpu: bool = False,
    shard: str | None = None,
    subjects: str | Iterable[str] = (),
    compiler_flags: str | Iterable[Path] = (),
    timeout: float | None = None,
    jobs: int | None = None,
    random: bool = True,
    device: str | None = None,
    inputs: Sequence[Any] | Callable[..., Any] | None = None,
    related_axes: Axes = (),
    equal_axes: Axes = (),
    non_finite: NonFinite = (),
    offset_bits: int | None = None,
    per_row: bool = False,
    threads: bool = False,
    any_alignment: bool = False,
    any_strides: bool = False,
    same_on_every_gpu: bool = False,
) -> Report:
    """Runs the contracts on `fn`, in this process, and leaves the generator as it was found.

    `fn` returns an array or a tuple of them. It is `fn(n)` or `fn()` and draws from `rng`, or it
    is `fn(n, seed, offset)` and comes with `reserve`. With `inputs`, those stand in place of `n`.

    Or `fn` is the path of a kernel's file, which is audited in workers as by `rngcheck audit`.

    Args:
        rng: "torch", "numpy", "paddle", "random" or "cupy", a generator object of theirs, an
            `Adapter`, or a list of these. With "jax", `fn` takes a key first.
        reserve: how far a call of `n` elements advances the offset.
        expect: a law such as "uniform" or "dropout:0.1", a `Categorical`, or a distribution
            of scipy.stats or torch.distributions; or one for each output.
        shapes: the sizes that `fn` takes; it gets one argument for each `Axis`.
        observe: the outputs that the statistical contracts look at; by default all.
        shared_axes: axes along which those repeat on purpose, or such axes by output.
        mask: the output that is zero just where the input was dropped, for `backward`.
        splits_at: two calls equal one long call if the first has a multiple of this many elements.
        seed_bits: how many low bits of a seed count; by default as many as `rng` uses.
        reference: a callable of the same form that must give the same bits.
        tolerance: an absolute bound and a number of ulps, whose sum the reference may be off by.
        like: a profile's op whose bits it must give, such as "torch-cuda:uniform".
            PyTorch is modelled as installed, unless a version is named: "torch-cuda-2.11:uniform".
        params: that op's parameters, if `expect` does not give them.
        gpu: the GPU that the profile models; by default this machine's. Without `like`, PyTorch
            launches as on that GPU.
        name: its name in the report, the golden store and a file of known failures.
        contracts: run only these.
        require: a skip of one of these is a failure.
        known: contracts that are known to fail, perhaps mapped to why; or a file that lists them.
        quick: small sizes only.
        thorough: more and larger sizes.
        budget: cut the plan short, or repeat it on more data, to take this many seconds.
        seed: choose other trials.
        store: the folder of a golden store to hold it to.
        update: first add the cases that the store lacks.
        force: let that update change and remove cases too.
        require_gpu: a skip for want of a GPU is a failure.
        shard: run only part "I/N" of the contracts.
        subjects: globs that choose among the subjects of a file.
        compiler_flags: for a source file; one string is split as by a shell.
        timeout: for a file, the seconds after which a call has hung; by default 20.
        jobs: the cores to use; by default all for a callable, and one for a file. A callable is
            only ever called on this thread, unless `threads` says otherwise.
        random: False declares a callable whose output is a function of its inputs alone.
        device: for a file, where its tensors are; by default "cuda" if nvcc builds it, else "cpu".
        inputs: a tuple of arrays, or a function of the sizes that returns one.
        related_axes: axes along which elements are related by construction, as in a softmax.
        equal_axes: axes along which the output must be the same, as replicas are.
        non_finite: which of "inf", "-inf" and "nan" the output may hold.
        offset_bits: offsets stay below 2 to this power.
        per_row: `fn` ends in arrays of seeds and offsets, with an entry for each row.
        threads: several threads may call it at once on one generator.
        any_alignment: its output does not depend on where its inputs start in memory.
        any_strides: nor on their strides.
        same_on_every_gpu: nor on the GPU's number of SMs and threads.
    """
    return audit_with(locals(), spelling={})


def audit_with(arguments: Mapping[str, Any], spelling: Mapping[str, str], test: str = "") -> Report:
    """`audit(**arguments)`, for a front end that spells some options in its own way.

    `test` is the pytest test that asks, as `/FOLDER/FILE::NAME`.
    """
    signature = inspect.signature(audit)
    defaults = {name: each.default for name, each in signature.parameters.items()}
    return _request.run(signature.bind(**arguments).arguments, defaults, spelling, test)
