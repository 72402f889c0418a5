"""Finds the arrays in what a callable returns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """A block leaves None for what was not asked of it."""
    if isinstance(value, Mapping | tuple | list):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            if each is not None:
                yield from _leaves(each, f"{path}[{key!r}]")
    else:
        yield path, value


class Returned:
    def __init__(self) -> None:
        self.paths: list[str] = []
        """The subscripts that lead to each output."""
        self.list_dtype: np.dtype[Any] | None = None
        """If it is Python's own numbers, which make one array."""

    def arrays(self, value: Any, has_n_elements: bool) -> list[Any]:
        if hasattr(value, "__dlpack__"):  # The usual case, which has to be fast.
            self.paths = [""]
            return [value]
        if self._is_numbers(value, has_n_elements):
            array = np.array(value)
            self.list_dtype = self.list_dtype or array.dtype
            fits = not array.size or np.can_cast(array.dtype, self.list_dtype, "same_kind")
            value = array.astype(self.list_dtype) if fits else array
        found = dict(_leaves(value, ""))
        if not found:
            raise TypeError("the callable returned an empty sequence; return one or more arrays")
        self.paths = list(found)
        return list(found.values())

    def _is_numbers(self, value: Any, has_n_elements: bool) -> bool:
        if not isinstance(value, tuple | list):
            return isinstance(value, int | float) and not isinstance(value, np.generic)
        if not value:
            return self.list_dtype is not None
        if isinstance(value[0], np.generic):  # Or else each is an output.
            return has_n_elements
        return self._is_numbers(value[0], has_n_elements)
