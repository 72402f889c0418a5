"""`--audit-ops`: chooses among the ops that a traced job used, and audits them."""

import argparse
import json
import math
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._audit import audit
from ._report import Report

if TYPE_CHECKING:
    from ._op_cases import Op

# The others are about the generator, or about uses that the job may never make of the op.
CONTRACTS = ("disjoint", "independent", "range", "distribution")
_FEW, _MOST_IN_A_FAMILY = 4, 8
_TINY, _BULK = 2**10, 2**14


@dataclass
class _Use:
    op: "Op"
    places: list[str] = field(default_factory=list)


@dataclass
class _Family:
    """The uses of one op in one dtype on one device, by name and in the job's order."""

    uses: dict[str, _Use] = field(default_factory=dict)
    not_kept: int = 0


def _read(folder: Path, masks_only: bool) -> list[_Family]:
    samples = [(json.loads(path.read_bytes()), path) for path in sorted(folder.glob("*/*.json"))]
    if not samples:
        return []  # A job without PyTorch must not need it here.
    from ._op_cases import Op

    families: dict[tuple[str, str], _Family] = defaultdict(_Family)
    counted = set()
    for sample, path in sorted(samples, key=lambda pair: pair[0]["time"]):
        op = Op.read(sample, path)
        if masks_only and not op.is_mask:
            continue
        family = families[op.family, op.device]
        family.uses.setdefault(op.name, _Use(op)).places.append(sample["place"])
        if (count := path.with_name("left-out")) not in counted and count.exists():
            counted.add(count)
            family.not_kept += count.stat().st_size
    return list(families.values())


def _worth_most(uses: Sequence[_Use]) -> list[_Use]:
    """The largest, the first and the smallest; and the largest for each other kind of kernel."""
    by_size = sorted(uses, key=lambda use: -use.op.size)
    kernels: dict[object, _Use] = {}
    for use in by_size:
        words = (word.partition("strides=")[0] for word in use.op.layout)
        vector = math.gcd(use.op.size, 8) if use.op.device == "cuda" else 1
        kernels.setdefault((vector, *words), use)
    return [*kernels.values(), uses[0], by_size[-1]]


def _chosen(family: _Family) -> list[_Use]:
    """Each set of parameters gets a shape before any gets a second."""
    if len(family.uses) <= _FEW:
        return list(family.uses.values())
    by_parameters = defaultdict(list)
    for use in family.uses.values():
        by_parameters[use.op.parameters].append(use)
    ranked = sorted(map(_worth_most, by_parameters.values()), key=lambda uses: -uses[0].op.size)
    names = dict.fromkeys(use.op.name for use in chain(*zip_longest(*ranked)) if use)
    best = list(names)[:_MOST_IN_A_FAMILY]
    return [use for name, use in family.uses.items() if name in best]


@dataclass
class _Subject:
    """An op to audit, or the reason for a skip."""

    name: str
    what: "Op | str"
    places: list[str]


def _subjects_of(family: _Family, options: dict[str, Any]) -> Iterator[_Subject]:
    chosen = _chosen(family)
    for use in chosen:
        op = use.op.cut(4 if options.get("thorough") else 1, options.get("gpu"))
        if op.name != use.op.name:
            why = f"it is too large to audit whole; {op.name} stands in for it"
            yield _Subject(use.op.name, why, use.places)
        yield _Subject(op.name, op, use.places)
    others = [use for use in family.uses.values() if use not in chosen]
    if count := len(others) + family.not_kept:
        # Each process counts for itself what it found no room for.
        why = f"other shapes or parameters were left out: {'about ' * bool(family.not_kept)}{count}"
        places = [place for use in others or chosen for place in use.places]
        yield _Subject(f"{chosen[0].op.family}:others", why, places)


def _subjects(folder: Path, masks_only: bool, options: dict[str, Any]) -> list[_Subject]:
    families = [(each, next(iter(each.uses.values())).op) for each in _read(folder, masks_only)]
    on_gpu = {op.family for _, op in families if op.device == "cuda"}
    subjects: dict[str, _Subject] = {}
    for family, op in families:
        suffix = f":{op.device}" if op.device != "cuda" and op.family in on_gpu else ""
        for each in _subjects_of(family, options):
            name = each.name + suffix
            subjects.setdefault(name, _Subject(name, each.what, [])).places += each.places
    lost = "a call could not be kept for the audit, as when the disk is full"
    names = (f"{path.stem}:lost" for path in sorted(folder.glob("*.lost")))
    return [*subjects.values(), *(_Subject(name, lost, []) for name in names)]


def _efforts(op: "Op", options: dict[str, Any]) -> list[dict[str, Any]]:
    """The options of each audit that it gets. By default what would take minutes is quick."""
    options = {key: value for key, value in options.items() if value is not None}
    if op.device != "cuda":
        options.pop("gpu", None)
    is_default = not any(options.get(key) for key in ("contracts", "quick", "thorough", "budget"))
    if is_default and op.is_dear:
        return [{**options, "contracts": CONTRACTS, "quick": True}]
    if not is_default or (op.device == "cuda" and op.draws >= _BULK):
        return [{"contracts": CONTRACTS, **options}]
    # `range` would take most of the time, and still draw too few values for a rare fault.
    rest = [each for each in CONTRACTS if each != "range"]
    return [{**options, "contracts": rest}, {**options, "contracts": "range", "quick": True}]


def _without_undecided(report: Report, name: str, draws: int) -> Report:
    """No option would bring a verdict on so few values, so they must not hold up the trace's."""
    undecided = [each.contract for each in report.results if each.undecided]
    if not undecided:
        return report
    pairs = zip(report._packed, report.results, strict=True)
    packed = tuple(entry for entry, result in pairs if not result.undecided)
    skip = Report.not_run(name, f"{draws} values are too few for {', '.join(undecided)}")
    return replace(report, _packed=packed + skip._packed)


def _audit_op(name: str, op: "Op", options: dict[str, Any]) -> Report:
    from ._op_cases import NotRebuilt, torch

    try:
        # In the job's own process, its modes must not change the op's dtype.
        with torch.no_grad(), torch._C._DisableAutocast():
            case = op.case()
            reports = [
                audit(case.function, rng="torch", name=name, **case.arguments, **each)
                for each in _efforts(op, options)
            ]
    except NotRebuilt as error:
        return Report.not_run(name, str(error))
    except (RuntimeError, ValueError) as error:
        return Report.not_run(name, f"its audit raised: {str(error).strip()}".splitlines()[0])
    report = Report.combine(reports, name, reports[0].conditions, 0)
    if op.draws < _TINY and options.get("budget") is None:
        return _without_undecided(report, name, op.draws)
    return report


def audit_samples(
    folder: str, *, masks_only: bool = False, **options: Any
) -> tuple[Report, dict[str, list[str]]]:
    """Audits the ops that `_recorder.op_samples.keep` left in `folder`.

    Returns the report, and for each of its subjects the places where the job used the op.
    `options` are those of `audit`, but `budget` is for all ops together, and `gpu` only for those
    on CUDA. `masks_only` keeps only dropout and attention.
    """
    started = time.monotonic()
    subjects = _subjects(Path(folder), masks_only, options)
    left = sum(not isinstance(each.what, str) for each in subjects)
    budget, reports = options.get("budget"), []
    for subject in subjects:
        if isinstance(subject.what, str):
            reports.append(Report.not_run(subject.name, subject.what))
            continue
        if budget is not None and budget > 0:
            # With no time left an audit still says that it is undecided.
            options["budget"] = max((started + budget - time.monotonic()) / left, 1e-3)
        reports.append(_audit_op(subject.name, subject.what, options))
        left -= 1
    conditions = max((report.conditions for report in reports), key=len, default="not run")
    places = {each.name: list(dict.fromkeys(each.places)) for each in subjects}
    return Report.combine(reports, "audit of ops", conditions, time.monotonic() - started), places


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m rngcheck._traced_ops", description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("output", type=Path, metavar="OUT.json")
    parser.add_argument("--gpu", metavar="NAME")
    parser.add_argument("--jobs", type=int, metavar="N")
    given = parser.parse_args(arguments)
    report, places = audit_samples(given.folder, gpu=given.gpu, jobs=given.jobs)
    document = {"results": [list(entry) for entry in report._packed], "places": places}
    given.output.write_text(json.dumps(document), encoding="ascii")
    return 0


if __name__ == "__main__":
    sys.exit(main())
