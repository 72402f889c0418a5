"""PyTorch and Triton on a GPU."""

from functools import partial

import numpy as np
import pytest

import rngcheck

audit = partial(rngcheck.audit, rng="torch")
DEPENDENCE = ["disjoint", "independent"]


@pytest.fixture
def torch(torch, gpu):
    return torch


def verdict(fn, contract, **arguments):
    return audit(fn, contracts=contract, quick=True, **arguments)[contract].verdict


@pytest.mark.parametrize("name", ["rand", "randn", "exponential_", "bernoulli_"])
def test_gpu_sound_samplers_pass(torch, name):
    def draw(n):
        if name.endswith("_"):
            return getattr(torch.empty(n, device="cuda"), name)()
        return getattr(torch, name)(n, device="cuda")

    report = audit(draw, contracts=DEPENDENCE, require=DEPENDENCE, name=name)
    print(report)
    assert report.ok


def test_gpu_a_sound_triton_kernel_passes(torch, triton):
    from triton_uniform import uniform

    report = rngcheck.audit(uniform, reserve=lambda n: n, contracts=DEPENDENCE, require=DEPENDENCE)
    print(report)
    assert report.ok
    rest = ["determinism", "width", "distribution", "stream", "graph"]
    rngcheck.audit(
        uniform, reserve=lambda n: n, expect="uniform", contracts=rest, require=rest, quick=True
    ).raise_for_failures()


def needs_faulty_version(torch):
    if not torch.__version__.startswith("2.11."):
        pytest.skip("the fault was seen in PyTorch 2.11")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_gpu_half_dropout_reuses_numbers(torch, dtype, run_code):
    needs_faulty_version(torch)

    def dropped(n=65536):
        return torch.nn.functional.dropout(
            torch.ones(n, dtype=getattr(torch, dtype), device="cuda")
        )

    fixed = audit(dropped, contracts="disjoint")
    swept = audit(lambda n: dropped(n), contracts="disjoint")
    lines = run_code(fixed["disjoint"], fn=dropped, torch=torch)
    print(fixed, swept, lines)
    assert "32768 of the 65536 elements of the next call repeat" in fixed["disjoint"].seen
    assert all(len(set(line.split())) == 1 for line in lines)
    assert swept["disjoint"].verdict == "fail"


def test_gpu_poisson_calls_are_related(torch):
    needs_faulty_version(torch)
    report = audit(
        lambda n: torch.poisson(torch.full((n,), 50.0, device="cuda")), contracts="disjoint"
    )
    print(report)
    assert "correlates with element i + 0 of the next call" in report["disjoint"].seen


def test_gpu_drawing_after_the_increment_takes_the_neighbours_numbers(torch):
    def late(n):
        generator = torch.cuda.default_generators[0]
        torch.rand(n, device="cuda")
        offset = generator.get_offset()
        values = torch.rand(n, device="cuda")
        generator.set_offset(offset)
        return values

    assert (
        "the uniform just after" in audit(late, contracts="disjoint", quick=True)["disjoint"].seen
    )


def test_gpu_the_other_contracts_pass_and_the_generator_is_left_alone(torch):
    def dropped(n):
        return torch.nn.functional.dropout(torch.ones(n, device="cuda", requires_grad=True), 0.25)

    torch.rand(5, device="cuda")
    before = torch.cuda.get_rng_state()
    required = ["offset", "width", "agreement", "backward", "stream", "graph"]
    report = audit(
        dropped, expect="dropout:0.25", like="torch-cuda:dropout", require=required, quick=True
    )
    print(report)
    assert report.ok
    assert torch.equal(before, torch.cuda.get_rng_state())


def test_gpu_stream(torch):
    def strays(n):
        out = torch.empty(n, device="cuda")
        with torch.cuda.stream(torch.cuda.default_stream()):
            return out.uniform_()

    assert verdict(strays, "stream") == "fail"
    assert verdict(lambda n: torch.empty(n, device="cuda").uniform_(), "stream") == "pass"


@pytest.mark.parametrize(("joins", "expected"), [(False, "fail"), (True, "pass")])
def test_gpu_a_stream_of_its_own_must_be_joined(torch, joins, expected):
    own = torch.cuda.Stream()

    def draw(n):
        own.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(own):
            out = torch.rand(n, device="cuda")
        if joins:
            torch.cuda.current_stream().wait_stream(own)
        return out

    assert verdict(draw, "stream") == expected


def test_gpu_graph(torch):
    def frozen(n):
        return torch.rand(n, device="cuda") + torch.rand(()).item()

    def synchronises(n):
        return torch.rand(n, device="cuda") + torch.rand((), device="cuda").item()

    def breaks_the_capture(n):
        torch.cuda.synchronize()
        return torch.rand(n, device="cuda")

    for faulty in (frozen, synchronises, breaks_the_capture):
        report = audit(faulty, contracts="graph", quick=True)
        print(report)
        assert report["graph"].verdict == "fail"
        assert report["graph"].seen.startswith("replay 2" if faulty is frozen else "it cannot be")
        assert verdict(lambda n: torch.rand(n, device="cuda") + 1, "graph") == "pass"
    own = torch.Generator("cuda")
    assert (
        verdict(lambda n: torch.rand(n, device="cuda", generator=own), "graph", rng=own) == "pass"
    )
    torch.cuda.empty_cache()


def test_gpu_backward(torch):
    class Redraws(torch.autograd.Function):
        forward = backward = staticmethod(lambda context, x: torch.nn.functional.dropout(x))

    def ones(n):
        return torch.ones(n, device="cuda", requires_grad=True)

    assert verdict(lambda n: Redraws.apply(ones(n)), "backward") == "fail"
    assert verdict(lambda n: torch.nn.functional.dropout(ones(n)), "backward") == "pass"


@pytest.mark.parametrize("held_to", ["like", "reference"])
def test_gpu_agreement(torch, held_to):
    rand = partial(torch.rand, device="cuda")
    model = {"like": "torch-cuda:uniform", "reference": lambda n: rand(n).cpu()}
    assert verdict(rand, "agreement", **{held_to: model[held_to]}) == "pass"
    assert verdict(lambda n: rand(n).flip(0), "agreement", **{held_to: model[held_to]}) == "fail"


def test_gpu_golden(torch, tmp_path):
    check = partial(verdict, contract="golden", name="mine", store=tmp_path / "store")
    assert check(partial(torch.rand, device="cuda"), update=True) == "pass"
    assert check(partial(torch.randn, device="cuda")) == "fail"


def test_gpu_operators(torch):
    array = rngcheck.generate("torch-cuda", "normal", 5000, dtype="bf16", seed=1, device="cuda")
    torch.manual_seed(1)
    expected = torch.randn(5000, dtype=torch.bfloat16, device="cuda")
    assert torch.equal(torch.from_dlpack(array), expected)
    ids = torch.ones(5000, dtype=torch.int32, device="cuda")
    assert torch.equal(torch.from_dlpack(rngcheck.multiplex([-expected, array], ids)), expected)
    assert torch.equal(torch.from_dlpack(rngcheck.multiplex_grad(array, ids, 2)[1]), expected)
    left, lod = rngcheck.sequence_erase(torch.arange(6, device="cuda"), [[0, 2, 6]], [1, 4])
    assert (left.device, np.asarray(left).tolist(), lod) == ("cuda:0", [0, 2, 3, 5], [[0, 1, 4]])
