"""Audits the random operators of an installed framework: `python -m rngcheck.survey torch`."""

from collections.abc import Callable
from typing import Any


class Case:
    """One operator in one dtype and regime, with the arguments of its audit."""

    def __init__(self, name: str, function: Callable[..., Any], **arguments: Any) -> None:
        self.name, self.function, self.arguments = name, function, arguments
