"""A Triton sampler with a seed for each request, and two faulty twins of it."""

import functools
from typing import Any

import pytest

import rngcheck
from rngcheck.pytest_plugin import Auditor

VOCABULARY = 1500


def declaration() -> dict[str, Any]:
    torch = pytest.importorskip("torch")

    def logits(rows: int) -> Any:
        return 3 * torch.randn(rows, VOCABULARY, generator=torch.Generator().manual_seed(0))

    return {
        "inputs": lambda rows: (logits(rows).cuda(),),
        "per_row": True,
        "reserve": lambda: 1,
        "expect": rngcheck.Categorical(lambda rows: logits(rows).softmax(-1)),
    }


@pytest.mark.rngcheck_gpu
def test_sampler(rngcheck_audit: Auditor) -> None:
    pytest.importorskip("triton")
    from request_sampler import sample

    rngcheck_audit(sample, **declaration(), require=["invariance", "distribution"])


@pytest.mark.rngcheck_gpu
@pytest.mark.parametrize(("fault", "contract"), [("slot", "invariance"), ("pairs", "distribution")])
def test_a_faulty_twin_fails(fault: str, contract: str) -> None:
    pytest.importorskip("triton")
    from request_sampler import sample

    twin = functools.partial(sample, fault=fault)
    assert rngcheck.audit(twin, **declaration(), contracts=contract)[contract].verdict == "fail"
