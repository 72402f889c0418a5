"""One process's file. Each line is one write, so a process that is killed leaves whole lines."""

import contextlib
import errno
import fcntl
import json
import os
import sys
import time
from os import write as write_bytes  # The job may mock these.
from time import monotonic_ns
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
        self._start = monotonic_ns()
        host, pid, start = os.uname().nodename, os.getpid(), time.time_ns() // 1000
        name = f"process-{host.replace('/', '_')}-{pid}-{start}.jsonl"
        self._path = os.path.join(settings.folder, name)
        try:
            self._open(os.O_CREAT | os.O_EXCL)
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

    def _open(self, flags: int = 0) -> None:
        """With a high number, which no file of the job's gets if the job closes this one."""
        low = os.open(self._path, os.O_WRONLY | flags, 0o666)
        try:
            least = min(os.sysconf("SC_OPEN_MAX"), 1024) * 7 // 8
            self._descriptor = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, least)
        finally:
            os.close(low)
        os.lseek(self._descriptor, 0, os.SEEK_END)

    def _append(self, data: bytes) -> int:
        try:
            return write_bytes(self._descriptor, data)
        except OSError as error:
            if error.errno != errno.EBADF:
                raise
        self._open()
        return write_bytes(self._descriptor, data)

    def microseconds(self) -> int:
        return (monotonic_ns() - self._start) // 1000

    def define(self, **record: Any) -> None:
        self.write(as_json(record) + "\n")

    def write(self, line: str) -> None:
        if self.is_stopped:
            return
        data = line.encode(errors="replace")
        try:
            if self._append(data) < len(data):
                raise OSError(errno.ENOSPC, "there is no room for more")
        except OSError as error:
            if error.errno is None:  # As a TimeoutError from one of the job's signal handlers.
                raise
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
