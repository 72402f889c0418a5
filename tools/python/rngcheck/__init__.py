"""Checks the reproducibility contracts of random-number code.

report = rngcheck.audit(lambda n: torch.rand(n, device="cuda"), rng="torch", expect="uniform")
report.raise_for_failures()
"""

from ._adapters import Adapter
from ._arrays import Array
from ._audit import audit
from ._explain import Explanation, Match, explain
from ._installation import get_cmake_dir, get_include
from ._native import Unavailable, Unsupported
from ._native import version as __version__
from ._operators import generate, multiplex, multiplex_grad, sequence_erase
from ._promises import Axis, Categorical
from ._report import AuditFailed, Report, Result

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
    "Unavailable",
    "Unsupported",
    "__version__",
    "audit",
    "explain",
    "generate",
    "get_cmake_dir",
    "get_include",
    "multiplex",
    "multiplex_grad",
    "sequence_erase",
]
