"""What an installed package holds besides Python: the binary, the C header and CMake files."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _installed(name: str) -> str:
    path = Path(__file__).parent / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; it comes with `pip install` of rngcheck")
    return str(path)


def get_include() -> str:
    """The folder to give a compiler for `#include <rngcheck/subject.h>`."""
    return _installed("include")


def get_cmake_dir() -> str:
    """The value of `rngcheck_DIR` with which `find_package(rngcheck)` finds this installation."""
    return _installed("lib/cmake/rngcheck")


def get_program() -> str:
    """The `rngcheck` binary."""
    return _installed("bin/rngcheck")


def run_command() -> NoReturn:
    """Becomes the `rngcheck` binary."""
    # Python ignores these, and a program inherits that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(get_program(), ["rngcheck", *sys.argv[1:]])
