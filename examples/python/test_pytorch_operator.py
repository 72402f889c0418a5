"""A PyTorch operator under audit: `pytest examples/python`, with rngcheck installed."""

from typing import TYPE_CHECKING

import pytest

from rngcheck.pytest_plugin import Auditor

if TYPE_CHECKING:
    import torch
else:
    torch = pytest.importorskip("torch")

DROP = 0.25
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.rngcheck_gpu)]


def dropout(x: torch.Tensor) -> torch.Tensor:
    return x * (torch.rand_like(x) >= DROP) / (1 - DROP)


def dropout_that_rewinds(x: torch.Tensor) -> torch.Tensor:
    """Puts the generator back, as checkpointing code does, so every call has the same mask."""
    with torch.random.fork_rng(devices=[x.device] if x.is_cuda else []):
        return dropout(x)


@pytest.mark.parametrize("device", DEVICES)
def test_dropout(rngcheck_audit: Auditor, device: str) -> None:
    rngcheck_audit(
        lambda n: dropout(torch.ones(n, device=device)),
        rng="torch",
        expect=f"dropout:{DROP}",
        require=["disjoint", "distribution"],
        quick=True,
    )


@pytest.mark.parametrize("device", DEVICES)
def test_rewinding_is_found(rngcheck_audit: Auditor, device: str) -> None:
    with pytest.raises(pytest.fail.Exception, match=r"broken: .*disjoint"):
        rngcheck_audit(
            lambda n: dropout_that_rewinds(torch.ones(n, device=device)), rng="torch", quick=True
        )
