"""Hooks for NumPy. Its `Generator` and `RandomState` are each followed by their bit generator."""

import ctypes
import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

from .engines import (
    MASK,
    UNKNOWN,
    Engine,
    Op,
    Position,
    congruential_words,
    counted_words,
    twister_position,
    twister_words,
)
from .patches import Function, Patches
from .recorder import RECORDER, placing, seed_text, seeding

random: Any = importlib.import_module("numpy.random")
_GLOBAL = random.mtrand._rand
_ARRAYS = (sys.modules["numpy"].ndarray, sys.modules["numpy"].generic)
_NOT_DRAWS = {"seed", "get_state", "set_state", "spawn"}
# The words and then the index. The `state` property takes a hundred times as long.
_TwisterState = ctypes.c_uint32 * 625
_MOST_ENTROPIES = 1024
# What the system gave, and the log and site of the SeedSequence that asked, if the job made that.
_entropies: dict[int, tuple[object, int]] = {}


def _read_twister(bits: Any) -> Position:
    state = _TwisterState.from_address(bits.ctypes.state_address)
    return twister_position(state[1], state[2], state[398], state[624])


def _half(state: dict[str, Any]) -> int:
    """These engines make 64 bits at a time, and keep the half that a draw leaves over."""
    return 0 if state["has_uint32"] else 1


def _read_congruential(bits: Any) -> Position:
    state = bits.state
    numbers = state["state"]["state"], state["state"]["inc"]
    return hash(numbers) & MASK, _half(state), *numbers


def _read_philox(bits: Any) -> Position:
    state = bits.state
    low, *high = state["state"]["counter"].tolist()
    stretch, index = divmod(2 * (4 * low + state["buffer_pos"]) + _half(state), 2**62)
    return hash((*state["state"]["key"].tolist(), *high, stretch)) & MASK, index


def _read_chaotic(bits: Any) -> Position:
    state = bits.state
    words = state["state"]["state"].tolist()
    return hash(tuple(words)) & MASK, _half(state), words[3]


def _chaotic_words(before: Position, after: Position, _op: Op) -> int:
    return max(2 * (after[2] - before[2]) + after[1] - before[1], UNKNOWN)


def _describe(bits: Any) -> dict[str, Any]:
    is_global = bits is _GLOBAL._bit_generator
    name = "NumPy's global generator" if is_global else f"a NumPy generator ({type(bits).__name__})"
    return {"name": name, "is_global": is_global, "device": "cpu"}


def _engine(
    name: str, read: Callable[[Any], Position], words: Callable[[Position, Position, Op], int]
) -> tuple[type, Engine]:
    return getattr(random, name), Engine(f"numpy-{name.lower()}", read, words, id, _describe)


_PCG = functools.partial(congruential_words, 0x2360ED051FC65DA44385DF649FCCF645)
_PCG_DXSM = functools.partial(congruential_words, 0xDA942042E4DD58B5)
_ENGINES = dict(
    [
        _engine("MT19937", _read_twister, twister_words),
        _engine("PCG64", _read_congruential, _PCG),
        _engine("PCG64DXSM", _read_congruential, _PCG_DXSM),
        _engine("Philox", _read_philox, counted_words),
        _engine("SFC64", _read_chaotic, _chaotic_words),
    ]
)


def _engine_of(bits: Any) -> Engine | None:
    for kind in type(bits).__mro__:
        if kind in _ENGINES:
            return _ENGINES[kind]
    return None


@functools.lru_cache(maxsize=64)
def _dtype_name(dtype: Any) -> str:
    return str(dtype.name)


def _op(name: str, args: tuple[Any, ...], _kwargs: object, result: Any) -> Op:
    items = args[1] if name == "shuffle" and args[1:] else result
    if isinstance(items, _ARRAYS):
        return Op(name, items.shape, _dtype_name(items.dtype))
    if isinstance(items, list | bytes) and name != "choice":
        return Op(name, (len(items),))
    return Op(name, (), {int: "int64", float: "float64"}.get(type(items), ""))


def _drawing(name: str, original: Function) -> Function:
    describe = functools.partial(_op, name)

    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        bits = getattr(self, "_bit_generator", self)
        if (engine := _engine_of(bits)) is None:
            RECORDER.unseen(f"draws from the bit generator {type(bits).__name__}")
            return original(self, *args, **kwargs)
        return RECORDER.draw(engine, bits, original, (self, *args), kwargs, describe)

    return method


def _constructing(engine: Engine, original: Function) -> Function:
    def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
        RECORDER.quietly(lambda: original(self, *args, **kwargs))
        # Philox may be given a key instead.
        seed = getattr(self._seed_seq, "entropy", "a key")
        if isinstance(seed, int) and seed in _entropies:
            log, site = _entropies[seed]
            with RECORDER.as_if_at(log, site):
                RECORDER.made("entropy", engine, self)
        else:
            spawn_key = getattr(self._seed_seq, "spawn_key", ())
            RECORDER.made("seed", engine, self, seed_text([seed, spawn_key] if spawn_key else seed))

    return construct


def _noting_entropy(original: Function) -> Function:
    def randbits(count: int) -> int:
        entropy = int(RECORDER.quietly(lambda: original(count)))
        if len(_entropies) >= _MOST_ENTROPIES:
            _entropies.pop(next(iter(_entropies)), None)
        _entropies[entropy] = RECORDER.here()
        return entropy

    return randbits


def _skipping(engine: Engine, original: Function) -> Function:
    """Of a method that returns the bit generator, or a copy, further on."""

    def skip(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        RECORDER.look_at([(engine, self)])
        moved = original(self, *args, **kwargs)
        RECORDER.skipped(engine, moved)
        return moved

    return skip


def _hook_bit_generator(patches: Patches, kind: Any, engine: Engine) -> None:
    state = vars(kind)["state"]
    get = placing("save", lambda _: engine)(state.__get__)
    put = placing("restore", lambda _: engine)(state.__set__)
    patches.set(kind, "state", property(patches.entry(get), put, doc=state.__doc__))
    patches.wrap(kind, "__init__", functools.partial(_constructing, engine))
    hooks: dict[str, Callable[[Function], Function]] = {
        "advance": functools.partial(_skipping, engine),
        "jumped": functools.partial(_skipping, engine),
        "_legacy_seeding": seeding(lambda _: engine),
        "random_raw": functools.partial(_drawing, "random_raw"),
    }
    for name, make in hooks.items():
        if hasattr(kind, name):
            patches.wrap(kind, name, make)


def install(patches: Patches) -> None:
    for kind, engine in _ENGINES.items():
        _hook_bit_generator(patches, kind, engine)
    patches.wrap(random.bit_generator, "randbits", _noting_entropy)
    for kind in (random.Generator, random.RandomState):
        for name, member in list(vars(kind).items()):
            if callable(member) and not name.startswith("_") and name not in _NOT_DRAWS:
                patches.wrap(kind, name, functools.partial(_drawing, name))
    for module in (random, random.mtrand):
        for name, member in list(vars(module).items()):
            if getattr(member, "__self__", None) is _GLOBAL:
                patches.set(module, name, getattr(_GLOBAL, member.__name__))

    def global_generator() -> list[tuple[Engine, Any]]:
        engine = _engine_of(_GLOBAL._bit_generator)
        return [(engine, _GLOBAL._bit_generator)] if engine else []

    patches.append(RECORDER.globals, global_generator)
