"""A Triton kernel under audit: on a GPU, and without one in Triton's interpreter."""

import os

import pytest

from rngcheck.pytest_plugin import Auditor


@pytest.mark.rngcheck_gpu
def test_uniform(rngcheck_audit: Auditor) -> None:
    pytest.importorskip("triton")
    from uniform_kernel import uniform

    rngcheck_audit(
        uniform, reserve=lambda n: n, expect="uniform", require=["disjoint", "independent"]
    )


@pytest.mark.skipif(os.environ.get("TRITON_INTERPRET") != "1", reason="needs TRITON_INTERPRET=1")
def test_uniform_in_the_interpreter(rngcheck_audit: Auditor) -> None:
    from uniform_kernel import uniform

    rngcheck_audit(
        lambda n, seed, offset: uniform(n, seed, offset, device="cpu"),
        reserve=lambda n: n,
        expect="uniform",
        quick=True,
        contracts=["determinism", "disjoint"],
    )
