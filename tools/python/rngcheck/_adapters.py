"""The generators that a callable may draw from, behind one small interface."""

import dataclasses
import importlib
import random
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol, runtime_checkable

import numpy as np

from . import _cupy, _jax
from ._generator import Generator, Idioms


@runtime_checkable
class Adapter(Protocol):
    """A generator of your own.

    It may also have `get_offset()` and `set_offset(offset)`, `uniform(n)`, which `disjoint` runs
    next to the callable, and `seed_bits`, if fewer than 64 bits of a seed count.
    """

    def seed(self, seed: int, /) -> object:
        """Restarts the stream."""

    def get_state(self) -> Any:
        """A copy of the whole state, which pickle can carry."""

    def set_state(self, state: Any, /) -> object:
        """Goes back to what `get_state` returned."""


def _from_adapter(adapter: Adapter) -> Generator:
    get_offset, set_offset, uniform = (
        getattr(adapter, name, None) for name in ("get_offset", "set_offset", "uniform")
    )
    if (get_offset is None) != (set_offset is None):
        raise TypeError("an adapter needs both get_offset and set_offset, or neither")
    return Generator(
        f"the {type(adapter).__name__} adapter",
        adapter.seed,
        adapter.get_state,
        adapter.set_state,
        uniform,
        get_offset,
        set_offset,
        getattr(adapter, "seed_bits", 64),
    )


def _from_python(source: Any) -> Generator:
    own = "random" if source is random else "rng"
    if isinstance(source, random.SystemRandom):
        raise TypeError("rng is a SystemRandom, which takes no seed and so cannot be reproduced")
    return Generator(
        "Python's random module" if source is random else "the given random.Random",
        source.seed,
        source.getstate,
        source.setstate,
        lambda n: np.array([source.random() for _ in range(n)], np.float64),
        idioms=Idioms(
            f"{own}.seed({{}})",
            uniform=f"numpy.array([{own}.random() for _ in range({{}})])",
            save=f"{own}.getstate()",
            restore=f"{own}.setstate({{}})",
        ),
        is_slow=True,
    )


def _from_legacy_numpy(source: Any) -> Generator:
    is_global = source is np.random
    own = "numpy.random" if is_global else "rng"
    kind: Any = type(source.get_bit_generator() if is_global else source._bit_generator)
    # `RandomState.seed` is for MT19937 alone, and refuses a seed of more than 32 bits.
    is_twister = kind is np.random.MT19937

    def seed(value: int) -> object:
        return source.seed(value % 2**32) if is_twister else source.set_state(kind(value).state)

    return Generator(
        "NumPy's global generator" if is_global else "the given RandomState",
        seed,
        lambda: source.get_state(legacy=False),
        source.set_state,
        source.random,
        seed_bits=32 if is_twister else 64,
        idioms=Idioms(
            f"{own}.seed(({{}}) % 2**32)"
            if is_twister
            else f"{own}.set_state(numpy.random.{kind.__name__}({{}}).state)",
            uniform=f"{own}.random({{}})",
            save=f"{own}.get_state({'' if is_twister else 'legacy=False'})",
            restore=f"{own}.set_state({{}})",
        ),
    )


def _from_numpy(source: np.random.Generator) -> Generator:
    engine: Any = source.bit_generator
    kind = type(engine)

    def set_state(state: Any) -> None:
        engine.state = state

    return Generator(
        f"the given {kind.__name__} generator",
        lambda seed: set_state(kind(seed).state),
        lambda: engine.state,
        set_state,
        source.random,
        idioms=Idioms(
            f"rng.bit_generator.state = numpy.random.{kind.__name__}({{}}).state",
            uniform="rng.random({})",
            save="rng.bit_generator.state",
            restore="rng.bit_generator.state = {}",
        ),
    )


def _from_torch(source: Any, is_default: bool) -> Generator:
    torch = sys.modules["torch"]
    on_gpu = source.device.type == "cuda"
    device = f"cuda:{source.device.index or 0}" if on_gpu else "cpu"
    default = f"cuda.default_generators[{source.device.index}]" if on_gpu else "default_generator"
    own = f"torch.{default}" if is_default else "rng"
    return Generator(
        f"PyTorch's default generator for {device}" if is_default else "the given torch.Generator",
        source.manual_seed,
        lambda: source.get_state().numpy().tobytes(),
        lambda state: source.set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8)),
        lambda n: torch.rand(n, generator=source, device=device, dtype=torch.float32),
        source.get_offset if on_gpu else None,
        source.set_offset if on_gpu else None,
        seed_bits=64 if on_gpu else 32,
        device=device,
        idioms=Idioms(
            f"{'torch' if is_default else own}.manual_seed({{}})",
            f"{own}.set_offset({{}})",
            f"torch.rand({{}}, device={device!r}{'' if is_default else ', generator=rng'})",
            f"{own}.get_state()",
            f"{own}.set_state({{}})",
        ),
        torch_cuda=source if on_gpu else None,
    )


def _torch_defaults() -> list[Generator]:
    torch = importlib.import_module("torch")
    if torch.cuda.is_available():
        torch.cuda.init()
    return _torch_defaults_so_far()


def _torch_defaults_so_far() -> list[Generator]:
    """Those of the GPUs only if something has started CUDA: a process cannot fork after that."""
    torch = sys.modules["torch"]
    sources = (torch.default_generator, *torch.cuda.default_generators)
    return [_from_torch(source, is_default=True) for source in sources]


def _from_paddle(source: Any, device: str) -> Generator:
    paddle = sys.modules["paddle"]
    on_gpu = device != "cpu"
    runs_here = paddle.get_device().replace("gpu", "cuda") == device
    return Generator(
        f"Paddle's generator for {device}",
        source.manual_seed,
        source.get_state,
        source.set_state,
        (lambda n: paddle.rand([n], "float32")) if runs_here else None,
        seed_bits=64 if on_gpu else 32,
        device=device,
        unpickles=False,  # Not once its seed has the top bit set.
        idioms=Idioms(
            "paddle.seed({})",
            uniform="paddle.rand([{}])",
            save="paddle.get_rng_state()",
            restore="paddle.set_rng_state({})",
        ),
    )


def _paddle_defaults() -> list[Generator]:
    core = importlib.import_module("paddle").base.core
    gpus = core.get_cuda_device_count() if core.is_compiled_with_cuda() else 0
    return [
        _from_paddle(core.default_cpu_generator(), "cpu"),
        *(_from_paddle(core.default_cuda_generator(i), f"cuda:{i}") for i in range(gpus)),
    ]


_GLOBALS: dict[str, Callable[[], list[Generator]]] = {
    "torch": _torch_defaults,
    "numpy": lambda: [_from_legacy_numpy(np.random)],
    "paddle": _paddle_defaults,
    "random": lambda: [_from_python(random)],
    "cupy": _cupy.defaults,
    "jax": lambda: [_jax.keys()],
}
_ALIASES = {"pytorch": "torch", "np": "numpy", "paddlepaddle": "paddle"}


def _as_listed(generator: Generator, place: int) -> Generator:
    """Two of one kind would draw the same numbers from the same seed."""
    salt = place * 0x9E3779B97F4A7C15 % 2**64
    idioms = {
        step: text.replace("rng.", f"rng[{place}].").replace("=rng", f"=rng[{place}]")
        for step, text in dataclasses.asdict(generator.idioms).items()
    }
    if salt:
        idioms["seed"] = idioms["seed"].replace("{}", f"({{}}) ^ {salt:#x}")
    return dataclasses.replace(
        generator, seed=lambda seed: generator.seed(seed ^ salt), idioms=Idioms(**idioms)
    )


def _listed(several: Sequence[object]) -> list[Generator]:
    if not several:
        raise ValueError("rng is empty; name the generators that the callable draws from")
    for place, each in enumerate(several):
        if any(
            each is other or (isinstance(each, str) and each == other) for other in several[:place]
        ):
            raise ValueError(f"rng has {each!r} twice; keep one")
    return [
        _as_listed(generator, place)
        for place, each in enumerate(several)
        for generator in generators_for(each)
    ]


def generators_for(rng: object) -> list[Generator]:
    """Those that `rng` stands for: a framework has one for each device."""
    if isinstance(rng, str):
        name = _ALIASES.get(rng.lower(), rng.lower())
        if name not in _GLOBALS:
            raise ValueError(
                f"unknown rng {rng!r}; give 'torch', 'numpy', 'paddle', 'random', 'cupy' or "
                "'jax', a generator object of theirs, an adapter, or a list of these"
            )
        return _GLOBALS[name]()
    if isinstance(rng, list | tuple) and not isinstance(rng, Adapter):
        return _listed(rng)
    if (
        isinstance(rng, random.Random | ModuleType)
        and not isinstance(rng, Adapter)
        and hasattr(rng, "getstate")
    ):
        return [_from_python(rng)]
    if _cupy.is_generator(rng):
        return [_cupy.adapted(rng)]
    if isinstance(rng, np.random.Generator):
        return [_from_numpy(rng)]
    if isinstance(rng, np.random.RandomState) or rng is np.random:
        return [_from_legacy_numpy(rng)]
    if "torch" in sys.modules and isinstance(rng, sys.modules["torch"].Generator):
        return [_from_torch(rng, is_default=False)]
    if "paddle" in sys.modules and isinstance(rng, sys.modules["paddle"].base.core.Generator):
        # Paddle's operators take no generator, so only a default one can be meant.
        return _paddle_defaults()
    if isinstance(rng, Adapter):
        return [_from_adapter(rng)]
    raise TypeError(
        f"rng is a {type(rng).__name__}, which is no generator of PyTorch, NumPy, Paddle, CuPy or "
        "Python; an adapter needs the methods seed, get_state and set_state; for JAX, give 'jax'"
    )


def loaded_global_generators() -> list[Generator]:
    """All that a callable, which has run by now, could be drawing from without being given them."""
    found = []
    makers = {name: _GLOBALS[name] for name in ("random", "numpy", "paddle")}
    for name, make in (makers | {"torch": _torch_defaults_so_far}).items():
        if sys.modules.get(name) is not None:
            found += make()
    return found
