"""Records what a program does with its generators. docs/trace-format.md has the format.

It runs in the job's own Python, which need not have rngcheck. So it imports nothing of the package
around it, and a framework only after the job has.
"""

import atexit
import contextlib
import functools
import importlib
import os
from collections.abc import Iterator

from .patches import Patches
from .recorder import RECORDER
from .settings import VARIABLE, Settings

_HOOKS = {
    "random": ["python_generators"],
    "numpy.random": ["numpy_generators"],
    "torch": ["torch_generators", "torch_ops", "torch_graphs", "torch_autograd", "torch_loaders"],
}


def _install_hooks() -> Patches:
    patches = Patches()

    def install(name: str) -> None:
        try:
            importlib.import_module(f".{name}", __name__).install(patches)
        except Exception as error:  # noqa: BLE001 - The job must go on.
            RECORDER.fail(f"rngcheck's {name} do not fit this version: {error!r}")

    install("blind_spots")
    for module, names in _HOOKS.items():
        for name in names:
            patches.after_import(module, functools.partial(install, name))
    return patches


def record_this_process() -> None:
    """From now until it ends, as the environment says."""
    RECORDER.begin(Settings.decode(os.environ[VARIABLE]))
    _install_hooks()
    atexit.register(RECORDER.look_for_jumps)


@contextlib.contextmanager
def recording(settings: Settings) -> Iterator[None]:
    """Of this process and the Python processes that it starts. An outer recording pauses."""
    boot = os.path.join(os.path.dirname(os.path.realpath(__file__)), "boot")
    path = os.pathsep.join(filter(None, [boot, os.environ.get("PYTHONPATH")]))
    outer = RECORDER.log
    with contextlib.ExitStack() as undo:
        for name, value in ((VARIABLE, settings.encode()), ("PYTHONPATH", path)):
            undo.callback(_set_variable, name, os.environ.get(name))
            os.environ[name] = value
        RECORDER.begin(settings, is_whole_process=False)
        if outer is None:
            undo.enter_context(_install_hooks())
        undo.callback(RECORDER.end, outer)
        yield


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
