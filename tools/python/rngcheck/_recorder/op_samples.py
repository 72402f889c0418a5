"""Keeps what `--audit-ops` needs to make a job's random ops again. It runs inside the job.

Each op, dtype and device has a subfolder. A sample there is `NAME.json`, with a `.pt` file for the
values of its law's tensors. The size of `left-out` counts the samples that found no room. All
state is in the folder, so the bounds hold over any number of processes, and a fork needs no care.
"""

import contextlib
import hashlib
import importlib
import json
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

torch: Any = importlib.import_module("torch")

_MOST_SAMPLES, _MOST_WITH_VALUES = 64, 8
_MOST_COUNTED = 10**6
_MOST_VALUES, _LONGEST_ROW = 2**18, 2**20
_ALIGNMENT = 64

# Other tensors are the job's data, on which the random numbers do not depend.
_LAW_TENSORS = {
    "bernoulli": ("self",),
    "bernoulli_": ("p",),
    "binomial": ("count", "prob"),
    "multinomial": ("self",),
    "normal": ("mean", "std"),
    "poisson": ("self",),
    "_sample_dirichlet": ("self",),
    "_standard_gamma": ("self",),
}
_BY_ROW = ("multinomial", "_sample_dirichlet")
_SWITCHES = ("dropout_p", "dropout", "train", "training")


def _with_defaults(op: str, overload: str, given: dict[str, Any]) -> dict[str, Any]:
    schema = getattr(getattr(torch.ops.aten, op), overload or "default")._schema
    return {
        each.name: given.get(each.name, each.default_value)
        for each in schema.arguments
        if each.name != "generator"
    }


def _described(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value if isinstance(value, int | float | None) else type(value).__name__
    if value.is_nested or value.layout != torch.strided:
        return "nested or sparse"
    return {
        "dtype": str(value.dtype).removeprefix("torch."),
        "shape": list(value.shape),
        "strides": list(value.stride()),
        "offset": value.data_ptr() % _ALIGNMENT // value.element_size(),
    }


def _corner(tensor: Any, by_row: bool) -> Any:
    """A bounded copy of its first values, which the audit repeats to fill the shape."""
    room, corner = _MOST_VALUES, tensor.detach()
    for axis in reversed(range(tensor.dim())):
        length = tensor.shape[axis]
        if not (by_row and axis == tensor.dim() - 1):
            length = 1 if tensor.stride(axis) == 0 else min(length, max(room, 1))
        corner = corner.narrow(axis, 0, length)
        room //= length
    return corner.to("cpu", copy=True, memory_format=torch.contiguous_format)


def _why_no_values(op: str, arguments: dict[str, Any], tensors: list[Any]) -> str:
    written = arguments.get("self" if op.endswith("_") else "out")
    for tensor in tensors:
        if tensor.is_cuda and torch.cuda.is_current_stream_capturing():
            return "its parameters cannot be read while a CUDA graph is captured"
        if written is not None and written.data_ptr() == tensor.data_ptr():
            return "it wrote over its own parameters"
        if op in _BY_ROW and tensor.shape[-1] > _LONGEST_ROW:
            return f"it has more than {_LONGEST_ROW} classes"
    return ""


def _write(path: Path, write: Callable[[Path], object]) -> None:
    # Not `tempfile`, which draws its names.
    partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        write(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _count_left_out(group: Path) -> None:
    with (group / "left-out").open("ab") as file:
        if file.tell() < _MOST_COUNTED:
            file.write(b".")


def _keep(folder: Path, name: str, given: dict[str, Any], place: str) -> None:
    op, _, overload = name.removeprefix("aten::").partition(".")
    if op.endswith(("_backward", "_choice")):
        return
    arguments = _with_defaults(op, overload, given)
    tensors = {key: each for key, each in arguments.items() if isinstance(each, torch.Tensor)}
    first = next(iter(tensors.values()), None)
    if first is None or first.is_meta or first.numel() == 0:
        return
    if any(arguments.get(switch) == 0 for switch in _SWITCHES):
        return
    sample = {
        "op": op,
        "overload": overload,
        "dtype": str(first.dtype).removeprefix("torch."),
        "device": first.device.type,
        "arguments": {key: _described(each) for key, each in arguments.items()},
        "place": place,
    }
    group = folder / f"{op}-{sample['dtype']}-{sample['device']}"
    group.mkdir(exist_ok=True)
    path = group / f"{hashlib.sha256(json.dumps(sample).encode()).hexdigest()[:16]}.json"
    if path.exists():
        return
    # Named before `path` changes, since two processes may race for one size.
    values_path = path.with_suffix(".pt")
    law = {key: tensors[key] for key in _LAW_TENSORS.get(op, ()) if key in tensors}
    if sum(1 for _ in group.glob("*.json")) >= (_MOST_WITH_VALUES if law else _MOST_SAMPLES):
        # One more for each power of two, so that a late shape of another scale is not lost.
        path = group / f"size-{int(math.log2(first.numel()))}.json"
        if path.exists():
            _count_left_out(group)
            return
    why = _why_no_values(op, arguments, list(law.values()))
    if law and not why:
        try:
            values = {key: _corner(each, op in _BY_ROW) for key, each in law.items()}
            _write(values_path, lambda file: torch.save(values, file))
        except (RuntimeError, OSError) as error:
            why = f"its parameters could not be kept: {error}".splitlines()[0]
    text = json.dumps(
        {**sample, "values": values_path.name, "why_not": why, "time": time.time_ns()}
    )
    _write(path, lambda file: file.write_text(text, encoding="ascii"))


def keep(folder: str, name: str, arguments: dict[str, Any], place: str) -> None:
    """Notes a call of the aten op `name` at `place`. It draws nothing, and raises nothing."""
    try:
        _keep(Path(folder), name, arguments, place)
    except Exception:  # noqa: BLE001 - Nothing here may end the job.
        # An empty folder is a mark that even a full disk seldom refuses.
        with contextlib.suppress(OSError):
            (Path(folder) / f"{name.rpartition(':')[2].partition('.')[0]}.lost").mkdir()
