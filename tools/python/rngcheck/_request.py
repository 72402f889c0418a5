"""Translates the arguments of `audit` into a request for the extension, which does the rest."""

import contextlib
import dataclasses
import functools
import os
import re
import shlex
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from . import _native, _progress
from ._adapters import generators_for
from ._arguments import Promises
from ._declaration import Declaration
from ._installation import get_program
from ._native import Effort
from ._operators import gpu_text, param_texts
from ._options import is_file, known_options, words
from ._report import Report
from ._snippets import Snippet
from ._states import preserved
from ._traced_call import judge_draws

Arguments = Mapping[str, Any]

_PROMISES = [field.name for field in dataclasses.fields(Promises)]
_ONLY_FOR_CALLABLES = ["rng", *(name for name in _PROMISES if name != "expect")]
_ONLY_FOR_FILES = ["compiler_flags", "timeout", "device"]
_TORCH_PROFILE = re.compile(r"((?:py)?torch[-_ ]?(?:cpu|cuda|gpu)):([^:]*)", re.IGNORECASE)

# Two audits at once would reseed each other's generator.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Request:
    name: str
    options: dict[str, Any]
    """The extension reads those that have the name of a member of its `AuditOptions`."""
    spelling: Mapping[str, str]
    progress: _progress.Progress
    test: str
    program: str = ""
    seconds_spent: float = 0
    declaration: Declaration | None = None
    write_code: Callable[..., str] | None = None
    judge_draws: Callable[[bool], tuple[bytes, ...]] | None = None


def _flags(given: str | Iterable[str | os.PathLike[str]]) -> list[str]:
    return shlex.split(given) if isinstance(given, str) else [os.fspath(flag) for flag in given]


def _for_installed_torch(like: Any) -> Any:
    """Puts the version of PyTorch into a name of its profiles that has none."""
    match = isinstance(like, str) and _TORCH_PROFILE.fullmatch(like)
    if not match:
        return like
    try:
        version = getattr(sys.modules.get("torch"), "__version__", "") or metadata.version("torch")
    except metadata.PackageNotFoundError:
        return like
    return f"{match[1]}-{version}:{match[2]}"


def _options(arguments: Arguments) -> dict[str, Any]:
    lists = ("contracts", "require", "subjects")
    options = {**arguments, **{name: words(arguments[name]) for name in lists}}
    if arguments["contracts"] is not None and not options["contracts"]:
        raise ValueError("contracts is empty; name some, or leave it out for all")
    quick, thorough, store = arguments["quick"], arguments["thorough"], arguments["store"]
    if quick and thorough:
        raise ValueError("give quick or thorough, but not both")
    for name in ("store", "like", "known"):
        if isinstance(arguments[name], str) and not arguments[name]:
            raise ValueError(f"{name} is empty; give one, or leave it out")
    return {
        **options,
        **known_options(arguments["known"]),
        "effort": Effort.quick if quick else Effort.thorough if thorough else Effort.standard,
        "store": None if store is None else os.fspath(store),
        "compiler_flags": _flags(arguments["compiler_flags"]),
        "params": param_texts(arguments["params"] or {}),
        "gpu": gpu_text(arguments["gpu"]),
        "like": _for_installed_torch(arguments["like"]),
    }


def _refuse_given(arguments: Arguments, defaults: Arguments, names: list[str], use: str) -> None:
    for name in names:
        given = arguments[name]
        if given is not defaults[name] and (name == "inputs" or given not in (defaults[name], [])):
            raise TypeError(f"{name}= is for {use}")


def _name_of(function: object, given: str | None, needs_one: bool) -> str:
    own = str(getattr(function, "__name__", "<unnamed>"))
    if given == "":
        raise ValueError("name is empty; give one, or leave it out")
    if given is None and needs_one and own.startswith("<"):
        raise ValueError("the store keeps cases by name, and this callable has none; give name=")
    return given or own.strip("<>")


def _write_code(declared: Declaration, *failure: Any) -> str:
    return Snippet(declared, *failure).text()


def _prepare_process(arguments: Arguments, cleanup: contextlib.ExitStack) -> int | None:
    """Returns the GPU that PyTorch now takes for another."""
    if arguments["threads"]:  # Or Python would seldom switch threads within a call.
        cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-6)
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    from . import _torch
    from ._recorder.launch import Launch

    cleanup.enter_context(_torch.buffers_preserved(arguments["fn"]))
    if arguments["gpu"] is None or arguments["like"] or not torch.cuda.is_available():
        return None
    # Before the first call, which may keep what it is told.
    device: int = torch.cuda.current_device()
    cleanup.enter_context(Launch(device, *_native.geometry(gpu_text(arguments["gpu"]))))
    return device


def _require_launch(declared: Declaration, changed_gpu: int | None) -> None:
    if not declared.can_launch_as:
        raise ValueError(
            "gpu= is for the profile of like=, or for a callable whose outputs are PyTorch "
            "tensors on a GPU"
        )
    if declared.gpu != changed_gpu:
        raise ValueError(
            f"gpu= is for the current device; call torch.cuda.set_device({declared.gpu})"
        )


def _audit_callable(arguments: Arguments, spelling: Mapping[str, str], test: str) -> Report:
    function, rng = arguments["fn"], arguments["rng"]
    if rng is None and arguments["reserve"] is None and not arguments["random"]:
        rng = "numpy"  # Any will do, to show that no seed matters.
    if arguments["per_row"] and arguments["reserve"] is None:
        raise TypeError("per_row=True is for fn(seeds, offsets), with reserve= and no rng=")
    if (rng is None) == (arguments["reserve"] is None):
        raise TypeError(
            "give either rng= for fn(n) or fn(), or reserve= for fn(n, seed, offset), but not both"
        )
    name = _name_of(function, arguments["name"], needs_one=arguments["store"] is not None)
    promises = dataclasses.replace(Promises(*(arguments[each] for each in _PROMISES)), name=name)
    # What is expected goes with the declaration, since there may be a law for each output.
    options = _options(arguments) | {"expect": None}
    if options["jobs"] is None:
        options["jobs"] = len(os.sched_getaffinity(0))
    generators = [] if rng is None else generators_for(rng)
    with (
        _ONE_AT_A_TIME,
        preserved(generators),
        _progress.shown(name) as progress,
        contextlib.ExitStack() as cleanup,
    ):
        changed_gpu = _prepare_process(arguments, cleanup)
        declared = Declaration(function, generators, promises, arguments["budget"], cleanup)
        if options["gpu"] and not options["like"]:
            _require_launch(declared, changed_gpu)
        write_code = functools.partial(_write_code, declared)
        spent = declared.allowance.spent()
        judge = functools.partial(judge_draws, declared, options)
        request = Request(
            name, options, spelling, progress, test, "", spent, declared, write_code, judge
        )
        return Report(*_native.audit(request))


def run(given: Arguments, defaults: Arguments, spelling: Mapping[str, str], test: str) -> Report:
    """`spelling` has the options that the caller's own users know by other names."""
    arguments = {**defaults, **given}
    if not is_file(arguments["fn"]):
        _refuse_given(arguments, defaults, _ONLY_FOR_FILES, "a kernel's file, not a callable")
        return _audit_callable(arguments, spelling, test)
    _refuse_given(arguments, defaults, _ONLY_FOR_CALLABLES, "a callable, not a kernel's file")
    if not isinstance(arguments["expect"], str | None):
        raise TypeError(
            f"expect cannot be {arguments['expect']!r} for a kernel's file: give one law as text, "
            "or declare each output's in the file"
        )
    if not (path := os.fspath(arguments["fn"])):
        raise ValueError("the kernel's file name is empty")
    with _progress.shown(path) as progress:
        request = Request(path, _options(arguments), spelling, progress, test, get_program())
        return Report(*_native.audit(request))
