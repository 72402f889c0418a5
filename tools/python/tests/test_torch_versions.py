"""`like=` with the installed PyTorch, and `torch.randperm`."""

import sys
import types

import numpy as np
import pytest

import rngcheck


def agreement(fn, like, **arguments):
    return rngcheck.audit(fn, like=like, contracts="agreement", quick=True, **arguments)[
        "agreement"
    ]


def test_the_installed_version_is_picked_and_named(torch):
    def draw(n):
        return torch.rand(n, dtype=torch.bfloat16)

    result = agreement(draw, "torch-cpu:uniform", rng="torch")
    assert result.verdict == "pass"
    assert f"for PyTorch {torch.__version__}" in result.remark
    other = "2.16" if torch.__version__ < "2.12" else "2.11"
    assert agreement(draw, f"torch-cpu-{other}:uniform", rng="torch").verdict == "fail"


@pytest.mark.parametrize(
    ("installed", "drawn_as", "verdict"),
    [
        ("2.16.0+cu132", "torch-cuda-2.16", "pass"),
        ("2.16.0+cu132", "torch-cuda", "fail"),
        ("2.15.0", "torch-cuda", "pass"),
    ],
)
def test_a_later_version_gets_its_own_model(monkeypatch, installed, drawn_as, verdict):
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    metadata = types.SimpleNamespace(version=lambda _name: installed)
    monkeypatch.setattr("rngcheck._request.metadata", metadata)

    def draw(n, seed, offset):
        place = {"seed": seed, "offset": offset, "gpu": "a100"}
        return np.asarray(rngcheck.generate(drawn_as, "exponential", n, **place))

    sizes = {"reserve": lambda _n: 4, "shapes": rngcheck.Axis(most=1000)}
    result = agreement(draw, "torch-cuda:exponential", gpu="a100", **sizes)
    assert result.verdict == verdict
    assert ("unconfirmed" in result.remark) == installed.startswith("2.16")


def test_a_version_that_no_profile_draws_as_is_refused():
    with pytest.raises(ValueError, match=r"as PyTorch 2\.12 does"):
        agreement(lambda n: np.random.randn(n).astype("f2"), "torch-cpu-2.12:normal", rng="numpy")


def test_a_callable_that_takes_few_sizes_is_like_its_profile(torch):
    shapes = rngcheck.Axis(multiple=64, most=512)
    assert agreement(torch.rand, "torch-cpu:uniform", rng="torch", shapes=shapes).verdict == "pass"


def test_randperm_is_like_its_profile_and_is_explained(torch):
    assert agreement(torch.randperm, "torch-cpu:randperm", rng="torch").verdict == "pass"
    torch.manual_seed(9)
    torch.rand(12345)
    (match,) = rngcheck.explain(torch.randperm(50000), seed=9).matches
    assert (match.profile, match.op, match.offset) == ("torch-cpu", "permutation", 12345)


def test_gpu_randperm_is_like_its_profile_and_is_explained(torch, gpu):
    def draw(n):
        return torch.randperm(n, device="cuda")

    assert agreement(draw, "torch-cuda:permutation", rng="torch").verdict == "pass"
    torch.manual_seed(9)
    draw(1000)
    (match,) = rngcheck.explain(draw(10**6), seed=9).matches
    assert (match.profile, match.op, match.offset) == ("torch-cuda", "permutation", 1004)
