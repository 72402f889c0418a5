"""Gives numbers to a file's threads, sites, ops and generators, and writes its events."""

import _thread
import sys
from itertools import accumulate, count, repeat, takewhile
from operator import attrgetter
from typing import Any

from . import sites
from .engines import Op
from .settings import Settings
from .trace_file import TraceFile

MOST_REMEMBERED = 20_000
"""A table that reaches this size is emptied. What comes back is then defined again."""

_F_BACK, _CODE, _STEP = repeat("f_back"), attrgetter("f_code"), attrgetter("f_lasti")


class Log:
    def __init__(self, settings: Settings, parent: int, is_whole_process: bool) -> None:
        self.settings, self.is_whole_process = settings, is_whole_process
        self.file = TraceFile(settings, parent, is_whole_process)
        self._numbers = count(1)
        self._lock = _thread.RLock()
        self._local = _thread._local()
        self._sites: dict[int, tuple[int, str, object]] = {}
        self._ops: dict[Op, int] = {}
        self.said: set[str] = set()

    def new_number(self) -> int:
        return next(self._numbers)

    def define(self, what: str, **members: Any) -> int:
        with self._lock:
            number = self.new_number()
            self.file.define(**{what: number}, **members)
        return number

    def site(self) -> tuple[int, str]:
        """The number of the present stack, and the user's `FILE:LINE` in it."""
        frames = list(takewhile(bool, accumulate(_F_BACK, getattr, initial=sys._getframe(1))))
        codes = list(map(_CODE, frames))
        # Hashing a code object is slow. The entry keeps them alive, so that ids stay theirs.
        key = hash((*map(id, codes), *map(_STEP, frames)))
        known = self._sites.get(key)
        if known is None:
            if len(self._sites) >= MOST_REMEMBERED:
                self._sites.clear()
            site = sites.describe(frames[0])
            place = "{}:{}".format(*site["lines"][0]) if site["lines"] else ""
            known = self._sites[key] = self.define("site", **site), place, codes
        return known[:2]

    def op(self, op: Op) -> int:
        number = self._ops.get(op)
        if number is None:
            if len(self._ops) >= MOST_REMEMBERED:
                self._ops.clear()
            number = self._ops[op] = self.define("op", **op._asdict())
        return number

    def event(self, name: str, site: int, rest: str) -> None:
        """`rest` is JSON values, with commas between them."""
        thread = getattr(self._local, "number", None)
        if thread is None:
            threading = sys.modules.get("threading")
            own_name = threading.current_thread().name if threading else "MainThread"
            thread = self._local.number = self.define("thread", name=own_name)
        with self._lock:
            self.file.write(f'["{name}",{self.file.microseconds()},{thread},{site},{rest}]\n')
