"""Audits the random operators of an installed framework: `python -m rngcheck.survey torch`."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any


class Case:
    """One operator in one dtype and regime, with the arguments of its audit."""

    def __init__(self, name: str, function: Callable[..., Any], **arguments: Any) -> None:
        self.name, self.function, self.arguments = name, function, arguments


def from_scipy(name: str, *parameters: Any, **named: Any) -> Any:
    """A frozen distribution. Without SciPy there is no law, and `distribution` is a skip."""
    if importlib.util.find_spec("scipy") is None:
        return None
    return getattr(importlib.import_module("scipy.stats"), name)(*parameters, **named)
