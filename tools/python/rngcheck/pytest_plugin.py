"""The `rngcheck_audit` fixture and the `rngcheck_gpu` marker, which pytest loads by itself.

def test_dropout(rngcheck_audit):
    rngcheck_audit(lambda n: F.dropout(torch.ones(n)), rng="torch", golden=True)

Every pytest run in the environment imports this, before its conftest.py. So it loads neither the
extension nor NumPy until a test needs them, and asks nothing new of pytest.
"""

from __future__ import annotations

import argparse
import dataclasses
import os
import urllib.parse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from ._gpu_choice import visible_gpu

if TYPE_CHECKING:
    from ._report import Report

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_HAS_CHOSEN = "_rngcheck_has_chosen_gpu"
_STORE_FOLDER = "golden"
_OFF = ("", "0", "false", "no", "off")

_SPELLING = {
    "require_gpu": "--rngcheck-require-gpu",
    "update": "--rngcheck-update",
    "force": "--rngcheck-force",
    "forced_update": "--rngcheck-update --rngcheck-force",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rngcheck").addoption
    add("--rngcheck-update", action="store_true", help="add the golden cases that are missing")
    add("--rngcheck-force", action="store_true", help="let the update change and remove cases too")
    add("--rngcheck-known", metavar="FILE", help="accepted failures: TEST CONTRACT # why")
    add(
        "--rngcheck-require-gpu",
        action="store_true",
        default=os.environ.get("RNGCHECK_REQUIRE_GPU", "").strip().lower() not in _OFF,
        help="a skip for want of a GPU is a failure (also with RNGCHECK_REQUIRE_GPU=1)",
    )
    add("--rngcheck-gpus", metavar="0,1,...", help="give xdist's workers one of these GPUs each")
    parser.addini("rngcheck_known", "the default for --rngcheck-known, relative to this file")


def _known_file(config: pytest.Config) -> Path | None:
    if given := config.getoption("rngcheck_known"):
        path = config.invocation_params.dir / str(given)
    elif given := config.getini("rngcheck_known"):
        path = (config.inipath.parent if config.inipath else config.rootpath) / str(given)
    else:
        return None
    if not path.is_file():
        raise pytest.UsageError(f"rngcheck: the known-failures file {path} does not exist")
    return path


def _choose_gpu(config: pytest.Config, options: argparse.Namespace) -> None:
    listed = getattr(options, "rngcheck_gpus", None)
    if listed is None or hasattr(config, _HAS_CHOSEN):
        return
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    granted = os.environ.get(_VISIBLE)
    try:
        chosen = visible_gpu(listed, int((worker or "gw0").removeprefix("gw")), granted)
    except ValueError as error:
        raise pytest.UsageError(f"--rngcheck-gpus {error}") from None
    # xdist's controller passes its environment on, and the workers must find every GPU in it.
    if worker is None and (getattr(options, "numprocesses", None) or getattr(options, "tx", None)):
        return
    setattr(config, _HAS_CHOSEN, True)
    environment = pytest.MonkeyPatch()
    environment.setenv(_VISIBLE, chosen)
    config.add_cleanup(environment.undo)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _choose_gpu(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "rngcheck_gpu: skipped without a GPU, unless one is required"
    )
    if config.getoption("rngcheck_force") and not config.getoption("rngcheck_update"):
        raise pytest.UsageError("--rngcheck-force is for --rngcheck-update; give that too")
    _known_file(config)
    _choose_gpu(config, config.option)  # If a conftest.py is what loaded this plugin.


def _lack_gpu(config: pytest.Config, why: str) -> NoReturn:
    __tracebackhide__ = True
    if config.getoption("rngcheck_require_gpu"):
        pytest.fail(f"a GPU is required: {why}", pytrace=False)
    pytest.skip(why)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if not item.get_closest_marker("rngcheck_gpu"):
        return
    from . import _native

    if why := _native.why_no_gpu():
        _lack_gpu(item.config, why)


class Auditor:
    """What the `rngcheck_audit` fixture gives a test."""

    def __init__(self, item: pytest.Item) -> None:
        self._item = item
        self._calls = 0

    def __call__(
        self,
        fn: Callable[..., Any] | str | os.PathLike[str],
        *,
        golden: bool = False,
        **options: Any,
    ) -> Report:
        """Takes the arguments of `rngcheck.audit`, and fails the test if a contract is broken.

        The test is skipped if too little was decided. `golden` holds `fn` to the store in the
        folder `golden` beside the test's file; or a kernel's file to one of the test's own, inside
        that.
        """
        __tracebackhide__ = True
        from . import _native
        from ._audit import audit_with
        from ._options import is_file

        config = self._item.config
        name = self._next_name()
        defaults = {
            "fn": fn,
            "name": None if is_file(fn) else name,
            "known": _known_file(config) or (),
            "require_gpu": config.getoption("rngcheck_require_gpu"),
        }
        if golden:
            # A file's subjects keep their own names, which other tests' may have too.
            own = urllib.parse.quote(name.replace("::", "-"), safe="[]") if is_file(fn) else ""
            options.setdefault("store", self._item.path.parent / _STORE_FOLDER / own)
        if options.get("store") is not None:
            options = self._with_update(options)
        try:
            report = audit_with(defaults | options, _SPELLING, f"{self._item.path.parent}/{name}")
        except _native.Unavailable as why:
            _lack_gpu(config, str(why))
        self._judge(report, uses_known_file="known" not in options and bool(defaults["known"]))
        return report

    def _next_name(self) -> str:
        """Not the node id, which changes with the root folder and with xdist's groups."""
        nodes = [node.name for node in self._item.listchain()]
        within_file = nodes[nodes.index(self._item.path.name) :]
        self._calls += 1
        return "::".join(within_file) + (f"/{self._calls}" if self._calls > 1 else "")

    def _with_update(self, options: dict[str, Any]) -> dict[str, Any]:
        __tracebackhide__ = True
        config = self._item.config
        options = {
            key: config.getoption(f"rngcheck_{key}") for key in ("update", "force")
        } | options
        if not options["update"] and not Path(options["store"]).exists():
            pytest.fail(
                f"there is no golden store at {options['store']}; --rngcheck-update makes it",
                pytrace=False,
            )
        return options

    def _judge(self, report: Report, uses_known_file: bool) -> None:
        __tracebackhide__ = True
        # Most lines of a suite's known failures are for other tests, so the summary has the rest.
        text = (
            dataclasses.replace(report, unmatched_known=()) if uses_known_file else report
        ).text()
        # Properties are what reaches the summary from xdist's workers.
        properties = self._item.user_properties
        properties.append(("rngcheck_verdicts", " ".join(each.verdict for each in report.results)))
        if uses_known_file:
            properties.append(("rngcheck_unmatched", "\n".join(report.unmatched_known)))
        if report.store_changes:
            outcome = report.store_changes.splitlines()[-1]
            properties.append(("rngcheck_update", outcome))
        if report.failures:
            broken = ", ".join(failure.contract for failure in report.failures)
            pytest.fail(f"broken: {broken}\n{text}", pytrace=False)
        if report.undecided:
            pytest.skip(report.undecided)
        if not report.ok:
            reasons = "; ".join(f"{each.contract}: {each.reason}" for each in report.results)
            pytest.skip(f"no contract could run ({reasons})")
        self._item.add_report_section("call", "rngcheck", text)


@pytest.fixture
def rngcheck_audit(request: pytest.FixtureRequest) -> Auditor:
    """`rngcheck.audit` as an assertion, with golden cases and known failures kept by test name."""
    return Auditor(request.node)


def _recorded(reporter: pytest.TerminalReporter, key: str) -> Iterator[tuple[str, str]]:
    for reports in reporter.stats.values():
        for report in reports:
            if getattr(report, "when", None) == "call":
                for name, value in report.user_properties:
                    if name == key:
                        yield report.nodeid, str(value)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """A passing test may hold skipped and known contracts, which its dot does not show."""
    audits = [verdicts for _, verdicts in _recorded(terminalreporter, "rngcheck_verdicts")]
    if not audits:
        return
    terminalreporter.section("rngcheck")
    for test, outcome in sorted(_recorded(terminalreporter, "rngcheck_update")):
        terminalreporter.line(f"{test}: {outcome}")
    unmatched = [
        set(lines.splitlines()) for _, lines in _recorded(terminalreporter, "rngcheck_unmatched")
    ]
    for line in sorted(set.intersection(*unmatched)) if unmatched else ():
        terminalreporter.line(f"this known failure matches no audit that ran: {line}")
    counts = Counter(" ".join(audits).split())
    tally = ", ".join(
        f"{verdict} {counts[verdict]}" for verdict in ("pass", "fail", "skip", "known")
    )
    terminalreporter.line(f"verdicts: {tally} (-rP prints the reports of passing tests)")
