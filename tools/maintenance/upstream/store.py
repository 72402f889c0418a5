"""Golden files, in the format of docs/golden.md."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from upstream.cases import Case
from upstream.framework import Framework, Output


def record(framework: Framework) -> list[str]:
    """Run every case, and return a line for each."""
    lines = []
    for case in framework.cases:
        inputs = " ".join(_inputs(framework, case))
        try:
            results = " ".join(_results(framework, case, framework.run(case)))
        except Exception as error:
            raise RuntimeError(f"{inputs}: {error}") from error
        lines.append(f"{inputs} -> {results}")
    return lines


def write(path: Path, framework: Framework, lines: list[str]) -> None:
    """Replace `path` whole or not at all."""
    credit = (
        f"# Outputs of the real {framework.origin} on {framework.device}, by record_upstream.py."
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(["rngcheck-golden 1", credit, *lines, "end", ""]))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _inputs(framework: Framework, case: Case) -> Iterator[str]:
    yield f"{case.profile}:{case.op}:{case.dtype} shape={case.n} seed={case.seed}"
    if case.offset:
        yield f"offset={case.offset}"
    if framework.geometry:
        yield "gpu={}x{}".format(*framework.geometry)
    for name, value in sorted(case.params.items()):
        yield f"param.{name}={value}"
    if case.earlier:
        yield "earlier=" + ",".join(map(str, case.earlier))


def _results(framework: Framework, case: Case, output: Output) -> Iterator[str]:
    width = int(case.dtype.lstrip("uifb")) // 8
    if len(output.data) != case.n * width:
        raise ValueError(f"got {len(output.data)} bytes, not {case.n * width}")
    yield f"from={framework.origin}"
    if output.offset_after is not None:
        yield f"offset_after={output.offset_after}"
    yield f"sha256={hashlib.sha256(output.data).hexdigest()}"
    indices = sorted({0, case.n // 3, 2 * case.n // 3, case.n - 1})
    samples = (f"{i}:{output.data[i * width : (i + 1) * width][::-1].hex()}" for i in indices)
    yield "at=" + ",".join(samples)
