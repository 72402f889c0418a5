"""Works out, from its signature and the promises, how a callable is to be called."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from ._arguments import Promises
from ._discovery import Form, accepts, checked_reserve, signature_of, takes_sizes
from ._driver import Driver
from ._generator import Generator
from ._inputs import Inputs
from ._states import Sizes, State


def form_of(promises: Promises, generators: Sequence[Generator]) -> Form:
    if promises.reserve is not None:
        return Form(after=("seeds", "offsets") if promises.per_row else ("seed", "offset"))
    return Form(before=["key" for each in generators if each.next_key])


def make_inputs(promises: Promises, axes: int, generators: Sequence[Generator]) -> Inputs | None:
    given = promises.inputs
    if given is None:
        return None
    sized = callable(given) and takes_sizes(given, axes, Form(), "the function in inputs")
    if promises.shapes is not None and not sized:
        raise ValueError(
            "shapes contradicts inputs of one fixed size; give a function of the sizes"
        )
    return Inputs(given, sized, generators)


def _reserve_for(promises: Promises, axes: int, sized: bool) -> Callable[[Sizes], int] | None:
    reserve = promises.reserve
    if reserve is None:
        return None
    if not callable(reserve):
        raise TypeError(f"reserve takes a function, such as lambda: {reserve!r}")
    # A row's share cannot depend on the number of rows.
    first = 1 if promises.per_row else 0
    if (sized or not accepts(reserve, 0)) and accepts(reserve, axes - first):
        return checked_reserve(reserve, lambda sizes: sizes[first:])
    if accepts(reserve, 0):
        return checked_reserve(reserve, lambda sizes: ())
    wanted = "no number of rows: it is for one row" if promises.per_row else "the sizes"
    raise TypeError(f"reserve takes {signature_of(reserve)}, but must take {wanted}")


def drive(
    function: Callable[..., Any],
    promises: Promises,
    axes: int,
    form: Form,
    inputs: Inputs | None,
    make_state: Callable[[Callable[[Sizes], int] | None], State],
) -> Driver:
    if not callable(function):
        raise TypeError(f"the thing to audit must be callable, not a {type(function).__name__}")
    if inputs is not None:
        sized = inputs.takes_sizes
    elif promises.per_row:
        sized = True
        if not form.fits(function, axes - 1):
            wanted = form.text(*["size"] * (axes - 1))
            raise TypeError(f"the callable takes {signature_of(function)}, but must take {wanted}")
    else:
        sized = takes_sizes(function, axes, form)
    reserve = _reserve_for(promises, axes, sized)
    return Driver(
        function,
        lambda: make_state(reserve),
        sized,
        reserve=reserve,
        inputs=inputs,
        per_row=promises.per_row,
    )


def require_fit(function: Callable[..., Any], form: Form, count: int) -> None:
    if not form.fits(function, count):
        raise TypeError(
            f"the callable takes {signature_of(function)}, but with {count} in inputs it must "
            f"take {form.text(*(f'input{i}' for i in range(count)))}"
        )


def _lengths(inputs: Inputs, sizes: Sizes) -> dict[int, int]:
    own = inputs.at(sizes)
    return {i: own.values[i].shape[0] for i in own.found if own.values[i].ndim > 0}


def fixed_rows(driver: Driver) -> int:
    """How many rows inputs of one fixed size have."""
    assert driver.inputs is not None
    values, lengths = driver.inputs.at(()).values, _lengths(driver.inputs, ())
    tables = [rows for i, rows in lengths.items() if values[i].ndim > 1]
    if tables:
        return tables[0]
    # A vector may have an entry for each row, or be the same for all. Then any batch will do.
    rows = next(iter(lengths.values()), 0)
    with contextlib.suppress(Exception):
        if rows > 2 and driver.call(driver.seeded(), [rows - 1])[0].shape[0] == rows - 1:
            rows = 0
    if rows <= 2:
        raise ValueError(
            "with per_row=True it is unclear which inputs have rows; give inputs= as a function "
            "of the number of rows"
        )
    return rows


def inputs_with_rows(inputs: Inputs, batches: Sequence[Sizes]) -> list[int]:
    """Those whose first axis is as long as each of the batches."""
    lengths = [(_lengths(inputs, sizes), sizes[0]) for sizes in batches]
    return [i for i in lengths[0][0] if all(found.get(i) == rows for found, rows in lengths)]
