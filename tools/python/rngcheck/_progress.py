"""A line on the terminal that says where a slow audit is."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int, str], None]
"""Takes how many contracts are done, of how many, and the one that starts."""

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\033[K"
_WIDTH = 72


@contextmanager
def shown(name: str) -> Iterator[Progress]:
    """A thread draws the line, so that its clock runs on through a long contract."""
    stream, start, finished = sys.stderr, time.monotonic(), threading.Event()
    stage = "first calls"

    def progress(done: int, total: int, contract: str) -> None:
        nonlocal stage
        stage = f"[{done}/{total}] {contract}"

    def draw() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        while not finished.is_set():
            line = f"rngcheck {stage}, {time.monotonic() - start:.0f} s: {name}"
            print(_CLEAR_LINE + line[:_WIDTH], end="", file=stream, flush=True)
            finished.wait(0.25)
        print(_CLEAR_LINE, end="", file=stream, flush=True)

    drawing = threading.Thread(target=draw, daemon=True)
    if stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb":
        drawing.start()
    try:
        yield progress
    finally:
        finished.set()
        if drawing.is_alive():
            drawing.join()
