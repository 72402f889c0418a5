"""Turns the arguments of `audit`, and what trial calls show, into what the extension reads."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from . import _calling, _native, _sizes
from ._arguments import Promises
from ._arrays import is_torch_tensor
from ._discovery import Allowance, find_draws, first_sizes, require_not_random
from ._driver import Driver, Layout, leaves_under
from ._generator import Generator
from ._gradients import jax_floats, on_the_tape
from ._inputs import can_be_placed
from ._laws import Distribution, law_for, text_of
from ._promises import UNBOUNDED, Axis, Categorical
from ._relations import Relations, output_index
from ._states import Bank, CounterState, GeneratorState, RowsState, Sizes, State

Law = str | Categorical | Distribution


def _find_mask(given: int | None, outputs: Sequence[Any], layouts: Sequence[Layout]) -> int | None:
    """The output that is zero just where the input was dropped, if there is a backward pass."""
    mask = 0 if given is None else output_index(given, layouts, "mask")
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


class Declaration:
    """Trial calls move the generators, so they must be preserved around this and the audit.

    `cleanup` gets what must run after the audit.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        generators: Sequence[Generator],
        promises: Promises,
        budget: float | None,
        cleanup: ExitStack,
    ) -> None:
        self.promises = promises
        self.name, self.is_random = promises.name, bool(promises.random)
        self.tolerance = promises.tolerance
        shapes = promises.shapes or Axis()
        self.axes = list(shapes) if isinstance(shapes, Sequence) else [shapes]
        if len(self.axes) > 8 or not all(isinstance(axis, Axis) for axis in self.axes):
            raise TypeError(f"shapes takes an Axis or up to 8 of them, not {promises.shapes!r}")
        is_list = isinstance(promises.expect, list | tuple)
        given: Any = promises.expect if is_list else [promises.expect]
        laws = [law_for(each) for each in given]
        self.seed_bits = promises.seed_bits or 64
        self.bank = Bank(generators) if generators else None
        self.form = _calling.form_of(promises, generators)
        if promises.threads and self.form.before:
            raise ValueError("threads=True is for a generator that calls share, and JAX has none")
        self.inputs = _calling.make_inputs(promises, len(self.axes), generators)
        if self.inputs is not None:
            cleanup.callback(self.inputs.close)
        self.driver = self._drive(function)

        sizes = self.first_sizes = self._first_sizes(laws)
        self.allowance = Allowance(budget)
        layouts = self.driver.layouts(sizes)
        self.dtypes = [layout.dtype for layout in layouts]
        self.ranks = [len(layout.shape) for layout in layouts]
        self.relations = Relations(promises, layouts)
        draws = find_draws(self.driver, sizes, generators, self.allowance)
        if not self.is_random:
            require_not_random(self.driver, sizes)
        self._narrow(draws.moved, layouts[0].device, promises.seed_bits)
        if not is_list:  # A single law is for the first output that is observed.
            laws = [laws[0] if i == self.relations.observed[0] else "" for i in range(len(layouts))]
        self._expect(laws, sizes)
        # A declared distribution, or a seed of its own, rules out a pattern from its inputs.
        is_declared = all(self.expects[i] for i in self.relations.observed)
        self.hides_inputs = not draws.reseeds and not is_declared
        self._inspect(sizes)
        self._bound_sizes(sizes)
        self._take_reference(sizes)

    def _make_state(self, reserve: Callable[[Sizes], int] | None) -> State:
        if self.bank is not None:
            return GeneratorState(self.bank)
        assert reserve is not None
        return (RowsState if self.promises.per_row else CounterState)(reserve, self.seed_bits)

    def _drive(self, function: Callable[..., Any]) -> Driver:
        return _calling.drive(
            function, self.promises, len(self.axes), self.form, self.inputs, self._make_state
        )

    def _first_sizes(self, laws: Sequence[Law]) -> Sizes:
        driver, promises = self.driver, self.promises
        driver.must_have_n = driver.takes_sizes and promises.shapes is None and not self.inputs
        if self.inputs is not None:
            given = first_sizes(self.inputs.at, self.axes)
            values = self.inputs.at(given).values
            _calling.require_fit(driver.function, self.form, len(values))
            if (promises.any_alignment or promises.any_strides) and not any(
                map(can_be_placed, values)
            ):
                raise ValueError(
                    "any_alignment and any_strides need inputs of NumPy, PyTorch or CuPy"
                )
            if promises.per_row and not driver.takes_sizes:
                self.axes = [Axis(choices=[_calling.fixed_rows(driver)])]
        if driver.takes_sizes and len(self.axes) == 1 and not promises.per_row:
            self.axes = [_sizes.within_samples(self.axes[0], driver, laws)]
        sizes = first_sizes(driver.layouts, self.axes)
        if self.inputs is not None and promises.per_row:
            other = [_native.shape_near(self.axes[:1], sizes[0] // 2 + 1)[0], *sizes[1:]]
            driver.inputs_with_rows = _calling.inputs_with_rows(self.inputs, [sizes, other])
        return sizes

    def _inspect(self, sizes: Sizes) -> None:
        """Sees where its outputs are, and whether they have a gradient."""
        driver, layouts = self.driver, self.driver.layouts(sizes)
        outputs = driver.call(driver.seeded(), sizes)
        self._place(outputs, layouts)
        self.mask = _find_mask(self.promises.mask, outputs, layouts)
        driver.mask, driver.mask_is_guessed = self.mask or 0, self.promises.mask is None
        inputs = self.inputs.at(sizes).values if self.inputs else []
        self.has_autograd = bool(
            on_the_tape(outputs) or (jax_floats(outputs) and jax_floats(inputs))
        )
        if self.mask is not None and self.inputs is None:
            self.has_autograd = False  # The mask tells all, and its input may be out of reach.
        self.off_graph = ""
        if driver.per_row:
            self.off_graph = "it is given its seeds in host memory, which a graph cannot follow"
        elif not self.off_stream and not self.allowance.is_used_up():
            from . import _torch

            del outputs  # A graph's next replay would overwrite them.
            if _torch.uses_graphs(lambda: driver.call(driver.seeded(), sizes)):
                self.off_graph = "it replays CUDA graphs of its own, which cannot be captured again"

    def _bound_sizes(self, sizes: Sizes) -> None:
        """Sets the axes that are swept, that golden cases come from, and that it takes at all."""
        driver = self.driver
        if not driver.takes_sizes and not driver.per_row:
            self.axes = [Axis(choices=[driver.layouts(sizes)[0].size])]
        is_declared = self.axes[0].most != UNBOUNDED
        if driver.per_row and (most_rows := _native.row_seeds(self.seed_bits)[1]) < 2**32:
            self.axes[0] = _sizes.capped(self.axes[0], most_rows)
        self.declared_axes = self.pinned_axes = self.axes
        if len(self.axes) > 1:
            return
        self.axes = self.pinned_axes = [
            _sizes.bounded(self.axes[0], driver, sizes, self.on_gpu, is_declared)
        ]
        generators = self.bank.generators if self.bank else ()
        is_slow = driver.returned.list_dtype is not None or any(each.is_slow for each in generators)
        if is_slow and self.promises.shapes is None:
            self.axes = self.pinned_axes = self.declared_axes = [_sizes.capped(self.axes[0], 2**18)]
            return
        laws = driver.categoricals.values()
        if laws and self.axes != self.declared_axes:
            if (
                all(law.is_shared(driver.arguments(sizes)) for law in laws)
                and self.axes[0].most < 2**12
                and not self.inputs
            ):
                self.axes = [_sizes.widened(self.axes[0], driver, self.allowance)]
            self.declared_axes = self.axes

    def _take_reference(self, sizes: Sizes) -> None:
        self.reference = None
        if self.promises.reference is None:
            return
        self.reference = self._drive(self.promises.reference)
        self.reference.inputs_with_rows = self.driver.inputs_with_rows
        found, wanted = (_forms(each.layouts(sizes)) for each in (self.reference, self.driver))
        if found != wanted:
            raise ValueError(f"the reference returns {found}, but the callable {wanted}")

    def _place(self, outputs: Sequence[Any], layouts: Sequence[Layout]) -> None:
        devices = {layout.device for layout in layouts}
        no_gpu = _native.why_no_gpu() if devices != {"cpu"} else None
        self.on_gpu = devices != {"cpu"} and no_gpu is None
        gpus = (each.device for each in layouts if each.device != "cpu")
        self.gpu = int(next(gpus, "cuda:0").removeprefix("cuda:")) if self.on_gpu else 0
        self.is_torch = any(map(is_torch_tensor, outputs))
        self.can_launch_as = self.on_gpu and all(map(is_torch_tensor, outputs))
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
        self.has_offset, self.seeks_fast, self.can_save, self.neighbour = True, False, True, None
        if self.bank is None:
            return
        given = self.bank.generators
        used = [
            each for each in given if each in moved or each.device == device or each.next_key
        ] or given[:1]
        self.bank = Bank(sorted(used, key=lambda each: each in moved))
        self.seed_bits = seed_bits or min(each.seed_bits for each in moved or used)
        self.has_offset = self.bank.has_offset
        self.seeks_fast = self.has_offset and self.bank.main.torch_cuda is not None
        self.can_save = all(each.can_save for each in used)
        self.driver.graph_generators = [each.torch_cuda for each in used if each.torch_cuda]
        if self.bank.main.uniform is not None and not self.form.before:
            self.neighbour = Driver(self.bank.main.uniform, self.driver.make_state)

    def _expect(self, laws: Sequence[Law], sizes: Sizes) -> None:
        driver, layouts = self.driver, self.driver.layouts(sizes)
        if len(laws) != len(layouts):
            raise ValueError(f"expect has {len(laws)} entries for {len(layouts)} outputs")
        self.expects = [text_of(law) for law in laws]
        driver.categoricals = {i: law for i, law in enumerate(laws) if isinstance(law, Categorical)}
        driver.distributions = {
            i: law for i, law in enumerate(laws) if isinstance(law, Distribution)
        }
        for output, law in enumerate(laws):
            if isinstance(law, Categorical):
                driver.probabilities(sizes, output)
            elif isinstance(law, Distribution):
                self._check_distribution(sizes, output)
            elif law.lower() == "rounding":
                self._check_rounding(sizes, layouts[output])

    def _check_distribution(self, sizes: Sizes, output: int) -> None:
        law, dtype = self.driver.distribution(sizes, output), self.dtypes[output]
        if not law.is_discrete and "f" not in dtype:
            raise ValueError(f"the expected {law.name} is for floats, not {dtype}")
        if law.varies and (self.relations.repeating(output) or output in self.relations.related):
            raise ValueError(
                f"the expected {law.name} differs by position, which needs independent elements; "
                "drop it, or shared_axes, equal_axes and related_axes"
            )

    def _check_rounding(self, sizes: Sizes, output: Layout) -> None:
        if self.inputs is None or 0 not in self.inputs.at(sizes).found:
            raise ValueError(
                "expect='rounding' needs inputs=, the first of which is the array to round"
            )
        dtype, shape, _ = _native.describe(self.driver.first_input(sizes), "input 0")
        if "f" not in dtype or Layout(dtype, shape, "").size != output.size:
            raise ValueError(
                f"expect='rounding' needs inputs whose first holds floats in the output's shape "
                f"{tuple(output.shape)}, not {dtype} in {tuple(shape)}"
            )


def _forms(layouts: Sequence[Layout]) -> str:
    return ", ".join(f"{layout.dtype}{layout.shape}" for layout in layouts)
