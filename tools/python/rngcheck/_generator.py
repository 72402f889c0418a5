"""What the audit knows of a generator, whoever's it is."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Idioms:
    """How a user would write each step, with `{}` for its argument."""

    seed: str = "rng.seed({})"
    seek: str = "rng.set_offset({})"
    uniform: str = "rng.uniform({})"
    save: str = "rng.get_state()"
    restore: str = "rng.set_state({})"


@dataclass(frozen=True)
class Generator:
    name: str
    seed: Callable[[int], object]
    get_state: Callable[[], Any]
    set_state: Callable[[Any], object]
    uniform: Callable[[int], Any] | None = None
    get_offset: Callable[[], int] | None = None
    set_offset: Callable[[int], object] | None = None
    seed_bits: int = 64
    device: str = "cpu"
    unpickles: bool = True
    idioms: Idioms = field(default_factory=Idioms)
    torch_cuda: Any = None
    """The `torch.Generator`, if graphs can draw from it."""
    can_save: bool = True
    """False if `get_state` gives the live state, which only `seed` replaces."""
    fingerprint: Callable[[Any], bytes] = pickle.dumps
    """Of a state, to tell whether it has moved."""
    next_key: Callable[[], Any] | None = None
    """The callable's first argument, if it takes its randomness that way."""
    is_slow: bool = False
    """It makes one number at a time."""
