"""Traces one call of a PyTorch callable, whose output may hide what each of its draws gave."""

import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._declaration import Declaration
from ._gradients import nodes_under, on_the_tape
from ._tracing import recording

_SHARE_OF_BUDGET = 1 / 3


def _call_and_go_back(declared: Declaration) -> None:
    driver = declared.driver
    outputs = on_the_tape(driver.call(driver.seeded(), declared.first_sizes))
    leaves = [node.variable for node in nodes_under(outputs) if hasattr(node, "variable")]
    if leaves:
        with contextlib.suppress(_native.Unsupported):  # The contract `backward` reports that.
            driver.tape.backward(outputs, [each.new_ones(each.shape) for each in outputs], leaves)


def judge_draws(
    declared: Declaration, options: Mapping[str, Any], audits_ops: bool
) -> tuple[bytes, ...]:
    """Packed results. There are none for a callable that draws once."""
    if not declared.is_torch or declared.allowance.is_used_up():
        return ()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as samples:
        with recording(Path(folder), samples=samples if audits_ops else ""):
            _call_and_go_back(declared)

        def audit_ops() -> tuple[bytes, ...]:
            from ._traced_ops import audit_samples

            passed_on = {name: options[name] for name in ("quick", "thorough", "seed", "jobs")}
            if options["budget"] is not None:
                passed_on["budget"] = options["budget"] * _SHARE_OF_BUDGET
            contracts = ["disjoint", "independent"]
            report, _ = audit_samples(samples, masks_only=True, contracts=contracts, **passed_on)
            return report._packed

        return _native.judge_call(folder, declared.name, audit_ops if audits_ops else tuple)
