#!/usr/bin/env python3
"""Measure the audit on the zoo of faulty kernels; exit 1 on a miss or a false alarm.

tools/maintenance/zoo_table.py --jobs 16            the Markdown table of docs/zoo.md
tools/maintenance/zoo_table.py --false-alarms 1000  quick audits of the controls, each seeded anew
"""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The second has a tail for every vector width.
USUAL_SIZES = (10_000, 10_007)
USUAL_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Kernel:
    file: str
    name: str

    @property
    def device(self) -> str:
        return "cuda" if self.file.startswith("gpu_") else "cpu"


@dataclass(frozen=True)
class Fault:
    kernel: Kernel
    contract: str
    control: Kernel


@dataclass(frozen=True)
class Audit:
    failed: list[str]
    passed: list[str]
    is_ok: bool


class Zoo:
    """The programs and modules in one folder, with a scratch folder for stores and reports."""

    def __init__(self, folder: Path, work: Path, reports: Path | None) -> None:
        self.folder = folder.resolve()
        self.work = work
        self.reports = reports

    def faults(self) -> list[Fault]:
        faults = []
        for line in (self.folder / "zoo.txt").read_text().splitlines():
            if line and not line.startswith("#"):
                file, name, contract, control = line.split()
                kernel = Kernel(file, name)
                control_file = "gpu_controls" if kernel.device == "cuda" else "controls"
                faults.append(Fault(kernel, contract, Kernel(control_file, control)))
        return faults

    def module(self, kernel: Kernel) -> Path:
        return self.folder / f"zoo_{kernel.file}.so"

    def rngcheck(self, *words: str | Path) -> str:
        command = [self.folder / "rngcheck", *words, "--jobs=1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1, 77):
            sys.exit(f"{' '.join(map(str, command))}: status {done.returncode}\n{done.stderr}")
        return done.stdout

    def pin(self, control: Kernel) -> None:
        """From now on, every kernel of that name is held to the control's outputs."""
        self.rngcheck(
            "golden",
            "update",
            self.module(control),
            control.name,
            f"--store={self.work / control.name}",
        )

    def audit(self, kernel: Kernel, *options: str) -> Audit:
        store = self.work / kernel.name
        stores = [f"--store={store}"] if store.exists() else []
        report = self.rngcheck(
            "audit",
            self.module(kernel),
            f"--subject={kernel.name}",
            "--format=json",
            *stores,
            *options,
        )
        if self.reports:
            (self.reports / f"{kernel.file}-{kernel.name}{''.join(options)}.json").write_text(
                report
            )
        document = json.loads(report)
        results = document["results"]

        def contracts(verdict: str) -> list[str]:
            return sorted({each["contract"] for each in results if each["verdict"] == verdict})

        return Audit(contracts("fail"), contracts("pass"), document["exit_code"] == 0)

    def usual_test(self, kernel: Kernel) -> str | None:
        """How the usual test fails the kernel, if it does."""
        for size in USUAL_SIZES:
            command = [self.folder / "zoo_usual_test", self.module(kernel), kernel.name, str(size)]
            try:
                done = subprocess.run(
                    list(map(str, command)),
                    capture_output=True,
                    text=True,
                    timeout=USUAL_TIMEOUT_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return "hang"
            if done.returncode > 0:
                sys.exit(f"the usual test cannot run {kernel.name}: {done.stderr}")
            verdict = "crash" if done.returncode < 0 else done.stdout.strip()
            if verdict != "pass":
                return verdict
        return None


def controls_of(faults: Sequence[Fault]) -> list[Kernel]:
    return list(dict.fromkeys(fault.control for fault in faults))


def names(contracts: Sequence[str]) -> str:
    return ", ".join(f"`{contract}`" for contract in contracts)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def fault_row(fault: Fault, audit: Audit, usual: str | None) -> list[str]:
    caught = names([fault.contract]) if fault.contract in audit.failed else "**missed**"
    others = names([contract for contract in audit.failed if contract != fault.contract])
    return [fault.kernel.name, fault.control.name, caught, others, usual or "missed"]


def control_row(control: Kernel, audit: Audit, usual: str | None) -> list[str]:
    failed = names(audit.failed) or ("none" if audit.is_ok else "none, but undecided")
    return [control.name, str(len(audit.passed)), failed, usual or "pass"]


def compare_with_usual_test(zoo: Zoo, faults: Sequence[Fault], pool: ThreadPoolExecutor) -> bool:
    for control in controls_of([fault for fault in faults if fault.contract == "golden"]):
        zoo.pin(control)
    controls = controls_of(faults)
    faulty = [fault.kernel for fault in faults]
    # Every contract waits for a hang to time out, so those start first.
    kernels = sorted(controls + faulty, key=lambda kernel: not kernel.name.startswith("hangs"))
    pending_audits = pool.map(zoo.audit, kernels)
    usual = dict(zip(kernels, pool.map(zoo.usual_test, kernels), strict=True))
    audits = dict(zip(kernels, pending_audits, strict=True))

    caught = sum(fault.contract in audits[fault.kernel].failed for fault in faults)
    alarms = sum(bool(audits[control].failed) for control in controls)
    usual_caught, usual_alarms = (
        sum(usual[kernel] is not None for kernel in group) for group in (faulty, controls)
    )
    print_table(
        ["Test", f"Faults caught, of {len(faults)}", f"Controls failed, of {len(controls)}"],
        [
            ["default audit", str(caught), str(alarms)],
            ["usual test", str(usual_caught), str(usual_alarms)],
        ],
    )
    print_table(
        ["Fault", "Control", "The audit fails it under", "And under", "The usual test"],
        [fault_row(fault, audits[fault.kernel], usual[fault.kernel]) for fault in faults],
    )
    print_table(
        ["Control", "Contracts passed", "Failed", "The usual test"],
        [control_row(control, audits[control], usual[control]) for control in controls],
    )
    return caught == len(faults) and alarms == 0


def count_false_alarms(
    zoo: Zoo, controls: Sequence[Kernel], count: int, pool: ThreadPoolExecutor
) -> bool:
    def raises_alarm(seed: int) -> bool:
        control = controls[seed % len(controls)]
        failed = zoo.audit(control, "--quick", f"--seed={seed}").failed
        if failed:
            print(f"{control.name} fails {names(failed)} with --quick --seed={seed}", flush=True)
        return bool(failed)

    alarms = sum(pool.map(raises_alarm, range(1, count + 1)))
    print(f"{alarms} false alarms in {count} quick audits of {min(count, len(controls))} controls")
    return alarms == 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "globs",
        nargs="*",
        default=["*"],
        metavar="GLOB",
        help="only these faults, with controls",
    )
    add("--bin", type=Path, default=Path("build/bin"), metavar="DIR", help="where the zoo is built")
    add("--device", choices=["cpu", "cuda", "all"], default="cpu", help="default: cpu")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="audits at a time")
    add("--false-alarms", type=positive, metavar="N", help="run N quick audits of the controls")
    add("--reports", type=Path, metavar="DIR", help="keep each audit's JSON report here")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if not (arguments.bin / "zoo_usual_test").exists():
        sys.exit(f"the zoo is not in {arguments.bin}; build the target `zoo`, or give --bin")
    if arguments.reports:
        arguments.reports.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(arguments.jobs) as pool:
        zoo = Zoo(arguments.bin, Path(work), arguments.reports)
        faults = [
            fault
            for fault in zoo.faults()
            if arguments.device in ("all", fault.kernel.device)
            and any(fnmatch.fnmatch(fault.kernel.name, glob) for glob in arguments.globs)
        ]
        if not faults:
            sys.exit(f"no fault for --device {arguments.device} matches {arguments.globs}")
        if arguments.false_alarms:
            held = count_false_alarms(zoo, controls_of(faults), arguments.false_alarms, pool)
        else:
            held = compare_with_usual_test(zoo, faults, pool)
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
