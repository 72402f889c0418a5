"""Real frameworks on the CPU."""

import json
from functools import partial

import numpy as np
import pytest

import rngcheck
from rngcheck.survey.command import main as survey

audit = partial(rngcheck.audit, quick=True)
DEPENDENCE = ["disjoint", "independent"]


def test_torch_rand_passes_and_is_like_its_profile(torch):
    before = torch.get_rng_state()
    report = audit(torch.rand, rng="torch", expect="uniform", like="torch-cpu:uniform")
    assert report.ok, report
    assert report["agreement"].verdict == "pass"
    assert torch.equal(before, torch.get_rng_state())
    assert not audit(torch.randn, rng="torch", like="torch-cpu:uniform", contracts="agreement").ok


def test_a_torch_generator_object_is_told_from_the_default(torch):
    own = torch.Generator()
    assert audit(lambda n: torch.rand(n, generator=own), rng=own, contracts="restore").ok
    assert audit(torch.rand, rng=torch.default_generator, contracts="restore").ok
    with pytest.raises(ValueError, match="draws from PyTorch's default generator"):
        audit(torch.rand, rng=own)
    with pytest.raises(ValueError, match="draws from NumPy's global generator"):
        audit(lambda n: torch.from_numpy(np.random.random(n)), rng="torch")


@pytest.mark.parametrize("redraws", [False, True])
def test_backward_must_use_the_forward_mask(torch, redraws):
    class Dropout(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.keep = torch.rand(x.shape) < 0.5
            return x * context.keep * 2

        @staticmethod
        def backward(context, grad):
            return grad * (torch.rand(grad.shape) < 0.5 if redraws else context.keep) * 2

    def dropped(n):
        return Dropout.apply(torch.ones(n, dtype=torch.bfloat16, requires_grad=True))

    result = audit(dropped, rng="torch", contracts="backward")["backward"]
    assert result.verdict == ("fail" if redraws else "pass")


def test_fused_dropout_and_layer_norm_passes(torch):
    def fused(n):
        x = torch.linspace(1, 2, n).reshape(-1, 16).requires_grad_()
        dropped, keep = torch.native_dropout(x, 0.2, True)
        return torch.nn.functional.layer_norm(dropped + 1, [16]), keep

    shapes = rngcheck.Axis(multiple=16)
    report = audit(fused, rng="torch", shapes=shapes, observe=1, mask=1, expect="bernoulli:0.8")
    assert report.ok, report
    assert report["backward"].verdict == report["independent"].verdict == "pass"


def test_dropout2d_passes_with_its_shared_axes(torch):
    def dropped(n):
        return torch.nn.functional.dropout2d(torch.ones(2, n, 2, 3))

    assert audit(dropped, rng="torch", shared_axes=(2, 3), contracts=DEPENDENCE).ok
    assert not audit(dropped, rng="torch", contracts="independent").ok


def test_bf16_crosses_both_ways_without_a_copy(torch):
    profile = "torch-cpu" if torch.__version__ < "2.12" else "torch-cpu-2.16"
    array = rngcheck.generate(profile, "uniform", 100, dtype="bf16", seed=1)
    tensor = torch.from_dlpack(array)
    assert tensor.data_ptr() == torch.from_dlpack(array).data_ptr()
    torch.manual_seed(1)
    assert torch.equal(tensor, torch.rand(100, dtype=torch.bfloat16))
    assert torch.equal(torch.from_dlpack(rngcheck.multiplex([-tensor, tensor], [1] * 100)), tensor)


def test_paddle_passes_and_is_like_its_profile(paddle):
    paddle.seed(3)
    expected = paddle.rand([4]).tolist()
    paddle.seed(3)
    report = audit(lambda n: paddle.rand([n]), rng="paddle", like="paddle-cpu:uniform")
    assert report.ok, report
    assert paddle.rand([4]).tolist() == expected


def test_jax_passes_with_a_folded_offset(jax):
    def uniform(seed, offset):
        key = jax.random.fold_in(jax.random.key(seed), offset >> 32)
        return jax.random.uniform(jax.random.fold_in(key, offset % 2**32), (32, 32))

    report = audit(uniform, reserve=lambda: 1, seed_bits=32, expect="uniform", require="width")
    assert report.ok, report


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_survey_writes_one_report(jobs, tmp_path, capsys):
    page = tmp_path / "survey.html"
    options = ["--quick", "--contract", "range", "--format", "json", "--report", str(page)]
    assert survey(["numpy", "legacy:poisson", "*:choice", "-j", jobs, *options]) == 0
    subjects = [entry["subject"] for entry in json.loads(capsys.readouterr().out)["results"]]
    assert subjects == ["legacy:poisson:0.5", "legacy:poisson:50", "legacy:choice", "PCG64:choice"]
    assert "PCG64:choice" in page.read_text()


def test_every_case_of_the_torch_survey_runs(torch, capsys):
    assert survey(["torch", "--device", "cpu", "--contract", "restore", "--format", "json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    unsupported = [entry["subject"] for entry in results if entry["verdict"] != "pass"]
    assert set(unsupported) <= {"rrelu:f16"}
