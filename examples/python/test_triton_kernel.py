"""A Triton kernel under audit. It is skipped without a GPU, unless one is required."""

import pytest

from rngcheck.pytest_plugin import Auditor


@pytest.mark.rngcheck_gpu
def test_uniform(rngcheck_audit: Auditor) -> None:
    pytest.importorskip("triton")
    from uniform_kernel import uniform

    rngcheck_audit(
        uniform, reserve=lambda n: n, expect="uniform", require=["disjoint", "independent"]
    )
