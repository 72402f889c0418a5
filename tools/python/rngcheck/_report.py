"""The outcome of an audit. The extension renders it, as it does for the command."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _native

_WORST_FIRST = ("fail", "known", "skip", "pass")


@dataclass(frozen=True)
class Result:
    """One contract's verdict. The fields from `seen` on are filled in for a failure."""

    subject: str
    contract: str
    backend: str
    verdict: Literal["pass", "fail", "skip", "known"]
    reason: str
    """Why it is a skip or known, or why a skip or a pass counts as a failure."""
    trials: int
    largest_n: int
    not_covered: Mapping[str, int]
    """How many trials were not decided, by reason."""
    notes: Sequence[str]
    seconds: float
    seen: str = ""
    usual_cause: str = ""
    n: int | None = None
    index: int | None = None
    input: str = ""
    code: str = ""
    """Plain framework code that shows it, with `fn` for the callable."""
    token: str = ""
    """For `rngcheck replay`, if the subject is in a kernel's file."""
    remark: str = ""
    """What a reader should know of the subject, such as that its model is unconfirmed."""
    undecided: bool = False
    """It is a skip of a contract that applies."""
    counts: str = ""
    """For a failed fit, a table of observed against expected counts."""
    fix: str = ""
    """For a finding in a trace, what to do."""
    places: Sequence[Mapping[str, str]] = ()
    """For a finding in a trace, the `role`, `line` and `detail` of each line that has a part."""


def _read_result(entry: Mapping[str, Any]) -> Result:
    fields = {"reason": "", **entry, **entry["coverage"], **entry.get("failure", {})}
    return Result(
        **{key: fields[key] for key in fields.keys() & Result.__dataclass_fields__.keys()}
    )


class AuditFailed(AssertionError):
    """A contract is broken, or too little was decided. The message is the whole report."""

    def __init__(self, report: "Report") -> None:
        super().__init__(report)
        self.report = report


@dataclass(frozen=True, repr=False)
class Report:
    """`report["disjoint"]` is that contract's result, or the worst of several.

    A report can be pickled.
    """

    title: str
    conditions: str
    _packed: tuple[bytes, ...]
    seconds: float
    store_changes: str = ""
    """What `update=True` did to the golden store, or declined to do."""
    unmatched_known: tuple[str, ...] = ()
    """The lines of the file of known failures that are for none of its subjects."""
    _lists_each_result: bool = False

    @staticmethod
    def combine(
        reports: Sequence["Report"], title: str, conditions: str, seconds: float
    ) -> "Report":
        return Report(title, conditions, sum((each._packed for each in reports), ()), seconds)

    @staticmethod
    def not_run(subject: str, reason: str) -> "Report":
        return Report(f"audit {subject}", "not run", (_native.skipped(subject, reason),), 0)

    @functools.cached_property
    def _document(self) -> Mapping[str, Any]:
        document: Mapping[str, Any] = json.loads(self.json())
        return document

    @functools.cached_property
    def results(self) -> list[Result]:
        return [_read_result(entry) for entry in self._document["results"]]

    @property
    def undecided(self) -> str:
        """What keeps an audit with no failure from being ok, and how to get a verdict; or ""."""
        return str(self._document.get("undecided", ""))

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.verdict == "fail"]

    @property
    def ok(self) -> bool:
        """No contract is broken, and enough was decided."""
        return bool(self._document["exit_code"] == 0)

    def raise_for_failures(self) -> None:
        __tracebackhide__ = True
        if not self.ok:
            raise AuditFailed(self)

    def text(self) -> str:
        return _native.render(self, "text")

    def json(self) -> str:
        return _native.render(self, "json")

    def junit(self) -> str:
        return _native.render(self, "junit")

    def html(self) -> str:
        """One page that loads nothing else, with a picture of each statistical failure."""
        return _native.render(self, "html")

    def __getitem__(self, contract: str) -> Result:
        found = [result for result in self.results if result.contract == contract]
        if not found:
            raise KeyError(f"{contract!r} was not run")
        return min(found, key=lambda result: _WORST_FIRST.index(result.verdict))

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        broken = ", ".join(result.contract for result in self.failures)
        otherwise = "undecided" if self.undecided else "nothing ran"
        return f"<rngcheck {self.title}: {'ok' if self.ok else broken or otherwise}>"
