"""A callable's gradients by its framework, and its outputs at points nearby."""

import functools
import gc
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._arrays import exported, holding, is_jax_array, is_torch_tensor, reachable
from ._states import Sizes, State

if TYPE_CHECKING:
    from ._driver import Driver

_IMPLICIT = (
    "its gradient is an implicit one, as of a gamma variate, which no finite difference follows"
)


class Gradients(Protocol):
    """As `Autograd` in the contracts. Arrays come as their bytes."""

    names: list[str]

    def point(self, which: int) -> Any: ...
    def outputs(self, state: State, which: int, at: bytes) -> list[Any]: ...
    def gradient(
        self, state: State, which: int, at: bytes, upstream: Sequence[bytes], draws_between: bool
    ) -> Any: ...


def _export(arrays: Sequence[Any]) -> list[Any]:
    return [exported(reachable(each)) for each in arrays]


def on_the_tape(outputs: Sequence[Any]) -> list[Any]:
    return [each for each in outputs if is_torch_tensor(each) and each.requires_grad]


def nodes_under(outputs: Sequence[Any]) -> Iterator[Any]:
    seen, pending = set(), [each.grad_fn for each in outputs]
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            yield node
            pending += [following for following, _ in node.next_functions]


class Tape:
    """Runs PyTorch's backward passes, and leaves each `.grad` as it was.

    A reentrant checkpoint allows no `autograd.grad`, and hides its parameters until it runs. So
    the leaves are looked for among all objects.
    """

    def __init__(self) -> None:
        tensor = sys.modules["torch"].Tensor
        found = (each for each in gc.get_objects() if issubclass(type(each), tensor))
        self._leaves = [weakref.ref(each) for each in found if each.is_leaf and each.requires_grad]

    def leaves(self, more: Sequence[Any]) -> list[Any]:
        alive = (each for each in (leaf() for leaf in self._leaves) if each is not None)
        return list({id(each): each for each in (*more, *alive)}.values())

    def backward(
        self, outputs: Sequence[Any], upstream: Sequence[Any], more: Sequence[Any]
    ) -> dict[int, Any]:
        """The gradients that it gives, by the `id` of their leaf."""
        leaves = self.leaves(more)
        before = [leaf.grad for leaf in leaves]
        try:
            for leaf in leaves:
                leaf.grad = None
            try:
                sys.modules["torch"].autograd.backward(outputs, upstream)
            except RuntimeError as error:
                raise _native.Unsupported(
                    f"its backward pass raised: {str(error).strip().splitlines()[0]}"
                ) from error
            return {id(leaf): leaf.grad for leaf in leaves if leaf.grad is not None}
        finally:
            for leaf, grad in zip(leaves, before, strict=True):
                leaf.grad = grad


class TorchGradients:
    def __init__(self, driver: "Driver", sizes: Sizes) -> None:
        self._driver, self._sizes = driver, sizes
        # The inputs stay the same objects for as long as this lives.
        self._inputs = list(driver.inputs.at(sizes).values) if driver.inputs else []
        first, outputs = (on_the_tape(self._call(driver.seeded())) for _ in range(2))
        nodes = list(nodes_under(outputs))
        if any(word in node.name() for node in nodes for word in ("StandardGamma", "Dirichlet")):
            raise _native.Unsupported(_IMPLICIT)
        lasting = {id(node.variable) for node in nodes_under(first) if hasattr(node, "variable")}
        seen = [node.variable for node in nodes if hasattr(node, "variable")]
        fresh = {id(leaf) for leaf in seen} - lasting
        leaves = driver.tape.leaves([*on_the_tape(self._inputs), *seen])
        reached = (
            driver.tape.backward(outputs, [each.new_ones(each.shape) for each in outputs], leaves)
            if outputs
            else {}
        )
        self._points = [
            leaf
            for leaf in leaves
            if id(leaf) in reached.keys() - fresh and leaf.is_floating_point()
        ]
        if not self._points:
            raise _native.Unsupported(
                "it makes the tensors that its gradient is for; to have them varied, give inputs="
            )
        self.names = [self._name_of(leaf) for leaf in self._points]

    def _call(self, state: State) -> list[Any]:
        return self._driver.call(state, self._sizes, self._inputs if self._driver.inputs else None)

    def _name_of(self, leaf: Any) -> str:
        names = {id(each): f"input {i}" for i, each in enumerate(self._inputs)}
        for name, each in getattr(self._driver.function, "named_parameters", list)():
            names[id(each)] = name
        return names.get(id(leaf), f"a tensor of shape {tuple(leaf.shape)}")

    @contextmanager
    def _moved(self, which: int, at: bytes) -> Iterator[Any]:
        leaf = self._points[which]
        own = leaf.data
        leaf.data = sys.modules["torch"].empty_like(own).copy_(holding(own, at))
        try:
            yield leaf
        finally:
            leaf.data = own

    def point(self, which: int) -> Any:
        return _export([self._points[which]])[0]

    def outputs(self, state: State, which: int, at: bytes) -> list[Any]:
        with self._moved(which, at):
            return _export([each.detach().clone() for each in on_the_tape(self._call(state))])

    def gradient(
        self, state: State, which: int, at: bytes, upstream: Sequence[bytes], draws_between: bool
    ) -> Any:
        with self._moved(which, at) as leaf:
            outputs = on_the_tape(self._call(state))
            if draws_between:
                state.draw_beside()
            given = [holding(*each) for each in zip(outputs, upstream, strict=True)]
            found = self._driver.tape.backward(outputs, given, self._points)
        return _export([found.get(id(leaf), leaf.new_zeros(leaf.shape))])[0]


def jax_floats(values: Sequence[Any]) -> list[int]:
    """Their places."""
    if "jax" not in sys.modules:
        return []
    jnp = sys.modules["jax"].numpy
    return [
        i
        for i, each in enumerate(values)
        if is_jax_array(each) and jnp.issubdtype(each.dtype, jnp.floating)
    ]


class JaxGradients:
    def __init__(self, driver: "Driver", sizes: Sizes) -> None:
        assert driver.inputs is not None
        self._driver, self._sizes = driver, sizes
        self._inputs = driver.inputs.at(sizes).values
        self._places = jax_floats(self._inputs)
        self.names = [f"input {place}" for place in self._places]
        jax = sys.modules["jax"]
        for which, place in enumerate(self._places):
            function = functools.partial(self._call, driver.seeded(), which)
            try:
                program = jax.make_jaxpr(lambda x, function=function: jax.vjp(function, x)[0])(
                    self._inputs[place]
                )
            except (TypeError, ValueError, NotImplementedError) as error:
                raise _native.Unsupported(
                    f"JAX cannot differentiate it: {str(error).splitlines()[0]}"
                ) from error
            if "random_gamma" in str(program):
                raise _native.Unsupported(_IMPLICIT)

    def _call(self, state: State, which: int, point: Any) -> list[Any]:
        inputs = list(self._inputs)
        inputs[self._places[which]] = point
        outputs = self._driver.call(state, self._sizes, inputs)
        return [outputs[place] for place in jax_floats(outputs)]

    def point(self, which: int) -> Any:
        return exported(self._inputs[self._places[which]])

    def outputs(self, state: State, which: int, at: bytes) -> list[Any]:
        return _export(self._call(state, which, holding(self.point(which), at)))

    def gradient(
        self, state: State, which: int, at: bytes, upstream: Sequence[bytes], draws_between: bool
    ) -> Any:
        function = functools.partial(self._call, state, which)
        outputs, pull_back = sys.modules["jax"].vjp(function, holding(self.point(which), at))
        (found,) = pull_back([holding(*each) for each in zip(outputs, upstream, strict=True)])
        return exported(found)
