"""Checks the reproducibility contracts of random-number code.

report = rngcheck.audit(lambda n: torch.rand(n, device="cuda"), rng="torch", expect="uniform")
report.raise_for_failures()
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._adapters import Adapter
    from ._arrays import Array
    from ._audit import audit
    from ._explain import Explanation, Match, explain
    from ._installation import get_cmake_dir, get_include
    from ._native import Unavailable, Unsupported
    from ._native import version as __version__
    from ._operators import (
        categorical,
        generate,
        multiplex,
        multiplex_grad,
        permutation,
        sequence_erase,
        stochastic_round,
    )
    from ._promises import Axis, Categorical
    from ._report import AuditFailed, Report, Result
    from ._tracing import Trace, trace

__all__ = [
    "Adapter",
    "Array",
    "AuditFailed",
    "Axis",
    "Categorical",
    "Explanation",
    "Match",
    "Report",
    "Result",
    "Trace",
    "Unavailable",
    "Unsupported",
    "__version__",
    "audit",
    "categorical",
    "explain",
    "generate",
    "get_cmake_dir",
    "get_include",
    "multiplex",
    "multiplex_grad",
    "permutation",
    "sequence_erase",
    "stochastic_round",
    "trace",
]

# pytest imports this package before any conftest.py, and NumPy and OpenMP read their settings from
# the environment as they load. So each name is imported when it is first used.
_HOMES = {
    "_adapters": ["Adapter"],
    "_arrays": ["Array"],
    "_audit": ["audit"],
    "_explain": ["Explanation", "Match", "explain"],
    "_installation": ["get_cmake_dir", "get_include"],
    "_native": ["Unavailable", "Unsupported", "__version__"],
    "_operators": [
        "categorical",
        "generate",
        "multiplex",
        "multiplex_grad",
        "permutation",
        "sequence_erase",
        "stochastic_round",
    ],
    "_promises": ["Axis", "Categorical"],
    "_report": ["AuditFailed", "Report", "Result"],
    "_tracing": ["Trace", "trace"],
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # A type checker would take any name for one of ours.

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                module = importlib.import_module(f".{home}", __name__)
                globals()[name] = getattr(module, "version" if name == "__version__" else name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
