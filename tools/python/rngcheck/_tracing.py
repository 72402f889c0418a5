"""`trace`: a part of a program against the contracts of whole programs."""

import contextlib
import importlib
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._options import known_options, words
from ._report import Report

Known = Mapping[str, str] | Iterable[str] | str | os.PathLike[str]


@contextlib.contextmanager
def recording(folder: Path, run: str = "", samples: str = "") -> Iterator[None]:
    # Under `rngcheck trace run` a recorder is at work already, and two would each record the other.
    recorder: Any = sys.modules.get("_rngcheck_recorder") or importlib.import_module(
        "._recorder", __package__
    )
    with recorder.recording(recorder.Settings(str(folder), run, samples)):
        yield


def _options(known: Known, require: str | Iterable[str], require_gpu: bool) -> dict[str, Any]:
    return {**known_options(known), "require": words(require), "require_gpu": require_gpu}


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked worker has a copy of the trace.
        shutil.rmtree(folder, ignore_errors=True)


class Trace:
    """What a program drew. `Trace(folder)` opens one that was recorded earlier."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self._title = ""

    def report(
        self, *, known: Known = (), require: str | Iterable[str] = (), require_gpu: bool = False
    ) -> Report:
        """As `rngcheck trace check`, with the options that `audit` has under these names."""
        options = _options(known, require, require_gpu)
        return Report(*_native.check_trace(str(self.folder), self._title, options))

    def diff(
        self, second: "Trace | str | os.PathLike[str]", *, resumed: bool = False, known: Known = ()
    ) -> Report:
        """As `rngcheck trace diff`. It is ok if every draw agrees."""
        other = second.folder if isinstance(second, Trace) else os.fspath(second)
        options = known_options(known)
        return Report(*_native.diff_traces(str(self.folder), str(other), resumed, options))


@contextlib.contextmanager
def trace(folder: str | os.PathLike[str] | None = None) -> Iterator[Trace]:
    """Records what this process, and the Python processes that it starts, draw within the block.

    Without a folder, the recording is kept for as long as the `Trace` is.
    """
    if folder is None:
        run = Trace(tempfile.mkdtemp(prefix="rngcheck-"))
        run._title = "trace"
        weakref.finalize(run, _remove, run.folder, os.getpid())
    else:
        run = Trace(folder)
    own_file, owner, ending = _native.RunFile(str(run.folder), []), os.getpid(), ""
    try:
        with recording(run.folder, own_file.name()):
            yield run
    except BaseException as error:
        ending = type(error).__name__
        raise
    finally:
        if os.getpid() == owner:
            own_file.seal(ending)
