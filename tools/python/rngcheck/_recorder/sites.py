"""Describes a Python stack: the user's line, and what that is within."""

import functools
import linecache
import os
import re
import sys
import traceback
import zlib
from types import FrameType
from typing import Any

_OURS = (__package__, "rngcheck._recorder")
_FRAMEWORKS = {"torch", "numpy", "rngcheck"}
_MOST_CALLERS = 3

# By a frame's module, or its module and function.
_WITHIN = {
    "torch.utils.data._utils.fetch": "fetch",
    "torch.utils.data.distributed": "distributed_sampler",
    "torch.utils.data.dataset:random_split": "split",
    "sklearn.model_selection._split": "split",
    "torch.utils.checkpoint": "checkpoint",
    "torch.autograd.function:apply": "function",
    "torch.nn.init": "initialiser",
    "torch.nn.modules.rnn:forward": "rnn",
    "torch._inductor.output_code:__call__": "compiled",
    "torch._dynamo.convert_frame:_compile": "compiler",
    "torch._inductor.compile_fx:_compile_fx_inner": "compiler",
    "torch._inductor.compile_fx:compile_fx": "compiler",
    "torch._inductor.runtime.triton_heuristics": "compiler",
    "multiprocessing.spawn:prepare": "spawn_import",
}
# A library's function with one of these in its name draws for its own ends.
_HOUSEKEEPING = {
    *("retry", "retries", "backoff", "jitter", "delay", "sleep", "port"),
    *("temp", "tmp", "tempfile", "name", "filename", "id", "uuid"),
}


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def _function_of(frame: FrameType) -> str:
    return f"{_module_of(frame)}.{frame.f_code.co_name}"


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__package__") in _OURS


def _is_standard(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    in_folder = file.startswith(os.path.dirname(os.__file__) + os.sep) and not _is_installed(file)
    return in_folder or file.startswith("<frozen ")


def _is_framework(frame: FrameType) -> bool:
    return _module_of(frame).partition(".")[0] in _FRAMEWORKS or _is_standard(frame)


@functools.lru_cache(maxsize=4096)
def _is_installed(file: str) -> bool:
    """Or generated. `pip` puts a package's commands beside the interpreter."""
    if file == "<string>":
        return sys.argv[:1] != ["-c"] or "from multiprocessing." in " ".join(sys.orig_argv)
    is_command = os.path.dirname(file) == os.path.dirname(sys.executable)
    is_package = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return is_package or is_command or file.startswith("<eval_with_key>")


def _line(frame: FrameType) -> tuple[str, int]:
    file = frame.f_code.co_filename
    return file if file.startswith("<") else os.path.normpath(file), frame.f_lineno or 0


def _builds_module(frame: FrameType) -> bool:
    module = getattr(sys.modules.get("torch.nn"), "Module", None)
    is_constructor = frame.f_code.co_name == "__init__" and module is not None
    return is_constructor and module in type(frame.f_locals.get("self")).__mro__


def _contexts(frames: list[FrameType], below_user: list[FrameType]) -> set[str]:
    found, is_in_pass = set(), False
    for frame in frames:
        module, function = _module_of(frame), frame.f_code.co_name
        context = _WITHIN.get(module) or _WITHIN.get(f"{module}:{function}")
        # A reentrant checkpoint runs a pass of its own, which recomputes nothing.
        is_in_pass |= function == "_engine_run_backward"
        if not (is_in_pass and context == "checkpoint"):
            found.add(context)
        if function in ("reset_parameters", "_init_weights") or _builds_module(frame):
            found.add("initialiser")
    callers = [frame for frame in below_user if _module_of(frame) != "random"]
    if not callers:
        found.add("direct")
    elif _module_of(callers[0]) == "torch.utils.data.dataloader":
        found.add("worker_seed")
    elif _is_standard(callers[0]) and _module_of(callers[0]) != "statistics":
        found.add("housekeeping")
    for depth, frame in enumerate(callers):
        if _module_of(frame) == "torch.utils.data._utils.worker":
            found.add("worker_loop")
        words = re.findall("[a-z]+", frame.f_code.co_name.lower())
        if depth < 2 and not _is_framework(frame) and _HOUSEKEEPING.intersection(words):
            found.add("housekeeping")
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            found.add("housekeeping")
    return {each for each in found if each}


def _block(frames: list[FrameType], users: list[FrameType]) -> tuple[str, int] | None:
    """The line that asked for the innermost checkpoint or autograd function."""
    is_inside = False
    for frame in frames:
        is_inside |= _module_of(frame) in ("torch.utils.checkpoint", "torch.autograd.function")
        if is_inside and frame in users:
            return _line(frame)
    return None


def is_from_job(error: Exception) -> bool:
    """Its signal handlers may run, and raise, in the midst of the recorder."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(not _is_ours(each) and not _is_framework(each) for each in frames)


def describe(frame: FrameType | None) -> dict[str, Any]:
    frames = []
    while frame is not None:
        if not _is_ours(frame):
            frames.append(frame)
        frame = frame.f_back
    outside = [each for each in frames if not _is_framework(each)]
    users = [each for each in outside if not _is_installed(each.f_code.co_filename)]
    # A job may be installed itself.
    shown = users or [each for each in outside if each.f_code.co_filename != "<string>"] or frames
    if not shown:
        return {
            "lines": [],
            "text": "",
            "via": "",
            "library": "",
            "within": [],
            "block": None,
            "path": [],
        }
    depth = frames.index(shown[0])
    libraries = [_function_of(each) for each in frames[:depth] if not _is_framework(each)]
    lines = list(dict.fromkeys(map(_line, shown[: 1 + _MOST_CALLERS])))
    within = _contexts(frames, frames[:depth] if users else frames[: max(depth, 1)])
    if "seed" in shown[0].f_code.co_name.lower() and shown[0].f_back in users:
        within.add("seed_helper")
    return {
        "lines": lines,
        "text": linecache.getline(*lines[0]).strip()[:200],
        "via": _function_of(frames[0]) if depth > 0 else "",
        "library": ", from ".join(list(dict.fromkeys(libraries))[:2]),
        "within": sorted(within),
        "block": _block(frames, shown),
        "path": [number for each in reversed(frames) for number in _step(each)],
    }


def _step(frame: FrameType) -> tuple[int, int]:
    code = frame.f_code
    name = f"{code.co_filename}:{code.co_firstlineno}:{code.co_name}"
    return zlib.crc32(name.encode(errors="replace")), max(frame.f_lasti, 0)
