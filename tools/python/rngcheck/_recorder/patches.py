"""Changes to other modules, which can be undone."""

import contextlib
import ctypes
import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

T = TypeVar("T")
Function = Callable[..., Any]

_IMMUTABLE_TYPE = 1 << 8
# The members of PyTypeObject between PyObject's and tp_flags.
_FLAGS_OFFSET = object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p)


@contextlib.contextmanager
def _made_mutable(owner: object) -> Iterator[None]:
    """A subclass in an extension type's place would show in `type`, `isinstance` and pickles."""
    if not isinstance(owner, type) or not owner.__flags__ & _IMMUTABLE_TYPE:
        yield
        return
    flags = ctypes.c_ulong.from_address(id(owner) + _FLAGS_OFFSET)
    if flags.value != owner.__flags__:
        raise RuntimeError("this Python lays out its types in an unknown way")
    flags.value &= ~_IMMUTABLE_TYPE
    try:
        yield
    finally:
        flags.value |= _IMMUTABLE_TYPE


def _assign(owner: object, name: str, value: object) -> None:
    with _made_mutable(owner):
        setattr(owner, name, value)


def _remove(owner: object, name: str) -> None:
    with _made_mutable(owner):
        delattr(owner, name)


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any, then: Callable[[], None]) -> None:
        self._loader, self._then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._then()


class Patches(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._awaited: dict[str, list[Callable[[], None]]] = {}
        self._searching: set[str] = set()
        self._entries: set[CodeType] = set()
        self._on_entry: Callable[[CodeType], None] = self._entries.add
        sys.meta_path.insert(0, self)
        self.callback(sys.meta_path.remove, self)

    def set(self, owner: object, name: str, value: object) -> None:
        if name in vars(owner):
            self.callback(_assign, owner, name, vars(owner)[name])
        else:
            self.callback(_remove, owner, name)
        _assign(owner, name, value)

    def append(self, items: list[T], item: T) -> None:
        items.append(item)
        self.callback(items.remove, item)

    def wrap(self, owner: object, name: str, make: Callable[[Function], Function]) -> None:
        """`make` gets the function that is there, and returns the one to take its place."""
        original = getattr(owner, name)
        hook = self.entry(functools.wraps(original)(make(original)))
        if isinstance(original, FunctionType):  # `getfullargspec` does not look behind a wrapper.
            vars(hook)["__signature__"] = inspect.signature(original)
        is_static = isinstance(vars(owner).get(name), staticmethod)
        self.set(owner, name, staticmethod(hook) if is_static else hook)

    def entry(self, function: Function) -> Function:
        """Declares a function that the job will call."""
        self._on_entry(function.__code__)
        # `torch.compile` then ends its graph there, as it does at the native code behind the hook.
        vars(function)["_torchdynamo_disable"] = True
        return function

    def for_each_entry(self, visit: Callable[[CodeType], None]) -> None:
        """Those to come as well."""
        self._on_entry = visit
        for code in self._entries:
            visit(code)

    def after_import(self, module: str, action: Callable[[], None]) -> None:
        if sys.modules.get(module) is not None:
            action()
        else:
            self._awaited.setdefault(module, []).append(action)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._awaited or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.remove(name)
        if spec is not None and spec.loader is not None:
            loader: Any = _Loader(spec.loader, functools.partial(self._imported, name))
            spec.loader = loader
        return spec

    def _imported(self, name: str) -> None:
        for action in self._awaited.pop(name, ()):
            action()
