"""Hooks for Python's `random` and its instances."""

import ctypes
import functools
import random
from typing import Any

from .engines import Engine, Op, Position, twister_position, twister_words
from .patches import Function, Patches
from .recorder import RECORDER, placing, seed_text, seeding

_GLOBAL: random.Random = vars(random)["_inst"]
_NOT_DRAWS = {"seed", "getstate", "setstate"}
# CPython's RandomObject is an index and then the words. `getstate` takes twenty times as long.
_State = ctypes.c_uint32 * 625


def _read(generator: random.Random) -> Position:
    state = _State.from_address(id(generator) + object.__basicsize__)
    return twister_position(state[2], state[3], state[399], state[0])


def _describe(generator: random.Random) -> dict[str, Any]:
    is_global = generator is _GLOBAL
    name = "Python's random" if is_global else "a random.Random"
    return {"name": name, "is_global": is_global, "device": "cpu"}


ENGINE = Engine("python", _read, twister_words, id, _describe)


def _op(name: str, args: tuple[Any, ...], _kwargs: object, result: object) -> Op:
    items = args[-1] if name == "shuffle" else result
    if name in ("shuffle", "sample", "choices", "randbytes"):
        return Op(name, (len(items),) if isinstance(items, list | bytes) else ())
    return Op(name, (), "" if name == "choice" else type(result).__name__)


def _drawing(name: str, original: Function) -> Function:
    describe = functools.partial(_op, name)

    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if RECORDER.thread.is_busy or isinstance(self, random.SystemRandom):
            return original(self, *args, **kwargs)
        return RECORDER.draw(ENGINE, self, original, (self, *args), kwargs, describe)

    return method


def _constructing(original: Function) -> Function:
    def construct(self: random.Random, x: object = None) -> None:
        RECORDER.quietly(lambda: original(self, x))
        if not isinstance(self, random.SystemRandom):
            RECORDER.made("entropy" if x is None else "seed", ENGINE, self, seed_text(x))

    return construct


class _Builtin(functools.partial[Any]):
    """Stands for a native method of the global generator.

    `torch.compile` ends its graph at such a one, but would take a Python method in.
    """

    def __getattr__(self, name: str) -> Any:
        return _GLOBAL if name == "__self__" else getattr(self.func, name)

    def __get__(self, instance: object, owner: object = None) -> "_Builtin":
        return self

    def __deepcopy__(self, memo: object) -> "_Builtin":
        return self

    def __reduce__(self) -> Any:
        return getattr, (_GLOBAL, self.func.__name__)


def _reseeded_by_fork() -> None:
    RECORDER.tracked(ENGINE, _GLOBAL, is_new=True).is_unseeded = True


def install(patches: Patches) -> None:
    if _read(_GLOBAL)[1] != _GLOBAL.getstate()[1][-1]:
        raise RuntimeError("this Python lays out random.Random in an unknown way")
    names = [
        name for name in random.__all__ if getattr(vars(random)[name], "__self__", None) is _GLOBAL
    ]
    for name in set(names) - _NOT_DRAWS:
        patches.wrap(random.Random, name, functools.partial(_drawing, name))
    patches.wrap(random.Random, "__init__", _constructing)
    patches.wrap(random.Random, "seed", seeding(lambda _: ENGINE))
    patches.wrap(random.Random, "getstate", placing("save", lambda _: ENGINE))
    patches.wrap(random.Random, "setstate", placing("restore", lambda _: ENGINE))
    for name in names:
        patches.set(random, name, getattr(_GLOBAL, name))
    for name in ("random", "getrandbits"):
        patches.set(random, name, _Builtin(getattr(random.Random, name), _GLOBAL))
    patches.append(RECORDER.globals, lambda: [(ENGINE, _GLOBAL)])
    patches.append(RECORDER.after_fork, _reseeded_by_fork)
