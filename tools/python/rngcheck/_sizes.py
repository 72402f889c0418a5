"""Narrows the sizes that are swept to those that fit in memory, in time, and in the law."""

import dataclasses
import math
import time
from collections.abc import Sequence

from . import _native
from ._discovery import Allowance
from ._driver import Driver
from ._laws import Distribution
from ._promises import UNBOUNDED, Axis, Categorical
from ._states import Sizes


def capped(axis: Axis, most: int) -> Axis:
    """Unless its user has chosen."""
    if axis.choices or axis.least > most or axis.multiple > most:
        return axis
    return dataclasses.replace(axis, most=min(axis.most, most))


def _most_picks(law: str | Categorical | Distribution) -> int:
    if isinstance(law, Categorical):
        return UNBOUNDED if callable(law.weights) else law.most_picks(())
    return min(_native.most_picks(law), UNBOUNDED) if isinstance(law, str) else UNBOUNDED


def within_samples(
    axis: Axis, driver: Driver, laws: Sequence[str | Categorical | Distribution]
) -> Axis:
    """If n is the length of a sample, it can be no more than what that is drawn from."""
    most = min(map(_most_picks, laws), default=UNBOUNDED)
    if most == UNBOUNDED or axis != Axis():
        return axis
    try:
        is_length = all(driver.layouts([n])[0].shape[-1:] == [n] for n in (1, min(most, 2)))
    except _native.Unsupported:
        return axis
    return capped(axis, most) if is_length else axis


def bounded(axis: Axis, driver: Driver, sizes: Sizes, on_gpu: bool, is_declared: bool) -> Axis:
    """Keeps the sweep to sizes whose outputs fit in memory, such as those of an n by n mask.

    If its most `is_declared`, that stands.
    """
    most_elements = 2**21

    def cost(at: Sizes) -> int:
        classes = (each.classes(driver.arguments(at)) for each in driver.categoricals.values())
        outputs = max(layout.size for layout in driver.layouts(at)) * max(classes, default=1)
        return max(outputs, driver.inputs.at(at).elements if driver.inputs else 0)

    if axis.choices or is_declared:
        return axis
    n, elements = sizes[0], cost(sizes)
    # Inputs are kept on the host too.
    most = 2**24 if driver.inputs else UNBOUNDED if on_gpu else 2**26
    if elements > n > 0:
        try:
            power = max(math.log2(max(cost([2 * n]), 1) / elements), 1)
        except _native.Unsupported:
            power = 2
        most = int(n * (most_elements / elements) ** (1 / power))
    return dataclasses.replace(axis, most=min(max(most, n), axis.most))


def widened(axis: Axis, driver: Driver, allowance: Allowance) -> Axis:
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
