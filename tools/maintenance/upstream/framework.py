"""What the recorder needs of a framework."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from upstream.cases import Case


class Unavailable(Exception):
    """The framework or its device is not here."""


@dataclass(frozen=True)
class Output:
    data: bytes
    offset_after: int | None = None


@dataclass(frozen=True)
class Framework:
    name: str
    version: str
    device: str
    cases: Sequence[Case]
    run: Callable[[Case], Output]
    # SMs and threads per SM, if the output depends on them.
    geometry: tuple[int, int] | None = None

    @property
    def origin(self) -> str:
        return f"{self.name}-{self.version}"


def load(module: str) -> Any:
    """Import a framework. One that is installed but broken is a failure, not a skip."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise Unavailable(f"this Python has no module {module}") from error
