"""The survey's command line."""

import argparse
import fnmatch
import functools
import importlib
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from pathlib import Path

from .. import Report
from .._audit import audit_with
from . import Case

FRAMEWORKS = ("torch", "numpy", "paddle", "jax", "cupy")
_SPELLING = {option: f"--{option}" for option in ("budget", "quick", "thorough")}


def _shard(text: str) -> slice:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"give I/N with I from 1 to N, not {text!r}")
    return slice(int(match[1]) - 1, None, int(match[2]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m rngcheck.survey", description="Audit a framework's own random operators."
    )
    add = parser.add_argument
    add("framework", type=str.lower, choices=FRAMEWORKS)
    add("globs", nargs="*", metavar="GLOB", help="only these cases, such as 'dropout*'")
    add("--list", action="store_true", help="print the names of the cases")
    add(
        "--device",
        type=str.lower,
        choices=("cpu", "cuda"),
        help="by default a GPU, if the framework has one",
    )
    add("--contract", action="append", help="run only these contracts")
    effort = parser.add_mutually_exclusive_group().add_argument
    effort("--quick", action="store_true", help="small sizes only")
    effort("--thorough", action="store_true", help="more and larger sizes")
    add("--budget", type=float, metavar="SECONDS", help="about this long for each case")
    add("--jobs", "-j", type=int, default=1, metavar="N", help="worker processes")
    add("--shard", type=_shard, default=slice(None), metavar="I/N", help="one share of the cases")
    add("--known", type=Path, metavar="FILE", help="accepted failures: [CASE] CONTRACT # why")
    add("--format", type=str.lower, choices=("text", "json", "junit"), default="text")
    add("--report", type=Path, metavar="FILE.html", help="also write a page")
    return parser


@functools.cache
def _cases(framework: str, device: str | None) -> dict[str, Case]:
    module = importlib.import_module(f"{__package__}.{framework}_cases")
    return {case.name: case for case in module.cases(device)}


def _chosen(options: argparse.Namespace) -> list[str]:
    names = list(_cases(options.framework, options.device))

    def matches(name: str, glob: str) -> bool:
        return fnmatch.fnmatchcase(name, glob) or fnmatch.fnmatchcase(name, glob + ":*")

    for glob in options.globs:
        if not any(matches(name, glob) for name in names):
            raise ValueError(f"no case matches {glob!r}; --list prints them")
    globs = options.globs or ["*"]
    chosen: list[str] = [name for name in names if any(matches(name, glob) for glob in globs)]
    return chosen[slice(options.shard.start, None, options.shard.step)]


def _audit_case(options: argparse.Namespace, name: str) -> Report:
    case = _cases(options.framework, options.device)[name]
    arguments = {
        "fn": case.function,
        "rng": options.framework,
        **case.arguments,
        "name": name,
        "contracts": options.contract,
        "known": options.known or (),
        "quick": options.quick,
        "thorough": options.thorough,
        "budget": options.budget,
        "jobs": max(len(os.sched_getaffinity(0)) // options.jobs, 1),
    }
    try:
        return audit_with(arguments, _SPELLING)
    except RuntimeError as error:
        # This version or device lacks the operator, the dtype or the back end.
        where = "; ".join(getattr(error, "__notes__", ()))
        return Report.not_run(name, f"it raised: {str(error).strip().splitlines()[0]} ({where})")


def _reports(options: argparse.Namespace, names: Sequence[str]) -> Iterator[tuple[str, Report]]:
    if options.jobs == 1:
        yield from ((name, _audit_case(options, name)) for name in names)
        return
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The workers share the cores.
    pool = ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"))
    left = list(reversed(names))
    running: dict[Future[Report], str] = {}
    try:
        while left or running:
            # A case that waits in the pool's queue would still be run after Ctrl-C.
            while left and len(running) < options.jobs:
                name = left.pop()
                running[pool.submit(_audit_case, options, name)] = name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False)


def _survey(options: argparse.Namespace, names: Sequence[str]) -> Report:
    """After Ctrl-C the cases that are left show as skips."""
    started = time.perf_counter()
    reports = {name: Report.not_run(name, "the survey was interrupted") for name in names}
    try:
        for done, (name, report) in enumerate(_reports(options, names), 1):
            reports[name] = report
            print(f"[{done}/{len(names)}] {report!r} in {report.seconds:.1f} s", file=sys.stderr)
    except KeyboardInterrupt:
        print("interrupted; reporting what has run", file=sys.stderr)
    version = importlib.import_module(options.framework).__version__
    conditions = max((report.conditions for report in reports.values()), key=len, default="")
    title = f"survey of {options.framework} {version}"
    return Report.combine(list(reports.values()), title, conditions, time.perf_counter() - started)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.jobs < 1:
        parser.error(f"--jobs must be at least 1, not {options.jobs}")
    if options.report is not None and not options.report.parent.is_dir():
        parser.error(f"there is no folder {options.report.parent} for the report")
    # Or each process would take most of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        names = _chosen(options)
        if options.list:
            print("\n".join(names))
            return 0
        report = _survey(options, names)
    except (ValueError, ModuleNotFoundError) as error:
        parser.error(str(error))
    print(getattr(report, options.format)(), end="", flush=True)
    if options.report is not None:
        options.report.write_text(report.html(), encoding="utf-8")
    return 0 if report.ok else 1 if report.failures else 77
