"""Python runs this as it starts, when the folder is on PYTHONPATH."""

import importlib
import importlib.util
import os
import sys


def _record(package: str) -> None:
    name = "_rngcheck_recorder"
    spec = importlib.util.spec_from_file_location(name, os.path.join(package, "__init__.py"))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.record_this_process()


def _start() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    try:
        if "RNGCHECK_TRACE" in os.environ:
            _record(os.path.dirname(here))
    except Exception as error:  # noqa: BLE001 - As in a Python before 3.10. The job must go on.
        print(f"rngcheck: cannot trace {sys.executable}: {error!r}", file=sys.stderr)
    # This module hides the job's own.
    this = sys.modules.pop(__name__)
    try:
        if importlib.util.find_spec(__name__) is not None:
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, this)


_start()
