"""Options that audits and traces share, as the extension reads them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any


def is_file(subject: object) -> bool:
    return isinstance(subject, str | os.PathLike)


def words(given: str | Iterable[str] | None) -> list[str]:
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(given)


def known_options(given: Any) -> dict[str, Any]:
    if is_file(given):
        return {"known": os.fspath(given)}
    why = given if isinstance(given, Mapping) else dict.fromkeys(given, "listed in known=")
    if not all(isinstance(word, str) for entry in why.items() for word in entry):
        raise TypeError(f"known cannot be {given!r}: contracts and their reasons are strings")
    return {"known": None, "known_contracts": dict(why)}
