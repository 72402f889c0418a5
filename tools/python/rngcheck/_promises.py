"""What a user may declare about a callable."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from ._counts import whole

UNBOUNDED = 2**62


@dataclass(frozen=True)
class Axis:
    """The values that one size argument may have: `choices` if there are any, else the range."""

    multiple: int = 1
    least: int = 1
    most: int = UNBOUNDED
    choices: Sequence[int] = ()

    def __post_init__(self) -> None:
        for name in ("multiple", "least", "most"):
            object.__setattr__(self, name, whole(getattr(self, name)))
        if any(isinstance(choice, float) for choice in self.choices):
            object.__setattr__(self, "choices", [whole(choice) for choice in self.choices])
        for value in (self.multiple, self.least, self.most, *self.choices):
            if not 0 <= operator.index(value) <= UNBOUNDED:
                raise ValueError(f"an axis takes sizes from 0 to 2^62, not {value}")
        if self.multiple == 0 or self.most // self.multiple * self.multiple < max(self.least, 1):
            raise ValueError(f"{self} allows no size above 0; change its multiple, least or most")


@dataclass(frozen=True)
class Categorical:
    """Each element of the output is an index, drawn with the weights along the last axis.

    `weights` is broadcast to the output's shape plus that axis. It may be a function of the sizes.
    Without `replacement`, the output's last axis is drawn in order from one row of weights.
    """

    weights: npt.ArrayLike | Callable[..., npt.ArrayLike]
    replacement: bool = True

    def _weights_for(self, sizes: Sequence[int]) -> npt.NDArray[np.float64]:
        given: Any = self.weights(*sizes) if callable(self.weights) else self.weights
        weights = np.array(
            given.detach().cpu().double().numpy()
            if hasattr(given, "is_cuda")
            else given.get()
            if type(given).__module__.startswith("cupy")
            else given,
            np.float64,
        )
        totals = weights.sum(-1) if weights.ndim else np.zeros(())
        if not (np.all(weights >= 0) and np.all(totals > 0) and np.all(np.isfinite(totals))):
            raise ValueError("categorical weights must be finite, not negative and not all zero")
        return weights

    def classes(self, sizes: Sequence[int]) -> int:
        return int(self._weights_for(sizes).shape[-1])

    def most_picks(self, sizes: Sequence[int]) -> int:
        """The longest last axis that can be drawn."""
        if self.replacement:
            return UNBOUNDED
        return int(np.count_nonzero(self._weights_for(sizes), axis=-1).min(initial=UNBOUNDED))

    def is_shared(self, sizes: Sequence[int]) -> bool:
        """Whether all elements have the same weights."""
        return self._weights_for(sizes).ndim == 1

    def rows(self, sizes: Sequence[int], shape: Sequence[int]) -> npt.NDArray[np.float64]:
        """The probabilities of each element of an output of `shape`."""
        rows, indices = self.indexed_rows(sizes, shape)
        return np.take(rows / rows.sum(-1, keepdims=True), indices, axis=0)

    def indexed_rows(
        self, sizes: Sequence[int], shape: Sequence[int]
    ) -> tuple[npt.NDArray[np.float64], npt.NDArray[np.int64]]:
        """The rows of weights, and which one each element of an output of `shape` is drawn with."""
        weights = self._weights_for(sizes)
        rows = np.ascontiguousarray(weights.reshape(-1, weights.shape[-1]))
        indices = np.arange(len(rows), dtype=np.int64).reshape(weights.shape[:-1])
        drawn = tuple(shape if self.replacement else shape[:-1])
        try:
            return rows, np.broadcast_to(indices, drawn).flatten()
        except ValueError:
            raise ValueError(
                f"categorical weights of shape {weights.shape} do not broadcast to "
                f"{(*drawn, weights.shape[-1])}, as an output of shape {tuple(shape)} needs"
            ) from None
