"""Turns the arguments of `audit`, and what trial calls show, into what the extension reads."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._adapters import Generator
from ._arrays import is_torch_tensor
from ._discovery import (
    Allowance,
    checked_reserve,
    find_draws,
    first_sizes,
    require_not_random,
    takes_sizes,
)
from ._driver import Driver, Layout, leaves_under
from ._promises import UNBOUNDED, Axis, Categorical
from ._states import Bank, CounterState, GeneratorState, Sizes

Expect = str | Categorical | None


@dataclass(frozen=True)
class Promises:
    """The arguments of `audit` that describe the callable."""

    name: str
    reserve: Callable[..., int] | None
    expect: Expect | Sequence[Expect]
    shapes: Axis | Sequence[Axis] | None
    observe: int | Sequence[int] | None
    shared_axes: Sequence[int] | Mapping[int, Sequence[int]]
    mask: int | None
    splits_at: int
    seed_bits: int | None
    reference: Callable[..., Any] | None
    tolerance: tuple[float, float] | None
    random: bool

    def __post_init__(self) -> None:
        if self.seed_bits is not None and not 1 <= self.seed_bits <= 64:
            raise ValueError(f"seed_bits must be from 1 to 64, not {self.seed_bits}")
        if not 0 <= self.splits_at < 2**31:
            raise ValueError(f"splits_at must be from 0 to 2^31 - 1, not {self.splits_at}")
        if self.tolerance is not None:
            if self.reference is None:
                raise ValueError("tolerance is for reference=; give that too")
            if not all(0 <= bound < math.inf for bound in self.tolerance):
                raise ValueError(f"tolerance must be finite and not negative: {self.tolerance}")


def _output_index(index: int, layouts: Sequence[Layout], argument: str) -> int:
    if not -len(layouts) <= index < len(layouts):
        raise ValueError(f"{argument} names output {index}, but there are {len(layouts)}")
    return index % len(layouts)


def _observed(promises: Promises, layouts: Sequence[Layout]) -> dict[int, list[int]]:
    """The shared axes of each output that is observed."""
    wanted = range(len(layouts)) if promises.observe is None else promises.observe
    outputs = [wanted] if isinstance(wanted, int) else wanted
    observed: dict[int, list[int]] = {_output_index(i, layouts, "observe"): [] for i in outputs}
    if not observed:
        raise ValueError("observe is empty; name at least one output")
    shared = promises.shared_axes
    by_output = shared if isinstance(shared, Mapping) else dict.fromkeys(observed, shared)
    for given, axes in by_output.items():
        output = _output_index(given, layouts, "shared_axes")
        rank = len(layouts[output].shape)
        if any(not -rank <= axis < rank for axis in axes):
            raise ValueError(f"shared_axes has {list(axes)}, but output {output} has {rank} axes")
        if output in observed:
            observed[output] = sorted({axis % rank for axis in axes})
    return observed


def _expects(
    given: Expect | Sequence[Expect], layouts: Sequence[Layout], first: int
) -> list[Expect]:
    """One for each output. A single one is for the first that is observed."""
    if isinstance(given, list | tuple):
        if len(given) != len(layouts):
            raise ValueError(f"expect has {len(given)} entries for {len(layouts)} outputs")
        expects = list(given)
    else:
        expects = [given if output == first else None for output in range(len(layouts))]
    for expect in expects:
        if not (expect is None or isinstance(expect, str | Categorical)):
            raise TypeError(f"expect takes a text such as 'uniform' or a Categorical: {expect!r}")
        if isinstance(expect, str) and expect.lower() == "categorical":
            raise ValueError("a categorical output needs weights: expect=Categorical(weights)")
    return expects


def _find_mask(given: int | None, outputs: Sequence[Any], layouts: Sequence[Layout]) -> int | None:
    """The output that is zero just where the input was dropped, if there is a backward pass."""
    mask = 0 if given is None else _output_index(given, layouts, "mask")
    leaves = leaves_under(outputs, mask)
    if given is not None and len(leaves) != 1:
        raise ValueError(
            f"mask={given} needs a first output from PyTorch that depends on one tensor of the "
            f"mask's shape with requires_grad=True; {len(leaves)} were found"
        )
    if len(leaves) != 1:
        return None
    from . import _torch

    return mask if given is not None or _torch.is_dropout_of(outputs[0], leaves[0]) else None


def _bounded(axis: Axis, driver: Driver, sizes: Sizes, on_gpu: bool) -> Axis:
    """Keeps the sweep to sizes whose outputs fit in memory, such as those of an n by n mask."""
    most_elements = 2**21

    def cost(at: Sizes) -> int:
        classes = (each.classes(driver.arguments(at)) for each in driver.categoricals.values())
        return max(layout.size for layout in driver.layouts(at)) * max(classes, default=1)

    if axis.choices or axis.most != UNBOUNDED:
        return axis
    n, elements = sizes[0], cost(sizes)
    most = UNBOUNDED if on_gpu else 2**26
    if elements > n > 0:
        try:
            power = max(math.log2(max(cost([2 * n]), 1) / elements), 1)
        except _native.Unsupported:
            power = 2
        most = int(n * (most_elements / elements) ** (1 / power))
    return dataclasses.replace(axis, most=max(most, n))


def _widened(axis: Axis, driver: Driver, allowance: Allowance) -> Axis:
    """Gives a sampler as many rows as are cheap: each may take a lookup, or a whole pass."""
    most_rows, seconds_for_a_call = 2**22, 0.04
    most = axis.most
    while most < most_rows and not allowance.is_used_up():
        sizes = _native.shape_near([axis], most)
        times = []
        try:
            for _ in range(2):
                start = time.monotonic()
                _native.bytes_of(driver.run(driver.seeded(), sizes)[0])
                times.append(time.monotonic() - start)
        except _native.Unsupported:
            break
        # A pass over all weights for each row is memory too, which a GPU fills in no time.
        on_host = driver.layouts(sizes)[0].device == "cpu"
        if min(times) > seconds_for_a_call / (2 if on_host else 40):
            break
        most *= 2
        axis = dataclasses.replace(axis, most=most)
    return axis


class Declaration:
    """Trial calls move the generators, so they must be preserved around this and the audit."""

    def __init__(
        self,
        function: Callable[..., Any],
        generators: Sequence[Generator],
        promises: Promises,
        budget: float | None,
    ) -> None:
        self.name, self.is_random = promises.name, bool(promises.random)
        self.tolerance, self.splits_at = promises.tolerance, promises.splits_at
        shapes = promises.shapes or Axis()
        self.axes = list(shapes) if isinstance(shapes, Sequence) else [shapes]
        if len(self.axes) > 8 or not all(isinstance(axis, Axis) for axis in self.axes):
            raise TypeError(f"shapes takes an Axis or up to 8 of them, not {promises.shapes!r}")
        self.seed_bits = promises.seed_bits or 64
        self.bank = Bank(generators) if generators else None
        self.driver = self._drive(function, promises)
        self.driver.must_have_n = self.driver.takes_sizes and promises.shapes is None

        sizes = first_sizes(self.driver, self.axes)
        self.allowance = Allowance(budget)
        layouts = self.driver.layouts(sizes)
        outputs = self.driver.call(self.driver.seeded(), sizes)
        self.dtypes = [layout.dtype for layout in layouts]
        self._place(outputs, layouts)
        draws = find_draws(self.driver, sizes, generators, self.allowance)
        if not self.is_random:
            require_not_random(self.driver, sizes)
        self._narrow(draws.moved, layouts[0].device, promises.seed_bits)
        self.observed = _observed(promises, layouts)
        self._expect(_expects(promises.expect, layouts, min(self.observed)))
        # A declared distribution, or a seed of its own, rules out a pattern from its inputs.
        self.hides_inputs = not draws.reseeds and not all(self.expects[i] for i in self.observed)
        self.mask = _find_mask(promises.mask, outputs, layouts)
        self.driver.mask = self.mask or 0

        self._bound_sizes(sizes)
        self.reference = None
        if promises.reference is not None:
            self.reference = self._drive(promises.reference, promises)
            if (found := self.reference.layouts(sizes)) and _forms(found) != _forms(layouts):
                raise ValueError(
                    f"the reference returns {_forms(found)}, but the callable {_forms(layouts)}"
                )

    def _bound_sizes(self, sizes: Sizes) -> None:
        """Sets the axes that are swept, that golden cases come from, and that it takes at all."""
        driver = self.driver
        if not driver.takes_sizes:
            self.axes = [Axis(choices=[driver.layouts(sizes)[0].size])]
        self.declared_axes = self.pinned_axes = self.axes
        if len(self.axes) > 1:
            return
        self.axes = self.pinned_axes = [_bounded(self.axes[0], driver, sizes, self.on_gpu)]
        laws = driver.categoricals.values()
        if laws and self.axes != self.declared_axes:
            if all(law.is_shared(sizes) for law in laws) and self.axes[0].most < 2**12:
                self.axes = [_widened(self.axes[0], driver, self.allowance)]
            self.declared_axes = self.axes

    def _make_state(self, reserve: Callable[[Sizes], int] | None) -> GeneratorState | CounterState:
        if self.bank is not None:
            return GeneratorState(self.bank)
        assert reserve is not None
        return CounterState(reserve, self.seed_bits)

    def _drive(self, function: Callable[..., Any], promises: Promises) -> Driver:
        reserve = None if promises.reserve is None else checked_reserve(promises.reserve)
        sized = takes_sizes(function, len(self.axes), is_stateless=reserve is not None)
        return Driver(
            function, functools.partial(self._make_state, reserve), sized, reserve=reserve
        )

    def _place(self, outputs: Sequence[Any], layouts: Sequence[Layout]) -> None:
        devices = {layout.device for layout in layouts}
        no_gpu = _native.why_no_gpu() if devices != {"cpu"} else None
        self.on_gpu = devices != {"cpu"} and no_gpu is None
        gpus = (each.device for each in layouts if each.device != "cpu")
        self.gpu = int(next(gpus, "cuda:0").removeprefix("cuda:")) if self.on_gpu else 0
        self.off_stream = ""
        if devices == {"cpu"}:
            self.off_stream = "it does not run on a GPU"
        elif no_gpu is not None:
            self.off_stream = f"rngcheck cannot reach its GPU: {no_gpu}"
        elif not all(map(is_torch_tensor, outputs)):
            self.off_stream = "only a PyTorch callable can be given a stream"
        elif devices != {"cuda:0"}:
            self.off_stream = "its outputs are not all on GPU 0; set CUDA_VISIBLE_DEVICES"

    def _narrow(self, moved: Sequence[Generator], device: str, seed_bits: int | None) -> None:
        """From here on only the generators that matter are seeded, saved and restored."""
        self.has_offset, self.seeks_fast, self.neighbour = True, False, None
        if self.bank is None:
            return
        given = self.bank.generators
        used = [each for each in given if each in moved or each.device == device] or given[:1]
        self.bank = Bank(sorted(used, key=lambda each: each in moved))
        self.seed_bits = seed_bits or min(each.seed_bits for each in moved or used)
        self.has_offset = self.bank.has_offset
        self.seeks_fast = self.has_offset and self.bank.main.torch_cuda is not None
        self.driver.graph_generators = [each.torch_cuda for each in used if each.torch_cuda]
        if self.bank.main.uniform is not None:
            self.neighbour = Driver(self.bank.main.uniform, self.driver.make_state)

    def _expect(self, expects: Sequence[Expect]) -> None:
        self.expects = [
            "categorical" if isinstance(each, Categorical) else each or "" for each in expects
        ]
        self.driver.categoricals = {
            output: each for output, each in enumerate(expects) if isinstance(each, Categorical)
        }
        if any(self.observed.get(output) for output in self.driver.categoricals):
            raise ValueError("a categorical output cannot share axes; drop shared_axes")


def _forms(layouts: Sequence[Layout]) -> str:
    return ", ".join(f"{layout.dtype}{layout.shape}" for layout in layouts)
