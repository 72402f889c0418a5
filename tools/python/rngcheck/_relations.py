"""What is declared output by output: which are observed, their axes, and what they may hold."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._arguments import Axes, NonFinite, Promises
from ._driver import Layout

_NON_FINITE = {"inf": "inf", "+inf": "inf", "-inf": "-inf", "nan": "nan"}


def output_index(index: int, layouts: Sequence[Layout], argument: str) -> int:
    if not -len(layouts) <= index < len(layouts):
        raise ValueError(f"{argument} names output {index}, but there are {len(layouts)}")
    return index % len(layouts)


def _by_output(
    given: Axes | NonFinite, name: str, outputs: Iterable[int], layouts: Sequence[Layout]
) -> dict[int, list[Any]]:
    """What is not a mapping is for each of `outputs`."""
    by_output = given if isinstance(given, Mapping) else dict.fromkeys(outputs, given)
    return {
        output_index(output, layouts, name): list(entry)
        if isinstance(entry, Iterable) and not isinstance(entry, str)
        else [entry]
        for output, entry in by_output.items()
    }


class Relations:
    """Each member is by output."""

    def __init__(self, promises: Promises, layouts: Sequence[Layout]) -> None:
        self._layouts = layouts
        wanted = range(len(layouts)) if promises.observe is None else promises.observe
        outputs = [wanted] if isinstance(wanted, int) else wanted
        self.observed = sorted({output_index(i, layouts, "observe") for i in outputs})
        if not self.observed:
            raise ValueError("observe is empty; name at least one output")
        shared = self._axes(promises.shared_axes, "shared_axes")
        self.shared = {output: shared.get(output, []) for output in self.observed}
        self.related = self._axes(promises.related_axes, "related_axes")
        self.equal = self._axes(promises.equal_axes, "equal_axes")
        self.non_finite = self._non_finite(promises.non_finite)

    def repeating(self, output: int) -> list[int]:
        """The axes of which only index 0 is looked at."""
        return sorted({*self.shared.get(output, ()), *self.equal.get(output, ())})

    def _axes(self, given: Axes, name: str) -> dict[int, list[int]]:
        found = {}
        for output, axes in _by_output(given, name, self.observed, self._layouts).items():
            if not all(hasattr(axis, "__index__") and not isinstance(axis, bool) for axis in axes):
                raise TypeError(f"{name} takes the numbers of axes, not {given!r}")
            rank = len(self._layouts[output].shape)
            if any(not -rank <= axis < rank for axis in axes):
                raise ValueError(f"{name} has {axes}, but output {output} has {rank} axes")
            if axes:
                found[output] = sorted({operator.index(axis) % rank for axis in axes})
        return found

    def _non_finite(self, given: NonFinite) -> dict[int, list[str]]:
        floats = [i for i, each in enumerate(self._layouts) if "f" in each.dtype]
        found = {}
        for output, values in _by_output(given, "non_finite", floats or [0], self._layouts).items():
            words = [str(value).lower() for value in values]
            if not set(words) <= _NON_FINITE.keys():
                raise ValueError(f"non_finite takes 'inf', '-inf' and 'nan', not {given!r}")
            if words and output not in floats:
                raise ValueError(f"non_finite is for floats, and output {output} holds none")
            if words:
                found[output] = [_NON_FINITE[word] for word in words]
        return found
