"""Notices where a job may draw without being recorded, so that the report can say so."""

import functools
import importlib
import os
import re
import sys
from typing import Any

from . import sites
from .patches import Function, Patches
from .recorder import RECORDER
from .settings import VARIABLE

_UNFOLLOWED = {
    "jax": "JAX",
    "cupy": "CuPy",
    "tensorflow": "TensorFlow",
    "paddle": "Paddle",
    "mxnet": "MXNet",
    "numba": "Numba",
    "cv2": "OpenCV",
}


def _why_untraced(words: list[str], environment: Any) -> str:
    if not re.fullmatch(r"python[0-9.t]*", os.path.basename(words[0])):
        return ""
    for word in words[1:]:
        if not word.startswith("-") or word[:2] in ("-c", "-m"):
            break
        if re.fullmatch("-[bBdiOPqsuvx]*[EIS][a-zA-Z]*", word):
            return f"with {word}"
    boot = os.path.join(os.path.dirname(os.path.realpath(__file__)), "boot")
    paths = map(os.path.realpath, environment.get("PYTHONPATH", "").split(os.pathsep))
    return "" if VARIABLE in environment and boot in paths else "with another environment"


def _starting(original: Function) -> Function:
    def start(self: Any, args: Any, *rest: Any, **kwargs: Any) -> None:
        original(self, args, *rest, **kwargs)
        if isinstance(args, list | tuple):
            environment = os.environ if kwargs.get("env") is None else kwargs["env"]
            if why := _why_untraced([os.fsdecode(word) for word in args], environment):
                RECORDER.unseen(f"a Python process that was started {why}")

    return start


def _drawing_entropy(original: Function) -> Function:
    def draw(self: Any, *args: Any) -> Any:
        what = "draws from the system's entropy, which no seed repeats"
        log = RECORDER.active()
        if log and what not in log.said and "direct" in sites.describe(sys._getframe())["within"]:
            RECORDER.unseen(what)
        return original(self, *args)

    return draw


def install(patches: Patches) -> None:
    for module, name in _UNFOLLOWED.items():
        patches.after_import(module, functools.partial(RECORDER.unseen, f"{name}'s generators"))

    def watch_subprocesses() -> None:
        patches.wrap(importlib.import_module("subprocess").Popen, "__init__", _starting)

    def watch_entropy() -> None:
        for name in ("random", "getrandbits", "randbytes"):
            patches.wrap(importlib.import_module("random").SystemRandom, name, _drawing_entropy)

    patches.after_import("subprocess", watch_subprocesses)
    patches.after_import("random", watch_entropy)
