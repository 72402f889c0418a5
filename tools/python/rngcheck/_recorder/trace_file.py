"""One process's file. Each line is one write, so a process that is killed leaves whole lines."""

import contextlib
import json
import os
import sys
import time
from typing import Any

from .settings import Settings

_OPENING = b'{"rngcheck_trace":1,"whole":'
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
as_json = _ENCODER.encode


class TraceFile:
    def __init__(self, settings: Settings, parent: int, is_whole_process: bool) -> None:
        self._settings = settings
        self._descriptor = -1
        self._size = 0
        self.is_stopped = False
        self._start = time.monotonic_ns()
        host, pid, start = os.uname().nodename, os.getpid(), time.time_ns() // 1000
        name = f"process-{host.replace('/', '_')}-{pid}-{start}.jsonl"
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            self._descriptor = os.open(os.path.join(settings.folder, name), flags, 0o666)
        except OSError as error:
            self.stop(str(error))
            return
        header = {
            "run": settings.run,
            "host": host,
            "pid": pid,
            "parent": parent,
            "start": start,
            "python": sys.executable,
            "folder": _current_folder(),
            "from_its_start": is_whole_process,
        }
        # The space leaves room for `false`.
        self.write(f"{_OPENING.decode()}true ,{as_json(header)[1:]}\n")

    def microseconds(self) -> int:
        return (time.monotonic_ns() - self._start) // 1000

    def define(self, **record: Any) -> None:
        self.write(as_json(record) + "\n")

    def write(self, line: str) -> None:
        if self.is_stopped:
            return
        data = line.encode(errors="replace")
        try:
            if os.write(self._descriptor, data) < len(data):
                raise OSError("there is no room for more")
        except OSError as error:
            self.stop(str(error))
        else:
            self._size += len(data)

    def stop(self, why: str) -> None:
        """Says so in bytes that are on the disk already, as there may be no room for others."""
        self.is_stopped = True
        with contextlib.suppress(OSError):
            os.ftruncate(self._descriptor, self._size)
        with contextlib.suppress(OSError):
            if self._descriptor < 0:
                run = os.path.join(self._settings.folder, self._settings.run)
                self._descriptor = os.open(run, os.O_WRONLY)
            if os.fstat(self._descriptor).st_size > 0:
                os.pwrite(self._descriptor, b"false", len(_OPENING))
        with contextlib.suppress(OSError):
            os.write(2, f"rngcheck: process {os.getpid()} goes on unrecorded: {why}\n".encode())

    def close(self) -> None:
        self.is_stopped = True
        with contextlib.suppress(OSError):
            os.close(self._descriptor)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was deleted.
        return ""
