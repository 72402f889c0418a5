"""Follows each generator's position. The hooks tell it what the program does to one."""

import _thread
import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from . import sites
from .engines import Engine, Op, Position
from .log import MOST_REMEMBERED, Log
from .patches import Function
from .settings import Settings
from .trace_file import as_json

T = TypeVar("T")
Generators = Iterable[tuple[Engine, Any]]

GRAD_ENABLED, IN_BACKWARD, IN_TRAINING_GRAPH = 1, 2, 4
_MOST_WORDS = 2**61
JUMP = "jump"
"""The op of a draw that shows only in the generator's position."""


class Tracked:
    """What is known of one generator."""

    __slots__ = ("is_alias", "is_unseeded", "lock", "log", "number", "position")

    def __init__(self) -> None:
        self.log: Log | None = None
        self.number = 0
        self.position: Position = ()
        # Or two threads' draws would each seem to span both.
        self.lock = _thread.RLock()
        self.is_unseeded = False
        self.is_alias = False
        """It shares its state with another, whose draws are not its own."""


class Thread(_thread._local):
    is_busy = False
    """A hook is at work, so the calls within it are parts of one event."""
    epoch = 0
    site = 0
    """Of a call that was put off until now."""
    awaits_graph = -1
    """The next autograd node's number at the last draw that may feed it."""
    has_captured_backward = False


def _without_autograd() -> tuple[int, int]:
    return 0, 0


class Recorder:
    def __init__(self) -> None:
        self.log: Log | None = None
        self.thread = Thread()
        self.autograd: Callable[[], tuple[int, int]] = _without_autograd
        """The number of the next autograd node, and the flags of the moment."""
        self.globals: list[Callable[[], Generators]] = []
        """Those that code without hooks may draw from."""
        self.after_fork: list[Callable[[], None]] = []
        self._tracked: dict[int, Tracked] = {}
        self._pid = os.getpid()
        os.register_at_fork(after_in_child=self._forked)

    def begin(self, settings: Settings, is_whole_process: bool = True) -> None:
        self.log = Log(settings, os.getppid(), is_whole_process)

    def end(self, outer: Log | None) -> None:
        self.look_for_jumps()
        assert self.log is not None
        self.log.file.close()
        self.log = outer
        if outer is None:
            self._tracked.clear()

    def _forked(self) -> None:
        parent, self._pid = self._pid, os.getpid()
        if self.log is None:
            return
        self.log.file.close()
        self.log = Log(self.log.settings, parent, self.log.is_whole_process)
        self.thread = Thread()
        for tracked in self._tracked.values():
            tracked.lock = _thread.RLock()
        for action in self.after_fork:
            action()

    def active(self) -> Log | None:
        log = self.log
        return None if log is None or self.thread.is_busy or log.file.is_stopped else log

    def fail(self, why: str) -> None:
        """A fault of the recorder's own ends the recording, and not the job."""
        if self.log is not None and not self.log.file.is_stopped:
            self.log.event("unseen", 0, as_json(why))
            self.log.file.stop(why)

    def _stop_for(self, error: Exception) -> None:
        if sites.is_from_job(error):
            raise error
        self.fail(f"the recorder failed: {error!r}")

    def safely(self, action: Callable[..., object], *arguments: Any) -> None:
        """Calls it with the log first, if one is being written."""
        if (log := self.active()) is None:
            return
        self.thread.is_busy = True
        try:
            action(log, *arguments)
        except Exception as error:  # noqa: BLE001
            self._stop_for(error)
        finally:
            self.thread.is_busy = False

    def site(self, log: Log) -> int:
        return self.thread.site or log.site()[0]

    def here(self) -> tuple[object, int]:
        """The present site, for an event that comes of it later."""
        log = self.active()
        return log, log.site()[0] if log else 0

    @contextlib.contextmanager
    def as_if_at(self, log: object, site: int) -> Iterator[None]:
        self.thread.site = site if log is self.log else 0
        try:
            yield
        finally:
            self.thread.site = 0

    def event(self, log: Log, name: str, *values: Any) -> None:
        log.event(name, self.site(log), as_json(values)[1:-1])

    def unseen(self, what: str) -> None:
        def say(log: Log) -> None:
            if what not in log.said:
                log.said.add(what)
                self.event(log, "unseen", what)

        self.safely(say)

    def moment(self) -> tuple[int, int]:
        """As `autograd`, for an event that may feed gradients."""
        node, flags = self.autograd()
        if flags == GRAD_ENABLED:
            self.thread.awaits_graph = node
        return node, flags

    def tracked(self, engine: Engine, generator: Any, is_new: bool = False) -> Tracked:
        key = engine.key(generator)
        tracked = None if is_new else self._tracked.get(key)
        if tracked is None:
            if len(self._tracked) >= MOST_REMEMBERED:
                self._forget_all_but_globals()
            self._tracked[key] = tracked = Tracked()
        return tracked

    def _forget_all_but_globals(self) -> None:
        keys = {engine.key(each) for engine, each in self._all_globals()}
        self._tracked = {key: self._tracked[key] for key in keys if key in self._tracked}

    def look_at(self, generators: Generators, op: str = JUMP, flags: int = 0) -> None:
        """What has moved them since their last events is recorded as a draw of `op`."""

        def look(log: Log) -> None:
            for engine, generator in generators:
                tracked = self.tracked(engine, generator)
                with tracked.lock:
                    self._catch_up(log, engine, generator, tracked, op, flags)

        self.safely(look)

    def look_for_jumps(self) -> None:
        self.look_at(self._all_globals())

    def _all_globals(self) -> Generators:
        return (each for listed in self.globals for each in listed())

    def _declare(self, log: Log, engine: Engine, generator: Any, tracked: Tracked) -> None:
        description = engine.describe(generator)
        is_untouched = tracked.log is None and description["is_global"] and log.is_whole_process
        tracked.is_unseeded |= is_untouched
        tracked.log, tracked.number = log, log.define("generator", kind=engine.kind, **description)

    def _catch_up(
        self,
        log: Log,
        engine: Engine,
        generator: Any,
        tracked: Tracked,
        op: str = JUMP,
        flags: int = 0,
    ) -> None:
        """Accounts for whatever has happened to it since the last event."""
        position = engine.read(generator)
        if tracked.log is not log:
            self._declare(log, engine, generator, tracked)
            tracked.position = position
            self._write_place(log, "entropy" if tracked.is_unseeded else "found", tracked, site=0)
        elif position != tracked.position:
            if tracked.is_alias or (
                engine.kind == "torch-cuda" and not engine.words(tracked.position, position, Op(""))
            ):
                tracked.position = position
                self._write_place(log, "restore", tracked, self.site(log))
            else:
                device = engine.describe(generator)["device"]
                self._write_draw(log, engine, tracked, position, Op(op, device=device), flags)

    def _write_place(
        self, log: Log, event: str, tracked: Tracked, site: int, seed: str = ""
    ) -> None:
        tracked.is_unseeded = False
        mark, index, flags = *tracked.position[:2], self.autograd()[1]
        log.event(event, site, f"{tracked.number},{mark},{index},{flags},{as_json(seed)}")

    def _write_draw(
        self, log: Log, engine: Engine, tracked: Tracked, after: Position, op: Op, flags: int = 0
    ) -> None:
        before, tracked.position = tracked.position, after
        node, own_flags = self.moment()
        words = min(engine.words(before, after, op), _MOST_WORDS)
        log.event(
            "draw",
            self.site(log),
            f"{tracked.number},{log.op(op)},{before[0]},{before[1]},{after[0]},{after[1]},"
            f"{words},{node},{flags or own_flags},{self.thread.epoch}",
        )

    def draw(
        self,
        engine: Engine,
        generator: Any,
        function: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        describe: Callable[[tuple[Any, ...], dict[str, Any], Any], Op],
    ) -> Any:
        """Calls the function. `describe` gets its arguments and its result.

        A GPU waits for this, so the usual case makes few calls.
        """
        log, thread = self.log, self.thread
        if log is None or thread.is_busy or log.file.is_stopped:
            return function(*args, **kwargs)
        tracked = self._tracked.get(engine.key(generator)) or self.tracked(engine, generator)
        with tracked.lock:
            if tracked.log is not log or engine.read(generator) != tracked.position:
                self.safely(self._catch_up, engine, generator, tracked)
            thread.is_busy = True
            try:
                result = function(*args, **kwargs)
                try:
                    if (after := engine.read(generator)) != tracked.position:
                        op = describe(args, kwargs, result)
                        self._write_draw(log, engine, tracked, after, op)
                except Exception as error:  # noqa: BLE001
                    self._stop_for(error)
            finally:
                thread.is_busy = False
        return result

    def place(
        self,
        event: str,
        engine: Engine | None,
        generator: Any,
        call: Callable[[], T],
        seed: str = "",
    ) -> T:
        """`event` is seed, entropy, save or restore."""
        if engine is None or self.active() is None:
            return call()
        tracked = self.tracked(engine, generator)

        def write(log: Log) -> None:
            tracked.position = engine.read(generator)
            self._write_place(log, event, tracked, self.site(log), seed)

        with tracked.lock:
            self.safely(self._catch_up, engine, generator, tracked)
            result = self.quietly(call)
            self.safely(write)
        return result

    def made(self, event: str, engine: Engine, generator: Any, seed: str = "") -> None:
        def write(log: Log) -> None:
            tracked = self.tracked(engine, generator, is_new=True)
            self._declare(log, engine, generator, tracked)
            tracked.position = engine.read(generator)
            self._write_place(log, event, tracked, self.site(log), seed)

        self.safely(write)

    def skipped(self, engine: Engine, generator: Any) -> None:
        """It has been moved on without drawing."""

        def write(log: Log) -> None:
            tracked = self.tracked(engine, generator)
            if tracked.log is log:
                before = tracked.position
                after = tracked.position = engine.read(generator)
                words = min(engine.words(before, after, Op("")), _MOST_WORDS)
                self.event(log, "skip", tracked.number, *before[:2], *after[:2], words)

        self.safely(write)

    def quietly(self, call: Callable[[], T]) -> T:
        thread = self.thread
        was_busy, thread.is_busy = thread.is_busy, True
        try:
            return call()
        finally:
            thread.is_busy = was_busy


RECORDER = Recorder()


def seed_text(seed: object) -> str:
    """Calls nothing of the user's."""
    is_plain = type(seed) in (int, float, str, bytes) or type(seed).__module__ == "numpy"
    if type(seed) in (list, tuple) and isinstance(seed, list | tuple):
        return f"[{', '.join(map(seed_text, seed[:8]))}]"
    if isinstance(seed, int) and seed.bit_length() > 256:
        return "a long integer"
    return str(seed)[:80] if is_plain else f"a {type(seed).__name__}"


def placing(
    event: str, engine_of: Callable[[Any], Engine | None]
) -> Callable[[Function], Function]:
    """For `Patches.wrap`, of a generator's method that moves or saves it."""

    def make(original: Function) -> Function:
        def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return RECORDER.place(
                event, engine_of(self), self, lambda: original(self, *args, **kwargs)
            )

        return method

    return make


def seeding(engine_of: Callable[[Any], Engine | None]) -> Callable[[Function], Function]:
    """The same, of one whose first argument is a seed, or None for the system's entropy."""

    def make(original: Function) -> Function:
        def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            seed = args[0] if args else kwargs.get("seed", kwargs.get("a"))
            event, text = ("entropy", "") if seed is None else ("seed", seed_text(seed))
            return RECORDER.place(
                event, engine_of(self), self, lambda: original(self, *args, **kwargs), text
            )

        return method

    return make
